"""An open file stays the same file, and other corners of open files and links."""
import contextlib
import errno
import os
import subprocess
import time

from support.mounted import fails_with, read_or_none
from support.service import faults
from support.wait import wait_for


def start_inside(box, line):
    """A shell in the sandbox, once it has run `line`. It then runs what `ask_inside` sends."""
    shell = box.world.start(box.world.build / "easel", "exec", "box", "--", "sh",
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    ask_inside(shell, line)
    return shell


def ask_inside(shell, line):
    print(f"{line}\necho done", file=shell.stdin, flush=True)
    return "".join(iter(lambda: shell.stdout.readline() or "done\n", "done\n"))


def patch(path, data, offset):
    with open(path, "r+b", buffering=0) as file:
        os.pwrite(file.fileno(), data, offset)


def test_tail_in_the_sandbox_shows_what_is_appended_here(box):
    box.put({"log": "first\n"})
    box.remote("tail -f log >/tmp/tailed 2>&1 </dev/null &")
    tailed = box.there.parent / "tmp/tailed"
    wait_for(lambda: read_or_none(tailed) == b"first\n")
    box.mount().sh("echo second >>log; echo third >>log")
    wait_for(lambda: read_or_none(tailed) == b"first\nsecond\nthird\n", "tail to show them")
    assert box.sync().stderr == "" and box.kinds() == {}


def test_appends_from_both_sides_at_once_all_arrive_once_and_in_order(box):
    count = 200 if box.guest else 12
    box.put({"log": ""})
    writer = box.mount().start(f"for i in $(seq {count}); do echo mine $i >>log; done; sync log")
    theirs = 0
    with open(box.there / "log", "a", buffering=1) as file:
        while writer.poll() is None or theirs < count:
            theirs += 1
            print("theirs", theirs, file=file)
            time.sleep(0.005)
    assert writer.wait() == 0
    box.sync()
    lines = (box.there / "log").read_text().splitlines()
    for side, last in [("mine", count), ("theirs", theirs)]:
        assert [line for line in lines if line.startswith(side)] == [
            f"{side} {i}" for i in range(1, last + 1)]
    assert len(lines) == count + theirs
    assert box.sh("cat log").splitlines() == lines and box.kinds() == {}


def test_an_append_whose_answer_was_lost_is_not_doubled(plain):
    plain.put({"log": "first\n"})
    plain.mount().sh("cat log; touch warm; sync warm")
    plain.service.inject("exec", faults.silence(after_effect=True))
    plain.sh("echo mine >>log")
    wait_for(lambda: read_or_none(plain.there / "log") == b"first\nmine\n")
    plain.kill()
    plain.remote("echo theirs >>log")
    plain.service.configure(guest="auto")
    plain.mount().sh("echo last >>log")
    plain.sync()
    assert plain.sh("cat log") == plain.remote("cat log") == "first\nmine\ntheirs\nlast\n"
    assert plain.kinds() == {}


def test_a_write_in_place_reaches_a_process_that_has_the_file_open(live):
    live.put({"patched": "old old\n", "rewritten": "old and long\n"})
    shell = start_inside(live, "exec 3<patched 4<rewritten")
    patch(live.mount().here / "patched", b"new", 4)
    live.sh("cat rewritten; echo new >rewritten")
    live.sync()
    assert ask_inside(shell, "cat <&3; cat <&4") == "old new\nnew\n"
    assert live.kinds() == {}
    assert live.conflicts("--all") == {"patched": [b"old old\n"], "rewritten": [b"old and long\n"]}


def test_a_write_in_place_whose_base_is_gone_is_a_conflict_and_harms_no_open_file(live):
    old, theirs = b"\0aaa\0bbb", b"\0xxx\0yyy"
    (live.there / "db").write_bytes(old)
    shell = start_inside(live, "exec 3<db")
    live.mount().sh("cat db")
    with open(live.here / "db", "r+b", buffering=0) as file:
        os.pwrite(file.fileno(), b"MMM", 1)
        patch(live.there / "db", theirs, 0)
    assert "box:db" in live.sync().stderr
    assert ask_inside(shell, "cat <&3; echo") == f"{theirs.decode()}\n"
    assert (live.there / "db").read_bytes() == (live.here / "db").read_bytes() == theirs
    assert live.conflicts() == {"db": [b"\0MMM\0bbb"]}


def test_a_refused_size_costs_a_renamed_open_file_nothing(box):
    box.put({"a": "content\n", "b": "replaced\n"})
    box.mount().sh("cat a b")
    fd = os.open(box.here / "a", os.O_WRONLY | os.O_APPEND)
    os.write(fd, b"more\n")
    os.rename(box.here / "a", box.here / "b")
    fails_with(errno.EFBIG, os.ftruncate, fd, 1 << 40)
    promised = "b\ncontent\n"
    with contextlib.suppress(OSError):
        os.close(fd)
        promised += "more\n"
    box.sync(status=None)
    found = box.remote("ls; cat b")
    assert found == box.sh("ls; cat b") and found.startswith(promised)


def test_a_removed_name_goes_from_a_read_only_mount_though_the_file_is_open(box):
    box.put({"f": "text"})
    with open(box.mount("--read-only").here / "f") as file:
        assert file.read() == "text"
        box.remote("rm f")
        box.sync()
        fails_with(errno.ENOENT, open, box.here / "f")
        fails_with(errno.ENOENT, os.stat, box.here / "f")
        assert os.listdir(box.here) == []


def test_a_link_made_during_a_write_and_renamed_over_another_file_is_no_conflict(box):
    box.put({"f": "first", "other": "other"})
    box.mount().sh("cat f other")
    with open(box.here / "f", "wb", buffering=0) as file:
        file.write(b"one ")
        os.link(box.here / "f", box.here / "link")
        os.rename(box.here / "link", box.here / "other")
        file.write(b"two")
    box.sync()
    assert box.remote("cat f other") == "one twoone two"
    assert (box.there / "f").samefile(box.there / "other") and box.kinds() == {}


def test_a_directory_that_is_renamed_under_arriving_saves_keeps_no_fragment(live):
    live.put({"d/f": ""})
    live.mount().sh("cat d/f")
    live.service.offline()
    for number in range(8):
        (live.here / f"d/{number}").write_bytes(os.urandom(900000))
    live.service.online()
    syncing = live.start("easel sync")
    moves = 0
    while syncing.poll() is None:
        if (live.there / "d").exists() and any(
                name.startswith(".easel-part-") for name in os.listdir(live.there / "d")):
            moves += 1
            os.rename(live.there / "d", live.there / f"moved-{moves}")
    live.sync()
    assert sorted(path.name for path in live.there.glob("*/*")) == [*"01234567", "f"]
