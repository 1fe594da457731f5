"""One request in progress: the steps that a normal answer and every fault are made of."""

from __future__ import annotations

import asyncio
import socket
import struct
from collections.abc import Callable
from typing import NoReturn

import aiohttp
from aiohttp import web

from .backend import Backend
from .exchange import Answer, Request, decode

Frames = Callable[[str], str | None]


class Cut(Exception):
    """Ends a call whose connection is gone."""


def reset(transport: asyncio.Transport | None) -> None:
    """Drops a connection as a broken link does, with no orderly close."""
    if transport is not None and not transport.is_closing():
        linger = struct.pack("ii", 1, 0)
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        transport.abort()


class Call:
    def __init__(self, incoming: web.BaseRequest, request: Request, backend: Backend) -> None:
        self.incoming = incoming
        self.request = request
        self.backend = backend
        self.is_silent = False
        self.is_streaming = False
        self.edit_frame: Frames | None = None
        self._body: bytes | None = None

    async def read(self, limit: int | None = None) -> bytes:
        """Receives the body, or only its first `limit` bytes."""
        if self._body is not None:
            return self._body
        if self.request.headers.get("expect") == "100-continue":
            await self.incoming.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        content = self.incoming.content
        if self.request.verb == "stream":
            self._body = b""
        else:
            self._body = await (content.read() if limit is None else content.readexactly(limit))
        self.request.size = max(self.request.size, len(self._body))
        if self.request.verb != "write":
            self.request.json = decode(self._body)
        return self._body

    async def perform(self) -> Answer:
        """Has the request take effect, even if its sender hangs up meanwhile."""
        origin = f"{self.incoming.scheme}://{self.incoming.host}"
        return await asyncio.shield(self.backend.answer(self.request, await self.read(), origin))

    async def proceed(self) -> Answer | web.StreamResponse:
        """What happens when there is no fault."""
        return await (self._relay() if self.request.verb == "stream" else self.perform())

    def cut(self) -> NoReturn:
        reset(self.incoming.transport)
        raise Cut

    async def hang(self) -> NoReturn:
        """Says nothing more until the connection goes."""
        self.is_silent = True
        while self.incoming.transport is not None and not self.incoming.transport.is_closing():
            await asyncio.sleep(0.1)
        raise Cut

    async def _relay(self) -> Answer | web.StreamResponse:
        url, headers = await self.backend.locate(self.request.route, self.request.query)
        try:
            inner = await self.backend.session.ws_connect(url, headers=headers, autoping=False)
        except aiohttp.WSServerHandshakeError as refusal:
            code = "SandboxNotFound" if refusal.status == 404 else "GlobalSandboxNotRunning"
            return Answer.error(self.request, refusal.status, code, "The stream was refused.")
        outer = web.WebSocketResponse(autoping=False, autoclose=False, compress=False)
        pumps = []
        try:
            if self.incoming.transport is None:
                raise Cut
            await outer.prepare(self.incoming)
            self.request.status = 101
            self.is_streaming = True
            pumps.append(asyncio.create_task(self._pump(outer, inner, None)))
            pumps.append(asyncio.create_task(self._pump(inner, outer, self.edit_frame)))
            await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
            if self.is_silent:
                await self.hang()
        finally:
            self.is_streaming = False
            for pump in pumps:
                pump.cancel()
            await asyncio.shield(asyncio.gather(*pumps, inner.close(), return_exceptions=True))
        await outer.close(code=1001 if inner.close_code == 1001 else 1000)
        return outer

    async def _pump(
        self,
        source: web.WebSocketResponse | aiohttp.ClientWebSocketResponse,
        sink: web.WebSocketResponse | aiohttp.ClientWebSocketResponse,
        edit: Frames | None,
    ) -> None:
        while True:
            message = await source.receive()
            if message.type not in _RELAYED:
                return
            if self.is_silent:
                continue
            if message.type == aiohttp.WSMsgType.PING:
                await sink.ping(message.data)
            elif message.type == aiohttp.WSMsgType.PONG:
                await sink.pong(message.data)
            elif (text := edit(message.data) if edit else message.data) is not None:
                if self.request.json is None and isinstance(source, web.WebSocketResponse):
                    self.request.json = decode(text.encode())
                await sink.send_str(text)


_RELAYED = (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.PING, aiohttp.WSMsgType.PONG)
