"""`easel forward`, which is also the simplest client that keeps a link open."""
import re
import socket
import subprocess

from support.wait import wait_for

PORT = 7000

# Answers each connection with what it is sent and, after a half-close, with "end".
SERVER = f"""
import socketserver

class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while piece := self.request.recv(65536):
            self.request.sendall(piece)
        self.request.sendall(b"end")

socketserver.ThreadingTCPServer.request_queue_size = 256
server = socketserver.ThreadingTCPServer(("127.0.0.1", {PORT}), Echo)
open("/tmp/listening", "w").close()
server.serve_forever()
"""


def in_background(service, line):
    service.host.shell("box", f"setsid sh -c '{line}' </dev/null >/dev/null 2>&1 &")


def start_server(service, program=SERVER):
    tmp = service.host.path("box", "/tmp")
    (tmp / "server.py").write_text(program)
    in_background(service, "python3 /tmp/server.py")
    wait_for((tmp / "listening").exists, "the server")


class Forward:
    def __init__(self, world):
        self._log = world.work / "forward.log"
        with self._log.open("w") as log:
            self.process = world.start("easel", "forward", "--verbose", "box", f"0:{PORT}",
                                       stdout=subprocess.PIPE, stderr=log, text=True)
        self.port = int(re.match(r"127\.0\.0\.1:(\d+)", self.process.stdout.readline())[1])

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=20)

    def log(self):
        return self._log.read_text()

    def states(self):
        return re.findall(r"the link to box is (.*)", self.log())

    def await_state(self, state, timeout=20):
        wait_for(lambda: self.states()[-1] == state, self.log, timeout)


def echo(connection, message):
    connection.sendall(message)
    return connection.recv(len(message))
