"""A mounted sandbox behind a slow link, and everything that can go wrong between the two."""
import contextlib
import logging
import os
import shutil
import signal
import threading
import time
from pathlib import Path

from support.local_host import LocalHost
from support.mounted import Mounted
from support.service import Service, faults
from support.shaper import Shaper
from support.world import World

LINK_FAULTS = ["cut", "stall", "outage", "lose_answer", "suspend", "idle_out"]
RESTARTS = ["kill_guest", "kill_mount", "remount", "change_mode", "clear_cache"]

# aiohttp complains of connections that an outage overtakes. The service raises its own failures.
logging.getLogger("aiohttp").setLevel(logging.CRITICAL)


class Rig:
    """Each name in LINK_FAULTS and RESTARTS is a method, which takes a number from 0 to 1."""

    def __init__(self, guest, round_trip_ms=6):
        with contextlib.ExitStack() as stack:
            self.world = stack.enter_context(contextlib.closing(World()))
            self.cloud = stack.enter_context(contextlib.closing(World()))
            self.host = LocalHost([self.cloud.build / "easel-local"], self.cloud.env)
            self.service = stack.enter_context(contextlib.closing(
                Service(self.host, self.cloud.work, self.world.config / "easel/config")))
            self._link = stack.enter_context(Shaper(round_trip_ms))
            self.service.configure(endpoint=f"http://127.0.0.1:{self._link.tcp(self.service.port)}")
            self.box = Mounted(self.world, self.service, guest=True)
            self.guest = guest
            self.mounts = 0
            self._mending = None
            self._stopped = False
            self._mount()
            stack.callback(self.heal)
            self.close = stack.pop_all().close

    def _mount(self):
        self.box.mount(*[] if self.guest else ["--no-guest"])
        self.mounts += 1

    def _mend_later(self, seconds, mend):
        self._mending = threading.Timer(seconds, mend)
        self._mending.start()

    def heal(self):
        """Waits for the end of a stall or an outage."""
        if self._mending:
            self._mending.join()
        self._mending = None

    def wake(self):
        """Nothing in a suspended sandbox can write."""
        if self._stopped and self.host.state(self.box.name) != "Running":
            self.host.on(self.box.name, "POST", "/resume", {})
        self._stopped = False

    def store(self):
        """Where the sandbox keeps receipts and displaced versions."""
        root = self.box.there.parent
        found = [*root.glob("home/*/.local/state/easel"), *root.glob("root/.local/state/easel")]
        return found[0] if found else root / "none"

    def _command_lines(self, *worlds):
        found = {}
        pids = [pid for world in worlds for pid in world.processes()]
        for pid in pids:
            with contextlib.suppress(OSError):
                found[pid] = Path(f"/proc/{pid}/cmdline").read_text(errors="replace").split("\0")
                for children in Path(f"/proc/{pid}/task").glob("*/children"):
                    pids += {*map(int, children.read_text().split())} - {*pids}
        return found

    def programs(self):
        """{pid: what it runs} for every easel process on either side."""
        return {pid: f"{os.path.basename(words[0])[:11]} {words[1]}"
                for pid, words in self._command_lines(self.world, self.cloud).items()
                if os.path.basename(words[0]).startswith(("easel", "guest"))}

    def is_script_running(self):
        """Whether the shell script that stands in for the guest is applying a batch."""
        return any((self.store() / "receipts-2").glob("*.lock")) and any(
            Path(words[0]).name == "sh" for words in self._command_lines(self.cloud).values())

    def last_batch(self):
        """Changes when a batch takes or drops its lock."""
        return [folder.stat().st_mtime_ns for folder in self.store().glob("receipts-2")]

    def pause(self, amount):
        time.sleep(amount * 0.08)

    def cut(self, _):
        self.heal()
        self._link.cut()

    def stall(self, amount):
        self.heal()
        self._link.silence()
        self._mend_later(amount * 0.3, self._link.restore)

    def outage(self, amount):
        self.heal()
        self.service.offline()
        self._mend_later(amount ** 3 * 3, self.service.online)

    def lose_answer(self, amount):
        fault = faults.cut(after_effect=True) if amount < 0.7 else faults.cut_upload()
        self.service.inject("exec write" if amount < 0.7 else "write", fault)

    def suspend(self, _):
        self.heal()
        self._stopped = True
        self.world.easel("suspend", self.box.name, status=None)

    def idle_out(self, amount):
        """The service suspends it, and tells nobody."""
        self.heal()
        self._stopped = True
        self.host.on(self.box.name, "POST", "/stop", {})
        if not self.guest:
            # A shell call that is frozen half way would hold everything up for its whole timeout.
            self._mend_later(amount, self.wake)

    def kill_guest(self, _):
        for pid, program in self.programs().items():
            if "guest" in program:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def kill_mount(self, _):
        self.box.kill()
        self.heal()
        self._mount()

    def remount(self, _, meanwhile=lambda: None):
        self.box.unmount("--force")
        meanwhile()
        self.heal()
        self._mount()

    def change_mode(self, amount):
        self.guest = not self.guest
        (self.kill_mount if amount < 0.5 else self.remount)(amount)

    def clear_cache(self, amount):
        self.remount(amount, lambda: shutil.rmtree(self.world.cache / "easel", ignore_errors=True))
