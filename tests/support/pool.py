"""The front of a dynamic sessions pool: one real gateway, in a container, for each identifier."""
import asyncio
import contextlib
import subprocess
import threading
from dataclasses import dataclass

import aiohttp
from aiohttp import web

from .machines import Machine, free_port, is_listening
from .wait import wait_for


@dataclass
class Session:
    machine: Machine
    process: subprocess.Popen
    port: int
    etag: str


class Pool:
    """`ceiling` cuts each socket after so many seconds; `full_for` refuses so many allocations."""

    def __init__(self, world):
        self.token = "token-of-the-test-pool"
        self.ceiling = None
        self.full_for = 0
        self.shortest_identifier = 4
        self.remembers_the_dead = False
        self.programs = None
        self.entrypoint = ["easel-gateway", "serve"]
        self.allocated = []
        self.sessions = {}
        self.looks = 0
        self.cuts = 0
        self.log = world.work / "gateways.log"
        self.port = free_port()
        self._world = world
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start())

    def section(self, identifiers="canvas", **settings):
        settings = {"type": "azure-sessions", "endpoint": f"http://127.0.0.1:{self.port}",
                    "token_command": f"echo {self.token}", "identifiers": identifiers, **settings}
        return "[provider pool]\n" + "".join(f"{k} = {v}\n" for k, v in settings.items())

    def is_running(self, identifier):
        return identifier in self.sessions and self.sessions[identifier].process.poll() is None

    def stop(self, identifier):
        if session := self.sessions.pop(identifier, None):
            session.process.kill()
            session.process.wait()
            wait_for(lambda: not is_listening(session.port), "the container to die")

    def close(self):
        self._run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self):
        application = web.Application(handler_args={"max_field_size": 65536})
        application.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(application)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, shutdown_timeout=0.01).start()

    async def _stop(self):
        await self._runner.cleanup()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def _handle(self, request):
        identifier = request.query["identifier"]
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            return web.Response(status=403)
        if len(identifier) < self.shortest_identifier:
            return web.json_response({"error": {"code": "InvalidRequest"}}, status=400)
        if not request.path.startswith("/.management/"):
            return await self._forward(request, identifier)
        self.looks += 1
        if not (self.is_running(identifier)
                or self.remembers_the_dead and identifier in self.sessions):
            return web.json_response({"error": {"code": "SessionWithIdentifierNotFound"}},
                                     status=400)
        if request.path.endswith("/stopSession"):
            self.stop(identifier)
            return web.Response(text="stopped")
        return web.json_response({"identifier": identifier, "etag": self.sessions[identifier].etag})

    def _allocate(self, identifier):
        self.allocated.append(identifier)
        etag = f"container-{len(self.allocated)}"
        machine = Machine(self._world, self._world.top / etag, self.programs)
        port = free_port()
        with self.log.open("a") as log:
            process = self._world.start(
                *machine.container(*self.entrypoint, f"127.0.0.1:{port}"), stdout=log, stderr=log)
        self.sessions[identifier] = Session(machine, process, port, etag)

    async def _forward(self, request, identifier):
        if not self.is_running(identifier):
            if self.full_for > 0:
                self.full_for -= 1
                return web.Response(status=429)
            self._allocate(identifier)
        session = self.sessions[identifier]
        while not is_listening(session.port):
            assert session.process.poll() is None, self.log.read_text()
            await asyncio.sleep(0.01)
        outer = web.WebSocketResponse()
        async with aiohttp.ClientSession() as client:
            inner = await client.ws_connect(
                f"http://127.0.0.1:{session.port}{request.path_qs}",
                headers={"Authorization": request.headers["Authorization"]})
            await outer.prepare(request)
            carried = asyncio.Event()
            ways = [asyncio.create_task(_copy(outer, inner, carried)),
                    asyncio.create_task(_copy(inner, outer, carried))]
            try:
                await carried.wait()
                ended, _ = await asyncio.wait(ways, timeout=self.ceiling,
                                              return_when=asyncio.FIRST_COMPLETED)
                self.cuts += not ended
            finally:
                for way in ways:
                    way.cancel()
                if request.transport:
                    request.transport.close()
        return outer


async def _copy(source, target, carried):
    """A shortened ceiling counts from `carried`, lest a slow machine never finish a greeting."""
    count = 0
    with contextlib.suppress(ConnectionError):
        async for message in source:
            if message.type == aiohttp.WSMsgType.BINARY:
                await target.send_bytes(message.data)
            if (count := count + 1) == 4:
                carried.set()
    carried.set()
