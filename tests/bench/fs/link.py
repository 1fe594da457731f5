"""What the link costs: for a short command, on a path that changes, and while nothing happens."""
import contextlib
import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from support.build import BUILD
from support.local_host import LocalHost
from support.screen import Screen
from support.service import Service
from support.shaper import Shaper
from support.wait import wait_for
from support.world import World

from .subjects import MBIT_PER_SECOND, ROUND_TRIP_MS, open_subject
from .timing import Verdict, best, seconds, show

LONG_TRIP_MS = ROUND_TRIP_MS + 200
OWN_WORK_MS = 15
SANDBOXES, SETTLE_SECONDS, IDLE_SECONDS = 20, 10, 60
TRUE = ["exec", "box", "--", "true"]


@dataclass
class Rig:
    """A user, and across a slow link the service that counts requests."""
    world: World
    service: Service
    link: Shaper

    def cost(self, command: list[str], before: Callable[[], object]) -> tuple[float, int, int]:
        """Seconds; round trips, by how the time grows with the path; and requests."""
        requests = []

        def once() -> float:
            before()
            self.service.forget()
            taken = seconds(lambda: self.world.easel(*command))
            requests.append(self.service.count())
            return taken
        self.link.set_round_trip(LONG_TRIP_MS)
        far = best(once, 3)
        self.link.set_round_trip(ROUND_TRIP_MS)
        near = best(once, 15, 3)
        return near, round((far - near) * 1000 / (LONG_TRIP_MS - ROUND_TRIP_MS)), min(requests)


@contextlib.contextmanager
def open_rig(tls: bool) -> Iterator[Rig]:
    with (Shaper(ROUND_TRIP_MS, MBIT_PER_SECOND) as link, contextlib.closing(World()) as cloud,
          contextlib.closing(World()) as world):
        host = LocalHost([BUILD / "easel-local"], cloud.env)
        service = Service(host, cloud.work, world.config / "easel/config")
        with contextlib.closing(service):
            if tls:
                service.use_tls()
            port = link.tcp(service.port)
            world.write_settings(service.section().replace(f":{service.port}", f":{port}"))
            yield Rig(world, service, link)


def judge(work: str, cost: tuple[float, int, int], is_warm: bool) -> Verdict:
    taken, trips, requests = cost
    measured = f"{show(taken)}; round trips: {trips}; requests: {requests}"
    if not is_warm:
        return Verdict(work, measured, "5 round trips", trips <= 5)
    return Verdict(work, measured, f"1 round trip + {OWN_WORK_MS} ms, no request",
                   taken * 1000 <= ROUND_TRIP_MS + OWN_WORK_MS and trips == 1 and requests == 0)


def commands() -> Iterator[Verdict]:
    for tls in (False, True):
        with open_rig(tls) as rig:
            world, how = rig.world, "with TLS" if tls else "without TLS"
            rig.service.host.create("box")
            world.easel("term", "new", "box:t", "--", "cat")
            yield judge(f"`exec` with no link up, {how}", rig.cost(TRUE, world.hang_up), False)
            yield judge(f"`exec` after another, {how}", rig.cost(TRUE, lambda: None), True)
            if tls:
                world.easel("mount")
                os.listdir(world.home / "easel/box")
                for command in [TRUE, ["term", "ls", "box"], ["term", "capture", "box:t"],
                                ["term", "new", "box"], ["term", "send", "box:t", "x"]]:
                    name = " ".join(command[:1 if command is TRUE else 2])
                    yield judge(f"`{name}` beside a mount", rig.cost(command, lambda: None), True)
                world.easel("unmount")


def copy_after(first_ms: int) -> float:
    """The link comes up at `first_ms`, and is at the usual round trip when the copy begins."""
    with open_subject("easel") as easel:
        source = easel.world.work / "source"
        source.mkdir()

        def copy() -> float:
            for number in range(100):
                (source / str(number)).write_bytes(os.urandom(100_000))
            easel.make_cold()
            easel.link.set_round_trip(first_ms)
            easel.mount()
            os.listdir(easel.here)
            time.sleep(1)
            easel.link.set_round_trip(ROUND_TRIP_MS)
            target = easel.here / os.urandom(4).hex()
            return seconds(lambda: (easel.world.run("cp", "-r", source, target),
                                    easel.world.easel("sync")))
        return best(copy, 3, 20)


def pacer() -> Iterator[Verdict]:
    steady = copy_after(ROUND_TRIP_MS)
    for first_ms in (10, 160):
        taken = copy_after(first_ms)
        yield Verdict(f"100 files of 100 kB, after the round trip was {first_ms} ms",
                      f"{taken / steady:.2f} times ({show(taken)}, {show(steady)})", "1.3 times",
                      taken <= 1.3 * steady)


def sleeps(world: World) -> int:
    """Of every thread of the user's processes."""
    status = "".join(path.read_text() for pid in world.processes()
                     for path in Path(f"/proc/{pid}/task").glob("*/status"))
    return sum(map(int, re.findall(r"\nvoluntary_ctxt_switches:\s*(\d+)", status)))


def judge_idleness(rig: Rig, state: str) -> Verdict:
    time.sleep(SETTLE_SECONDS)
    rig.service.forget()
    before = sleeps(rig.world)
    time.sleep(IDLE_SECONDS)
    wakeups = (sleeps(rig.world) - before) / IDLE_SECONDS
    requests = rig.service.count() * 60 / IDLE_SECONDS
    return Verdict(f"idle: a mount, a screen and {SANDBOXES} sandboxes that {state}",
                   f"{wakeups:.1f} wake-ups a second, {requests:.0f} requests a minute",
                   "5, and 12", wakeups <= 5 and requests <= 12)


def idle() -> Iterator[Verdict]:
    with open_rig(tls=True) as rig:
        world, host = rig.world, rig.service.host
        names = [f"box{number}" for number in range(SANDBOXES)]
        for name in names:
            host.create(name)
            world.easel("term", "new", f"{name}:t", "--", "sh", "-c", "echo ready; exec cat")
        world.easel("mount")
        for name in names:
            os.listdir(world.home / "easel" / name)
        with Screen(world, "easel", "attach", "box0:t") as screen:
            screen.wait_for("ready")
            wait_for(lambda: rig.service.open_streams() == SANDBOXES, "a stream to each")
            yield judge_idleness(rig, "run")
            for name in names:
                host.stop(name)
            yield judge_idleness(rig, "sleep")
        world.easel("unmount")
