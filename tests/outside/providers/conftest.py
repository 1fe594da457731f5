import contextlib
import re
import subprocess

import pytest

from support.e2b import E2b
from support.machines import Machine, SshServer, free_port
from support.pool import Pool
from support.service import tls
from support.wait import wait_for


@pytest.fixture
def pool(world):
    with contextlib.closing(Pool(world)) as made:
        world.write_settings(made.section())
        yield made


@pytest.fixture
def e2b(world):
    with contextlib.closing(E2b(world)) as made:
        world.write_settings(made.section())
        yield made


@pytest.fixture
def sshd(world):
    made = SshServer(world, world.top / "devbox")
    world.write_settings(f"[provider canvas]\ntype = command\ncommand = {made.command()}\n")
    return made


class Listener:
    """`easel listen canvas` over TLS, and a machine to start its gateway in."""

    def __init__(self, world):
        self.world = world
        self.machine = Machine(world, world.top / "far")
        self.url = f"wss://127.0.0.1:{free_port()}"
        certificate = self.machine.tmp / "certificate.pem"
        tls.make_server_context(certificate, "127.0.0.1")
        world.write_settings(
            f"[provider canvas]\ntype = listen\naddress = {self.url.removeprefix('wss://')}\n"
            f"cert_file = {certificate}\nkey_file = {certificate.with_suffix('.key')}\n")
        self.start()

    def start(self):
        output = self.world.work / "listen.out"
        with output.open("w") as out:
            self.process = self.world.start("easel", "listen", "canvas", stdout=out)
        self.code = wait_for(lambda: re.search(r"code: (\S+)\n", output.read_text()), "a code")[1]

    def dial(self, code=None, machine=None, trusting=True):
        options = ["--pair"] * bool(code) + ["--ca-file", "/certificate.pem"] * trusting
        enter = [*(machine or self.machine).enter,
                 "--ro-bind", self.machine.tmp / "certificate.pem", "/certificate.pem"]
        gateway = self.world.start(*enter, "easel-gateway", "dial", self.url, *options,
                                   stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        gateway.stdin.write(f"{code}\n" if code else "")
        gateway.stdin.close()
        return gateway

    def pair(self):
        self.gateway = self.dial(self.code)
        assert "connected" in self.gateway.stderr.readline()


@pytest.fixture
def listener(world):
    return Listener(world)
