"""Timing work, and a line of the result."""
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass

CAP_SECONDS = 100


class Over(float):
    """A time that is known only to be longer than this."""


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    try:
        work()
    except subprocess.TimeoutExpired:
        return Over(CAP_SECONDS)
    return time.perf_counter() - began


def best(measure: Callable[[], float], runs: int, budget_seconds: float = 6) -> float:
    """The least of `runs`, or of as many as begin within the budget: noise only adds time."""
    end = time.monotonic() + budget_seconds
    found = [measure()]
    while len(found) < runs and time.monotonic() < end:
        found.append(measure())
    return min(found)


def spin_until(condition: Callable[[], object]) -> None:
    end = time.monotonic() + CAP_SECONDS
    while not condition():
        if time.monotonic() > end:
            raise subprocess.TimeoutExpired("the wait", CAP_SECONDS)
        time.sleep(0.001)


def show(time: float) -> str:
    if isinstance(time, Over):
        return f"over {time:.0f} s"
    return f"{time:.2f} s" if time >= 1 else f"{time * 1000:.3g} ms"


@dataclass
class Verdict:
    work: str
    measured: str
    target: str
    met: bool

    def row(self) -> str:
        return f"| {self.work} | {self.measured} | {self.target} | {'yes' if self.met else 'NO'} |"
