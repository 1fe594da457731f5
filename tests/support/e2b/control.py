"""E2B's control plane."""
import asyncio
import datetime
import secrets
import shutil
import time
import urllib.parse

from aiohttp import web

from .box import Box, copy_files

EVERYTHING = "0.0.0.0/0"


class Refusal(Exception):
    def __init__(self, status, message):
        self.status = status
        self.message = message


class Control:
    def __init__(self, world, habits):
        self.world = world
        self.habits = habits
        self.folder = world.top / "e2b"
        self.boxes = {}
        self.expired = []
        self.snapshots = {}
        self.secrets = {}
        self._made = {}

    def routes(self):
        box = "/sandboxes/{id}"
        return [
            ("list", web.get("/v2/sandboxes", self.list)),
            ("create", web.post("/v2/sandboxes", self.create)),
            ("create", web.post("/sandboxes", self.create)),
            ("get", web.get(box, self.get)),
            ("delete", web.delete(box, self.delete)),
            ("pause", web.post(f"{box}/pause", self.pause)),
            ("connect", web.post(f"/v2{box}/connect", self.connect)),
            ("connect", web.post(f"{box}/connect", self.connect)),
            ("timeout", web.post(f"{box}/timeout", self.timeout)),
            ("network", web.put(f"{box}/network", self.network)),
            ("snapshot", web.post(f"{box}/snapshots", self.snapshot)),
            ("snapshot_delete", web.delete("/templates/{id}", self.delete_snapshot)),
            ("secret_list", web.get("/secrets", self.list_secrets)),
            ("secret_set", web.post("/secrets", self.make_secret)),
            ("secret_set", web.post("/secrets/{id}", self.change_secret)),
            ("secret_delete", web.delete("/secrets/{id}", self.delete_secret)),
        ]

    def _find(self, request, running=False):
        box = self.boxes.get(request.match_info["id"])
        if not box or request["team"] != box.team or (running and box.state != "running"):
            raise Refusal(404, "sandbox doesn't exist or you don't have access to it")
        return box

    def _stamp(self, moment):
        shifted = datetime.datetime.fromtimestamp(moment + self.habits.skew, datetime.timezone.utc)
        return shifted.isoformat().replace("+00:00", "Z")

    def _item(self, box):
        return {"sandboxID": box.id, "templateID": box.body["templateID"], "state": box.state,
                "metadata": box.body.get("metadata", {}), "envdVersion": self.habits.envd_version,
                "startedAt": self._stamp(box.started), "endAt": self._stamp(box.deadline)}

    def _access(self, box):
        return {"sandboxID": box.id, "envdVersion": self.habits.envd_version,
                "envdAccessToken": box.token, "domain": "e2b.test"}

    def _page(self, request, items):
        start = int(request.query.get("nextToken", "at 0").removeprefix("at "))
        end = start + min(int(request.query.get("limit", 100)), self.habits.page_size)
        more = {"X-Next-Token": f"at {end}"} if end < len(items) else {}
        return web.json_response(items[start:end], headers=more)

    def _run_length(self, request, default):
        if request.path.startswith("/v2") and not self.habits.is_recent:
            raise Refusal(404, "no matching operation was found")
        seconds = request["json"].get("timeout", default)
        if seconds is None or seconds > self.habits.longest_run:
            raise Refusal(400, "Timeout is missing, or greater than the plan allows")
        return seconds

    def set_deadline(self, box, seconds):
        box.deadline = min(time.time() + seconds, box.started + self.habits.longest_run)
        if box.timer:
            box.timer.cancel()
        box.timer = asyncio.get_running_loop().call_later(
            box.deadline - time.time(), self._expire, box)

    def _expire(self, box):
        self.expired.append(box.id)
        if box.body.get("autoPause"):
            self.pause_box(box)
        else:
            self.destroy(box)

    def pause_box(self, box):
        box.timer.cancel()
        box.pause()
        if self.habits.pause_cuts_streams:
            self.cut_streams(box)

    def cut_streams(self, box):
        for transport in list(box.streams):
            transport.abort()

    def destroy(self, box):
        box.timer.cancel()
        del self.boxes[box.id]
        self.cut_streams(box)
        box.destroy()

    def _check_network(self, network):
        allowed, denied = network.get("allowOut", []), network.get("denyOut", [])
        if any(not host[0].isdigit() for host in allowed) and EVERYTHING not in denied:
            raise Refusal(400, "names in allowOut need all traffic denied")
        if len(network.get("rules", {})) > 10:
            raise Refusal(400, "at most 10 hosts may have rules")

    def make(self, body, team, seconds):
        template = body.get("templateID")
        if template != "base" and template not in self.snapshots:
            raise Refusal(404, f"template '{template}' not found")
        self._check_network(body.get("network", {}))
        box = Box(self.world, self.folder, body, self.snapshots.get(template))
        box.team = team
        self.boxes[box.id] = box
        self.set_deadline(box, seconds)
        return box

    async def list(self, request):
        states = request.query.get("state", "running,paused").split(",")
        wanted = dict(urllib.parse.parse_qsl(request.query.get("metadata", "")))
        return self._page(request, [
            self._item(box) for box in self.boxes.values()
            if box.team == request["team"] and box.state in states
            and wanted.items() <= box.body.get("metadata", {}).items()])

    async def create(self, request):
        is_recent = request.path.startswith("/v2")
        seconds = self._run_length(request, 300 if is_recent else 15)
        key = request.headers.get("Idempotency-Key") if is_recent else None
        body = {"secure": is_recent, **request["json"]}
        box = self._made.get(key) or self.make(body, request["team"], seconds)
        self._made[key] = key and box
        return web.json_response(self._access(box), status=201)

    async def get(self, request):
        box = self._find(request)
        answer = {**self._item(box), **self._access(box)}
        if self.habits.tells_policies:
            answer["lifecycle"] = {"onTimeout": "pause" if box.body.get("autoPause") else "kill",
                                   "autoResume": "autoResume" in box.body}
            answer.update({"network": box.network} if box.network else {})
        return web.json_response(answer)

    async def delete(self, request):
        self.destroy(self._find(request))
        return web.Response(status=204)

    async def pause(self, request):
        box = self._find(request)
        if box.state != "running":
            raise Refusal(409, "the sandbox is paused already")
        self.pause_box(box)
        return web.Response(status=204)

    async def connect(self, request):
        seconds = self._run_length(request, 300 if request.path.startswith("/v2") else None)
        box = self._find(request)
        was_paused = box.state == "paused"
        if was_paused:
            box.resume()
        self.set_deadline(box, max(seconds, box.deadline - time.time()))
        return web.json_response(self._access(box), status=201 if was_paused else 200)

    async def timeout(self, request):
        self.set_deadline(self._find(request, running=True), request["json"]["timeout"])
        return web.Response(status=204)

    async def network(self, request):
        box = self._find(request)
        if box.state != "running":
            raise Refusal(409, "the sandbox is not running")
        self._check_network(request["json"])
        box.network = request["json"]
        return web.Response(status=204)

    async def snapshot(self, request):
        box = self._find(request, running=True)
        name = f"team/{request['json'].get('name') or secrets.token_hex(8)}:default"
        self.snapshots[name] = self.folder / secrets.token_hex(8)
        await asyncio.to_thread(copy_files, box.folder, self.snapshots[name])
        return web.json_response({"snapshotID": name, "names": [name]}, status=201)

    async def delete_snapshot(self, request):
        name = request.match_info["id"]
        folder = self.snapshots.pop(name if "/" in name else f"team/{name}:default", None)
        if not folder:
            raise Refusal(404, "template not found")
        shutil.rmtree(folder)
        return web.Response(status=204)

    def _secret(self, name):
        return {"name": name, "secretID": f"sec_{name}", "currentVersion": 1, "metadata": {},
                "createdAt": self._stamp(0), "updatedAt": self._stamp(0)}

    def _find_secret(self, request):
        name = request.match_info["id"].lower()
        if name not in self.secrets:
            raise Refusal(404, "secret not found")
        return name

    async def list_secrets(self, request):
        if not self.habits.is_recent:
            raise Refusal(404, "no matching operation was found")
        return self._page(request, [self._secret(name) for name in sorted(self.secrets)])

    async def make_secret(self, request):
        name = request["json"]["name"].lower()
        if name in self.secrets:
            raise Refusal(409, "a secret with this name exists")
        self.secrets[name] = request["json"]["value"]
        return web.json_response(self._secret(name), status=201)

    async def change_secret(self, request):
        name = self._find_secret(request)
        self.secrets[name] = request["json"]["value"]
        return web.json_response(self._secret(name))

    async def delete_secret(self, request):
        del self.secrets[self._find_secret(request)]
        return web.Response(status=204)
