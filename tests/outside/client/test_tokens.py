"""Where tokens come from, how long they are kept, and what a refusal says."""
import base64
import http.server
import json
import threading
import time
import urllib.parse

import pytest

from support.service import faults
from support.wait import SHORT_TIMEOUT, wait_for

AUDIENCE = "https://dynamicsessions.io"


def jwt(**claims):
    payload = base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=")
    return f"e30.{payload}.signature"


@pytest.fixture
def mints(world, service):
    """Counts the runs of token_command."""
    log = world.work / "mints"
    log.touch()
    service.configure(token_command=f"echo >>{log} && cat {service.token_file}")
    return lambda: len(log.read_text())


def test_processes_share_a_token_until_it_is_refused(world, service, mints):
    callers = [world.start("easel", "ls") for _ in range(4)]
    assert [caller.wait(60) for caller in callers] == [0] * 4
    assert mints() == 1
    service.set_token("a-newer-token")
    world.easel("ls")
    assert (mints(), service.count(status=401)) == (2, 1)


def test_a_token_is_replaced_before_it_expires(world, service, mints):
    expiry = int(time.time()) + 6
    service.set_token(jwt(exp=expiry))
    wait_for(lambda: world.easel("ls") and mints() == 2)
    assert service.count(status=401) == 0
    assert time.time() < expiry + 2


def test_a_401_refreshes_once(world, service, mints):
    service.inject("list", faults.unauthorized(), times=None)
    assert "az login" in world.easel("ls", status=1).stderr
    assert (mints(), service.count("list")) == (2, 2)


def test_a_token_without_the_role_does_not_outlast_a_new_login(world, service, mints):
    service.inject("list", faults.error(403, "Forbidden"))
    world.easel("ls", status=1)
    assert mints() == 1
    world.easel("ls")
    assert mints() == 2


@pytest.mark.parametrize("claims, fault, words", [
    ({"aud": "https://management.azure.com/"}, faults.unauthorized(), "management.azure.com"),
    ({"aud": "https://management.azure.com/"}, faults.empty_403(), AUDIENCE),
    ({"aud": AUDIENCE}, faults.empty_403(), "SandboxGroup Data Owner"),
    ({"aud": AUDIENCE}, faults.error(403, "Forbidden"), "SandboxGroup Data Owner"),
    ({"aud": AUDIENCE, "exp": 1}, faults.unauthorized(), "expired"),
])
def test_a_refusal_names_its_likely_cause(world, service, claims, fault, words):
    service.configure(timeout=SHORT_TIMEOUT)
    service.set_token(jwt(**claims))
    service.inject("*", fault, times=None)
    said = world.easel("ls", status=1).stderr
    assert words in said and service.token not in said and len(said.splitlines()) == 1


@pytest.mark.parametrize("command, words", [
    ("echo please log in >&2 && exit 3", "please log in"),
    ("true", "must print"),
    ("printf 'canary\\r\\nX-Evil: 1'", "must print"),
    ("echo canary && echo bad canary >&2 && false", "status 1"),
])
def test_a_failing_token_command_is_explained(world, service, command, words):
    service.configure(token_command=command)
    said = world.easel("ls", status=1).stderr
    assert "no token" in said and words in said and "canary" not in said
    assert service.count() == 0


def test_an_echoed_token_is_not_shown(world, service):
    service.inject("list", faults.error(400, "Bad", f"header was Bearer {service.token}"))
    assert service.token not in world.easel("ls", "--verbose", status=1).stderr


def test_the_az_cli_is_the_last_resort(world, service):
    service.configure(token_command=None)
    empty = {"PATH": str(world.work)}
    assert "install the az CLI" in world.easel("ls", status=1, env=empty).stderr
    answer = json.dumps({"accessToken": service.token, "expiresOn": "2099-01-02 03:04:05.000000"})
    az = world.work / "az"
    az.write_text(f"#!/bin/sh\necho \"$@\" >>called\necho '{answer}'\n")
    az.chmod(0o755)
    world.easel("ls", env=empty)
    world.easel("ls", env=empty)
    assert (world.work / "called").read_text() == (
        f"account get-access-token --resource {AUDIENCE} -o json\n")


def test_a_service_principal(world, service):
    secret = "s3cr&t=+ ~canary"

    class Entra(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            form = urllib.parse.parse_qs(self.rfile.read(int(self.headers["Content-Length"])))
            right = self.path == "/tenant/oauth2/v2.0/token" and form == {
                b"grant_type": [b"client_credentials"], b"client_id": [b"app"],
                b"client_secret": [secret.encode()], b"scope": [f"{AUDIENCE}/.default".encode()]}
            self.send_response(200 if right else 400)
            self.end_headers()
            self.wfile.write(json.dumps(
                {"access_token": service.token, "expires_in": 3599} if right else
                {"error_description": "AADSTS7000215: Invalid secret wrong-canary"}).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Entra) as entra:
        threading.Thread(target=entra.serve_forever, args=[0.01], daemon=True).start()
        service.configure(token_command=None)
        env = {"AZURE_AUTHORITY_HOST": f"http://127.0.0.1:{entra.server_port}",
               "AZURE_TENANT_ID": "tenant", "AZURE_CLIENT_ID": "app"}
        said = world.easel("ls", status=1, env={**env, "AZURE_CLIENT_SECRET": "wrong-canary"})
        assert "AADSTS7000215" in said.stderr and "canary" not in said.stderr
        world.easel("ls", env={**env, "AZURE_CLIENT_SECRET": secret})
        entra.shutdown()
