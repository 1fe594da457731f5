"""With one writer at a time, the mount answers every call as a plain directory does."""
import os
import shutil
import time

from outside.model import calls
from outside.model.rig import LINK_FAULTS, RESTARTS
from support.mounted import difference, snapshot
from support.wait import wait_for

# Offline, a call that needs the sandbox may fail so. These steps can then be made again.
OFFLINE = ["EIO", "EAGAIN"]
NOT_REPEATABLE = ["save_with_backup", "map_and_write"]


def plan(dice, length, faults=(), turns=False, links=False):
    """Without the guest, only the mount that made a hard link knows of it."""
    steps = []
    for _ in range(length):
        chance = dice.random()
        if chance < 0.04 and faults:
            steps.append((dice.choice(faults), round(dice.random(), 2)))
        elif chance > 0.985 and turns:
            burst = [calls.draw(dice) for _ in range(dice.randrange(1, 25))]
            steps.append(("turn_of_sandbox", [step for step in burst if step[0] != "link"]))
        elif 0.04 < chance < 0.05:
            steps.append(("compare_trees",))
        elif 0.05 < chance < 0.12:
            steps.append(("pause", round(dice.random(), 2)))
        elif 0.12 < chance < 0.17 and links and faults:
            steps.append(("link", calls.draw_file(dice), calls.draw_file(dice)))
        else:
            steps.append(calls.draw(dice))
    return [step for step in steps if links or step[0] != "link"]


class Run:
    def __init__(self, rig, folder):
        self.rig = rig
        self.plain = calls.Directory(rig.world.work / folder)
        self.mount = calls.Directory(rig.box.here / folder)
        self.sandbox = calls.Directory(rig.box.there / folder)
        self.faulted = False
        self.has_links = False
        self.replayed_by = 0  # when the kernel has surely heard of the sandbox's last turn

    def play(self, steps):
        self.plain.top.mkdir()
        self.mount.top.mkdir()
        try:
            for number, step in enumerate(steps):
                try:
                    self._take(*step)
                    assert "conflict" not in self.rig.box.log(), "one writer, and a conflict"
                except AssertionError as error:
                    raise AssertionError(f"step {number}, {step}: {error}") from error
            self.compare_trees()
            conflicts = list(self.rig.box.conflicts())
            assert not conflicts, f"one writer, and conflicts on {conflicts}"
        finally:
            for directory in (self.plain, self.mount):
                for handle in list(directory.handles):
                    directory.call("close", handle)
            shutil.rmtree(self.plain.top)

    def _take(self, name, *arguments):
        if name in RESTARTS and name != "kill_guest":
            self._close_all()
        if name in [*LINK_FAULTS, *RESTARTS, "pause"]:
            self.faulted |= name != "pause"
            getattr(self.rig, name)(*arguments)
            if name in RESTARTS and self.has_links:
                wait_for(self._list_all, "a listing of every directory")
        elif name in ["compare_trees", "turn_of_sandbox"]:
            getattr(self, name)(*arguments)
        else:
            self.has_links |= name == "link"
            self._compare_call(name, *arguments)

    def _list_all(self):
        """A save keeps together only the links that the mount has listed."""
        unlisted = []
        return list(os.walk(self.mount.top, onerror=unlisted.append)) and not unlisted

    def _compare_call(self, name, *arguments):
        if self.faulted and name in NOT_REPEATABLE:
            self._sync()
        wanted, got = self.plain.call(name, *arguments), self.mount.call(name, *arguments)
        deadline = time.monotonic() + 30
        while time.monotonic() < self.replayed_by and got == "ESTALE" or (
                time.monotonic() < deadline and self.faulted and got in OFFLINE):
            time.sleep(0.1)
            got = self.mount.call(name, *arguments)
        assert got == wanted, f"{brief(got)}, not {brief(wanted)}"

    def _close_all(self):
        self.plain.close_all()
        self.mount.close_all()
        os.statvfs(self.rig.box.point)  # Answered after the releases that those set off.

    def _sync(self):
        self.rig.heal()
        self.rig.box.sync()

    def compare_trees(self):
        self._close_all()
        self._sync()
        wanted = snapshot(self.plain.top)
        assert not difference(snapshot(self.sandbox.top), wanted), (
            f"(sandbox, plain): {difference(snapshot(self.sandbox.top), wanted)}")

    def turn_of_sandbox(self, steps):
        """The user then reads everything, so no later save displaces anything unseen."""
        self.compare_trees()
        self.rig.wake()
        for step in steps:
            assert self.sandbox.call(*step) == self.plain.call(*step)
        self.sandbox.close_all()
        self.plain.close_all()
        await_equal(self.mount.top, self.plain.top)
        self.replayed_by = time.monotonic() + 3


def brief(result):
    if isinstance(result, bytes):
        return f"{len(result)} bytes {result[:8].hex()}..{result[-8:].hex()}"
    return repr(result)


def look(top):
    """As `snapshot`, with times, and None too while the sandbox cannot be reached."""
    try:
        found = snapshot(top)
        return found and {path: (calls.describe(os.lstat(top / path)), what)
                          for path, (_, what) in found.items()}
    except OSError:
        return None


def await_equal(here, there):
    wait_for(lambda: not difference(look(here), look(there)),
             lambda: f"equal trees: {difference(look(here), look(there))}", timeout=20)
