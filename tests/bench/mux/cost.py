"""Processor time, memory and wake-ups: of the guest and the screen, or tmux's server and client."""
import re
import statistics
from collections.abc import Iterator
from pathlib import Path

from . import texts
from .figure import Figure
from .peers import HISTORY, Easel, Peer, Tmux, attached

BOTH = ("easel", "tmux")
CAT_BYTES = 30_000_000
IDLE_PANES, IDLE_SECONDS = 50, 20


def _of_each_thread(peer: Peer, name: str) -> list[str]:
    return [path.read_text()
            for pid in peer.pids() for path in Path(f"/proc/{pid}/task").glob(f"*/{name}")]


def _cpu_seconds(peer: Peer) -> float:
    return sum(int(text.split()[0]) for text in _of_each_thread(peer, "schedstat")) / 1e9


def _sleeps(peer: Peer) -> int:
    status = "".join(_of_each_thread(peer, "status"))
    return sum(map(int, re.findall(r"\nvoluntary_ctxt_switches:\s*(\d+)", status)))


def anonymous_mib(peer: Peer) -> float:
    status = "".join(Path(f"/proc/{pid}/status").read_text() for pid in peer.pids())
    return sum(map(int, re.findall(r"RssAnon:\s*(\d+)", status))) / 1024


def _megabytes_per_cpu_second(name: str, text: bytes) -> float:
    with attached(name) as (peer, tty):
        (peer.folder / "text").write_bytes(text)
        rates = []
        for _ in range(3):
            before = _cpu_seconds(peer)
            tty.run("cat text")
            rates.append(len(text) / 1e6 / (_cpu_seconds(peer) - before))
            tty.answer_ms("clear\r", "")
            tty.drain(0.3)
        return statistics.median(rates)


def throughput() -> Iterator[Figure]:
    for kind in texts.KINDS:
        text = texts.lines(kind, HISTORY)
        text *= CAT_BYTES // len(text)
        rates = {name: _megabytes_per_cpu_second(name, text) for name in BOTH}
        factor = 1.5 if kind == "plain" else 3
        yield Figure(f"`cat` of {kind} text, MB per CPU second", rates, f"{factor} times tmux",
                     rates["easel"] >= factor * rates["tmux"])


def _added_mib(name: str, text: bytes) -> float:
    with attached(name) as (peer, tty):
        (peer.folder / "text").write_bytes(text)
        before = anonymous_mib(peer)
        tty.run("cat text")
        tty.drain(0.5)
        return anonymous_mib(peer) - before


def memory() -> Iterator[Figure]:
    for kind in texts.KINDS:
        added = {name: _added_mib(name, texts.lines(kind, HISTORY)) for name in BOTH}
        yield Figure(f"10,000 lines of {kind} text, MiB", added, "half of tmux",
                     added["easel"] <= added["tmux"] / 2)


def _wakeups_per_second(name: str, panes: int) -> float:
    with attached(name) as (peer, tty):
        for _ in range(panes - 1):
            tty.answer_ms("\002c", "")
            tty.drain(0.1)
        tty.drain(5)
        if isinstance(peer, Tmux):
            assert len(peer.world.run(*peer.tmux, "list-windows").stdout.splitlines()) == panes
        elif isinstance(peer, Easel):
            assert len(peer.world.easel_json("term", "ls")) == panes
        tty.drain(1)
        before = _sleeps(peer)
        tty.drain(IDLE_SECONDS)
        return (_sleeps(peer) - before) / IDLE_SECONDS


def idle() -> Iterator[Figure]:
    one = _wakeups_per_second("easel", 1)
    many = {name: _wakeups_per_second(name, IDLE_PANES) for name in BOTH}
    yield Figure(f"{IDLE_PANES} idle panes, wake-ups a second", many,
                 f"those of one pane, {one:.1f}", many["easel"] <= one + 0.5)
