"""Time and memory at ten times the size, which should grow no faster than the work."""
import contextlib
import functools
import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from support.build import BUILD
from support.local_host import LocalHost
from support.service import Service
from support.world import World

from . import trees
from .subjects import Easel, mount_peak_megabytes, open_subject
from .timing import Verdict, best, seconds, show

Cost = tuple[float, float]  # seconds, and the mount's peak in MB
MOST_GROWTH = 12  # ten times, and room for noise


def growth(work: str, measure: Callable[[int], Cost], size: int,
           most_megabytes: float = math.inf) -> Verdict:
    (little_time, little_memory), (time, memory) = measure(size // 10), measure(size)
    return Verdict(
        work, f"{show(time)} and {memory:.0f} MB; a tenth: {show(little_time)} and "
        f"{little_memory:.0f} MB",
        "linear" + f", {most_megabytes} MB" * (most_megabytes < math.inf),
        memory <= most_megabytes and max(time / little_time, memory / little_memory) <= MOST_GROWTH)


def walk(in_each_folder: int, count: int) -> Cost:
    with open_subject("easel") as easel:
        assert isinstance(easel, Easel)
        trees.make_empty_files(easel.there, count, in_each_folder)

        def work() -> None:
            easel.mount()
            found = easel.world.run("find", easel.here, "-type", "f", "-size", "0", timeout=300)
            assert found.stdout.count("\n") == count

        def once() -> float:
            easel.make_cold()
            return seconds(work)
        return best(once, 3), easel.peak_megabytes()


def tree() -> Iterator[Verdict]:
    yield growth("cold find over 100,000 files", functools.partial(walk, 50), 100_000, 100)


def directory() -> Iterator[Verdict]:
    yield growth("cold find, 100,000 files in one directory",
                 functools.partial(walk, 100_000), 100_000)


def move_both_ways(size: int) -> Cost:
    with open_subject("easel") as easel:
        assert isinstance(easel, Easel)
        run = functools.partial(easel.world.run, timeout=900)
        local = easel.world.work / "large"
        with local.open("wb") as file:
            for _ in range(size >> 20):
                file.write(os.urandom(1 << 20))
        easel.mount()
        up = seconds(
            lambda: run("dd", f"if={local}", f"of={easel.here}/large", "bs=1M", "conv=fsync"))
        memory = easel.peak_megabytes()
        easel.make_cold()
        easel.mount()
        down = seconds(lambda: run("cmp", local, easel.here / "large"))
        return up + down, max(memory, easel.peak_megabytes())


def large() -> Iterator[Verdict]:
    yield growth("2 GiB up and down", move_both_ways, 2 << 30)


def use_sandboxes(count: int) -> Cost:
    """Reads and writes in each at once, while the service counts requests."""
    with contextlib.closing(World()) as cloud, contextlib.closing(World()) as world:
        host = LocalHost([BUILD / "easel-local"], cloud.env)
        service = Service(host, cloud.work, world.config / "easel/config")
        with contextlib.closing(service):
            service.configure(requests_per_minute=None)
            service.enforce_budget()
            places = {f"box{number}": host.path(host.create(f"box{number}"))
                      for number in range(count)}

            def use(name: str) -> None:
                (places[name] / "asked").write_text(name)
                here = world.home / "easel" / name
                (here / "answer").write_text((here / "asked").read_text())

            def work() -> None:
                world.easel("mount")
                with ThreadPoolExecutor(count) as pool:
                    list(pool.map(use, places))
                world.easel("sync", timeout=300)
            time = seconds(work)
            assert all((place / "answer").read_text() == name for name, place in places.items())
            assert service.count(status=429) == 0, "the mount overdrew its request budget"
            memory = mount_peak_megabytes(world)
            world.easel("unmount")
            return time, memory


def sandboxes() -> Iterator[Verdict]:
    yield growth("first use of 50 sandboxes, with no 429", use_sandboxes, 50)
