"""Faults for `Service.inject`. With `after_effect`, the request is carried out first.

A fault is any coroutine function of a `Call`, so a test can write its own.
"""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Awaitable, Callable
from typing import Any

from aiohttp import web

from .call import Call, Frames
from .exchange import Answer

Outcome = Answer | web.StreamResponse
Fault = Callable[[Call], Awaitable[Outcome]]


async def _receive(call: Call, after_effect: bool) -> None:
    await (call.perform() if after_effect else call.read())


def reply(
    status: int,
    body: Any = b"",
    headers: dict[str, str] | None = None,
    after_effect: bool = False,
) -> Fault:
    """Any answer. A body that is not bytes is sent as JSON."""

    async def fault(call: Call) -> Outcome:
        await _receive(call, after_effect)
        answer = Answer(status, body) if isinstance(body, bytes) else Answer.of(body, status)
        answer.headers.update(headers or {})
        return answer

    return fault


def error(status: int, code: str, detail: str = "Injected.", after_effect: bool = False) -> Fault:
    """An error in the caller's dialect."""

    async def fault(call: Call) -> Outcome:
        await _receive(call, after_effect)
        return Answer.error(call.request, status, code, detail)

    return fault


def server_error(status: int = 503, after_effect: bool = False) -> Fault:
    return error(status, "InternalError", after_effect=after_effect)


def unauthorized() -> Fault:
    return error(401, "Unauthorized")


def empty_403() -> Fault:
    return reply(403)


def redirect(location: str, status: int = 307) -> Fault:
    return reply(status, headers={"Location": location})


def throttle(seconds: int = 1, header: bool = True) -> Fault:
    """A 429 that names its wait in the body and, with `header`, in Retry-After."""

    async def fault(call: Call) -> Outcome:
        await call.read()
        answer = Answer.error(
            call.request, 429, "TooManyRequests", "Slow down.", retryAfterSeconds=seconds
        )
        if header:
            answer.headers["Retry-After"] = str(seconds)
        return answer

    return fault


def garbled(after_effect: bool = True) -> Fault:
    """A 200 whose body is not JSON."""
    return reply(200, b'{"id":"\xff\x00[', {"Content-Type": "application/json"}, after_effect)


def cut(after_effect: bool = False) -> Fault:
    """Resets the connection in place of an answer."""

    async def fault(call: Call) -> Outcome:
        await _receive(call, after_effect)
        call.cut()

    return fault


def cut_upload() -> Fault:
    """Resets half way through the body. That half reaches the file, as on a streaming server."""

    async def fault(call: Call) -> Outcome:
        await call.read((call.incoming.content_length or 2) // 2)
        await call.perform()
        call.cut()

    return fault


def cut_reply() -> Fault:
    """Closes the connection half way through the true answer's body."""

    async def fault(call: Call) -> Outcome:
        answer = await call.perform()
        response = web.StreamResponse(status=answer.status, headers=answer.headers)
        response.content_length = len(answer.body)
        response.force_close()
        await response.prepare(call.incoming)
        await response.write(answer.body[: len(answer.body) // 2])
        return response

    return fault


def silence(after_effect: bool = False) -> Fault:
    """Never answers."""

    async def fault(call: Call) -> Outcome:
        await _receive(call, after_effect)
        await call.hang()

    return fault


def endless(after_effect: bool = True, piece: bytes = b" " * 65536, pause: float = 0) -> Fault:
    """A 200 that repeats `piece` until the caller hangs up."""

    async def fault(call: Call) -> Outcome:
        await _receive(call, after_effect)
        response = web.StreamResponse(headers={"Content-Type": "application/json"})
        await response.prepare(call.incoming)
        while True:
            await response.write(piece)
            await asyncio.sleep(pause)

    return fault


def hold(release: threading.Event, after_effect: bool = False) -> Fault:
    """Goes on as normal once `release` is set."""

    async def fault(call: Call) -> Outcome:
        await call.read()
        answer = await call.perform() if after_effect else None
        while not release.is_set():
            await asyncio.sleep(0.005)
        return answer or await call.proceed()

    return fault


def rewrite(edit: Callable[[Any], Any]) -> Fault:
    """Passes a successful JSON answer through `edit`, which changes it or returns another."""

    async def fault(call: Call) -> Outcome:
        answer = await call.perform()
        if answer.status >= 300:
            return answer
        value = answer.json
        edited = edit(value)
        return Answer.of(value if edited is None else edited, answer.status)

    return fault


def rewrite_frames(edit: Frames) -> Fault:
    """Passes the text of each frame from a stream's sandbox through `edit`; None drops it."""

    async def fault(call: Call) -> Outcome:
        call.edit_frame = edit
        return await call.proceed()

    return fault


def frames(*messages: dict[str, Any], pause: float = 0) -> Fault:
    """Accepts a stream, answers its start with `messages`, `pause` apart, and closes it."""

    async def fault(call: Call) -> Outcome:
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(call.incoming)
        await socket.receive()
        for message in messages:
            await socket.send_json(message)
            await asyncio.sleep(pause)
        await socket.close()
        return socket

    return fault
