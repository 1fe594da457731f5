#!/usr/bin/python3
"""A guest that misbehaves. `install` puts it in the real one's place, for the sandbox to run.

It speaks the link by itself, from the protocol's description, and shares no code with the product.
"""
from __future__ import annotations

import ctypes
import errno
import itertools
import os
import struct
import sys
import tty
from collections.abc import Iterable, Iterator
from pathlib import Path

HELLO, OPENING, WELCOME, ACK, PING, PONG = range(1, 7)
OPEN, PIECE, LAST_PIECE, CREDIT, FINISH, CLOSE = range(7, 13)
REGULAR, DIRECTORY, SYMLINK = 1, 2, 3
TRICK_FILE = "tmp/rogue-trick"
PIECE_SIZE = 16384

xxhash = ctypes.CDLL("libxxhash.so.0")
xxhash.XXH3_64bits_withSeed.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
xxhash.XXH3_64bits_withSeed.restype = ctypes.c_uint64
zstd = ctypes.CDLL("libzstd.so.1")
zstd.ZSTD_compress.argtypes = [ctypes.c_char_p, ctypes.c_size_t] * 2 + [ctypes.c_int]


def install(top: Path, trick: str) -> None:
    """`top` is the sandbox's / on this machine. The real guest must have been installed."""
    [guest] = top.glob("tmp/.easel-guest/easel-guest-*")
    guest.unlink()
    guest.write_bytes(Path(__file__).read_bytes())
    guest.chmod(0o755)
    (top / TRICK_FILE).write_text(trick)


def number(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def text(value: bytes) -> bytes:
    return number(len(value)) + value


def frame(kind: int, payload: bytes) -> bytes:
    digest = xxhash.XXH3_64bits_withSeed(payload, len(payload), len(payload) << 8 | kind)
    return struct.pack("<BHI", kind, len(payload), digest & 0xFFFFFFFF) + payload


def bundle(*records: bytes) -> bytes:
    plain = b"".join(map(text, records))
    packed = ctypes.create_string_buffer(len(plain) + 1024)
    size = zstd.ZSTD_compress(packed, len(packed), plain, len(plain), 1)
    return b"\1" + packed.raw[:size]


def entry(kind: int = REGULAR, size: int = 4, target: bytes = b"") -> bytes:
    fields = b"".join(map(number, [kind, 0o755, 1, size, 0, 0, 7])) + b"stamp..."
    return fields + (text(target) if kind == SYMLINK else b"")


def listing(path: bytes, count: int) -> bytes:
    return text(path) + b"\0\1\0digest.." + entry(DIRECTORY) + number(count)


def holding(*children: bytes) -> list[bytes]:
    return [bundle(listing(b"", len(children)), *children)]


def endless_children() -> Iterator[bytes]:
    yield bundle(listing(b"", 500_000))
    while True:
        yield bundle(*[text(b"name") + entry(SYMLINK, target=b"x" * 4000)] * 400)


def change(path: bytes) -> bytes:
    return b"\0" + text(path) + entry() + b"\1\0\0"


def screen(*sections: tuple[int, bytes]) -> list[bytes]:
    """A terminal is opened, and sends one frame."""
    return [b"\1\1\1\1", b"\3" + b"".join(number(tag) + text(body) for tag, body in sections)]


def terminal_status(notification: bytes) -> bytes:
    return text(b"\1" + text(b"t") + text(b"sh") + b"\2\0\1" + text(notification) + b"\0\0")


def answer(trick: str, service: bytes) -> Iterable[bytes]:
    """The messages for a channel; unless the trick is about it, those of a root with one file."""
    tricks: dict[tuple[str, bytes], Iterable[bytes]] = {
        ("dot-dot", b"files.list"): holding(text(b"..") + entry(DIRECTORY)),
        ("slash", b"files.list"): holding(text(b"../escaped") + entry()),
        ("absolute", b"files.list"): holding(text(b"/escaped") + entry()),
        ("other-directory", b"files.list"): [bundle(listing(b"elsewhere", 0))],
        ("huge-count", b"files.list"): [bundle(listing(b"", 1 << 40))],
        ("endless-listing", b"files.list"): endless_children(),
        ("bomb", b"files.list"): (bundle(bytes(size)) for size in [64 << 20]),
        ("link-then-directory", b"files.list"): holding(
            text(b"file") + entry(SYMLINK, target=b".."), text(b"file") + entry(DIRECTORY)),
        ("wrong-size", b"files.fetch"): [bundle(b"\0" + entry(size=1 << 40) + text(b"data"))],
        ("endless-range", b"files.list"): holding(text(b"file") + entry(size=2 << 20)),
        ("endless-range", b"files.read"): itertools.repeat(bundle(bytes(1 << 20))),
        ("endless-progress", b"files.apply-2"): itertools.repeat(bundle(*[b"\0"] * 1000)),
        ("event-dot-dot", b"files.events"): [bundle(change(b"../escaped"))],
        ("event-flood", b"files.events"): itertools.repeat(bundle(*[change(b"file")] * 20000)),
        ("row", b"terminals"): screen((1, b"\x50\1"), (3, b"\0as it should be")),
        ("row-escape", b"terminals"): screen((1, b"\x50\1"), (3, b"\0\033]52;c;eA==\a")),
        ("row-c1", b"terminals"): screen((1, b"\x50\1"), (3, "\0\u009b2J".encode())),
        ("huge-screen", b"terminals"): screen((1, number(1 << 30) * 2)),
        ("endless-chatter", b"terminals"): itertools.repeat(b"\x63" + bytes(1000)),
        ("notification-escape", b"terminals"): [b"\6\1" + terminal_status(b"\033[2Jlook")],
        ("huge-roster", b"terminals"): [b"\6" + number(1 << 40)],
        ("history-escape", b"history"): [
            bundle(b"\7" + text(b"../escaped") + b"\0\1\0\1\0\0\0\0", b"\0")],
        ("history-endless", b"history"): itertools.repeat(bundle(*[b"\2"] * 100)),
        ("escape", b"exec"): [b"\x7f\033]0;title\a"],
    }
    usual = {
        b"files.list": holding(text(b"file") + entry()),
        b"files.fetch": [bundle(b"\0" + entry() + text(b"data"))],
    }
    return tricks.get((trick, service), usual.get(service, []))


def send(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def serve_channel(trick: str, channel: bytes, service: bytes) -> None:
    if trick == "reason" and service == b"exec":
        send(frame(CLOSE, channel + number(5) + text(b"\033]52;c;eA==\a\033[2J")))
    if trick == "history-old" and service == b"history":
        return send(frame(CLOSE, channel + number(errno.ENOSYS) + text(b"no such service")))
    while trick == "endless-message" and service != b"history.switch":
        send(frame(PIECE, channel + bytes(PIECE_SIZE)))
    for message in answer(trick, service):
        for at in range(0, len(message), PIECE_SIZE):
            kind = PIECE if at + PIECE_SIZE < len(message) else LAST_PIECE
            send(frame(kind, channel + message[at:at + PIECE_SIZE]))
    if service not in (b"watch", b"files.events"):
        send(frame(CLOSE, channel + b"\0\0"))


def main() -> None:
    trick = Path("/", TRICK_FILE).read_text()
    tty.setraw(0)
    while trick == "endless-noise":
        send(b"\033[2Jnoise\n" * 1000)
    send(b"a banner\r\n\0easel link\0" + frame(HELLO, number(2 if trick == "newer" else 1)))
    received = 0
    while header := sys.stdin.buffer.read(7):
        kind, size, _ = struct.unpack("<BHI", header)
        payload = sys.stdin.buffer.read(size)
        received += 7 + size if kind >= OPEN else 0
        if kind == OPENING:
            send(frame(WELCOME, b"\0\0\0\0"))
        elif kind == PING:
            send(frame(PONG, payload) + frame(ACK, number(received)))
        elif kind == OPEN and trick == "oversized":
            send(struct.pack("<BHI", PIECE, 65535, 0) + os.urandom(65535))
        elif kind == OPEN:
            length = next(at for at, byte in enumerate(payload) if byte < 128) + 1
            serve_channel(trick, payload[:length], payload[length + 2:])


if __name__ == "__main__":
    main()
