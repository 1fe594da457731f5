"""Ten times the terminals, in one sandbox and over ten: time and memory must grow no faster."""
import contextlib
import statistics
import time
from collections.abc import Iterator

from support.world import World

from .cost import anonymous_mib
from .figure import Figure
from .peers import PROMPT, Easel, Tty

FEW, MANY = 10, 100
NOISE = 1.25
REPEATS = 3


def _mark(window: int) -> str:
    """One character for each window, since only the cells that change are drawn."""
    return chr(0x4E00 + window)


def _open_ms(tty: Tty, window: int, sandbox: str) -> float:
    """The mark is written in octal, or the prompt's own echo would show it."""
    octal = "".join(f"\\{byte:o}" for byte in _mark(window).encode())
    keys = f"\002:new-window -s {sandbox} 'printf \"{octal}\\n\"; exec bash'\r"
    return tty.answer_ms(keys, _mark(window))


def _list_ms(world: World, count: int) -> float:
    start = time.monotonic()
    assert len(world.easel_json("term", "ls")) == count
    return (time.monotonic() - start) * 1000


def _reattach_ms(world: World, count: int) -> float:
    """Until the last window is painted."""
    start = time.monotonic()
    with contextlib.closing(Tty(world, "easel", "attach")) as tty:
        tty.await_text(_mark(count - 1))
        return (time.monotonic() - start) * 1000


def _measure(count: int, each: int) -> dict[str, float]:
    with contextlib.closing(World()) as world:
        peer = Easel(world, None)
        sandboxes = ["box", *(f"box{number}" for number in range(1, count // each))]
        for name in sandboxes[1:]:
            peer.host.create(name)
            world.easel("exec", name, "--", "true")
        with contextlib.closing(peer.attach()) as tty:
            tty.await_text(PROMPT)
            opening = [(window, _open_ms(tty, window, sandboxes[window // each]))
                       for window in range(1, count)]
            tty.drain(1)
            memory = anonymous_mib(peer)
        # A sandbox's first window also opens its link, which the first of all has had done.
        each_ms = statistics.mean(taken for window, taken in opening if window % each)
        return {
            "opening them, ms": each_ms * count,
            "attaching again, ms": _reattach_ms(world, count),
            "screen and guests, MiB": memory,
            "`term ls`, ms": _list_ms(world, count),
        }


def _best(count: int, each: int) -> dict[str, float]:
    runs = [_measure(count, each) for _ in range(REPEATS)]
    return {work: min(run[work] for run in runs) for work in runs[0]}


def terminals() -> Iterator[Figure]:
    few = _best(FEW, FEW)
    for place, each in [("one sandbox", MANY), (f"{MANY // FEW} sandboxes", FEW)]:
        for work, value in _best(MANY, each).items():
            yield Figure(f"{MANY} terminals in {place}: {work}", {"easel": value},
                         f"{MANY // FEW * NOISE} times that of {FEW}, {few[work]:.1f}",
                         value <= few[work] * MANY / FEW * NOISE)
