"""A plain relay of terminal bytes over TCP: `near PORT` in the user's pty, `far CMD...` beyond."""
import contextlib
import os
import pty
import select
import socket
import sys
import tty
from collections.abc import Callable


def pump(one: int, other: int, look: Callable[[bytes], object] = len) -> None:
    """Copies both ways until either end closes."""
    with contextlib.suppress(OSError):
        while True:
            for source in select.select([one, other], [], [])[0]:
                data = os.read(source, 1 << 16)
                if not data:
                    return
                look(data)
                while data:
                    data = data[os.write(other if source == one else one, data):]


def prompt(end: socket.socket) -> int:
    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return end.fileno()


def main(role: str, *arguments: str) -> None:
    if role == "near":
        tty.setraw(0)
        with socket.create_connection(("127.0.0.1", int(arguments[0]))) as link:
            pump(0, prompt(link))
        return
    child, master = pty.fork()
    if child == 0:
        os.execvp(arguments[0], arguments)
    with socket.socket(fileno=0) as link:
        pump(master, prompt(link))


if __name__ == "__main__":
    main(*sys.argv[1:])
