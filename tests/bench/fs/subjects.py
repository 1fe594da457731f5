"""The file systems that are measured. Each has a user, a server and a slow link of its own."""
import contextlib
import functools
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from support.build import BUILD
from support.local_host import LocalHost
from support.machines import SshServer, free_port, is_listening
from support.service.tls import make_server_context
from support.shaper import Shaper
from support.wait import wait_for
from support.world import World

ROUND_TRIP_MS, MBIT_PER_SECOND = 40, 100
SFTP_SERVER = "/usr/lib/openssh/sftp-server"
RCLONE_VERSION = (1, 65)
RCLONE_TUNING = """--vfs-cache-mode full --vfs-write-back 100ms --transfers 32 --vfs-refresh
    --vfs-fast-fingerprint --dir-cache-time 1h --attr-timeout 1h --webdav-pacer-min-sleep 0"""


class Subject:
    """`there` is the server's directory, and `here` the same through the mount."""

    def __init__(self, world: World, link: Shaper) -> None:
        self.world, self.link = world, link
        self.there = world.top / "served"
        self.there.mkdir()
        self.here = world.top / "mounted"
        self.here.mkdir()
        self.prepare()

    def prepare(self) -> None:
        self.here = self.there

    def reach(self, port: int) -> int:
        """A port that leads to this one across the link, by TLS with `self.certificate`."""
        self.certificate = self.world.top / "server.pem"
        make_server_context(self.certificate, "127.0.0.1")
        front = free_port()
        self.world.start(
            "socat", "-b", "65536", f"OPENSSL-LISTEN:{front},bind=127.0.0.1,fork,nodelay,verify=0,"
            f"backlog=128,cert={self.certificate},key={self.certificate.with_suffix('.key')}",
            f"TCP:127.0.0.1:{port},nodelay", stderr=subprocess.DEVNULL)
        wait_for(lambda: is_listening(front), "the TLS front")
        return self.link.tcp(front)

    def mount(self) -> None:
        pass

    def unmount(self) -> None:
        pass

    def make_cold(self) -> None:
        self.unmount()
        self.world.hang_up()
        shutil.rmtree(self.world.cache)
        self.world.cache.mkdir(0o700)


class Peer(Subject):
    process: subprocess.Popen[bytes] | None = None

    def launch(self, *argv: str | Path) -> None:
        self.process = self.world.start(*argv, stderr=subprocess.DEVNULL)
        wait_for(lambda: str(self.here) in self.world.mounts(), f"{argv[0]} to mount")

    def unmount(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
            self.world.run("fusermount3", "-uz", self.here)
        self.process = None


class Sshfs(Peer):
    """Straight to sftp-server, which spares it ssh's handshake and ciphers."""

    def prepare(self) -> None:
        listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.link.tcp(listener.getsockname()[1])
        threading.Thread(target=self._serve, args=[listener], daemon=True).start()

    def _serve(self, listener: socket.socket) -> None:
        while True:
            with listener.accept()[0] as connection:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.world.start(SFTP_SERVER, stdin=connection, stdout=connection)

    def mount(self) -> None:
        self.launch("sshfs", "-f", "-o", f"directport={self.port}", f"127.0.0.1:{self.there}",
                    self.here)


def is_new_enough(rclone: str) -> bool:
    said = subprocess.run([rclone, "version"], capture_output=True, text=True).stdout
    found = re.search(r"v(\d+)\.(\d+)", said)
    return found is not None and (int(found[1]), int(found[2])) >= RCLONE_VERSION


@functools.cache
def find_rclone() -> str:
    """Debian 12's lacks --vfs-refresh."""
    own = BUILD / "rclone/bin/rclone"
    for name in ["rclone", str(own)]:
        if (program := shutil.which(name)) and is_new_enough(program):
            return program
    if not shutil.which("micromamba"):
        sys.exit("the benchmark needs rclone {}.{} or newer; put it on PATH, or install micromamba,"
                 " with which it is fetched from conda-forge".format(*RCLONE_VERSION))
    subprocess.run(["micromamba", "create", "-qy", "-p", own.parents[1], "-c", "conda-forge",
                    "rclone"], check=True, stdout=sys.stderr)
    return str(own)


class Rclone(Peer):
    def prepare(self) -> None:
        port = free_port()
        # Without its own cache the server sees at once what the benchmark puts in place.
        self.world.start(find_rclone(), "serve", "webdav", self.there, "--dir-cache-time", "1s",
                         "--addr", f"127.0.0.1:{port}", stderr=subprocess.DEVNULL)
        wait_for(lambda: is_listening(port), "rclone's server")
        self.url = f"https://127.0.0.1:{self.reach(port)}"

    def mount(self) -> None:
        self.launch(find_rclone(), "mount", ":webdav:", self.here, "--webdav-url", self.url,
                    "--ca-cert", self.certificate, *RCLONE_TUNING.split())


class Easel(Subject):
    """Before easel-local, with the default request budget. The guest is installed already."""

    settings: dict[str, object] = {"requests_per_minute": 600}

    def prepare(self) -> None:
        self.world.write_settings(self.provide())
        self.point, self.here = self.here, self.here / "box"
        self.mount()
        os.listdir(self.here)
        self.unmount()

    def provide(self) -> str:
        self.host = LocalHost([BUILD / "easel-local"], self.world.env)
        self.host.create("box")
        self.there = self.host.path("box")
        self.url = f"https://127.0.0.1:{self.reach(self.host.port)}"
        return self.host.section("work", None, endpoint=self.url, ca_file=self.certificate,
                                 trust="yes", **self.settings)

    def mount(self) -> None:
        self.world.easel("mount", self.point)

    def unmount(self) -> None:
        if self.world.mounts():
            self.world.easel("unmount", self.point, timeout=600)

    def peak_megabytes(self) -> float:
        """Of the mount's process."""
        return mount_peak_megabytes(self.world)


def mount_peak_megabytes(world: World) -> float:
    peaks = []
    for pid in world.processes():
        with contextlib.suppress(OSError):
            if Path(f"/proc/{pid}/exe").readlink().name == "easel":
                peaks += re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return max(map(int, peaks)) * 1024 / 1e6


class EaselEndpoints(Easel):
    settings = {"guest": "off", "requests_per_minute": 0}


class EaselSsh(Easel):
    def provide(self) -> str:
        server = SshServer(self.world, self.world.top / "devbox")
        self.there = server.machine.workspace
        command = server.command(self.link.tcp(server.port))
        return f"[provider box]\ntype = command\ntrust = yes\ncommand = {command}\n"


SUBJECTS: dict[str, type[Subject]] = {
    "easel": Easel, "ssh": EaselSsh, "endpoints": EaselEndpoints,
    "sshfs": Sshfs, "rclone": Rclone, "ext4": Subject,
}


@contextlib.contextmanager
def open_subject(name: str, mbit_per_second: float = MBIT_PER_SECOND) -> Iterator[Subject]:
    with Shaper(ROUND_TRIP_MS, mbit_per_second) as link, contextlib.closing(World()) as world:
        subject = SUBJECTS[name](world, link)
        try:
            yield subject
        finally:
            subject.unmount()
