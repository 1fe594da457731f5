"""E2B's transport beside the local host's, each against its test server over the same slow link."""
import contextlib
import functools
import itertools
import random
import shutil
import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from support.e2b import E2b
from support.local_host import LocalHost
from support.shaper import Shaper
from support.world import World

from ..fs.timing import seconds
from ..fs.trees import make_repository
from ..mux.peers import PROMPT, SHELL, Tty

ROUND_TRIP_MS = 40
TARGET = 1.5
UNPREDICTED = "[mux]\npredict = off\n"
LETTERS = "αβγδεζηθικλμνξοπρστυφχψω"  # They are in no escape sequence.


def start_local(world: World, link: Shaper, stack: contextlib.ExitStack) -> Path:
    host = LocalHost([world.build / "easel-local"], world.env)
    host.create("box")
    world.write_settings(host.section("work", link.tcp(host.port)) + UNPREDICTED)
    return host.path("box")


def start_e2b(world: World, link: Shaper, stack: contextlib.ExitStack,
              holds_bodies_back: bool = False) -> Path:
    server = stack.enter_context(contextlib.closing(E2b(world)))
    server.behave(holds_bodies_back=holds_bodies_back)
    world.write_settings(server.section(
        endpoint=f"http://127.0.0.1:{link.tcp(server.port)}",
        sandbox_endpoint=f"http://127.0.0.1:{link.tcp(server.envd_port)}") + UNPREDICTED)
    world.easel("new", "box")
    return Path(server.box("box").path())


def cold_greps(world: World) -> Iterator[float]:
    """With mounting, and with the guest installed."""
    def grep() -> None:
        world.easel("mount")
        world.run("grep", "-r", "no such text", world.home / "easel/box", status=1)

    while True:
        shutil.rmtree(world.cache)
        world.cache.mkdir(0o700)
        taken = seconds(grep)
        world.easel("unmount")
        yield taken * 1000


def echoes(world: World, pause: Callable[[], float]) -> Iterator[float]:
    with contextlib.closing(Tty(world, "easel", "attach", "box:t")) as tty:
        tty.await_text(PROMPT)
        tty.drain(1)
        while True:
            tty.answer_ms("\025", "")
            tty.drain(0.3)
            for letter in LETTERS:
                yield tty.answer_ms(letter, letter)
                tty.drain(pause())


def compare(work: str, measures: list[Iterator[float]], runs: int, in_a_row: int = 1) -> bool:
    """They take turns, so that whatever else the machine does meets both."""
    found: list[list[float]] = [[] for _ in measures]
    for _ in range(runs):
        for times, measure in zip(found, measures):
            times += itertools.islice(measure, in_a_row)
    local, *others = [statistics.median(times) for times in found]
    cells = " | ".join(f"{each:.1f} ({each / local:.2f} times)" for each in others)
    print(f"| {work} | {local:.1f} | {cells} |", flush=True)
    return max(others) <= TARGET * local


def main() -> int:
    dice = random.Random(1)
    with contextlib.ExitStack() as stack:
        worlds = []
        starts: list[Callable[[World, Shaper, contextlib.ExitStack], Path]] = [
            start_local, start_e2b, functools.partial(start_e2b, holds_bodies_back=True)]
        for start in starts:
            link = stack.enter_context(Shaper(ROUND_TRIP_MS))
            world = stack.enter_context(contextlib.closing(World()))
            make_repository(start(world, link, stack) / "repository")
            world.easel("term", "new", "box:t", "--", *SHELL)
            worlds.append(world)
        print("| Median, ms | Local host | E2B | E2B without streamed input |\n|---|---|---|---|")
        met = [compare("Cold `grep -r`", [cold_greps(world) for world in worlds], 5)]
        for work, pause in [("Key echo", lambda: dice.uniform(0.03, 0.1)),
                            ("Key echo, each key right after the last one's echo", lambda: 0.0)]:
            met.append(compare(work, [echoes(world, pause) for world in worlds], 3, len(LETTERS)))
    return 0 if all(met) else 1


sys.exit(main())
