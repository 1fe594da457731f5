"""The listening side of the service, on a thread of its own."""

from __future__ import annotations

import asyncio
import math
import socket
import ssl
import threading
from collections import deque
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

from aiohttp import ClientConnectionError, ClientPayloadError, web

from ..local_host import LocalHost
from . import faults
from .backend import Backend
from .call import Call, Cut, reset
from .exchange import Answer, Request

Result = TypeVar("Result")
HEADER_LIMIT = 1 << 20


@dataclass
class Rule:
    """An injected fault. `fired` counts the requests that met it."""

    verbs: frozenset[str]
    fault: faults.Fault
    times: float
    skip: int
    when: Callable[[Request], bool] | None
    fired: int = 0

    def takes(self, request: Request) -> bool:
        if self.fired >= self.times or request.verb not in self.verbs:
            return False
        if self.when and not self.when(request):
            return False
        self.skip -= 1
        self.fired += self.skip < 0
        return self.skip < 0


class Front:
    def __init__(self, host: LocalHost) -> None:
        self.requests: list[Request] = []
        self.rules: list[Rule] = []
        self.calls: set[Call] = set()
        self.failures: list[Exception] = []
        self.accepts: Callable[[str], bool] = lambda token: False
        self.budget: tuple[int, float] | None = None
        self.is_silent = False
        self.tls: ssl.SSLContext | None = None
        self._admitted: deque[float] = deque()
        self._connections: dict[object, int] = {}
        self._listener: asyncio.AbstractServer | None = None
        # Holds the port while the service is offline, so that nobody else is given it.
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self._reservation.bind(("127.0.0.1", 0))
        self.port: int = self._reservation.getsockname()[1]
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.run(self._open(host))

    def run(self, work: Coroutine[Any, Any, Result]) -> Result:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(30)

    def close(self) -> None:
        self.run(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._reservation.close()

    async def _open(self, host: LocalHost) -> None:
        self.backend = Backend(host)
        self._server = web.Server(
            self._handle, access_log=None, max_line_size=HEADER_LIMIT, max_field_size=HEADER_LIMIT
        )
        await self.listen()

    async def _close(self) -> None:
        await self.refuse()
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)
        await self.backend.session.close()
        await self._loop.shutdown_default_executor()

    async def listen(self) -> None:
        self.is_silent = False
        await self.cut(lambda call: call.is_silent)
        if self._listener is None:
            self._listener = await self._loop.create_server(
                self._server, "127.0.0.1", self.port, ssl=self.tls, reuse_port=True, backlog=1024
            )

    async def refuse(self) -> None:
        if self._listener is not None:
            self._listener.close()
            self._listener = None
        for connection in self._server.connections:
            reset(connection.transport)

    async def cut(self, chosen: Callable[[Call], bool]) -> None:
        for call in filter(chosen, list(self.calls)):
            reset(call.incoming.transport)

    async def silence(self, chosen: Callable[[Call], bool]) -> None:
        for call in filter(chosen, self.calls):
            call.is_silent = True

    async def _handle(self, incoming: web.BaseRequest) -> web.StreamResponse:
        connection = self._connections.setdefault(incoming.protocol, len(self._connections) + 1)
        request = Request.of(incoming, connection)
        request.size = incoming.content_length or 0
        call = Call(incoming, request, self.backend)
        self.requests.append(request)
        self.calls.add(call)
        try:
            outcome = await (await self._choose(call))(call)
            if call.is_silent:
                await call.hang()
        except (Cut, OSError, EOFError, ClientConnectionError, ClientPayloadError):
            reset(incoming.transport)
            return web.Response()
        except Exception as failure:
            self.failures.append(failure)
            raise
        finally:
            self.calls.discard(call)
        request.status = outcome.status
        if isinstance(outcome, Answer):
            return web.Response(status=outcome.status, body=outcome.body, headers=outcome.headers)
        return outcome

    async def _choose(self, call: Call) -> faults.Fault:
        request = call.request
        if self.is_silent:
            return faults.silence()
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme != "Bearer" or not self.accepts(token):
            return faults.unauthorized()
        if wait := self._wait_for_budget(request.time):
            return faults.throttle(wait)
        if request.verb != "write":
            await call.read()
        return next((rule.fault for rule in self.rules if rule.takes(request)), Call.proceed)

    def _wait_for_budget(self, now: float) -> int:
        if self.budget is None:
            return 0
        limit, window = self.budget
        while self._admitted and self._admitted[0] <= now - window:
            self._admitted.popleft()
        if len(self._admitted) >= limit:
            return math.ceil(self._admitted[0] + window - now)
        self._admitted.append(now)
        return 0
