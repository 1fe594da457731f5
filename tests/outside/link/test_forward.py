"""easel forward, and how a link comes through outages and sleep."""
import asyncio
import contextlib
import os
import re
import signal
import socket
import threading
from pathlib import Path

import aiohttp
import pytest

from support.forwarding import PORT, Forward, echo, start_server
from support.wait import wait_for


@pytest.fixture
def forward(world, service, box):
    start_server(service)
    return Forward(world)


def read_to_end(connection):
    return b"".join(iter(lambda: connection.recv(1 << 20), b""))


def test_many_connections_keep_apart_and_half_close(forward):
    connections = [forward.connect() for _ in range(100)]
    for number, connection in enumerate(connections):
        connection.sendall(b"%d " % number)
        connection.shutdown(socket.SHUT_WR)
    for number, connection in enumerate(connections):
        with connection:
            assert read_to_end(connection) == b"%d end" % number
    forward.process.send_signal(signal.SIGINT)
    assert forward.process.wait(10) == 0


def test_a_dev_server_with_a_websocket_works(world, service, box):
    start_server(service, f"""if True:
        from aiohttp import web
        async def reload(request):
            socket = web.WebSocketResponse()
            await socket.prepare(request)
            await socket.send_str((await socket.receive_str()).upper())
            return socket
        app = web.Application()
        app.router.add_get("/", reload)
        web.run_app(app, host="localhost", port={PORT}, print=lambda _: open("/tmp/listening", "w"))
        """)

    async def visit(url):
        async with aiohttp.ClientSession() as session, session.ws_connect(url) as connection:
            await connection.send_str("reload")
            return await connection.receive_str(timeout=20)

    assert asyncio.run(visit(f"http://localhost:{Forward(world).port}/")) == "RELOAD"


def test_it_listens_on_loopback_alone(forward):
    rows = [line.split() for name in ("tcp", "tcp6") if Path(f"/proc/net/{name}").exists()
            for line in Path(f"/proc/net/{name}").read_text().splitlines()]
    bound = {row[1] for row in rows if row[1].endswith(f":{forward.port:04X}") and row[3] == "0A"}
    assert bound and {each.split(":")[0] for each in bound} <= {"0100007F", "0" * 24 + "01000000"}


def test_a_connection_that_is_not_read_holds_back_only_itself(forward):
    with forward.connect() as stuck, forward.connect() as other:
        stuck.settimeout(1)
        sent = 0
        with contextlib.suppress(TimeoutError):
            while sent < 100 << 20:
                sent += stuck.send(bytes(1 << 20))
        assert sent < 100 << 20
        assert echo(other, b"still") == b"still"
        stuck.settimeout(20)
        stuck.shutdown(socket.SHUT_WR)
        assert len(read_to_end(stuck)) == sent + len("end")


def test_a_connection_outlives_a_cut_an_outage_and_a_new_token(service, forward):
    blob = os.urandom(3_000_000)
    with forward.connect() as connection:
        sender = threading.Thread(target=connection.sendall, args=(blob,))
        sender.start()
        first = connection.recv(1000)
        service.offline()
        forward.await_state("offline")
        service.set_token("a-later-token")
        service.online()
        rest = connection.makefile("rb").read(len(blob) - len(first))
        sender.join()
        assert first + rest == blob


def test_a_silent_link_is_noticed_within_ten_seconds(service, forward):
    with forward.connect() as connection:
        assert echo(connection, b"one") == b"one"
        service.silence_streams()
        connection.sendall(b"two")
        wait_for(lambda: "reconnecting" in forward.states(), forward.log, timeout=10)
        assert connection.recv(3) == b"two"


def test_a_reconnect_never_wakes_and_a_connection_does(service, forward):
    with forward.connect() as old:
        assert echo(old, b"one") == b"one"
        service.host.stop("box")
        forward.await_state("asleep")
        looks = service.count("get")
        wait_for(lambda: service.count("get") > looks, "another look at the state")
        assert service.count("resume") == 0
        with forward.connect() as new:
            assert echo(new, b"wake") == b"wake"
        assert service.count("resume") == 1
        assert echo(old, b"two") == b"two"


def test_the_link_returns_when_somebody_else_wakes_the_sandbox(world, service, forward):
    world.easel("suspend", "box")
    forward.await_state("asleep")
    service.host.resume("box")
    forward.await_state("up")
    assert service.count("resume") == 0


def test_a_closed_port_resets_the_connection_and_says_why(world, box):
    forward = Forward(world)
    with forward.connect() as connection, pytest.raises(ConnectionResetError):
        connection.recv(1)
    wait_for(lambda: "nothing answers on its port 7000" in forward.log(), forward.log)


def test_it_ends_with_its_sandbox(service, forward):
    service.host.delete("box")
    assert forward.process.wait(20) == 1
    assert any(words in forward.log() for words in ("deleted", "no longer exists"))


def test_mistakes_get_one_line(world, service, box):
    assert "[LOCAL:]PORT" in world.easel("forward", "box", "80:x", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert "choose another" in world.easel("forward", "box", port, status=1).stderr
    service.configure(guest="off")
    assert "needs the guest" in world.easel("forward", "box", "0:80", status=1).stderr


def test_ports_are_listed_and_forwarded_in_the_background(world, service, box):
    assert world.easel_json("ports", "box") == []
    start_server(service)
    assert world.easel_json("ports", "box") == [{"port": PORT, "program": "python3"}]
    said = world.easel("forward", "box", f"0:{PORT}", f"0:{PORT}", "--background").stdout
    ports = [int(port) for port in re.findall(r"127\.0\.0\.1:(\d+)", said)]
    assert len(set(ports)) == 2
    for port in ports:
        with socket.create_connection(("127.0.0.1", port)) as connection:
            connection.shutdown(socket.SHUT_WR)
            assert read_to_end(connection) == b"end"
    taken = world.easel("forward", "box", "0:1", f"{ports[0]}:1", "--background", status=1)
    assert "cannot listen" in taken.stderr and not taken.stdout
    world.easel("forward", "box", "--stop")
    for port in ports:
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", port))
    assert "nothing is forwarded" in world.easel("forward", "box", "--stop").stderr
    for wrong in [[], ["1", "--stop"], ["1", "x", "--background"]]:
        world.easel("forward", "box", *wrong, status=2)
