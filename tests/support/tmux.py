"""tmux as the user's terminal: slower to read than pyte, and true to colours and wide text."""
from __future__ import annotations

import re
from typing import Any

from .wait import wait_for


class Tmux:
    """A server of the world's own, which ends with it. Its one pane runs `line` through sh."""

    def __init__(self, world: Any, line: str, columns: int = 80, rows: int = 24,
                 name: str = "outer") -> None:
        self._world = world
        self._socket = world.runtime / name
        self.run("-f", "/dev/null", "new", "-d", "-x", str(columns), "-y", str(rows),
                 "sh", "-c", f"unset TMUX; export TERM=tmux-256color; {line}")

    def run(self, *arguments: str) -> str:
        return str(self._world.run("tmux", "-u", "-S", self._socket, *arguments).stdout)

    def keys(self, *keys: str) -> None:
        self.run("send-keys", *keys)

    def text(self, *options: str) -> str:
        return self.run("capture-pane", "-p", *options)

    def wait_for(self, pattern: str) -> Any:
        return wait_for(lambda: re.search(pattern, self.text(), re.MULTILINE),
                        lambda: f"{pattern!r} on this screen:\n{self.text()}")
