"""envd, E2B's agent in each sandbox, behind the proxy that finds it by a header."""
import asyncio
import base64
import contextlib
import json
import struct

from aiohttp import web

from .control import Refusal


def envelope(flag, message):
    text = json.dumps(message).encode()
    return struct.pack(">BI", flag, len(text)) + text


async def messages(content):
    with contextlib.suppress(asyncio.IncompleteReadError):
        while True:
            _, length = struct.unpack(">BI", await content.readexactly(5))
            yield json.loads(await content.readexactly(length))


def failure(status, code, message):
    return web.json_response({"code": code, "message": message}, status=status)


class Envd:
    def __init__(self, control):
        self.control = control

    def routes(self):
        service = "/process.Process"
        return [
            ("health", web.get("/health", self._inside(self.health))),
            ("upload", web.post("/files", self._inside(self.upload))),
            ("start", web.post(f"{service}/Start", self._inside(self.start))),
            ("input", web.post(f"{service}/SendInput", self._on_process(self.send_input))),
            ("feed", web.post(f"{service}/StreamInput", self._inside(self.stream_input))),
            ("close", web.post(f"{service}/CloseStdin", self._on_process(self.close_stdin))),
            ("signal", web.post(f"{service}/SendSignal", self._on_process(self.send_signal))),
        ]

    def _inside(self, handler):
        async def handle(request):
            box = self.control.boxes.get(request.headers.get("E2b-Sandbox-Id"))
            if box and box.state == "paused" and "autoResume" in box.body:
                box.resume()
                self.control.set_deadline(box, 300)
            port = request.headers.get("E2b-Sandbox-Port")
            if not box or box.state != "running" or port != "49983":
                raise Refusal(502, "The sandbox was not found")
            if box.token and request.headers.get("X-Access-Token") != box.token:
                return failure(401, "unauthenticated", "wrong access token")
            return await handler(request, box)
        return handle

    def _on_process(self, handler):
        async def handle(request, box):
            process = box.processes.get(request["json"]["process"].get("pid"))
            if not process or not process.runs:
                return failure(404, "not_found", "process not found")
            answer = await handler(request, box, process)
            return web.json_response({}) if answer is None else answer
        return self._inside(handle)

    async def health(self, request, box):
        return web.Response(status=204)

    async def upload(self, request, box):
        inside = request.query["path"]
        if request.content_type == "application/octet-stream":
            content = await request.read()
        else:
            content = await (await (await request.multipart()).next()).read()
        path = box.path(inside if inside.startswith("/") else f"/home/{inside}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return web.json_response([{"path": inside, "name": path.name, "type": "file"}])

    async def start(self, request, box):
        body = await request.read()
        assert request.content_type == "application/connect+json"
        assert struct.unpack(">BI", body[:5]) == (0, len(body) - 5)
        message = json.loads(body[5:])
        process = await box.spawn(message["process"], message.get("stdin", True))
        if limit := request.headers.get("Connect-Timeout-Ms"):
            asyncio.get_running_loop().call_later(
                int(limit) / 1000, lambda: process.runs and box.kill(process.pid))
        response = web.StreamResponse(headers={"Content-Type": "application/connect+json"})
        transport = request.transport
        box.streams.add(transport)
        try:
            await response.prepare(request)
            await response.write(envelope(2, await self._relay(process, response)))
        finally:
            box.streams.discard(transport)
            process.lose_reader()
        return response

    async def _relay(self, process, response):
        async def tell(event):
            await response.write(envelope(0, {"event": event}))

        if not process.pid:
            return {"error": {"code": "invalid_argument", "message": "error starting process"}}
        await tell({"start": {"pid": process.pid}})
        await tell({"keepalive": {}})
        while (event := await process.events.get())[0] != "end":
            await tell({"data": {event[0]: base64.b64encode(event[1]).decode()}})
        end = {"exitCode": max(event[1], -1), "exited": event[1] >= 0, "status": "ended"}
        await tell({"end": {key: value for key, value in end.items() if value}})
        return {}

    async def send_input(self, request, box, process):
        if process.stdin.is_closing():
            return failure(500, "internal", "stdin is closed")
        process.stdin.write(base64.b64decode(request["json"]["input"]["stdin"]))
        await process.stdin.drain()

    async def stream_input(self, request, box):
        content = request.content
        transport = request.transport
        box.streams.add(transport)
        try:
            if self.control.habits.holds_bodies_back:
                content = asyncio.StreamReader()
                content.feed_data(await request.content.read())
                content.feed_eof()
            async for message in messages(content):
                if "start" in message:
                    process = box.processes[message["start"]["process"]["pid"]]
                elif "data" in message and not process.stdin.is_closing():
                    process.stdin.write(base64.b64decode(message["data"]["input"]["stdin"]))
                    await process.stdin.drain()
        finally:
            box.streams.discard(transport)
        return web.Response(body=envelope(0, {}) + envelope(2, {}),
                            content_type="application/connect+json")

    async def close_stdin(self, request, box, process):
        if not self.control.habits.is_recent:
            return web.Response(status=404, text="404 page not found")
        process.stdin.close()

    async def send_signal(self, request, box, process):
        box.kill(process.pid)
