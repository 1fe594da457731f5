"""A slow link on loopback: delay, bandwidth and a bounded queue, shared by all that crosses it.

    with Shaper(round_trip_ms=40, mbit_per_second=10) as link:
        port = link.tcp(server_port)

Straight before easel-local, with nothing else in between:

    host.create("box")
    settings = host.section("work", port=link.tcp(host.port), trust="yes")

Each direction has one queue. TCP waits for room in it and UDP is dropped when it is full. A new
TCP connection pays a round trip first. Loss, slow start and packet headers are not modelled.
The relay is a process of its own, so that a busy test does not disturb its timing.
"""

from __future__ import annotations

import asyncio
import contextlib
import json
import selectors
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Coroutine
from typing import Any, Literal

PACKET = 1448
LARGEST_PIECE = 128 * 1024
UNSHAPED_WINDOW = 4 * 1024 * 1024
LOOPBACK = "127.0.0.1"


class Shaper:
    def __init__(
        self, round_trip_ms: float = 0, mbit_per_second: float = 0, queue_bytes: int = 64 * 1024
    ) -> None:
        """A bandwidth of 0 is unlimited."""
        shape = [round_trip_ms / 2000, mbit_per_second * 125_000, queue_bytes]
        self._relay = subprocess.Popen(
            [sys.executable, "-I", __file__, json.dumps(shape)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for its owner, who then closes it.
        )

    def __enter__(self) -> Shaper:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._relay.communicate()
        assert self._relay.returncode == 0, "the shaper failed"

    def tcp(self, port: int) -> int:
        """Returns a new port that leads to `port` across the link."""
        return int(self._ask("tcp", port))

    def udp(self, port: int) -> int:
        """As `tcp`, for datagrams. Replies go to whoever sent last."""
        return int(self._ask("udp", port))

    def cut(self) -> None:
        """Resets every open TCP connection. New ones work."""
        self._ask("cut")

    def silence(self) -> None:
        """Pulls the cable: TCP data waits, datagrams are lost and nobody is told."""
        self._ask("silence")

    def restore(self) -> None:
        """Plugs the cable in again."""
        self._ask("restore")

    def set_round_trip(self, round_trip_ms: float) -> None:
        """For open connections too."""
        self._ask("set_delay", round_trip_ms / 2000)

    def counts(self) -> dict[Literal["up", "down", "connections", "dropped"], int]:
        """Bytes towards and from the servers, TCP connections and dropped datagrams, so far."""
        return dict(self._ask("counts"))

    def _ask(self, *command: object) -> Any:
        assert self._relay.stdin and self._relay.stdout
        self._relay.stdin.write(json.dumps(command).encode() + b"\n")
        self._relay.stdin.flush()
        return json.loads(self._relay.stdout.readline())


async def _sleep_until(moment: float) -> None:
    if (remaining := moment - time.monotonic()) > 0:
        await asyncio.sleep(remaining)


class _Wire:
    """One direction of the link. Its queue is the time for which it is already booked."""

    def __init__(self, delay: float, rate: float, queue_bytes: int) -> None:
        self.delay = delay
        self.rate = rate
        self.carried = 0
        # About a millisecond's worth, which bounds the error of treating a piece as one packet.
        self.piece = min(max(int(rate / 1000), PACKET), LARGEST_PIECE) if rate else LARGEST_PIECE
        self._queue_bytes = queue_bytes
        self._queue_time = queue_bytes / rate if rate else 0
        self._free_at = 0.0
        self._turn = asyncio.Lock()

    @property
    def window(self) -> int:
        in_flight = int(2 * self.rate * self.delay)
        return in_flight + self._queue_bytes + self.piece if self.rate else UNSHAPED_WINDOW

    def is_full(self) -> bool:
        return self._free_at - time.monotonic() > self._queue_time

    def book(self, size: int) -> float:
        """Queues `size` bytes and returns when they arrive."""
        self.carried += size
        self._free_at = max(self._free_at, time.monotonic())
        self._free_at += size / self.rate if self.rate else 0
        return self._free_at + self.delay

    async def book_when_room(self, size: int) -> float:
        if not self.rate:
            return self.book(size)
        async with self._turn:
            await _sleep_until(self._free_at + size / self.rate - self._queue_time)
            return self.book(size)


class _Flow:
    """One direction of one TCP connection. An empty piece stands for its end."""

    def __init__(self, wire: _Wire, plugged: asyncio.Event) -> None:
        self._wire = wire
        self._plugged = plugged
        self._pieces: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()
        self._in_flight = 0
        self._delivered = asyncio.Event()

    async def take(self, source: socket.socket) -> None:
        piece = b"-"
        while piece:
            while self._in_flight >= self._wire.window:
                self._delivered.clear()
                await self._delivered.wait()
            try:
                piece = await asyncio.get_running_loop().sock_recv(source, self._wire.piece)
            except ConnectionError:
                piece = b""
            await self._plugged.wait()
            self._in_flight += len(piece)
            self._pieces.put_nowait((await self._wire.book_when_room(len(piece)), piece))

    async def deliver(self, sink: socket.socket) -> None:
        while True:
            due, piece = await self._pieces.get()
            await _sleep_until(due)
            await self._plugged.wait()
            if not piece:
                with contextlib.suppress(OSError):
                    sink.shutdown(socket.SHUT_WR)
                return
            await asyncio.get_running_loop().sock_sendall(sink, piece)
            self._in_flight -= len(piece)
            self._delivered.set()


class _Relay:
    def __init__(self, delay: float, rate: float, queue_bytes: int) -> None:
        self._up = _Wire(delay, rate, queue_bytes)
        self._down = _Wire(delay, rate, queue_bytes)
        self._plugged = asyncio.Event()
        self._plugged.set()
        self._loop = asyncio.get_running_loop()
        self._services: set[asyncio.Task[None]] = set()
        self._connections: set[asyncio.Task[None]] = set()
        self._accepted = 0
        self._dropped = 0

    async def tcp(self, port: int) -> int:
        listener = self._tcp_socket()
        listener.bind((LOOPBACK, 0))
        listener.listen(1024)
        self._start(self._accept(listener, port), self._services)
        return int(listener.getsockname()[1])

    async def udp(self, port: int) -> int:
        near, far = (socket.socket(type=socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) for _ in "ab")
        near.bind((LOOPBACK, 0))
        far.bind((LOOPBACK, 0))
        peers: dict[socket.socket, Any] = {far: (LOOPBACK, port)}
        self._loop.add_reader(near, self._relay_datagram, near, far, self._up, peers)
        self._loop.add_reader(far, self._relay_datagram, far, near, self._down, peers)
        return int(near.getsockname()[1])

    async def cut(self) -> None:
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    async def silence(self) -> None:
        self._plugged.clear()

    async def restore(self) -> None:
        self._plugged.set()

    async def set_delay(self, delay: float) -> None:
        self._up.delay = self._down.delay = delay

    async def counts(self) -> dict[str, int]:
        carried = {"up": self._up.carried, "down": self._down.carried}
        return {**carried, "connections": self._accepted, "dropped": self._dropped}

    def _start(self, work: Coroutine[Any, Any, None], tasks: set[asyncio.Task[None]]) -> None:
        task = asyncio.create_task(work)
        tasks.add(task)
        task.add_done_callback(tasks.discard)

    def _tcp_socket(self) -> socket.socket:
        result = socket.socket(type=socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
        result.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._up.rate:
            # Loopback's huge segments and buffers would put megabytes of queue before ours.
            result.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, PACKET + 12)
            result.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, max(2 * self._up.piece, 16384))
        return result

    async def _accept(self, listener: socket.socket, port: int) -> None:
        while True:
            near, _ = await self._loop.sock_accept(listener)
            self._accepted += 1
            self._start(self._connect(near, port), self._connections)

    async def _connect(self, near: socket.socket, port: int) -> None:
        up, down = _Flow(self._up, self._plugged), _Flow(self._down, self._plugged)
        with near, self._tcp_socket() as far:
            try:
                await asyncio.sleep(2 * self._up.delay)
                await self._plugged.wait()
                await self._loop.sock_connect(far, (LOOPBACK, port))
                async with asyncio.TaskGroup() as group:
                    group.create_task(up.take(near))
                    group.create_task(up.deliver(far))
                    # The server hears of the connection only when the handshake's last leg ends.
                    await asyncio.sleep(self._up.delay)
                    group.create_task(down.take(far))
                    group.create_task(down.deliver(near))
            except (OSError, ExceptionGroup, asyncio.CancelledError):
                for end in (near, far):
                    end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    def _relay_datagram(
        self, source: socket.socket, sink: socket.socket, wire: _Wire, peers: dict[Any, Any]
    ) -> None:
        datagram, peers[source] = source.recvfrom(65536)
        if wire.is_full() or not self._plugged.is_set():
            self._dropped += 1
        else:
            self._loop.call_at(wire.book(len(datagram)), sink.sendto, datagram, peers[sink])


async def _serve(delay: float, rate: float, queue_bytes: int) -> None:
    relay = _Relay(delay, rate, queue_bytes)
    commands = asyncio.StreamReader()
    protocol = asyncio.StreamReaderProtocol(commands)
    await asyncio.get_running_loop().connect_read_pipe(lambda: protocol, sys.stdin)
    while line := await commands.readline():
        name, *arguments = json.loads(line)
        print(json.dumps(await getattr(relay, name)(*arguments)), flush=True)


def _precise_loop() -> asyncio.AbstractEventLoop:
    """select() times out to the microsecond, where epoll rounds up to the millisecond."""
    return asyncio.SelectorEventLoop(selectors.SelectSelector())


if __name__ == "__main__":
    with asyncio.Runner(loop_factory=_precise_loop) as runner:
        runner.run(_serve(*json.loads(sys.argv[1])))
