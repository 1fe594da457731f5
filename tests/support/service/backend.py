"""Answers requests as the service would, with easel-local doing the work."""

from __future__ import annotations

import asyncio
import urllib.parse
from collections.abc import Callable
from typing import Any

import aiohttp
import yarl

from ..local_host import GROUP, IMAGE, OLD_VERSION, LocalHost
from .exchange import Answer, Request
from .images import Images

SANDBOX_VERBS = ("get", "create", "resume", "lifecycle")
KEPT_FIELDS = ("sourcesRef", "resources", "egressPolicy", "identitySettings")
NOT_WITH_A_SNAPSHOT = {"resources", "environment", "egressPolicy", "lifecycle"}


class Backend:
    """Adds the second dialect, paging, and a memory for all that easel-local refuses."""

    def __init__(self, host: LocalHost) -> None:
        self.host = host
        self.page_size = 100
        self.secrets: dict[str, dict[str, str]] = {}
        self.images = Images()
        self.decisions: dict[str, list[dict[str, str]]] = {"allowed": [], "denied": []}
        self.kept: dict[str, dict[str, Any]] = {}
        self.edit_sandbox: Callable[[dict[str, Any]], object] | None = None
        self.session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout()
        )

    async def locate(self, route: str, query: dict[str, str]) -> tuple[yarl.URL, dict[str, str]]:
        """The URL and headers for `route` on a running host."""
        if not self.host.port or not self.host.is_running():
            await asyncio.to_thread(self.host.start)
        query = {**query, "api-version": OLD_VERSION}
        parameters = urllib.parse.urlencode(query, errors="surrogateescape")
        url = f"http://127.0.0.1:{self.host.port}{GROUP}{route}?{parameters}"
        return yarl.URL(url, encoded=True), {"Authorization": f"Bearer {self.host.token}"}

    async def answer(self, request: Request, body: bytes, origin: str) -> Answer:
        if request.verb == "other":
            return Answer.error(request, 404, "NotFound", "There is no such route.")
        if request.verb.startswith("secret"):
            return self._secret(request)
        if request.verb.startswith("image"):
            return self.images.answer(request)
        if request.verb == "decisions":
            return await self._decisions(request)
        if request.verb == "list":
            return await self._list(request, origin)
        if request.verb == "create":
            answer = await self._create(request)
        elif request.verb == "egress":
            answer = await self._set_egress(request)
        else:
            method = "PUT" if request.verb == "write" else request.method
            answer = await self._call(method, request.route, request.query, body)
        return self._translate(request, answer)

    async def _call(self, method: str, route: str, query: dict[str, str], body: bytes) -> Answer:
        url, headers = await self.locate(route, query)
        async with self.session.request(method, url, headers=headers, data=body or None) as reply:
            return Answer(reply.status, await reply.read(), {"Content-Type": reply.content_type})

    def _translate(self, request: Request, answer: Answer) -> Answer:
        if answer.status >= 400:
            if not request.is_new_dialect:
                return answer
            return Answer.error(request, answer.status, answer.json["title"], answer.json["detail"])
        if request.verb == "snapshot":
            self.kept[answer.json["id"]] = dict(self.kept.get(request.id, {}))
        if request.verb in SANDBOX_VERBS:
            answer = Answer.of(self._report(answer.json))
        if request.is_new_dialect and request.verb in ("create", "write"):
            answer.status = 201
        return answer

    def _report(self, sandbox: dict[str, Any]) -> dict[str, Any]:
        # Through JSON, so that an edit cannot reach what is kept.
        sandbox.update(Answer.of(self.kept.get(sandbox["id"], {})).json)
        if "egressPolicy" in self.kept.get(sandbox["id"], {}):
            _fill_in(sandbox["egressPolicy"])
        if self.edit_sandbox:
            self.edit_sandbox(sandbox)
        return sandbox

    async def _list(self, request: Request, origin: str) -> Answer:
        query = {"pageSize": "1000", "labels": request.query.get("labels", "")}
        answer = await self._call("GET", request.route, query, b"")
        if answer.status >= 400:
            return self._translate(request, answer)
        sandboxes = [self._report(each) for each in answer.json]
        if not request.is_new_dialect:
            size = min(int(request.query.get("pageSize", self.page_size)), self.page_size)
            start = (int(request.query.get("page", 1)) - 1) * size
            return Answer.of(sandboxes[start:][:size])
        start = int(request.query.get("skipToken", 0))
        page: dict[str, Any] = {"value": sandboxes[start:][: self.page_size]}
        if start + self.page_size < len(sandboxes):
            following = {**request.query, "skipToken": start + self.page_size}
            page["nextLink"] = f"{origin}{request.path}?{urllib.parse.urlencode(following)}"
        return Answer.of(page)

    async def _create(self, request: Request) -> Answer:
        if not isinstance(request.json, dict) or "sourcesRef" not in request.json:
            return Answer.of({"title": "InvalidRequest", "detail": "No sourcesRef."}, 400)
        body = dict(request.json)
        kept = {name: body.pop(name) for name in KEPT_FIELDS if name in body}
        sources = kept["sourcesRef"]
        if "snapshot" in sources and NOT_WITH_A_SNAPSHOT & set(request.json):
            return Answer.of({"title": "InvalidRequest", "detail": "Too much is given."}, 400)
        if "snapshot" not in sources and not self.images.can_start(sources["diskImage"]):
            return Answer.of({"title": "DiskImageNotFound", "detail": "No such image."}, 400)
        body["sourcesRef"] = sources if "snapshot" in sources else IMAGE
        if "egressPolicy" in kept:
            body["egressPolicy"] = _enforceable(kept["egressPolicy"])
        kept = {**self.kept.get(sources.get("snapshot", {}).get("id"), {}), **kept}
        answer = await self._call("PUT", request.route, {}, Answer.of(body).body)
        if answer.status < 300:
            self.kept[answer.json["id"]] = kept
        return answer

    async def _set_egress(self, request: Request) -> Answer:
        body = Answer.of(_enforceable(request.json)).body
        answer = await self._call("POST", request.route, {}, body)
        if answer.status >= 300:
            return answer
        self.kept.setdefault(request.id, {})["egressPolicy"] = request.json
        return Answer.of({**request.json, "http": request.json})

    async def _decisions(self, request: Request) -> Answer:
        if request.route.endswith("/egressDecisions") != request.is_new_dialect:
            return Answer.error(request, 404, "NotFound", "There is no such route.")
        sandbox = await self._call("GET", f"/sandboxes/{request.id}", {}, b"")
        if sandbox.json["state"] != "Running":
            return Answer.error(request, 409, "GlobalSandboxNotRunning", "It is not running.")
        return Answer.of({"http" if request.is_new_dialect else "networkEgress": self.decisions})

    def _secret(self, request: Request) -> Answer:
        if request.verb == "secret_list":
            entries = [{"id": name} for name in sorted(self.secrets)]
            return Answer.of({"value": entries} if request.is_new_dialect else entries)
        if request.verb == "secret_set":
            self.secrets[request.id] = request.json["values"]
            return Answer.of({"id": request.id})
        if request.id not in self.secrets:
            return Answer.error(request, 404, "SecretNotFound", "There is no such secret.")
        if request.verb == "secret_keys":
            return Answer.of({"keys": sorted(self.secrets[request.id])})
        del self.secrets[request.id]
        return Answer(204)


def _fill_in(policy: dict[str, Any]) -> None:
    policy.setdefault("enforcementMode", "Enforced")
    for rule in policy.get("rules", []):
        rule["match"].setdefault("normalizePath", True)
        rule["action"].setdefault("forward", "default")
    policy["http"] = Answer.of(policy).json
    policy["validationWarnings"] = []
    if policy["defaultAction"] == "Deny":
        policy["transportRules"] = {"defaultAction": "Deny", "rules": []}


def _enforceable(policy: dict[str, Any]) -> dict[str, Any]:
    """The part of an egress policy that easel-local can carry out."""
    return {"defaultAction": policy.get("defaultAction", "Allow")}
