"""The tests' own E2B: a control plane and envd on loopback, with real processes behind them.

The `e2b` fixture starts one and makes it the world's provider `cloud`. `habits` turns each way what
differs between servers, or is not published. Egress policies are remembered and take no effect.
tests/referee/run has E2B's own SDK try this server.

Verbs: list, get, create, delete, pause, connect, timeout, network, snapshot, snapshot_delete,
secret_list, secret_set, secret_delete; health, upload, start, input, feed, close, signal; other.
"""
import asyncio
import email.utils
import json
import math
import threading
import time
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from aiohttp import web

from ..world import World
from .control import Control, Refusal
from .envd import Envd

KEY = "e2b_" + "0123456789abcdef" * 2 + "01234567"


@dataclass
class Habits:
    is_recent: bool = True  # Else no POST under /v2, no list of secrets and no CloseStdin.
    tells_policies: bool = True  # GET has `network` and `lifecycle`.
    pause_cuts_streams: bool = True  # Else they stay open and silent.
    holds_bodies_back: bool = False  # A streamed request reaches envd only once it has ended.
    longest_run: float = 3600
    page_size: int = 100
    skew: float = 0  # How far its clock is ahead.

    @property
    def envd_version(self):
        return "0.5.7" if self.is_recent else "0.3.0"


OLDER = {"is_recent": False, "tells_policies": False, "pause_cuts_streams": False,
         "holds_bodies_back": True}


class E2b:
    def __init__(self, world: World) -> None:
        self.habits = Habits()
        self.teams = {KEY: "ours"}
        self.requests = []
        self.control = Control(world, self.habits)
        self._faults = []
        self._failures = []
        self._runners = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.port = self._await(self._serve(self.control.routes(), needs_key=True))
        self.envd_port = self._await(self._serve(Envd(self.control).routes(), needs_key=False))
        self.url = f"http://127.0.0.1:{self.port}"
        self.envd_url = f"http://127.0.0.1:{self.envd_port}"

    def close(self) -> None:
        self._await(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        if self._failures:
            raise self._failures[0]

    def section(self, name: str = "cloud", **settings: object) -> str:
        """A value of None leaves its key out."""
        keys = {"type": "e2b", "endpoint": self.url, "sandbox_endpoint": self.envd_url,
                "api_key_command": f"echo {KEY}", **settings}
        lines = [f"{key} = {value}\n" for key, value in keys.items() if value is not None]
        return f"[provider {name}]\n" + "".join(lines)

    def behave(self, **habits: object) -> None:
        vars(self.habits).update(habits)

    def inject(self, verb, status, body=None, headers=None, times=1, after_effect=False):
        """The next `times` (None: all) such requests get this answer. A text is sent as a page."""
        self._faults.append(SimpleNamespace(
            verb=verb, status=status, body=body or {"code": status, "message": "Injected."},
            headers=headers, times=math.inf if times is None else times, after_effect=after_effect))

    def heal(self):
        self._faults.clear()

    def seen(self, verbs):
        return [each for each in list(self.requests) if each.verb in verbs.split()]

    def count(self, verbs):
        return len(self.seen(verbs))

    # Behind the API.

    def box(self, name: str) -> Any:
        boxes = list(self.control.boxes.values())
        return next((box for box in boxes if box.body["metadata"].get("name") == name), None)

    def create(self, name, timeout=300, **fields):
        body = {"templateID": "base", "secure": True, "metadata": {"name": name}, **fields}
        return self._call(self.control.make, body, "ours", timeout)

    def pause(self, name):
        self._call(self.control.pause_box, self.box(name))

    def delete(self, name):
        self._call(self.control.destroy, self.box(name))

    def set_deadline(self, name, seconds):
        self._call(self.control.set_deadline, self.box(name), seconds)

    def cut_streams(self, name):
        self._call(self.control.cut_streams, self.box(name))

    def _await(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(30)

    def _call(self, function, *arguments):
        async def call():
            return function(*arguments)
        return self._await(call())

    async def _serve(self, routes, needs_key):
        verbs = {route.handler: verb for verb, route in routes}

        @web.middleware
        async def front(request, handler):
            try:
                response = await self._answer(
                    request, handler, verbs.get(request.match_info.handler, "other"), needs_key)
            except Refusal as refusal:
                response = web.json_response(
                    {"code": refusal.status, "message": refusal.message}, status=refusal.status)
            except ConnectionError:
                return web.Response(status=500)
            except web.HTTPException:
                raise
            except Exception as failure:
                self._failures.append(failure)
                raise
            if not response.prepared:
                moment = time.time() + self.habits.skew
                response.headers["Date"] = email.utils.formatdate(moment, usegmt=True)
            return response

        application = web.Application(middlewares=[front])
        application.add_routes([route for _, route in routes])
        runner = web.AppRunner(application, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, shutdown_timeout=0.1).start()
        self._runners.append(runner)
        return runner.addresses[0][1]

    async def _answer(self, request, handler, verb, needs_key):
        is_json = request.content_type == "application/json" and request.can_read_body
        request["json"] = json.loads(await request.read()) if is_json else {}
        request["team"] = self.teams.get(request.headers.get("X-API-Key"))
        self.requests.append(SimpleNamespace(verb=verb, path=request.path, headers=request.headers,
                                             json=None if verb == "input" else request["json"]))
        if needs_key and not request["team"]:
            raise Refusal(401, "Invalid API key")
        fault = next((each for each in self._faults if each.verb == verb and each.times > 0), None)
        if not fault:
            return await handler(request)
        fault.times -= 1
        if fault.after_effect:
            await handler(request)
        if isinstance(fault.body, str):
            return web.Response(status=fault.status, text=fault.body, content_type="text/html")
        return web.json_response(fault.body, status=fault.status, headers=fault.headers)

    async def _close(self):
        for box in list(self.control.boxes.values()):
            self.control.destroy(box)
        for runner in self._runners:
            await runner.cleanup()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await self._loop.shutdown_default_executor()
