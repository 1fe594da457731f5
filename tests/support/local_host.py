"""An easel-local of a test's own, and a plain client for it that bypasses easel."""

from __future__ import annotations

import fcntl
import http.client
import json
import os
import select
import signal
import subprocess
import urllib.parse
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

GROUP = "/subscriptions/sub/resourceGroups/rg/sandboxGroups/group"
OLD_VERSION = "2026-02-01-preview"
IMAGE = {"diskImage": {"name": "ubuntu", "isPublic": True}}
PATIENCE = 30


@dataclass
class Reply:
    status: int
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body.decode(errors="surrogateescape"))

    def checked(self) -> Reply:
        assert self.status < 300, f"{self.status}: {self.body[:500]!r}"
        return self


class LocalHost:
    """Drives the host that belongs to `env`'s XDG folders.

    A `sandbox` parameter is a name label or an id. `program` is the argv that runs easel-local.
    """

    def __init__(self, program: Sequence[str | Path], env: Mapping[str, str]) -> None:
        self.program = [str(word) for word in program]
        self.env = dict(env)
        self.runtime = Path(env["XDG_RUNTIME_DIR"]) / "easel/local"
        self.store = Path(env["XDG_DATA_HOME"]) / "easel/local/sandboxes"
        self.port = 0
        self.token = ""
        self.pid = 0

    def command(self, *args: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self.program, *args], env=self.env, capture_output=True, text=True, timeout=PATIENCE
        )

    def start(self) -> LocalHost:
        """Starts the host unless it runs, and learns its address."""
        result = self.command("start")
        assert result.returncode == 0, result.stderr
        self._read_address()
        return self

    def _read_address(self) -> None:
        address = json.loads((self.runtime / "host.json").read_text())
        self.port, self.token, self.pid = address["port"], address["token"], address["pid"]

    def is_running(self) -> bool:
        try:
            with open(self.runtime / "host.lock", "rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def end(self, how: signal.Signals = signal.SIGTERM) -> None:
        """Signals the host, if there is one, and waits until it is gone."""
        if not self.is_running():
            return
        try:
            self._read_address()
            process = os.pidfd_open(self.pid)
        except (FileNotFoundError, ProcessLookupError):
            return
        try:
            signal.pidfd_send_signal(process, how)
            assert select.select([process], [], [], PATIENCE)[0], "easel-local did not exit"
        except ProcessLookupError:
            pass
        finally:
            os.close(process)

    def call(self, method: str, route: str, body: Any = None, **query: Any) -> Reply:
        """One request to `route` below the group. A body that is not bytes is sent as JSON."""
        if not self.port or not self.is_running():
            self.start()
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        parameters = urllib.parse.urlencode({"api-version": OLD_VERSION, **query})
        headers = {"Authorization": f"Bearer {self.token}"}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, f"{GROUP}{route}?{parameters}", body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.read())
        finally:
            connection.close()

    def on(self, sandbox: str, method: str, route: str, body: Any = None, **query: Any) -> Reply:
        """One request to `route` below a sandbox."""
        return self.call(method, f"/sandboxes/{self.id(sandbox)}{route}", body, **query)

    def sandboxes(self) -> list[dict[str, Any]]:
        return list(self.call("GET", "/sandboxes", pageSize=1000).checked().json)

    def id(self, sandbox: str) -> str:
        if len(sandbox) == 36 and sandbox.count("-") == 4:
            return sandbox
        ids = [each["id"] for each in self.sandboxes() if each["labels"].get("name") == sandbox]
        assert len(ids) == 1, f"{len(ids)} sandboxes are named {sandbox}"
        return str(ids[0])

    def create(self, name: str, **fields: Any) -> str:
        """Makes a sandbox, with any further fields of the create body, and returns its id."""
        body = {"sourcesRef": IMAGE, "labels": {"name": name}, **fields}
        return str(self.call("PUT", "/sandboxes", body).checked().json["id"])

    def get(self, sandbox: str) -> dict[str, Any]:
        return dict(self.on(sandbox, "GET", "").checked().json)

    def state(self, sandbox: str) -> str:
        return str(self.get(sandbox)["state"])

    def stop(self, sandbox: str) -> None:
        self.on(sandbox, "POST", "/stop", {}).checked()

    def resume(self, sandbox: str) -> None:
        self.on(sandbox, "POST", "/resume", {}).checked()

    def delete(self, sandbox: str) -> None:
        self.on(sandbox, "DELETE", "").checked()

    def execute(self, sandbox: str, line: str, **fields: Any) -> dict[str, Any]:
        """Runs a shell line and returns the service's reply, whatever the exit code."""
        body = {"command": line, **fields}
        return dict(self.on(sandbox, "POST", "/executeShellCommand", body).checked().json)

    def shell(self, sandbox: str, line: str, cwd: str = "/workspace") -> str:
        """Runs a shell line that must succeed and returns its output."""
        result = self.execute(sandbox, line, workingDirectory=cwd)
        assert result["exitCode"] == 0, result
        return str(result["stdout"])

    def path(self, sandbox: str, inside: str = "/workspace") -> Path:
        """Where a sandbox's path is on this machine. Using it neither wakes nor counts."""
        return self.store / self.id(sandbox) / "root" / inside.lstrip("/")

    def section(self, name: str = "work", port: int | None = None, **settings: object) -> str:
        """A provider section that reaches this host directly, or through a relay on `port`.

        Make a sandbox first: a host without one exits, and its successor has another address.
        """
        self.start()
        url = f"http://127.0.0.1:{port or self.port}"
        settings = {"requests_per_minute": 0, **settings}
        return provider_section(name, url, f"echo {self.token}", **settings)


def provider_section(name: str, url: str, command: str, /, **settings: object) -> str:
    """The text of an azure-sandboxes section. A value of None leaves its key out."""
    keys = {
        "type": "azure-sandboxes",
        "subscription": "sub",
        "resource_group": "rg",
        "group": "group",
        "region": "region",
        "endpoint": url,
        "token_command": command,
        **settings,
    }
    lines = [f"{key} = {value}\n" for key, value in keys.items() if value is not None]
    return f"[provider {name}]\n" + "".join(lines)
