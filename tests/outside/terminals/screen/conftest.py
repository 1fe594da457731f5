import base64
import contextlib
import re

import pytest

from support.screen import Screen
from support.wait import wait_for


class User(Screen):
    """A screen with a user's habits."""

    def press(self, *keys):
        """Each after the prefix."""
        self.type("".join("\x02" + key for key in keys))

    def command(self, line):
        self.press(f":{line}\r")

    def mouse(self, button, x, y, final="M"):
        self.type(f"\033[<{button};{x + 1};{y + 1}{final}")

    def drag(self, start, end):
        self.mouse(0, *start)
        self.mouse(32, *end)
        self.mouse(0, *end, "m")

    def click(self, x, y):
        self.mouse(0, x, y)
        self.mouse(0, x, y, "m")

    def wait_for_bar(self, pattern):
        return wait_for(lambda: re.search(pattern, self.lines()[-1]),
                        lambda: f"{pattern!r} in the bar:\n{self.text()}")

    def wait_for_output(self, pattern):
        return wait_for(lambda: re.search(pattern, bytes(self.output), re.DOTALL),
                        lambda: f"{pattern!r} in {bytes(self.output[-600:])!r}")

    def place_of(self, pattern):
        """The column and row at which it shows."""
        found = self.wait_for(pattern)
        before = found.string[:found.start()].split("\n")
        return len(before[-1]), len(before) - 1

    def clipboards(self):
        return [base64.b64decode(text) for text in re.findall(rb"\033]52;c;(.*?)\a", self.output)]

    def copied(self, keys=""):
        """What the keys put on the clipboard."""
        count = len(self.clipboards()) if keys else 0
        self.type(keys)
        return wait_for(lambda: self.clipboards()[count:], self.text)[-1].decode()

    def detach(self):
        self.press("d")
        assert self.process.wait(30) == 0


@pytest.fixture
def attach(world):
    """Runs `easel attach`, and waits until it has the terminal."""
    with contextlib.ExitStack() as screens:
        def start(*arguments, **options):
            user = screens.enter_context(User(world, "easel", "attach", *arguments, **options))
            user.wait_for_output(rb"\033\[H")
            return user
        yield start


@pytest.fixture
def settings(world, service):
    """Gives the settings a [mux] section."""
    return lambda text: world.write_settings(f"{service.section()}\n[mux]\n{text}\n")


@pytest.fixture
def recorder(world):
    """A program that notes its arguments; `recorder.calls()` has a list for each run."""
    class Recorder:
        path = world.work / "recorder"

        def calls(self):
            log = world.work / "recorded"
            runs = log.read_text().split("\n")[:-1] if log.exists() else []
            return [run.split("\0")[:-1] for run in runs]

    Recorder.path.write_text(
        f"#!/bin/sh\n{{ printf '%s\\0' \"$@\"; echo; }} >>{world.work}/recorded")
    Recorder.path.chmod(0o755)
    return Recorder()
