"""The kernel lets go of a name that the sandbox has vacated, also where no event is replayed."""
import errno
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.mounted import KILL_GUEST, fails_with
from support.service import faults
from support.wait import wait_for

SOON = 10  # Seconds; far less than the kernel's lease.


def outcome(action, path):
    try:
        return action(path)
    except OSError as error:
        return type(error)


def await_missing(action, path, timeout=SOON):
    """Unlike stat, opening a directory does not make the kernel try again on ESTALE."""
    wait_for(lambda: outcome(action, path) is FileNotFoundError,
             lambda: f"{path} to be missing, not {outcome(action, path)}", timeout)


def await_names(folder, *names):
    wait_for(lambda: sorted(os.listdir(folder)) == sorted(names), f"{names} in {folder}")


@pytest.mark.parametrize("change, name, action", [
    ("rm -r d", "d", os.listdir),
    ("mv d e", "d", os.listdir),
    ("mv a b", "a", os.stat),
    ("rm twin", "twin", os.stat)])
def test_on_a_read_only_mount(live, change, name, action):
    live.remote("mkdir d; touch d/f a one; ln one twin")
    live.mount("--read-only").await_same_trees()
    live.remote(change)
    await_names(live.here, *os.listdir(live.there))
    await_missing(action, live.here / name)


def test_found_by_a_listing_while_nothing_is_pushed(live):
    live.remote("mkdir d; touch d/f")
    live.mount().await_same_trees()
    live.sync()
    os.stat(live.here / "d")
    live.service.inject("write", faults.error(400, "Failed", "No space left on device"), times=None)
    live.remote(f"rm -r /tmp/.easel-guest; {KILL_GUEST}; rm -r d")
    await_names(live.here)
    await_missing(os.listdir, live.here / "d")


@pytest.fixture
def replayer(live):
    """The helper's pid, once the mount has shown `a` and `d`."""
    live.remote("mkdir d; touch d/f a")
    live.mount().await_same_trees()
    assert not (live.here / "starts it").exists()
    children = Path(f"/proc/{live.process.pid}/task/{live.process.pid}/children")
    pid = int(wait_for(children.read_text, "the helper"))
    wait_for(lambda: "replayer" in Path(f"/proc/{pid}/comm").read_text(), "the helper to run")
    os.kill(pid, signal.SIGSTOP)
    yield pid
    os.kill(pid, signal.SIGCONT)


def test_moved_twice_before_the_first_move_is_replayed(live, replayer):
    live.remote("touch first")
    await_names(live.here, "a", "d", "first")
    for old, new in ("ab", "bc"):
        live.remote(f"mv {old} {new}")
        await_names(live.here, new, "d", "first")
    os.kill(replayer, signal.SIGCONT)
    await_missing(os.stat, live.here / "a")


def test_behind_more_events_than_are_queued(live, replayer):
    live.remote("seq 9000 | xargs touch")
    await_names(live.here, *os.listdir(live.there))
    live.remote("rm -r d")
    await_names(live.here, *os.listdir(live.there))
    live.remote("seq 9000 | xargs rm")  # Their events then take no time to replay.
    await_names(live.here, "a")
    os.kill(replayer, signal.SIGCONT)
    await_missing(os.listdir, live.here / "d", timeout=60)


def test_a_sync_waits_until_the_old_name_has_gone(live, replayer):
    live.remote("mv a b")
    await_names(live.here, "b", "d")
    sync = live.world.start("easel", "sync")
    with pytest.raises(subprocess.TimeoutExpired):
        sync.wait(1)
    os.kill(replayer, signal.SIGCONT)
    assert sync.wait(30) == 0
    fails_with(errno.ENOENT, os.stat, live.here / "a")


def test_after_a_lock_a_replaced_file_opens_as_the_new_one_though_the_old_is_open(live, replayer):
    live.remote("echo old >f")
    live.await_text("f", "old\n")
    with open(live.here / "f") as held:
        live.remote("echo new >f.new; mv f.new f")
        open(live.here / "d/f.lock", "x").close()
        assert Path(f"/proc/self/fd/{held.fileno()}").read_text() == "old\n"
        assert (live.here / "f").read_text() == "new\n"
