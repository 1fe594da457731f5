"""The link shaper. Only lower bounds on time are checked, since load can add any amount."""
import os
import socket
import socketserver
import threading
import time

import pytest

from support.shaper import Shaper
from support.wait import wait_for


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(65536):
            self.request.sendall(data)


@pytest.fixture
def echo_port():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo) as server:
        server.daemon_threads = True
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server.server_address[1]
        server.shutdown()


def echo_time(connection, data):
    began = time.monotonic()
    connection.sendall(data)
    with connection.makefile("rb") as reader:
        assert reader.read(len(data)) == data
    return time.monotonic() - began


def test_delay_handshake_and_bandwidth_are_charged(echo_port):
    with Shaper(round_trip_ms=50, mbit_per_second=2) as link:
        port = link.tcp(echo_port)
        began = time.monotonic()
        with socket.create_connection(("127.0.0.1", port), 30) as connection:
            echo_time(connection, b"x")
            assert time.monotonic() - began >= 0.1
            assert echo_time(connection, b"x") >= 0.05
            assert echo_time(connection, os.urandom(50_000)) >= 0.25
        assert link.counts() == {"up": 50_002, "down": 50_002, "connections": 1, "dropped": 0}


def test_silence_holds_data_back_and_a_cut_resets(echo_port):
    with Shaper() as link, socket.socket() as connection:
        connection.connect(("127.0.0.1", link.tcp(echo_port)))
        echo_time(connection, b"x")
        link.silence()
        connection.sendall(b"y")
        connection.settimeout(0.2)
        with pytest.raises(TimeoutError):
            connection.recv(1)
        connection.settimeout(30)
        link.restore()
        assert connection.recv(1) == b"y"
        link.cut()
        with pytest.raises(ConnectionResetError):
            connection.recv(1)


def test_datagrams_cross_both_ways_and_overflow_the_queue():
    server, client = (socket.socket(type=socket.SOCK_DGRAM) for _ in range(2))
    with server, client, Shaper(mbit_per_second=0.01, queue_bytes=2000) as link:
        server.bind(("127.0.0.1", 0))
        client.connect(("127.0.0.1", link.udp(server.getsockname()[1])))
        client.send(b"a")
        server.sendto(*server.recvfrom(1))
        assert client.recv(1) == b"a"
        for _ in range(50):
            client.send(bytes(1000))
        wait_for(lambda: link.counts()["dropped"] >= 30)
