"""A bare client of `easel-guest link` on pipes, for testing the guest without easel."""
from __future__ import annotations

import ctypes
import itertools
import os
import select
import struct
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from support import rogue_guest as wire
from support.rogue_guest import frame, number, text
from support.world import World

PATIENCE = 20
wire.zstd.ZSTD_decompress.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2


class Fields:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.at = 0

    def take(self, size: int) -> bytes:
        self.at += size
        return self.data[self.at - size:self.at]

    def number(self) -> int:
        [byte] = self.take(1)
        return byte if byte < 128 else byte - 128 + (self.number() << 7)

    def text(self) -> bytes:
        return self.take(self.number())

    def entry(self) -> int:
        """Passes over an entry and returns its type."""
        if kind := self.number():
            for _ in range(6):
                self.number()
            self.take(8)
        if kind == wire.SYMLINK:
            self.text()
        return kind


def unbundle(message: bytes) -> Iterator[Fields]:
    plain = message[1:]
    if message[0]:
        room = ctypes.create_string_buffer(2 << 20)
        size = wire.zstd.ZSTD_decompress(room, len(room), plain, len(plain))
        plain = room.raw[:size]
    records = Fields(plain)
    while records.at < len(plain):
        yield Fields(records.text())


@dataclass
class Channel:
    client: LinkClient
    id: int

    def send(self, *records: bytes) -> None:
        self.client.send_message(self.id, wire.bundle(*records))

    def records(self) -> Iterator[Fields]:
        while (message := self.client.receive(self.id)) is not None:
            yield from unbundle(message)


class LinkClient:
    def __init__(self, world: World, *options: str, sandbox: bytes = b"box",
                 under: Sequence[str] = ()) -> None:
        self.root = world.work / "root"
        guest = next(world.build.glob("easel-guest-*[0-9]"))
        self.process = world.start(*under, guest, "link", *options, bufsize=0,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdin and self.process.stdout
        self._to, self._from = self.process.stdin.fileno(), self.process.stdout.fileno()
        self._ids = itertools.count(1)
        self._messages: dict[int, list[bytes | None]] = defaultdict(list)
        self._partial: dict[int, bytes] = defaultdict(bytes)
        self._credit: dict[int, int] = defaultdict(int)
        self._received = 0

        assert self._read(12) == b"\0easel link\0"
        assert self._read_frame() == (wire.HELLO, b"\1")
        session = int.from_bytes(os.urandom(7), "little")
        self._write(wire.OPENING, b"\1" + text(sandbox) + text(bytes(self.root)) + number(session)
                    + b"\0\0")
        self.is_refused = self._read_frame()[1][0] == 2

    def _write(self, kind: int, payload: bytes) -> None:
        os.write(self._to, frame(kind, payload))

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            assert select.select([self._from], [], [], PATIENCE)[0], "the guest is silent"
            piece = os.read(self._from, size - len(data))
            assert piece, "the guest has gone"
            data += piece
        return data

    def _read_frame(self) -> tuple[int, bytes]:
        kind, size, _ = struct.unpack("<BHI", self._read(7))
        return kind, self._read(size)

    def _take_frame(self) -> bool:
        """Returns whether it was more than a heartbeat."""
        kind, payload = self._read_frame()
        if kind < wire.OPEN:
            return False
        self._received += 7 + len(payload)
        self._write(wire.ACK, number(self._received))
        fields = Fields(payload)
        channel = fields.number()
        if kind in (wire.PIECE, wire.LAST_PIECE):
            self._partial[channel] += payload[fields.at:]
        if kind == wire.LAST_PIECE:
            self._credit[channel] += len(self._partial[channel]) + 64
            self._write(wire.CREDIT, number(channel) + number(self._credit[channel]))
            self._messages[channel].append(self._partial.pop(channel))
        if kind == wire.CLOSE:
            self._messages[channel].append(None)
        return True

    def receive(self, channel: int) -> bytes | None:
        """The channel's next message; None at its end."""
        heartbeats = 0
        while not self._messages[channel]:
            heartbeats += not self._take_frame()
            assert heartbeats < PATIENCE, "nothing comes on the channel"
        return self._messages[channel].pop(0)

    def send_message(self, channel: int, message: bytes) -> None:
        while len(message) > wire.PIECE_SIZE:
            self._write(wire.PIECE, number(channel) + message[:wire.PIECE_SIZE])
            message = message[wire.PIECE_SIZE:]
        self._write(wire.LAST_PIECE, number(channel) + message)

    def open(self, service: bytes, opening: bytes = b"") -> Channel:
        channel = next(self._ids)
        self._write(wire.OPEN, number(channel) + b"\1" + text(service))
        self.send_message(channel, opening)
        return Channel(self, channel)

    def call(self, service: bytes, *request: bytes) -> list[Fields]:
        channel = self.open(service)
        if request:
            channel.send(*request)
        self._write(wire.FINISH, number(channel.id))
        return list(channel.records())
