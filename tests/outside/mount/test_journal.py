"""Nothing that was closed is lost."""
import errno
import os
import sqlite3
import threading

from support.mounted import fails_with, read_or_none, snapshot
from support.service import faults
from support.wait import SHORT_TIMEOUT, wait_for

WORK = "mkdir d; echo one >d/a; mv d/a d/b; echo two >d/a; ln -s b d/l; chmod 700 d/b; rm old"
DONE = {"d": ("0o40755", None), "d/a": ("0o100644", b"two\n"), "d/b": ("0o100700", b"one\n"),
        "d/l": ("0o120777", "b")}


def queue_offline(box):
    box.remote("touch old")
    box.service.configure(timeout=SHORT_TIMEOUT)
    box.mount().sh("ls")
    box.service.offline()
    box.sh(f"umask 022; {WORK}")
    assert box.status()["pending"] >= 6


def test_pending_writes_survive_kill_9_and_a_change_of_mode(box):
    queue_offline(box)
    box.kill()
    box.service.online()
    box.service.configure(guest="off" if box.guest else "auto", timeout=30)
    box.mount()
    assert snapshot(box.here) == DONE
    box.sync()
    assert snapshot(box.there) == DONE and box.conflicts() == {}


def test_unmount_insists_on_sending_unless_it_is_forced(box, world):
    queue_offline(box)
    assert "--force" in world.easel("unmount", status=1).stderr
    box.unmount("--force")
    assert "easel mount" in box.sync(status=1).stderr
    box.service.online()
    box.mount().unmount()
    assert snapshot(box.there) == DONE


def test_data_that_was_flushed_but_not_published_becomes_a_conflict(box):
    box.remote("echo old >f")
    fd = os.open(box.mount().here / "f", os.O_WRONLY | os.O_TRUNC)
    os.write(fd, b"flushed")
    os.close(os.dup(fd))
    box.kill()
    fails_with(errno.ENOTCONN, os.close, fd)
    assert box.conflicts() == {"f": [b"flushed"]}
    box.mount().sync()
    assert (box.there / "f").read_text() == "old\n"


def test_a_batch_whose_answer_was_lost_is_not_applied_again(plain):
    plain.remote("echo a >a; echo b >b")
    plain.mount().sh("cat a b; touch warm; sync warm")
    release = threading.Event()
    plain.service.inject("exec", faults.hold(release))
    plain.service.inject("exec", faults.silence(after_effect=True))
    plain.sh("rm warm")
    wait_for(lambda: plain.service.seen("exec")[-1].status is None)
    plain.sh("mv a t; mv b a; mv t b")
    release.set()
    wait_for(lambda: read_or_none(plain.there / "b") == b"a\n")
    plain.kill()
    plain.service.configure(guest="auto")
    plain.mount().sync()
    assert plain.remote("cat a b; ls") == "b\na\na\nb\n" and plain.conflicts() == {}


def test_faults_of_the_service_leave_no_fragment_and_repeat_nothing(plain):
    plain.remote("echo old >f; echo a >a; echo b >b")
    plain.mount().sh("cat f a b; touch warm; sync warm; rm warm; sync .")
    for fault in (faults.cut_upload(), faults.server_error(after_effect=True), faults.empty_403()):
        plain.service.inject("write", fault)
    for fault in (faults.cut(after_effect=True), faults.garbled(), faults.server_error()):
        plain.service.inject("exec", fault)
    new = b"new" * 100000
    (plain.here / "f").write_bytes(new)
    plain.sh("mv a t; mv b a; mv t b")
    seen = set()
    wait_for(lambda: seen.add((plain.there / "f").read_bytes()) or new in seen)
    plain.sync()
    assert seen <= {b"old\n", new}
    assert plain.remote("cat a b; ls -A") == "b\na\na\nb\nf\n" and plain.conflicts() == {}


def test_a_refusal_parks_only_what_depends_on_it(box):
    box.remote("mkdir closed")
    box.mount().sh("ls closed")
    with open(box.here / "closed/f", "w") as file:
        box.remote("rmdir closed; touch closed")
        file.write("parked")
    box.sh("mv closed/f closed/g; echo free >other")
    assert "closed/f: Not a directory" in box.sync(status=1).stderr
    assert (box.there / "other").read_text() == "free\n"
    status = box.status()
    assert status["pending"] == 2 and "closed/f" in status["error"]
    assert (box.here / "closed/g").read_text() == "parked"

    box.remote("rm closed")
    box.sync()
    assert box.remote("ls closed; cat closed/g") == "g\nparked"
    assert box.status()["error"] is None


def test_giving_up_moves_a_refused_save_to_the_conflicts(box):
    with open(box.mount().here / "f", "w") as file:
        box.remote("mkdir f; touch f/theirs")
        file.write("mine")
        file.flush()
        fails_with(errno.EISDIR, os.fsync, file.fileno())
    box.sync("--give-up")
    assert box.conflicts() == {"f": [b"mine"]}
    box.await_same_trees()


def test_an_upload_that_the_service_refuses_is_reported_and_loses_nothing(plain):
    plain.remote("echo old >f")
    plain.mount().sh("cat f; touch warm; sync warm")
    full = faults.error(507, "InsufficientStorage", "No space left on device")
    plain.service.inject("write", full, times=None)
    (plain.here / "f").write_bytes(data := os.urandom(2 << 20))
    assert "No space left" in plain.sync(status=1).stderr
    assert (plain.there / "f").read_text() == "old\n"
    plain.service.heal()
    plain.sync()
    assert (plain.there / "f").read_bytes() == data


def test_a_queued_rmdir_is_never_recursive(box):
    box.remote("mkdir d")
    box.mount().sh("ls d")
    box.service.offline()
    box.sh("rmdir d")
    box.remote("echo precious >d/f")
    box.service.online()
    assert "not empty" in box.sync(status=1).stderr
    box.sync()
    box.await_text("d/f", "precious\n")


def test_the_unsent_writes_of_a_sandbox_that_dies_become_conflicts(box):
    box.service.host.create("other")
    box.mount().sh("ls")
    box.service.offline()
    box.sh("echo unsent >f.new; mv f.new f")
    box.service.host.delete("box")
    box.service.online()
    wait_for(lambda: box.conflicts() == {"f": [b"unsent\n"]})
    wait_for(lambda: os.listdir(box.point) == ["other"])
    (box.point / "other/f").write_text("fine")
    assert "easel conflicts" in box.sync(status=1).stderr
    assert box.service.host.shell("other", "cat f") == "fine"


def test_so_do_those_of_one_deleted_while_nothing_was_mounted(plain, world):
    queue_offline(plain)
    plain.kill()
    plain.service.online()
    world.easel("rm", "box", "--yes")
    assert plain.conflicts() == {"d/b": [b"one\n"], "d/a": [b"two\n"]}


def test_two_mounts_have_a_journal_each_and_one_inherits_both(box, world):
    second = world.work / "second"
    box.mount().sh("ls")
    world.easel("mount", second, "--sandbox", "box")
    os.listdir(second)
    box.service.offline()
    box.sh("echo 1 >first")
    (second / "second").write_text("2\n")
    world.easel("unmount", second, "--force")
    box.unmount("--force")
    box.service.online()
    box.mount().sync()
    wait_for(lambda: sorted(os.listdir(box.there)) == ["first", "second"])
    assert box.conflicts() == {}


def test_a_newer_journal_is_refused_untouched(plain, world):
    queue_offline(plain)
    plain.unmount("--force")
    plain.service.online()
    [path] = world.state.glob("easel/journals/*/*/journal-0/journal.db")
    database = sqlite3.connect(path)
    database.execute("PRAGMA user_version = 3")
    database.close()
    before = snapshot(path.parent)
    fails_with(errno.EIO, os.listdir, plain.mount().here)
    assert "newer easel" in plain.status()["error"]
    assert snapshot(path.parent) == before
