"""TLS, proxies and large tokens, for requests and for the WebSocket alike."""
import base64
import select
import socket
import socketserver
import threading

import pytest

from support.service import faults
from support.wait import wait_for


class Proxy(socketserver.ThreadingTCPServer):
    """An HTTP proxy that tunnels every CONNECT to one port on loopback."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), self.tunnel)
        self.port = port
        self.requests = []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def tunnel(self, near, *_):
        self.requests.append(near.recv(65536).decode())
        with socket.create_connection(("127.0.0.1", self.port)) as far:
            near.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            while True:
                for ready in select.select([near, far], [], [])[0]:
                    if not (data := ready.recv(65536)):
                        return
                    (far if ready is near else near).sendall(data)


def test_tls_with_a_token_of_real_size(world, service):
    service.use_tls()
    service.set_token("t" * 7000)
    world.easel("new", "box")
    assert world.easel("exec", "box", "--", "cat", input="linked").stdout == "linked"
    assert service.count("stream", status=101) > 0


def test_a_certificate_is_checked_against_the_name_and_not_its_address(world, service):
    service.use_tls(certified_address="localhost")
    service.configure(endpoint=f"https://localhost:{service.port}")
    world.easel("new", "box")
    assert world.easel("exec", "box", "--", "cat", input="linked").stdout == "linked"


@pytest.mark.parametrize("wrong", [{"trusted": False}, {"certified_address": "127.0.0.2"}])
def test_an_unverified_server_gets_no_request(world, service, wrong):
    service.use_tls(**wrong)
    assert "ca_file" in world.easel("ls", status=1).stderr
    assert service.count() == 0


def test_both_transports_go_through_the_proxy(world, service):
    service.use_tls()
    world.easel("new", "box")
    service.forget()
    with Proxy(service.port) as proxy:
        env = {"https_proxy": f"http://me:p%40ss@127.0.0.1:{proxy.server_address[1]}"}
        assert world.easel("exec", "box", "--", "cat", input="linked", env=env).stdout == "linked"
        assert service.count("stream") > 0
        assert len(proxy.requests) == len({request.connection for request in service.seen()})
        for request in proxy.requests:
            assert request.startswith(f"CONNECT 127.0.0.1:{service.port} ")
            assert base64.b64encode(b"me:p@ss").decode() in request
        proxy.requests.clear()
        world.easel("exec", "box", "--", "true", env={**env, "no_proxy": "127.0.0.1"})
        assert proxy.requests == []
        proxy.shutdown()


def test_the_local_host_is_never_reached_through_a_proxy(world):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{deaf.getsockname()[1]}"
    env = dict.fromkeys(["http_proxy", "https_proxy", "all_proxy"], nowhere)
    world.easel("new", "box", env=env)
    assert world.easel("exec", "box", "--", "cat", input="linked", env=env).stdout == "linked"


def test_a_redirected_upgrade_is_not_followed(world, service):
    world.easel("new", "box")
    service.inject("stream", faults.redirect(service.url + "/elsewhere", 302), times=None)
    world.easel("exec", "box", "--", "true", status=None)
    assert service.count("stream", status=302) > 0 and service.count("other") == 0


def test_commands_share_one_budget(world, service):
    service.configure(requests_per_minute=10)
    service.enforce_budget(10)
    listings = [world.start("easel", "ls") for _ in range(12)]
    wait_for(lambda: sum(each.poll() == 0 for each in listings) >= 6, "the burst")
    assert service.count() <= 7 and service.count(status=429) == 0
    assert any(each.poll() is None for each in listings)
