"""One sandbox of the E2B server: a container of real processes, and what the API says of it."""
import asyncio
import contextlib
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

from ..machines import Machine

SPAWNER = (Path(__file__).parent / "spawner.py").read_text()
FOLDERS = ["workspace", "tmp", "home"]


def copy_files(source, target):
    target.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cp", "-a", *(source / name for name in FOLDERS), target], check=True)


def _family(pid):
    """Parents first."""
    members = [pid]
    for member in members:
        with contextlib.suppress(OSError):
            for thread in Path(f"/proc/{member}/task").iterdir():
                members += map(int, (thread / "children").read_text().split())
    return members


async def _reader(descriptor):
    reader = asyncio.StreamReader()
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(descriptor, "rb"))
    return reader, transport


class Process:
    """As envd's: it outlives its stream, and output without a reader is thrown away."""

    def __init__(self):
        self.pid = 0
        self.events = asyncio.Queue(8)
        self.has_reader = True
        self.stdin = None
        self.transports = []

    async def start(self, control, request, wants_input):
        pipes = [os.pipe() for _ in range(4)]
        theirs = [pipes[0][0], *(ends[1] for ends in pipes[1:])]
        socket.send_fds(control, [json.dumps(request).encode()], theirs)
        for descriptor in theirs:
            os.close(descriptor)
        loop = asyncio.get_running_loop()
        transport, protocol = await loop.connect_write_pipe(
            asyncio.streams.FlowControlMixin, os.fdopen(pipes[0][1], "wb"))
        self.stdin = asyncio.StreamWriter(transport, protocol, None, loop)
        if not wants_input:
            self.stdin.close()
        readers, transports = zip(*[await _reader(ends[0]) for ends in pipes[1:]])
        self.transports = [transport, *transports]
        self.pid = int(await readers[2].readline() or 0)
        self.watching = asyncio.create_task(self._watch(*readers))

    async def _tell(self, event):
        if self.has_reader:
            await self.events.put(event)

    async def _pump(self, name, reader):
        while piece := await reader.read(32 * 1024):
            await self._tell((name, piece))

    async def _watch(self, stdout, stderr, news):
        await asyncio.gather(self._pump("stdout", stdout), self._pump("stderr", stderr))
        await self._tell(("end", int(await news.readline() or -1)))
        self.close()

    @property
    def runs(self):
        return not self.watching.done()

    def lose_reader(self):
        self.has_reader = False
        while not self.events.empty():
            self.events.get_nowait()

    def close(self):
        for transport in self.transports:
            if not transport.is_closing():
                transport.close()


class Box:
    def __init__(self, world, folder, body, snapshot=None):
        self.id = "i" + secrets.token_hex(10)
        self.token = secrets.token_hex(16) if body.get("secure") else None
        self.body = body
        self.network = body.get("network")
        self.folder = folder / self.id
        self.state = "running"
        self.started = self.deadline = time.time()
        self.timer = None
        self.processes = {}
        self.streams = set()
        self.machine = Machine(world, self.folder)
        if snapshot:
            copy_files(snapshot, self.folder)
        self._control, inner = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with inner:
            self._container = world.start(
                *self.machine.container("/usr/bin/python3", "-I", "-S", "-c", SPAWNER), stdin=inner)
        self._frozen = []

    def path(self, inside="/workspace"):
        return self.folder / inside.lstrip("/")

    async def spawn(self, program, wants_input):
        process = Process()
        await process.start(self._control, {
            "argv": [program["cmd"], *program.get("args", [])],
            "env": {**self.body.get("envVars", {}), **program.get("envs", {})},
            "cwd": program.get("cwd") or "/home"}, wants_input)
        self.processes[process.pid] = process
        return process

    def kill(self, pid):
        self._control.send(json.dumps({"kill": pid}).encode())

    def _signal(self, members, number):
        for member in members:
            with contextlib.suppress(ProcessLookupError):
                os.kill(member, number)

    def pause(self):
        self.state = "paused"
        self._frozen = _family(self._container.pid)
        self._signal(self._frozen, signal.SIGSTOP)

    def resume(self):
        self.state = "running"
        self.started = self.deadline = time.time()
        self._signal(reversed(self._frozen), signal.SIGCONT)

    def destroy(self):
        self._signal(_family(self._container.pid), signal.SIGKILL)
        self._container.wait()
        self._control.close()
        for process in self.processes.values():
            process.close()
        for report in self.path("/tmp").glob("easel-sanitizer.*"):
            shutil.copy(report, self.folder.parent.parent / "reports" / f"{self.id}-{report.name}")
