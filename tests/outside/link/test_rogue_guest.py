"""Whatever a guest sends, easel ends soon, in bounded memory, with nothing written outside."""
import os
import re
import subprocess
from pathlib import Path

import pytest

from support import rogue_guest
from support.mounted import Mounted
from support.wait import SHORT_TIMEOUT, wait_for

MEMORY_MAX_KIB = 300 * 1024
FILE_SIZE_MAX = 32 << 20


@pytest.fixture
def rogue(world, service, box):
    """Its tricks are played on the outermost layer, so that is made the session."""
    service.configure(share_link="no")
    world.easel("exec", "box", "--", "true")
    return lambda trick: rogue_guest.install(box.parent, trick)


def run_bounded(world, *arguments):
    """Returns the status and what was printed."""
    with (world.top / "printed").open("w+") as printed:
        process = world.start("prlimit", f"--fsize={FILE_SIZE_MAX}", "easel", *arguments,
                              stdout=printed, stderr=subprocess.STDOUT)
        _, status, usage = wait_for(lambda: (end := os.wait4(process.pid, os.WNOHANG))[0] and end)
        assert usage.ru_maxrss < MEMORY_MAX_KIB
        printed.seek(0)
        return os.waitstatus_to_exitcode(status), printed.read()


def test_the_rogue_is_understood_while_it_behaves(world, rogue):
    rogue("none")
    assert run_bounded(world, "cp", "-r", "box:", "inner/copy") == (0, "")
    assert (world.work / "inner/copy/file").read_text() == "data"


@pytest.mark.parametrize("trick, words", [
    ("dot-dot", "malformed"),
    ("slash", "malformed"),
    ("absolute", "malformed"),
    ("other-directory", "malformed"),
    ("huge-count", "over a limit"),
    ("endless-listing", "over a limit"),
    ("bomb", "unpacks to over"),
    ("wrong-size", "malformed"),
    ("endless-range", "over a limit"),
    ("endless-message", "box"),
    ("oversized", "box"),
    ("endless-noise", "no hello"),
])
def test_a_copy_from_it_fails_cleanly(world, rogue, trick, words):
    rogue(trick)
    status, printed = run_bounded(world, "cp", "-r", "box:", "inner/copy")
    assert status == 1 and words in printed and len(printed.splitlines()) == 1
    assert [path for path in world.work.rglob("*") if not path.is_dir()] == []


@pytest.mark.parametrize("trick", ["endless-message", "oversized"])
def test_the_sharing_process_is_as_wary(world, service, rogue, trick):
    rogue(trick)
    service.configure(share_link="yes", timeout=SHORT_TIMEOUT)
    status, printed = run_bounded(world, "exec", "box", "--", "true")
    assert status == 125 and "box" in printed
    [sharer] = world.sharers()
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{sharer}/status").read_text())
    assert int(peak[1]) < MEMORY_MAX_KIB


def test_a_name_that_is_both_link_and_directory_leads_nowhere(world, rogue):
    rogue("link-then-directory")
    run_bounded(world, "cp", "-r", "box:", "inner/copy")
    assert os.listdir(world.work / "inner") == ["copy"]


def test_endless_progress_does_not_hold_an_upload(world, rogue):
    rogue("endless-progress")
    status, printed = run_bounded(world, "cp", __file__, "box:")
    assert status == 1 and "over a limit" in printed


@pytest.mark.parametrize("trick", ["reason", "escape"])
def test_its_words_reach_the_terminal_as_text(world, rogue, trick):
    rogue(trick)
    status, printed = run_bounded(world, "exec", "box", "--", "true")
    assert status == 125 and printed[:-1].isprintable()


def test_a_guest_of_another_version_is_replaced(world, rogue):
    rogue("newer")
    assert run_bounded(world, "exec", "box", "--", "echo", "real") == (0, "real\n")


@pytest.mark.parametrize("trick, command, status, words", [
    ("row", "capture box:t", 0, "as it should be"),
    ("row-escape", "capture box:t", 1, "malformed"),
    ("row-c1", "capture box:t", 0, "\ufffd2J"),
    ("huge-screen", "capture box:t", 1, "malformed"),
    ("endless-chatter", "capture box:t", 1, "box"),
    ("notification-escape", "ls", 0, "[2Jlook"),
    ("huge-roster", "ls", 1, "malformed"),
])
def test_its_terminals_are_only_text(world, rogue, trick, command, status, words):
    rogue(trick)
    ended, printed = run_bounded(world, "term", *command.split())
    assert ended == status and words in printed
    assert printed.replace("\n", "").isprintable()


@pytest.mark.parametrize("trick, is_readable", [
    ("slash", False),
    ("bomb", False),
    ("endless-range", False),
    ("event-dot-dot", None),
    ("event-flood", None),
])
def test_a_mount_stays_up_and_serves_the_next_sandbox(world, service, rogue, trick, is_readable):
    rogue(trick)
    good = Mounted(world, service, guest=True, name="good").mount()
    (good.there / "file").write_text("good")
    assert (good.here / "file").read_text() == "good"

    reading = world.run("cat", good.point / "box/file", status=None, timeout=20)
    assert is_readable in (None, reading.returncode == 0)
    (good.here / "file").write_text("still good")
    wait_for(lambda: (good.there / "file").read_text() == "still good", "the save")
    assert not list(world.top.glob("*/escaped")) and not (good.point / "escaped").exists()
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{good.process.pid}/status").read_text())
    assert int(peak[1]) < MEMORY_MAX_KIB
    good.unmount()
