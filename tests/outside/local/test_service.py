"""The tests' own service does what the other tests count on."""
import http.client
import json
import ssl
import threading

import pytest

from support.exec_client import ExecClient
from support.local_host import GROUP, IMAGE, OLD_VERSION, Reply
from support.service import faults
from support.service.exchange import NEW_VERSION
from support.wait import wait_for


def ask(service, method, route, body=None, version=OLD_VERSION, token=None, timeout=30, tls=None):
    kind = http.client.HTTPSConnection if tls else http.client.HTTPConnection
    connection = kind("127.0.0.1", service.port, timeout=timeout, **(tls or {}))
    target = f"{GROUP}{route}{'&' if '?' in route else '?'}api-version={version}"
    payload = json.dumps(body).encode() if isinstance(body, dict) else body
    try:
        connection.request(method, target, payload,
                           {"Authorization": f"Bearer {token or service.token}"})
        response = connection.getresponse()
        return Reply(response.status, response.read(10_000_000))
    finally:
        connection.close()


def test_both_dialects_page_and_keep_what_the_host_refuses(service):
    policy = {"defaultAction": "Deny", "hostRules": [{"pattern": "a.test", "action": "Allow"}]}
    body = {"sourcesRef": IMAGE, "resources": {"cpu": "2000m"}, "egressPolicy": policy}
    assert ask(service, "PUT", "/sandboxes", body, NEW_VERSION).status == 404
    old = ask(service, "PUT", "/sandboxes", body)
    new = ask(service, "POST", "/sandboxes", body, NEW_VERSION)
    assert (old.status, new.status) == (200, 201)
    reported = new.json["egressPolicy"]
    assert all(policy.items() <= each.items() for each in (reported, reported["http"]))
    service.set_page_size(1)
    assert ask(service, "GET", "/sandboxes?page=2").json == [new.json]
    first = ask(service, "GET", "/sandboxes", version=NEW_VERSION).json
    assert first["value"] == [old.json] and "skipToken=1" in first["nextLink"]
    service.host.stop(old.json["id"])
    refusal = ask(service, "POST", f"/sandboxes/{old.json['id']}/stop", {}, NEW_VERSION)
    assert refusal.json["error"]["code"] == "SandboxNotRunning"
    service.edit_sandboxes(lambda sandbox: sandbox.update(state="Odd"))
    assert ask(service, "GET", f"/sandboxes/{old.json['id']}").json["state"] == "Odd"
    ask(service, "PUT", "/secrets/key", {"values": {"value": "v"}}).checked()
    assert service.secrets == {"key": {"value": "v"}}


def test_faults_strike_before_or_after_the_effect(service):
    route = f"/sandboxes/{service.host.create('box')}/files?path=/workspace/f%FF%2B"
    file = service.host.path("box") / "f\udcff+"
    for fault, outcome, content in [
        (faults.throttle(), 429, b""),
        (faults.empty_403(), 403, b""),
        (faults.redirect("/elsewhere"), 307, b""),
        (faults.server_error(), 503, b""),
        (faults.server_error(after_effect=True), 503, b"data"),
        (faults.garbled(), 200, b"data"),
        (faults.endless(), 200, b"data"),
        (faults.cut(), ConnectionError, b""),
        (faults.cut(after_effect=True), ConnectionError, b"data"),
        (faults.cut_upload(), ConnectionError, b"da"),
        (faults.silence(), TimeoutError, b""),
    ]:
        file.write_bytes(b"")
        rule = service.inject("write", fault)
        if isinstance(outcome, int):
            assert ask(service, "PUT", route, b"data").status == outcome
        else:
            with pytest.raises(outcome):
                ask(service, "PUT", route, b"data", timeout=2 if outcome is TimeoutError else 30)
        assert file.read_bytes() == content
        wait_for(lambda: rule.fired == 1)
    assert ask(service, "PUT", route, b"data").json["bytesWritten"] == 4
    assert [each.size for each in service.seen("write")] == [4] * 12
    service.inject("read", faults.cut_reply(), skip=1)
    assert [ask(service, "GET", route).body for _ in range(3)] == [b"data", b"da", b"data"]


def test_tokens_budget_tls_and_outages(service):
    service.set_token("t" * 20_000)
    assert ask(service, "GET", "/sandboxes", token="other").status == 401
    release = threading.Event()
    service.inject("list", faults.hold(release))
    with pytest.raises(TimeoutError):
        ask(service, "GET", "/sandboxes", timeout=0.2)
    service.offline()
    with pytest.raises(ConnectionRefusedError):
        ask(service, "GET", "/sandboxes")
    service.online()
    service.enforce_budget(2)
    tls = {"context": ssl.create_default_context(cafile=service.use_tls())}
    assert [ask(service, "GET", "/sandboxes", tls=tls).status for _ in range(3)] == [200, 200, 429]


def test_streams_are_relayed_silenced_and_cut(service):
    box = service.host.create("box")

    def connect():
        return ExecClient(service.port, service.token, box)

    whole = connect().start("sh", "-c", "read word; echo $word$word; exit 4")
    whole.type(b"ab\n")
    assert whole.finish() == 4 and b"abab" in whole.output
    assert service.seen("stream")[0].json["start"]["command"] == "sh"
    stream = connect().start("sh", "-c", "echo ready; cat")
    stream.expect(b"ready")
    service.silence_streams()
    stream.type(b"lost")
    stream.socket.settimeout(0.3)
    with pytest.raises(TimeoutError):
        stream.socket.recv(1)
    service.cut_streams()
    with pytest.raises(ConnectionResetError):
        stream.socket.recv(1)
    stream.close()
    service.host.stop(box)
    refused = connect()
    refused.close()
    assert refused.status == 409
