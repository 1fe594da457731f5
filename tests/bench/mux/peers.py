"""The same shell at 200x50 behind easel, tmux and mosh, each in a pty that is read as bytes."""
from __future__ import annotations

import contextlib
import fcntl
import os
import re
import select
import socket
import struct
import sys
import termios
import time
from collections.abc import Iterator
from pathlib import Path

from support.local_host import LocalHost
from support.shaper import Shaper
from support.world import World

from . import relay

COLUMNS, ROWS, HISTORY = 200, 50, 10000
PATIENCE_SECONDS = 60
PROMPT = "§"
SHELL = ["env", f"PS1={PROMPT} ", "LANG=C.UTF-8", "bash", "--norc", "--noprofile"]


class Tty:
    def __init__(self, world: World, *argv: str, env: dict[str, str] | None = None) -> None:
        self.master, peer = os.openpty()
        fcntl.ioctl(peer, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self.process = world.start("setsid", "--ctty", *argv, env=env,
                                   stdin=peer, stdout=peer, stderr=peer)
        os.close(peer)

    def drain(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if select.select([self.master], [], [], left)[0]:
                os.read(self.master, 1 << 16)

    def await_text(self, text: str) -> None:
        seen = b""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while text.encode() not in seen:
            left = deadline - time.monotonic()
            if left < 0 or not select.select([self.master], [], [], left)[0]:
                raise TimeoutError(f"no {text!r} after {seen[-200:]!r}")
            seen = seen[-200:] + os.read(self.master, 1 << 16)

    def answer_ms(self, keys: str, text: str) -> float:
        """Types, and times the wait for `text`."""
        start = time.monotonic()
        os.write(self.master, keys.encode())
        self.await_text(text)
        return (time.monotonic() - start) * 1000

    def run(self, line: str) -> None:
        self.answer_ms(f"{line}; printf '\\302\\266\\n'\r", "¶")

    def close(self) -> None:
        self.process.terminate()
        os.close(self.master)
        self.process.wait()


class Peer:
    """`folder` is the shell's, as this machine names it."""

    def __init__(self, world: World, link: Shaper | None) -> None:
        self.world, self.link = world, link
        self.folder: Path = world.work

    def attach(self) -> Tty:
        raise NotImplementedError

    def pids(self) -> list[int]:
        """The processes whose cost counts."""
        raise NotImplementedError


def _command(pid: int) -> str:
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_text().replace("\0", " ")
    return ""


def _descendants(pid: int) -> Iterator[int]:
    yield pid
    with contextlib.suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from _descendants(int(child))


class Easel(Peer):
    def __init__(self, world: World, link: Shaper | None) -> None:
        super().__init__(world, link)
        self.host = LocalHost([world.build / "easel-local"], world.env)
        self.host.create("box")
        self.folder = self.host.path("box")
        self.port = link.tcp(self.host.port) if link else self.host.port
        world.write_settings(self.host.section("work", port=self.port)
                             + "[mux]\npredict = off\n")
        world.easel("term", "new", "box:t", "--", *SHELL)

    def attach(self) -> Tty:
        return Tty(self.world, "easel", "attach", "box:t")

    def pids(self) -> list[int]:
        everyone = {pid for top in self.world.processes() for pid in _descendants(top)}
        return [pid for pid in everyone
                if re.match(r"\S*easel (attach|share-links)|\S*guest\S* (link|terminals)",
                            _command(pid))]


class Tmux(Peer):
    """Over a link it runs at the far end, behind a plain relay, as it does with ssh."""

    def __init__(self, world: World, link: Shaper | None) -> None:
        super().__init__(world, link)
        settings = world.work / "tmux.conf"
        settings.write_text(f"set -g history-limit {HISTORY}\n")
        self.tmux = ["tmux", "-u", "-S", str(world.work / "tmux"), "-f", str(settings)]
        world.run(*self.tmux, "new", "-d", "-x", str(COLUMNS), "-y", str(ROWS - 1), *SHELL)

    def attach(self) -> Tty:
        if not self.link:
            return Tty(self.world, *self.tmux, "attach")
        run_relay = [sys.executable, relay.__file__]
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = self.link.tcp(listener.getsockname()[1])
            tty = Tty(self.world, *run_relay, "near", str(port))
            far, _ = listener.accept()
        with far:
            self.world.start(*run_relay, "far", "sh", "-c",
                             f'stty cols {COLUMNS} rows {ROWS}; exec "$@" attach', "sh", *self.tmux,
                             stdin=far)
        return tty

    def pids(self) -> list[int]:
        return [pid for pid in self.world.processes() if _command(pid).startswith("tmux")]


class Mosh(Peer):
    def attach(self) -> Tty:
        assert self.link
        greeting = self.world.run("mosh-server", "new", "-i", "127.0.0.1", "--", *SHELL).stdout
        port, key = re.findall(r"MOSH CONNECT (\d+) (\S+)", greeting)[0]
        return Tty(self.world, "mosh-client", "127.0.0.1", str(self.link.udp(int(port))),
                   env={"MOSH_KEY": key, "MOSH_PREDICTION_DISPLAY": "never"})


PEERS: dict[str, type[Peer]] = {"easel": Easel, "tmux": Tmux, "mosh": Mosh}


@contextlib.contextmanager
def attached(name: str, link: Shaper | None = None) -> Iterator[tuple[Peer, Tty]]:
    with contextlib.closing(World()) as world:
        peer = PEERS[name](world, link)
        with contextlib.closing(peer.attach()) as tty:
            tty.await_text(PROMPT)
            tty.drain(1)
            yield peer, tty
