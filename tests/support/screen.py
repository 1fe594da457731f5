"""A program in a pty, as a user sees it: its output goes through pyte, an emulator of its own."""
from __future__ import annotations

import fcntl
import os
import re
import select
import struct
import termios
import threading
from typing import Any

import pyte  # type: ignore[import]

from .wait import wait_for

# pyte misreads these rather than ignoring them: strings, and sequences with a prefix or a colon.
_UNKNOWN = re.compile(
    rb"\033[P_\]][^\a\033]*(?:\a|\033\\)|\033\[[<=>][0-9;]*[a-zA-Z]|\033\[\??[0-9;]*[ $][a-z]"
    rb"|\033\[\?[0-9;]*[mnu]|\033\[[0-9;]*:[0-9;:]*m")
_UNFINISHED = re.compile(rb"\033(?:[P_\]][^\a\033]*\033?|\[[ -?]*)?\Z")


class _Emulator(pyte.Screen):  # type: ignore[misc]
    """Adds SU, SD and REP, which TERM=xterm-256color promises."""

    def _scroll(self, count: int, up: bool) -> None:
        top, bottom = self.margins or (0, self.lines - 1)
        row, self.cursor.y = self.cursor.y, bottom if up else top
        for _ in range(count or 1):
            self.index() if up else self.reverse_index()
        self.cursor.y = row

    def scroll_up(self, count: int = 1) -> None:
        self._scroll(count, True)

    def scroll_down(self, count: int = 1) -> None:
        self._scroll(count, False)

    def repeat(self, count: int = 1) -> None:
        self.draw(self.buffer[self.cursor.y][self.cursor.x - 1].data * count)


class _Stream(pyte.ByteStream):  # type: ignore[misc]
    csi = {**pyte.ByteStream.csi, "S": "scroll_up", "T": "scroll_down", "b": "repeat"}
    events = pyte.ByteStream.events | {"scroll_up", "scroll_down", "repeat"}


class Replay:
    """What a terminal shows after output that was recorded."""

    def __init__(self, columns: int, rows: int) -> None:
        self.emulator = _Emulator(columns, rows)
        self._stream = _Stream(self.emulator)
        self._rest = b""

    def feed(self, output: bytes) -> Replay:
        output = self._rest + output
        whole = _UNFINISHED.sub(b"", output)
        self._rest = output[len(whole):]
        self._stream.feed(_UNKNOWN.sub(b"", whole))
        return self

    def before_cursor(self) -> str:
        cursor = self.emulator.cursor
        return "".join(self.emulator.buffer[cursor.y][x].data for x in range(cursor.x))


class Screen:
    """`output` is every byte so far. Use it in a `with`; the world ends the program."""

    def __init__(self, world: Any, *argv: Any, columns: int = 80, rows: int = 24,
                 env: dict[str, str] | None = None) -> None:
        self.master, peer = os.openpty()
        self.output = bytearray()
        self._replay = Replay(columns, rows)
        self._shown = 0
        self.resize(columns, rows)
        self.process = world.start("setsid", "--ctty", *argv, env=env,
                                   stdin=peer, stdout=peer, stderr=peer)
        os.close(peer)
        self._closing = os.pipe()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        while self._closing[0] not in select.select([self.master, self._closing[0]], [], [])[0]:
            try:
                self.output += os.read(self.master, 65536)
            except OSError:
                return

    def __enter__(self) -> Screen:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self._closing[1])
        self._reader.join()
        os.close(self._closing[0])
        os.close(self.master)

    def resize(self, columns: int, rows: int) -> None:
        self._replay.emulator.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, text: str | bytes) -> None:
        left = memoryview(text.encode() if isinstance(text, str) else text)
        while left:
            left = left[os.write(self.master, left):]

    def emulator(self) -> Any:
        """pyte's screen, brought up to date."""
        fresh = bytes(self.output[self._shown:])
        self._shown += len(fresh)
        return self._replay.feed(fresh).emulator

    def lines(self) -> list[str]:
        screen = self.emulator()
        return ["".join(screen.buffer[y][x].data for x in range(screen.columns)).rstrip()
                for y in range(screen.lines)]

    def text(self) -> str:
        return "\n".join(self.lines())

    def wait_for(self, pattern: str, timeout: float = 30) -> Any:
        """Waits until the screen matches; ^ and $ are a row's ends."""
        return wait_for(lambda: re.search(pattern, self.text(), re.MULTILINE),
                        lambda: f"{pattern!r} on this screen:\n{self.text()}", timeout)
