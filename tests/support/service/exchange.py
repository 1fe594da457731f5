"""What the service knows of one request, and the answers it gives."""

from __future__ import annotations

import json
import re
import urllib.parse
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from aiohttp import web

from ..local_host import OLD_VERSION

NEW_VERSION = "2026-09-01-preview"

_ROUTE = re.compile(
    r"/subscriptions/[^/]+/resourceGroups/[^/]+/sandboxGroups/[^/]+"
    r"(?P<kind>/sandboxes|/secrets|/snapshots|/diskimages)(?:/(?P<id>[^/]+))?(?P<rest>/.*)?"
)

# "NEW" stands for the method that makes things: PUT in the old dialect, POST in the new.
_VERBS = {
    ("GET", "/sandboxes"): "list",
    ("NEW", "/sandboxes"): "create",
    ("GET", "/sandboxes/*"): "get",
    ("DELETE", "/sandboxes/*"): "delete",
    ("POST", "/sandboxes/*/stop"): "stop",
    ("POST", "/sandboxes/*/resume"): "resume",
    ("POST", "/sandboxes/*/lifecycle"): "lifecycle",
    ("POST", "/sandboxes/*/egresspolicy"): "egress",
    ("GET", "/sandboxes/*/egress-decisions"): "decisions",
    ("GET", "/sandboxes/*/egressDecisions"): "decisions",
    ("POST", "/sandboxes/*/snapshot"): "snapshot",
    ("GET", "/snapshots"): "snapshot_list",
    ("DELETE", "/snapshots/*"): "snapshot_delete",
    ("GET", "/diskimages"): "image_list",
    ("GET", "/diskimages/*"): "image_get",
    ("NEW", "/diskimages"): "image_import",
    ("PUT", "/diskimages/*"): "image_import",
    ("GET", "/sandboxes/*/files"): "read",
    ("NEW", "/sandboxes/*/files"): "write",
    ("DELETE", "/sandboxes/*/files"): "remove",
    ("GET", "/sandboxes/*/files/list"): "listdir",
    ("GET", "/sandboxes/*/files/stat"): "stat",
    ("POST", "/sandboxes/*/files/mkdir"): "mkdir",
    ("POST", "/sandboxes/*/executeShellCommand"): "exec",
    ("POST", "/sandboxes/*/executeCommand"): "exec",
    ("GET", "/sandboxes/*/exec/stream"): "stream",
    ("GET", "/secrets"): "secret_list",
    ("PUT", "/secrets/*"): "secret_set",
    ("DELETE", "/secrets/*"): "secret_delete",
    ("GET", "/secrets/*/keys"): "secret_keys",
}
VERBS = frozenset(_VERBS.values()) | {"other"}


@dataclass
class Request:
    """One recorded request. `size`, `json` and `status` are filled in as they become known."""

    verb: str
    method: str
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    id: str  # Of the sandbox, secret, snapshot or image; empty for calls on the group.
    route: str  # The path below the group.
    connection: int
    time: float = field(default_factory=monotonic)
    size: int = 0
    json: Any = None
    status: int | None = None

    @property
    def is_new_dialect(self) -> bool:
        return self.query.get("api-version", OLD_VERSION) != OLD_VERSION

    @staticmethod
    def of(incoming: web.BaseRequest, connection: int) -> Request:
        path, _, raw_query = incoming.raw_path.partition("?")
        query = dict(urllib.parse.parse_qsl(raw_query, True, errors="surrogateescape"))
        headers = {name.lower(): value for name, value in incoming.headers.items()}
        request = Request("other", incoming.method, path, query, headers, "", "", connection)
        if match := _ROUTE.fullmatch(path):
            request.id = match["id"] or ""
            request.route = path[match.start("kind"):]
            shape = match["kind"] + ("/*" if request.id else "") + (match["rest"] or "")
            if match["kind"] == "/diskimages" and request.id == "public":
                shape = "/diskimages/*"
            makes = request.method == ("POST" if request.is_new_dialect else "PUT")
            request.verb = _VERBS.get((request.method, shape)) or _VERBS.get(
                ("NEW" if makes else "", shape), "other"
            )
        return request


@dataclass
class Answer:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def json(self) -> Any:
        return decode(self.body)

    @staticmethod
    def of(value: Any, status: int = 200) -> Answer:
        text = json.dumps(value, ensure_ascii=False)
        body = text.encode(errors="surrogateescape")
        return Answer(status, body, {"Content-Type": "application/json"})

    @staticmethod
    def error(request: Request, status: int, code: str, detail: str, **extra: Any) -> Answer:
        """An error in the dialect that `request` speaks."""
        if request.is_new_dialect:
            code = code.removeprefix("Global")
            answer = Answer.of({"error": {"code": code, "message": detail}, **extra}, status)
            answer.headers["x-ms-error-code"] = code
        else:
            answer = Answer.of({"title": code, "status": status, "detail": detail, **extra}, status)
            answer.headers["Content-Type"] = "application/problem+json"
        return answer


def decode(body: bytes) -> Any:
    """The JSON value in `body`, or None."""
    try:
        return json.loads(body.decode(errors="surrogateescape"))
    except ValueError:
        return None
