"""What a user waits for, over a slow link."""
import contextlib
import itertools
import os
import random
import socket
import statistics
import threading
import time
from collections.abc import Iterator

from support.shaper import Shaper

from . import relay, texts
from .figure import Figure
from .peers import HISTORY, PEERS, PROMPT, Easel, Tty, attached

ROUND_TRIP_MS, MBIT = 40, 10
QUEUE_BYTES = MBIT * 1_000_000 // 8 * 20 // 1000  # 20 ms of it
COPY_BYTES = 30 << 20


def _link() -> Shaper:
    return Shaper(ROUND_TRIP_MS, MBIT, QUEUE_BYTES)


def _echoes(tty: Tty) -> Iterator[float]:
    """The letters are in no escape sequence, and a row is cleared before they come again."""
    rng = random.Random(1)
    for letter in itertools.cycle("αβγδεζηθικλμνξοπρστυφχψω"):
        yield tty.answer_ms(letter, letter)
        if letter == "ω":
            tty.answer_ms("\025", "")
            tty.drain(0.2)
        tty.drain(rng.uniform(0.03, 0.1))


def _bare_round_trip_ms() -> float:
    """The shaper's timers run late, so its round trip is a little over the one asked for."""
    with _link() as link, socket.create_server(("127.0.0.1", 0)) as listener:
        near = socket.create_connection(("127.0.0.1", link.tcp(listener.getsockname()[1])))
        with near, listener.accept()[0] as far:
            relay.prompt(near)
            relay.prompt(far)
            waits = []
            for _ in range(60):
                start = time.monotonic()
                near.sendall(b"x")
                far.sendall(far.recv(1))
                near.recv(1)
                waits.append((time.monotonic() - start) * 1000)
    return statistics.median(waits)


def echo() -> Iterator[Figure]:
    medians = {}
    for name in PEERS:
        with _link() as link, attached(name, link) as (_, tty):
            medians[name] = statistics.median(itertools.islice(_echoes(tty), 60))
    bare = _bare_round_trip_ms()
    yield Figure("Key echo, median, ms", medians, f"1 round trip ({bare:.1f} measured) + 2 ms",
                 medians["easel"] <= bare + 2)


def _interrupt_ms(tty: Tty, rng: random.Random) -> float:
    tty.answer_ms("cat $(yes text | head -500)\r", "")
    tty.drain(rng.uniform(0.7, 1))
    waited = tty.answer_ms("\003", PROMPT)
    tty.drain(0.3)
    return waited


def interrupt() -> Iterator[Figure]:
    for kind in ("plain", "coloured"):
        medians = {}
        for name in PEERS:
            with _link() as link, attached(name, link) as (peer, tty):
                (peer.folder / "text").write_bytes(texts.lines(kind, HISTORY))
                rng = random.Random(1)
                medians[name] = statistics.median(_interrupt_ms(tty, rng) for _ in range(9))
        yield Figure(f"Ctrl-C in a flood of {kind} text, median, ms", medians, "2 round trips",
                     medians["easel"] <= 2 * ROUND_TRIP_MS)


def echo_during_copy() -> Iterator[Figure]:
    with _link() as link, attached("easel", link) as (peer, tty):
        (peer.world.work / "large").write_bytes(os.urandom(COPY_BYTES))
        for way, paths in (("to", ["large", "box:large"]), ("from", ["box:large", "back"])):
            copy = peer.world.start("easel", "cp", *paths)
            waits = list(itertools.takewhile(lambda _: copy.poll() is None, _echoes(tty)))
            assert copy.returncode == 0
            tty.answer_ms("\025", "")
            tty.drain(0.2)
            p95 = statistics.quantiles(waits, n=20)[-1]
            yield Figure(f"Key echo during a 30 MiB `easel cp` {way} the sandbox, p95, ms",
                         {"easel": p95}, "2 round trips", p95 <= 2 * ROUND_TRIP_MS)


class _DialClock:
    """A relay that notes when the connection that became a WebSocket was made."""

    def __init__(self, port: int) -> None:
        self.dialled = 0.0
        self._onward = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        while True:
            near, _ = self._listener.accept()
            threading.Thread(target=self._relay, args=(near, time.monotonic()), daemon=True).start()

    def _relay(self, near: socket.socket, accepted: float) -> None:
        def look(data: bytes) -> None:
            if b"/exec/stream" in data:
                self.dialled = accepted

        with near, socket.create_connection(("127.0.0.1", self._onward)) as far:
            relay.pump(relay.prompt(near), relay.prompt(far), look)


def reattach() -> Iterator[Figure]:
    with _link() as link, attached("easel", link) as (peer, first):
        assert isinstance(peer, Easel)
        (peer.folder / "text").write_bytes(texts.lines("plain", HISTORY))
        first.run("cat text")
        first.process.terminate()
        clock = _DialClock(peer.port)
        peer.world.write_settings(peer.host.section("work", port=clock.port))
        waits = []
        for _ in range(7):
            peer.world.hang_up()  # Or it would find the last connection, and not dial.
            with contextlib.closing(peer.attach()) as tty:
                tty.await_text("struct")
                waits.append((time.monotonic() - clock.dialled) * 1000)
    median = statistics.median(waits)
    yield Figure("Reattach with 10,000 lines, from the dial to the paint, median, ms",
                 {"easel": median}, "6 round trips", median <= 6 * ROUND_TRIP_MS)
