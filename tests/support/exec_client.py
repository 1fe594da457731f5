"""A blocking client of the exec stream that reads and writes only when it is told to."""
import base64
import json
import socket
import struct

from support.local_host import GROUP, PATIENCE

TEXT, CLOSE, PING, PONG = 1, 8, 9, 10


class ExecClient:
    """`status` is the answer to the upgrade. `output` gathers stdout, and `errors` stderr."""

    def __init__(self, port, token, sandbox_id):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.socket.sendall(
            f"GET {GROUP}/sandboxes/{sandbox_id}/exec/stream HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Authorization: Bearer {token}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
            "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
            .encode())
        self._reader = self.socket.makefile("rb")
        self.status = int(self._reader.readline().split()[1])
        while self._reader.readline().strip():
            pass
        self.output, self.errors = bytearray(), bytearray()
        self.frames = []
        self.close_code = None

    def close(self):
        self._reader.close()
        self.socket.close()

    def send_frame(self, payload, opcode=TEXT, final=True):
        """A mask of zeros leaves the payload as it is."""
        size = len(payload)
        length = (bytes([0x80 | size]) if size < 126 else
                  struct.pack("!BH", 0xfe, size) if size < 65536 else
                  struct.pack("!BQ", 0xff, size))
        self.socket.sendall(bytes([final << 7 | opcode]) + length + bytes(4) + payload)

    def send(self, kind, **fields):
        self.send_frame(json.dumps({"type": kind, **fields}).encode())

    def start(self, *argv, tty=True, **fields):
        start = {"command": argv[0], "args": argv[1:], "tty": tty, "stdin": True, **fields}
        self.send("start", start=start)
        return self

    def type(self, data):
        self.send("stdin", data=base64.b64encode(data).decode())

    def receive_frame(self):
        head = self._reader.read(2)
        if not head:
            return CLOSE, b""
        size = head[1]
        if size >= 126:
            size = int.from_bytes(self._reader.read(2 if size == 126 else 8))
        return head[0] & 15, self._reader.read(size)

    def receive(self):
        """Takes in one frame. Returns False at the end of the stream."""
        opcode, payload = self.receive_frame()
        if opcode == CLOSE:
            self.close_code = int.from_bytes(payload[:2])
        elif opcode == TEXT:
            frame = json.loads(payload)
            stream = {"stdout": self.output, "stderr": self.errors}.get(frame["type"])
            if stream is None:
                self.frames.append(frame)
            else:
                stream += base64.b64decode(frame["data"])
        return opcode != CLOSE

    def expect(self, text):
        while text not in self.output:
            assert self.receive(), f"the stream ended with {self.output[-300:]} {self.frames}"

    def finish(self):
        """Reads to the end and returns the exit code, if there was one."""
        while self.receive():
            pass
        self.close()
        return self.frames[-1].get("exitCode") if self.frames else None
