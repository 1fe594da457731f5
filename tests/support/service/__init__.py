"""The tests' own Azure Sandboxes service: real sandboxes behind a front that misbehaves.

The `service` fixture starts one and makes it the world's provider `work`:

    def test_a_lost_answer_makes_one_sandbox(world, service):
        service.configure(dialect="new", timeout=SHORT_TIMEOUT)
        service.inject("create", faults.cut(after_effect=True))
        world.easel("new", "box")
        assert service.count("create") == 1
        assert len(service.host.sandboxes()) == 1

`service.host` (a `LocalHost`) goes behind the front, unrecorded and free of faults: `create`,
`shell`, `state`, `stop`, `resume`, `delete`, and `path` for a sandbox's files on this machine.

Verbs: list, get, create, delete, stop, resume, lifecycle, egress, decisions; read, write, listdir,
stat, mkdir, remove; exec, stream; secret_list, secret_set, secret_keys, secret_delete; snapshot,
snapshot_list, snapshot_delete; image_list, image_get, image_import; other.
A `verbs` parameter is one of them, several with spaces between, or "*".

Each request is answered in the dialect that its api-version selects, and only by that dialect's
methods. Images, sizes and egress policies are remembered and reported, but of them only a default
of Deny takes effect. A policy is reported with the defaults that the specification gives it.
"""

from __future__ import annotations

import math
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..local_host import OLD_VERSION, LocalHost, provider_section
from . import faults, tls
from .exchange import NEW_VERSION, VERBS, Request
from .front import Front, Rule

__all__ = ["Request", "Service", "faults"]


def _parse_verbs(verbs: str) -> frozenset[str]:
    chosen = VERBS if verbs == "*" else frozenset(verbs.split())
    assert chosen <= VERBS, f"no such verb: {set(chosen - VERBS)}"
    return chosen


class Service:
    def __init__(self, host: LocalHost, folder: Path, settings_file: Path) -> None:
        self.host = host
        self.token = "token-of-the-test-service"
        self.token_file = folder / "token"
        self.token_file.write_text(self.token)
        self._folder = folder
        self._settings_file = settings_file
        self._front = Front(host)
        self._front.accepts = lambda token: token == self.token
        self._settings: dict[str, object] = {}
        self.port = self._front.port
        #: The group's secrets, as {id: {key: value}}.
        self.secrets = self._front.backend.secrets
        #: The group's own disk images.
        self.images = self._front.backend.images
        #: What every sandbox's decision log holds, as {"allowed": [entry], "denied": [entry]}.
        self.decisions = self._front.backend.decisions

    def close(self) -> None:
        self._front.close()
        if self._front.failures:
            raise self._front.failures[0]

    # Settings

    @property
    def url(self) -> str:
        return f"{'https' if self._front.tls else 'http'}://127.0.0.1:{self.port}"

    def section(self, name: str = "work", **settings: object) -> str:
        """The text of a provider section for this service. A value of None leaves its key out."""
        token_command = f"cat {shlex.quote(str(self.token_file))}"
        return provider_section(name, self.url, token_command, **{**self._settings, **settings})

    def configure(self, dialect: str | None = None, **settings: object) -> None:
        """Rewrites the settings file. `dialect` is "old" or "new". Earlier calls still count."""
        if dialect:
            settings["api_version"] = {"old": OLD_VERSION, "new": NEW_VERSION}[dialect]
        self._settings.update(settings)
        self._settings_file.parent.mkdir(parents=True, exist_ok=True)
        self._settings_file.write_text(self.section())

    def use_tls(self, trusted: bool = True, certified_address: str = "127.0.0.1") -> Path:
        """Changes to https and returns the certificate, which is `ca_file` if `trusted`."""
        certificate = self._folder / "certificate.pem"
        self._front.tls = tls.make_server_context(certificate, certified_address)
        self.offline()
        self.online()
        self.configure(ca_file=certificate if trusted else None)
        return certificate

    def set_token(self, token: str) -> None:
        """From now on token_command prints `token`, and any other bearer gets 401."""
        self.token = token
        self.token_file.write_text(token)

    def accept_tokens(self, accepts: Callable[[str], bool]) -> None:
        self._front.accepts = accepts

    def set_page_size(self, size: int) -> None:
        """No page of the sandbox list is longer than this, whatever the caller asks for."""
        self._front.backend.page_size = size

    def enforce_budget(self, requests: int = 600, window: float = 60) -> None:
        """Answers 429 beyond `requests` in any `window` seconds."""
        self._front.budget = (requests, window)

    # The record

    def seen(self, verbs: str = "*", status: int | None = None) -> list[Request]:
        """Requests in order of arrival. A stream's `json` is its start frame."""
        chosen = _parse_verbs(verbs)
        requests = list(self._front.requests)
        return [each for each in requests if each.verb in chosen and status in (None, each.status)]

    def count(self, verbs: str = "*", status: int | None = None) -> int:
        return len(self.seen(verbs, status))

    def forget(self) -> None:
        """Empties the record."""
        self._front.requests.clear()

    def open_streams(self) -> int:
        return sum(call.is_streaming and not call.is_silent for call in list(self._front.calls))

    # Misbehaviour

    def inject(
        self,
        verbs: str,
        fault: faults.Fault,
        times: int | None = 1,
        skip: int = 0,
        when: Callable[[Request], bool] | None = None,
    ) -> Rule:
        """After `skip` matching requests, the next `times` (None: all) meet `fault`."""
        rule = Rule(_parse_verbs(verbs), fault, math.inf if times is None else times, skip, when)
        self._front.rules.append(rule)
        return rule

    def edit_sandboxes(self, edit: Callable[[dict[str, Any]], object] | None) -> None:
        """`edit` changes, in place, every sandbox that any answer reports."""
        self._front.backend.edit_sandbox = edit

    def heal(self) -> None:
        """Withdraws all injected faults and edits."""
        self._front.rules.clear()
        self.edit_sandboxes(None)

    def cut_streams(self) -> None:
        """Resets the open WebSockets. New ones work."""
        self._front.run(self._front.cut(lambda call: call.is_streaming))

    def silence_streams(self) -> None:
        """The open WebSockets stay open and carry nothing more. New ones work."""
        self._front.run(self._front.silence(lambda call: call.is_streaming))

    def offline(self, silent: bool = False) -> None:
        """Resets all connections and refuses new ones or, if `silent`, just stops answering."""
        self._front.is_silent = silent
        self._front.run(self._front.silence(lambda call: True) if silent else self._front.refuse())

    def online(self) -> None:
        """Serves again. Connections left waiting in silence are reset."""
        self._front.run(self._front.listen())
