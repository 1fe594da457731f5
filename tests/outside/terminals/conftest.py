import contextlib

import pytest

from support.screen import Screen
from support.wait import wait_for


class Box:
    """The sandbox `box` of the test service. Its terminal is `box:t`."""

    def __init__(self, world, service, screens):
        self.world, self.service, self._screens = world, service, screens
        service.host.create("box")
        self.files = service.host.path("box")

    def term(self, verb, *arguments, name="t", **options):
        return self.world.easel("term", verb, f"box:{name}", *arguments, **options).stdout

    def start(self, script, name="t"):
        self.term("new", "--", "sh", "-c", script, name=name)

    def record(self, modes=""):
        """Starts a program that prints `modes` and copies its raw input to the file `got`."""
        self.start(f"stty raw -echo; printf '{modes}ready'; exec cat >got")
        self.wait_for("ready")

    def wait_for(self, pattern):
        self.term("wait", "--for", pattern, "--timeout", "30")

    def read(self, name):
        path = self.files / name
        return path.read_bytes() if path.exists() else b""

    def expect(self, content, name="got"):
        wait_for(lambda: len(self.read(name)) >= len(content), lambda: self.read(name)[-200:])
        assert self.read(name) == content

    def activities(self):
        return {entry["name"]: entry["activity"] for entry in self.world.easel_json("term", "ls")}

    def daemon_pid(self):
        """As the sandbox numbers it."""
        self.term("new", "--", "sh", "-c", "echo $PPID.", name="parent")
        self.term("wait", name="parent")
        return int(float(self.term("capture", name="parent")))

    def attach(self, *arguments, target="box:t", **size):
        screen = Screen(self.world, "easel", "attach", target, *arguments, **size)
        return self._screens.enter_context(screen)


@pytest.fixture
def box(world, service):
    with contextlib.ExitStack() as screens:
        yield Box(world, service, screens)
