"""What a local sandbox's proxy finds outside, all on loopback.

The laptop's own proxy leads every name to one of two servers, so that nothing else is ever dialled.
"""
import contextlib
import http.server
import socket
import ssl
import subprocess
import threading
import time
import urllib.parse
from pathlib import Path
from typing import Any

from support.world import World

NAMES = ["api.test", "plain.test", "*.wild.test", "api.anthropic.com", "api.openai.com",
         "github.com", "api.github.com", "generativelanguage.googleapis.com", "*.githubcopilot.com",
         "*.individual.githubcopilot.com"]
PIECE = b"x" * (1 << 20)


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, handler, internet, tls=None):
        super().__init__(("127.0.0.1", 0), handler)
        self.internet = internet
        if tls:
            self.socket = tls.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients that hang up are part of the tests."""


class Site(http.server.SimpleHTTPRequestHandler):
    """Records each request. Serves the files of `internet.files`, and the paths of do_GET."""
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, request, address, server):
        super().__init__(request, address, server, directory=server.internet.files)

    def log_message(self, *arguments):
        pass

    def read_body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        assert self.rfile.readline() == b"\r\n"
        return body

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command != "HEAD" else b"")

    def send_chunks(self, chunks):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def two_events(self):
        yield b"data: first\n\n"
        self.server.internet.go_on.wait(60)
        yield b"data: second\n\n"

    @staticmethod
    def ticks():
        for _ in range(300):
            time.sleep(0.005)
            yield b"%f\n" % time.monotonic()

    def do_GET(self):
        self.body = self.read_body()
        self.server.internet.requests.append(
            {"method": self.command, "path": self.path, "body": self.body,
             "headers": [(name.lower(), value) for name, value in self.headers.items()],
             "port": self.client_address[1]})
        path = self.path.split("?")[0]
        if path == "/":
            self.answer(200, b"hello")
        elif path == "/events":
            self.send_chunks(self.two_events())
        elif path == "/ticks":
            self.send_chunks(self.ticks())
        elif path.startswith("/mebibytes/"):
            self.send_chunks([PIECE] * int(path.split("/")[2]))
        elif path == "/away":
            self.answer(302, Location="https://plain.test/")
        elif path == "/last":
            self.answer(200, b"bye")
            self.close_connection = True
        elif path == "/last-but-one":
            self.answer(200, b"bye")
            self.rfile.readline()
            self.close_connection = True
        elif path == "/socket":
            self.wfile.write(b"HTTP/1.1 101 OK\r\nConnection: Upgrade\r\n"
                             b"Upgrade: websocket\r\n\r\nhi")
            while line := self.rfile.readline():
                self.wfile.write(line.upper())
        else:
            super().do_GET()

    do_POST = do_HEAD = do_TRACE = do_GET


def pour(source, sink):
    with contextlib.suppress(OSError):
        while piece := source.recv(1 << 18):
            sink.sendall(piece)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


class LaptopProxy(Site):
    def note(self):
        self.server.internet.relayed.append((self.path, self.headers["Proxy-Authorization"]))

    def do_CONNECT(self):
        self.note()
        internet = self.server.internet
        site = internet.plain if self.path.endswith(":80") else internet.secure
        with socket.create_connection(site.server_address) as onward:
            onward.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            back = threading.Thread(target=pour, args=(onward, self.connection), daemon=True)
            back.start()
            pour(self.connection, onward)
            back.join()
        self.close_connection = True

    def do_GET(self):
        self.note()
        self.path = urllib.parse.urlsplit(self.path)._replace(scheme="", netloc="").geturl()
        super().do_GET()

    do_POST = do_HEAD = do_GET


class Internet:
    """`ca_file` also holds the servers' private key, as such files sometimes do."""

    def __init__(self, folder: Path) -> None:
        self.files = folder / "site"
        self.files.mkdir()
        self.ca_file = folder / "site.pem"
        self.requests: list[dict[str, Any]] = []
        self.relayed: list[tuple[str, str]] = []
        self.go_on = threading.Event()
        self.ca_file.write_bytes(subprocess.run(
            ["openssl", "req", "-x509", "-nodes", "-days", "2", "-newkey", "ec", "-pkeyopt",
             "ec_paramgen_curve:P-256", "-subj", "/CN=the site", "-keyout", "-", "-addext",
             "subjectAltName=" + ",".join(f"DNS:{name}" for name in NAMES)],
            check=True, capture_output=True).stdout)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.ca_file)
        self.secure = Server(Site, self, tls)
        self.plain = Server(Site, self)
        self.proxy = Server(LaptopProxy, self)
        self.proxy_url = f"http://127.0.0.1:{self.proxy.server_port}"

    def connect(self, world: World) -> None:
        """Makes it the world's way out."""
        world.env["https_proxy"] = self.proxy_url
        world.write_settings(f"[provider local]\ntype = local\nca_file = {self.ca_file}\n")

    def header(self, name):
        """Its values in the last request."""
        return [value for each, value in self.requests[-1]["headers"] if each == name]

    def close(self) -> None:
        self.go_on.set()
        for server in (self.secure, self.plain, self.proxy):
            server.shutdown()
            server.server_close()
