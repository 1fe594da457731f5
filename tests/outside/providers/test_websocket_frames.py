"""What the other end of a WebSocket may not do."""
import contextlib
import socket
import ssl
import subprocess
import threading

import pytest

from support.service.tls import make_server_context

UPGRADE = (b"GET / HTTP/1.1\r\nHost: x\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
           b"Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n\r\n")
MASK = bytes(4)


@contextlib.contextmanager
def upgraded(listener, early=b""):
    trust = ssl.create_default_context(cafile=listener.machine.tmp / "certificate.pem")
    host, port = listener.url.removeprefix("wss://").rstrip("/").split(":")
    with trust.wrap_socket(socket.create_connection((host, int(port)), 5),
                           server_hostname=host) as peer, peer.makefile("rb") as answer:
        peer.sendall(UPGRADE + early)
        assert b"s3pPLMBiTxaQ9kYGzzhZRbK+xOo=" in b"".join(iter(answer.readline, b"\r\n"))
        yield peer, answer


def test_a_stranger_is_answered_but_cannot_fill_the_memory(listener):
    with upgraded(listener, early=b"\x89\x82" + MASK + b"hi") as (_, answer):
        assert answer.read(4) == b"\x8a\x02hi"
    half = b"\xfe\x90\x00" + MASK + bytes(0x9000)
    for frames in (b"\x82\xff" + (1 << 20).to_bytes(8, "big") + MASK + b"x",
                   b"\x02" + half + b"\x00" + half):
        with upgraded(listener) as (peer, answer), contextlib.suppress(ConnectionError,
                                                                       ssl.SSLError):
            peer.sendall(frames)
            answer.read()  # It times out unless the listener hangs up.
    listener.pair()


@pytest.mark.parametrize("certified, said", [("127.0.0.1", "101, opens no WebSocket"),
                                             ("127.0.0.2", "certificate")])
def test_a_server_must_be_the_one_named_and_answer_the_key(world, certified, said):
    context = make_server_context(world.work / "certificate.pem", certified)

    def answer():
        with contextlib.suppress(OSError), context.wrap_socket(door.accept()[0], True) as peer:
            peer.recv(4096)
            peer.sendall(b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
                         b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                         b"Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as door:
        threading.Thread(target=answer, daemon=True).start()
        gateway = world.start(
            "easel-gateway", "dial", f"wss://127.0.0.1:{door.getsockname()[1]}", "--pair",
            env={"SSL_CERT_FILE": str(world.work / "certificate.pem")},
            stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        gateway.stdin.write("0" * 32 + "\n")
        gateway.stdin.flush()
        assert said in gateway.stderr.readline()
