"""Short runs that once went wrong."""
import contextlib
import errno
import os
import threading

import pytest

from outside.model.rig import Rig
from outside.model.scenarios import SCENARIOS
from support.mounted import Mounted, fails_with
from support.service import faults
from support.wait import wait_for

RUNS = {
    "our own change of a time is no write by the sandbox": ("alone", [
        ("save", "a", (1, 100)), ("kill_mount", 0), ("set_time", "a", 10**18), ("compare_trees",),
        ("save", "a", (2, 100))]),
    "a symlink replaces its own target": ("alone-endpoints", [
        ("save", "b", (1, 100)), ("symlink", "b", "a"), ("rename", "a", "b")]),
    "the sandbox renames one name of a file that was linked here": ("turns", [
        ("save", "a", (1, 100)), ("link", "a", "b"), ("turn_of_sandbox", [("rename", "a", "c")]),
        ("append", "b", (2, 100))]),
    "the sandbox links a file that was linked here": ("turns", [
        ("save", "a", (1, 100)), ("link", "a", "b"), ("turn_of_sandbox", [("link", "a", "c")]),
        ("append", "b", (2, 100))]),
    "the sandbox links a file of its own": ("turns", [
        ("turn_of_sandbox", [("save", "a", (1, 100))]), ("turn_of_sandbox", [("link", "a", "b")]),
        ("append", "a", (2, 100))]),
    "the sandbox links a file that was saved here": ("turns", [
        ("save", "a", (1, 100)), ("turn_of_sandbox", [("link", "a", "b")]),
        ("append", "a", (2, 100))]),
    "the sandbox writes through a link that it has just made": ("turns", [
        ("save", "a", (1, 100)),
        ("turn_of_sandbox", [("link", "a", "b"), ("append", "b", (2, 100))]),
        ("turn_of_sandbox", [("append", "b", (3, 100))])]),
    "the sandbox renames one name of a linked file over another file": ("turns", [
        ("save", "a", (1, 100)), ("link", "a", "b"), ("save", "c", (2, 50)),
        ("turn_of_sandbox", [("rename", "a", "c")]), ("save", "c", (3, 70))]),
    "the sandbox writes through a link and removes it": ("turns", [
        ("mkdir", "d"), ("save", "a", (1, 100)), ("link", "a", "d/b"),
        ("turn_of_sandbox", [("append", "d/b", (2, 10)), ("remove_tree", "d")])]),
    "a link is made and renamed during a write": ("alone", [
        ("save", "a", (1, 100)), ("compare_trees",), ("open", 0, "a", os.O_WRONLY | os.O_TRUNC),
        ("link", "a", "b"), ("rename", "b", "c")]),
    "one name of a linked file replaces another file during a write": ("alone", [
        ("save", "a", (1, 100)), ("save", "c", (2, 50)), ("link", "a", "b"),
        ("open", 0, "b", os.O_WRONLY | os.O_TRUNC), ("rename", "b", "c")]),
    "one name of a linked file is renamed during its first write": ("alone", [
        ("save", "a", (1, 0)), ("link", "a", "b"), ("open", 0, "a", os.O_RDWR),
        ("write_at", 0, 0, (2, 100)), ("rename", "a", "c")]),
}


@pytest.mark.parametrize("name", RUNS)
def test_steps(name):
    scenario, steps = RUNS[name]
    SCENARIOS[scenario].play(steps)


@pytest.mark.parametrize("guest", [True, False])
def test_a_write_to_an_open_file_outlives_what_the_sandbox_did_to_it(world, service, guest):
    box = Mounted(world, service, guest)
    box.remote("mkdir d; for f in replaced removed d/f; do echo old >$f; done")
    box.mount()
    with (open(box.here / "replaced", "r+b", 0) as replaced,
          open(box.here / "removed", "r+b", 0) as removed,
          open(box.here / "d/f", "r+b", 0) as lost):
        assert replaced.read() == removed.read() == lost.read() == b"old\n"
        box.remote("echo theirs >t; mv t replaced; rm -r removed d")
        box.await_same_trees()
        for file in (replaced, removed):
            file.truncate(0)
            os.pwrite(file.fileno(), b"mine\n", 0)
        fails_with(errno.ESTALE, lost.write, b"mine\n")
    box.sync()
    assert box.remote("cat replaced removed") == box.sh("cat replaced removed") == "mine\nmine\n"
    assert box.conflicts("--all") == {"replaced": [b"theirs\n"]}


def test_a_batch_whose_answer_was_lost_is_answered_from_its_receipts(world, service):
    box = Mounted(world, service, guest=False).mount()
    box.sh("echo first >f; sync f")
    service.inject("exec", faults.cut(after_effect=True))
    service.forget()
    box.sh("echo second >f; sync f")
    assert (box.remote("cat f"), service.count("write"), box.log()) == ("second\n", 1, "")


@pytest.mark.parametrize("guest", [True, False])
def test_a_file_that_shrinks_under_a_read_is_not_padded_with_zeros(world, service, guest):
    box = Mounted(world, service, guest)
    for name in range(20):
        (box.there / f"{name}").write_bytes(b"old" * 30_000)
    box.mount()
    for name in range(20):
        with open(box.here / f"{name}", "r+b", 0) as file:
            os.fstat(file.fileno())
            with open(box.there / f"{name}", "r+b", 0) as far:
                far.truncate(name * 3000)
            read = file.read(100_000)  # As on a disk, it may end anywhere between the two sizes.
            assert len(read) >= name * 3000 and (b"old" * 30_000).startswith(read)


def test_a_late_listing_does_not_bring_back_the_size_from_before_a_fetch(world, service):
    box = Mounted(world, service, guest=False)
    box.remote("echo short >f")
    with open(box.mount().here / "f", "r+b", 0) as file:
        box.sync()
        release = threading.Event()
        service.inject("listdir", faults.hold(release, after_effect=True))
        os.fstat(file.fileno())  # Goes on with the old listing after a while.
        box.remote("seq 100000 >f")
        first = file.read(6)
        service.inject("listdir", faults.silence())
        service.forget()
        release.set()
        wait_for(lambda: os.fstat(file.fileno()) and service.count("listdir"), "a new listing")
        assert first + file.read(1 << 20) == (box.there / "f").read_bytes()
    service.heal()


def test_a_directory_that_the_mount_shows_as_gone_is_gone_for_every_call(world, service):
    box = Mounted(world, service, guest=False)
    box.remote("mkdir -p d/s e")
    box.mount().sh("ls d/s e")
    for folder in ("d/s", "e"):
        os.stat(box.here / folder)
        (box.there / folder).rmdir()
    box.sync()
    assert os.listdir(box.here) == ["d"] and os.listdir(box.here / "d") == []
    fails_with(errno.ENOENT, os.rename, box.here / "d/s", box.here / "d")
    (box.here / "e").write_text("a file now")


def test_a_rename_that_moved_the_sandboxs_newer_version_shows_that(world, service):
    """The refusal ends a batch, so the name is listed while a later change still concerns it."""
    box = Mounted(world, service, guest=True)
    box.remote("mkdir d; echo first >old")
    box.mount().sh("cat old; ls d")
    service.offline()
    box.sh("mv old new; echo mine >d/refused; seq 1000000 >slow; echo mine >old")
    box.remote("echo theirs >old; mkdir d/refused")
    service.online()
    box.sync("--give-up", status=None)
    box.await_same_trees()
    assert box.sh("cat new") == "theirs\n"


def test_a_listing_that_crosses_the_end_of_a_change_is_asked_for_again():
    """The rename is refused, and the check of the old version follows in the next batch."""
    SCENARIOS["both-cuts"].play([
        ("mkdir", "d"), ("save", "d/b", 100), ("settle",), ("outage", 0.5), ("rename", "d/b", "c"),
        ("save", "d/b", 200), ("remove_tree", "d"), ("far_remove", "d")])


def test_renames_of_a_file_that_has_gone_do_not_adopt_what_is_at_their_end(world, service):
    box = Mounted(world, service, guest=True)
    box.remote("echo first >a")
    box.mount().sh("cat a")
    service.offline()
    box.sh("mv a b; mv b c")
    box.remote("rm a; echo theirs >c")
    service.online()
    box.sync(status=None)
    box.await_same_trees()


def test_a_directory_that_was_missed_while_its_parent_moved_comes_back():
    """The guest pauses after each report, so a listing can overtake the news of the move."""
    with contextlib.closing(Rig(guest=True, round_trip_ms=40)) as rig:
        box = rig.box
        box.remote("for n in $(seq 10 20); do mkdir -p $n/node_modules; done")
        for delay_ms in range(10, 21):
            there = box.there / f"{delay_ms}"
            inner = os.open(box.here / f"{delay_ms}/node_modules", os.O_PATH)
            move = threading.Timer(delay_ms / 1000, there.rename, [f"{there}-moved"])
            move.start()
            news = threading.Timer(0.012, (box.there / "news").touch)
            news.start()
            with contextlib.suppress(OSError):
                os.stat("file", dir_fd=inner)
            os.close(inner)
            move.join()
            news.join()
            box.sync()
        box.await_same_trees()
