"""Stand-ins for other machines: each has its own /workspace, /tmp and home, and this network."""
from __future__ import annotations

import os
import pwd
import shlex
import socket
import subprocess
from pathlib import Path

from .wait import wait_for
from .world import World


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return int(taken.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Machine:
    """`enter` is the start of a command line that runs the rest there."""

    def __init__(self, world: World, folder: Path, programs: Path | None = None) -> None:
        self.workspace = folder / "workspace"
        self.tmp = folder / "tmp"
        self.enter = ["bwrap", "--dev", "/dev", "--bind", "/proc", "/proc", "--chdir", "/"]
        for shared in ["usr", "etc", "bin", "sbin", "lib", "lib64"]:
            self.enter += ["--ro-bind-try", f"/{shared}", f"/{shared}"]
        for own in ["workspace", "tmp", "home"]:
            (folder / own).mkdir(parents=True)
            self.enter += ["--bind", str(folder / own), f"/{own}"]
        self.enter += ["--ro-bind", str(programs or world.build), "/opt/easel",
                       "--bind", str(world.reports), str(world.reports), "--clearenv"]
        kept = ["XDG_RUNTIME_DIR", "ASAN_OPTIONS", "UBSAN_OPTIONS", "LANG"]
        variables = {"HOME": "/home", "PATH": "/opt/easel:/opt/easel/bin:/usr/bin:/bin",
                     **{name: world.env[name] for name in kept}}
        for name, value in variables.items():
            self.enter += ["--setenv", name, value]

    def container(self, *argv: str) -> list[str]:
        """When `argv` ends, so does everything that it started."""
        return [*self.enter, "--unshare-pid", "--proc", "/proc", "--die-with-parent", *argv]


class SshServer:
    """OpenSSH on loopback, with keys of its own. A login lands in `machine`, after some noise."""

    def __init__(self, world: World, folder: Path) -> None:
        self.machine = Machine(world, folder)
        self.port = free_port()
        self.folder = folder
        for key in ["host", "user"]:
            world.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
        (folder / "known").write_text("box " + (folder / "host.pub").read_text())
        (folder / "banner").write_text("Authorised use only\n")
        (folder / "login").write_text(
            "printf 'Welcome\\033[0m\\0\\nno newline'; echo 'Last login: never' >&2\n"
            f'exec {shlex.join(self.machine.enter)} sh -c "$SSH_ORIGINAL_COMMAND"\n')
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{self.port}\nHostKey {folder}/host\nPidFile none\n"
            f"AuthorizedKeysFile {folder}/user.pub\nStrictModes no\nBanner {folder}/banner\n"
            f"KexAlgorithms curve25519-sha256\nForceCommand sh {folder}/login\n")
        if os.getuid() == 0:
            os.makedirs("/run/sshd", 0o755, exist_ok=True)
        world.start("/usr/sbin/sshd", "-D", "-e", "-f", folder / "sshd_config",
                    stderr=subprocess.DEVNULL)
        wait_for(lambda: is_listening(self.port), "sshd")

    def command(self, port: int | None = None, key: str = "user", known: str = "known") -> str:
        return (f"ssh -F none -i {self.folder / key} -o IdentitiesOnly=yes -o HostKeyAlias=box "
                f"-o UserKnownHostsFile={self.folder / known} -p {port or self.port} "
                f"{pwd.getpwuid(os.getuid()).pw_name}@127.0.0.1")
