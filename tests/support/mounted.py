"""A sandbox of the tests' service, seen both through a mount and from behind its back."""
import errno
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from support.wait import wait_for

PATIENCE = 150  # Seconds. Without the guest each file costs several processes in the sandbox.
KILL_GUEST = ("for p in /proc/[0-9]*; do case $(readlink $p/exe || :) in "
              "*guest*) kill -9 ${p#/proc/} || [ ! -e $p ];; esac; done")


class Mounted:
    """`here` is the sandbox's root in the mount, and `there` the same directory in the sandbox."""

    def __init__(self, world, service, guest, name="box"):
        self.world, self.service, self.guest, self.name = world, service, guest, name
        service.configure(guest="auto" if guest else "off", trust="yes", requests_per_minute=0)
        service.host.create(name)
        self.point = world.home / "easel"
        self.here = self.point / name
        self.there = service.host.path(name)
        self.process = None

    def mount(self, *options):
        """Mounts in the foreground, so that `process` is the mount."""
        log = open(self.world.work / "mount.log", "a")
        with log:
            self.process = self.world.start(
                self.world.build / "easel", "mount", "--foreground", *options, stderr=log)
        wait_for(lambda: self.process.poll() is not None or self._is_up(), "the mount")
        assert self.process.poll() is None, self.log()
        return self

    def _is_up(self):
        try:
            os.statvfs(self.point)
        except OSError:
            return False
        return str(self.point) in self.world.mounts()

    def log(self):
        return (self.world.work / "mount.log").read_text(errors="replace")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def unmount(self, *options):
        self.world.easel("unmount", *options)
        assert self.process.wait(20) == 0, self.log()

    def sync(self, *options, status=0):
        return self.world.easel("sync", *options, status=status, timeout=PATIENCE)

    def status(self):
        return next(e for e in self.world.easel_json("status") if e["sandbox"] == self.name)

    def conflicts(self, *options):
        """{path: [content, ...]}"""
        found = {}
        for entry in self.world.easel_json("conflicts", *options):
            shown = self.world.easel("conflicts", "show", entry["id"], text=False).stdout
            found.setdefault(entry["path"], []).append(shown)
        return found

    def kinds(self):
        """{path: [kind of conflict, ...]}"""
        found = {}
        for entry in self.world.easel_json("conflicts"):
            found.setdefault(entry["path"], []).append(entry["kind"])
        return found

    def put(self, texts):
        """Writes {path: text} in the sandbox, in place."""
        for path, text in texts.items():
            (self.there / path).parent.mkdir(parents=True, exist_ok=True)
            (self.there / path).write_text(text)

    def sh(self, line, **options):
        """Runs a shell line on this computer, in the mount."""
        return self.world.run(
            "sh", "-ec", f"cd {shlex.quote(str(self.here))}; {line}",
            **{"timeout": PATIENCE, **options}).stdout

    def start(self, line, **options):
        return self.world.start("sh", "-ec", f"cd {shlex.quote(str(self.here))}; {line}",
                                **{"stdout": subprocess.PIPE, "text": True, **options})

    def remote(self, line):
        """Runs a shell line in the sandbox."""
        return self.service.host.shell(self.name, f"set -e; {line}")

    def go_offline(self):
        self.service.offline()
        wait_for(lambda: self.status()["link"] != "up")

    def await_pending(self, count):
        wait_for(lambda: self.status()["pending"] == count)

    def await_text(self, path, text):
        def has_it():
            try:
                return read_or_none(self.here / path) == text.encode()
            except OSError as error:
                # docs/filesystem.md allows this of a slow read that meets a truncation.
                if error.errno != errno.EIO:
                    raise
                return False
        wait_for(has_it, f"{path} to be {text!r}")

    def await_same_trees(self):
        wait_for(lambda: not difference(snapshot(self.here), snapshot(self.there)),
                 lambda: f"equal trees: {difference(snapshot(self.here), snapshot(self.there))}")


def read_or_none(path):
    try:
        return Path(path).read_bytes()
    except FileNotFoundError:
        return None


def write_at(path, offset, data):
    with open(path, "r+b", buffering=0) as file:
        file.seek(offset)
        file.write(data)


def same(path, content):
    """Spares pytest comparing megabytes for its report."""
    return path.read_bytes() == content


def snapshot(top):
    """{path: what it is} for a tree; None if it changed under the walk or cannot be listed."""
    found, unlisted = {}, []
    try:
        for folder, folders, files in os.walk(top, onerror=unlisted.append):
            for path in (Path(folder, name) for name in folders + files):
                mode = path.lstat().st_mode
                what = (os.readlink(path) if path.is_symlink() else
                        path.read_bytes() if path.is_file() else None)
                found[str(path.relative_to(top))] = (oct(mode), what)
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ESTALE):
            raise
        return None
    return None if unlisted else found


def difference(one, other):
    """Empty only if both walks succeeded."""
    if one is None or other is None:
        return {"the walk": tuple("failed" if each is None else "done" for each in (one, other))}
    return {path: (repr(one.get(path))[:80], repr(other.get(path))[:80])
            for path in sorted({*one, *other}) if one.get(path) != other.get(path)}


def fails_with(number, action, *arguments):
    with pytest.raises(OSError) as caught:
        action(*arguments)
    assert errno.errorcode[caught.value.errno] == errno.errorcode[number]
