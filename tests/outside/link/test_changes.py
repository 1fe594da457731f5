"""The rules of core/files/operation.h, through the real client, guest and script."""
import errno
import fcntl
import os
import shlex
import sqlite3
import time
from types import SimpleNamespace

import pytest

from support.files_client import (
    A_SYMLINK, ANYTHING, APPEND, CHMOD, COMPARE, CONFLICT, DONE, JOURNAL, LINK, MKDIR, MTIME,
    NOTHING, PATCHES, PUT, RENAME, REPLACES, REWRITES, RMDIR, SYMLINK, TIMES, TOUCH, UNLINK,
    VERSION, WITHDRAW, FilesClient, op)
from support.machines import Machine
from support.namespaces import enter_sandbox
from support.wait import wait_for

MIB = 1 << 20
DAY = 86400


def by_guest(world):
    machine = Machine(world, world.top / "far")
    world.write_settings(f"[provider box]\ntype = command\ncommand = {shlex.join(machine.enter)}\n")
    return FilesClient(world, machine.workspace, world.top / "far/home/.local/state/easel")


def by_service(world, service, guest):
    service.configure(guest=guest, requests_per_minute=0)
    service.host.create("box")
    home = service.host.shell("box", "echo $HOME").strip()
    return FilesClient(world, service.host.path("box"),
                       service.host.path("box", f"{home}/.local/state/easel"))


@pytest.fixture
def guest(world):
    return by_guest(world)


@pytest.fixture(params=["guest", "script"])
def files(request, world):
    if request.param == "guest":
        return by_guest(world)
    return by_service(world, request.getfixturevalue("service"), "off")


def refused(number):
    return number, NOTHING


def test_a_number_runs_once_in_any_order_and_again_after_a_refusal(files):
    assert files.apply(op(900, PUT, "late", b"1"), op(7, PUT, "d/early", b"2")) == [DONE] * 2
    assert files.apply(op(5, RMDIR, "d"), op(6, MKDIR, "never")) == [refused(errno.ENOTEMPTY)]
    (files.root / "d/early").unlink()
    (files.root / "late").write_text("theirs")
    assert files.apply(op(900, PUT, "late", b"1"), op(7, PUT, "d/early", b"2"), op(5, RMDIR, "d"),
                       op(8, PUT, "last", b"3")) == [DONE] * 4
    assert {path.name: path.read_text() for path in files.root.iterdir()} == {
        "late": "theirs", "last": "3"}

    for _ in range(2):
        files.send(*[op(number, APPEND, "log", b"x") for number in range(10, 20)])
    files.send(*[op(number, APPEND, "log", b"y") for number in range(20, 30)])
    assert [len(files.receive()["results"]) for _ in range(3)] == [10] * 3
    assert sorted((files.root / "log").read_text()) == ["x"] * 10 + ["y"] * 10


def test_what_lies_below_the_floor_is_done_and_its_receipts_go(files):
    (files.root / "f").write_text("theirs")
    assert files.apply(op(3, PUT, "f", b"ours"), op(600, MKDIR, "d")) == [(0, CONFLICT), DONE]
    files.apply(op(601, MKDIR, "e"), floor=599)
    assert [path.name[-2:] for path in files.store.glob("receipts-2/*-*")] == ["-2"]
    assert files.apply(op(3, UNLINK, "f"), op(598, UNLINK, "f"), op(599, RMDIR, "d")) == [
        (0, CONFLICT), DONE, DONE]
    assert sorted(os.listdir(files.root)) == ["e", "f"]


def test_the_receipts_of_the_first_release_count_and_a_torn_one_does_not(files):
    for folder, name, text in [("receipts-1", "", "4 0 0\n6 39 0\n8 0 0\n"),
                               ("receipts-2", "-0", "\n10 done 0 0 0 .\n11 done 0\n1")]:
        (files.store / folder).mkdir(mode=0o700, parents=True)
        (files.store / folder / f"{JOURNAL:016x}{name}").write_text(text)
    batch = [op(number, APPEND, "log", b"%d " % number) for number in range(3, 12)]
    assert files.apply(*batch) == files.apply(*batch) == [DONE] * 9
    assert (files.root / "log").read_text() == "6 9 11 "


def test_each_kind_survives_a_crash_between_its_effect_and_its_receipt(files):
    (files.root / "theirs").write_text("theirs")
    for step in [op(1, PUT, "deep/file", b"mine"), op(2, LINK, "twin", other="deep/file"),
                 op(3, RENAME, "theirs", other="twin"), op(4, SYMLINK, "link", other="/any"),
                 op(5, MKDIR, "made"), op(6, RENAME, "moved", other="made"), op(7, RMDIR, "moved"),
                 op(8, UNLINK, "deep/file", seen="mine", ours=1), op(9, APPEND, "theirs", b"+")]:
        first = files.apply(step)
        files.lose_receipt(step["number"])
        assert files.apply(step) == first and first[0][0] == 0
    assert (files.root / "theirs").read_text() == "mine+"
    assert files.all_kept() == [b"theirs"]


def test_a_replay_that_meets_a_newer_version_keeps_both(files):
    for version in "first", "second":
        (files.root / "f").write_text(version)
        assert files.apply(op(1, PUT, "f", b"ours")) == [(0, CONFLICT)]
        files.lose_receipt(1)
    assert files.all_kept() == [b"first", b"second"] and files.kept(1).read_text() == "second"


def test_a_rename_without_its_source_needs_evidence(files):
    (files.root / "config").write_text("old")
    rename = op(1, RENAME, "config", other="config.new", seen="old", ours=1)
    assert files.apply(rename) == [refused(errno.ENOENT)]

    (files.root / "config.new").write_text("new")
    os.link(files.root / "config", files.root / "aside")
    assert files.apply(rename) == [DONE]
    files.lose_receipt(1)
    os.rename(files.root / "config", files.root / "elsewhere")
    os.rename(files.root / "aside", files.root / "config")
    assert files.apply(rename) == [refused(errno.ENOENT)]

    os.rename(files.root / "elsewhere", files.root / "config")
    (files.root / "config.new").write_text("another")
    assert files.apply(rename) == [DONE]
    assert (files.root / "config").read_text() == "new"


def test_a_withdrawn_number_never_runs(files):
    (files.root / "f").write_text("theirs")
    assert files.apply(op(1, PUT, "f", b"ours")) == [(0, CONFLICT)]
    assert files.apply(op(1, WITHDRAW, "f")) == [(0, CONFLICT)]
    for step in op(2, WITHDRAW, "no/g"), op(2, PUT, "no/g", b"late"), op(2, WITHDRAW, "no/g"):
        assert files.apply(step) == [refused(errno.ECANCELED)]
    files.apply(op(3, APPEND, "f", b"+"))
    files.lose_receipt(3)
    assert files.apply(op(3, WITHDRAW, "f")) == [DONE]
    assert os.listdir(files.root) == ["f"]


@pytest.mark.parametrize("way", ["auto", "off"])
def test_a_cancelled_upload_ends_and_leaves_no_fragment(world, service, way):
    files = by_service(world, service, way)
    large = world.work / "large"
    large.write_bytes(os.urandom(MIB) * (8 if way == "off" else 40))
    files.send(op(1, PUT, "large", large), cancel_after=MIB)
    assert files.receive()["failure"] == errno.ECANCELED
    assert files.apply(op(1, WITHDRAW, "large")) == [refused(errno.ECANCELED)]
    wait_for(lambda: not [*files.store.glob("transit/*"), *files.store.glob("stage-1/*")])
    assert os.listdir(files.root) == []


def test_an_append_goes_to_the_end_of_the_same_file(files):
    log = files.root / "d/log"
    assert files.apply(op(1, APPEND, "d/log", b"one\n", mode=0o660)) == [DONE]
    assert (log.stat().st_mode & 0o777, log.stat().st_mtime_ns) == (0o660, MTIME)
    with open(log, "ab+", buffering=0) as held:
        held.write(b"theirs\n")
        assert files.apply(op(2, APPEND, "d/log", b"two\n"), op(3, APPEND, "d/log")) == [DONE] * 2
        assert os.pread(held.fileno(), 99, 0) == b"one\ntheirs\ntwo\n"
    os.mkfifo(files.root / "pipe")
    (files.root / "link").symlink_to("d/log")
    for path, why in ("d", errno.EISDIR), ("pipe", errno.EINVAL), ("link", errno.EINVAL):
        assert files.apply(op(4, APPEND, path, b"x")) == [refused(why)]


def test_an_interrupted_append_is_completed_and_never_doubled(files):
    log = files.root / "log"
    for number, (left, then) in enumerate([
            ("", "ours\n"), ("ou", "ours\n"), ("ours\n", "ours\n"), ("other\n", "other\nours\n"),
            ("other\nours\nmore\n", "other\nours\nmore\n")], 1):
        log.write_text("ours\n")
        files.apply(op(number, APPEND, "log", b"ours\n"))
        files.lose_receipt(number)
        log.write_text("ours\n" + left)
        assert files.apply(op(number, APPEND, "log", b"ours\n")) == [DONE]
        assert log.read_text() == "ours\n" + then


def test_only_the_expected_version_is_given_our_time(files):
    steps = [op(1, APPEND, "a", b"+", seen="old"), op(2, TOUCH, "b", seen="old"),
             op(3, APPEND, "c", b"+", seen="odd"), op(4, TOUCH, "d", seen="odd"),
             op(5, APPEND, "e", b"+"), op(6, TOUCH, "f", expect=TIMES)]
    for name in "abcdef":
        (files.root / name).write_text("old")
    assert files.apply(*steps) == [DONE] * 6
    assert [name for name in "abcdef" if (files.root / name).stat().st_mtime_ns == MTIME] == [*"ab"]


def test_an_append_tells_whether_another_writer_came_first(guest):
    guest.apply(op(1, APPEND, "log", b"1"), op(2, APPEND, "log", b"2"))
    first, second = guest.results
    assert (first["stamp_before"], second["stamp_before"]) == (0, first["stamp"])
    guest.lose_receipt(2)
    guest.apply(op(2, APPEND, "log", b"2"))
    assert guest.results[0]["stamp_before"] == guest.results[0]["stamp"] != 0


def test_mode_and_content_merge_apart(files):
    for name in "abc":
        (files.root / name).write_text("old")
        (files.root / name).chmod(0o754)
    known = {"seen": "old", "seen_mode": 0o644, "ours": 1}
    assert files.apply(op(1, PUT, "a", b"new", mode=0o640, **known),
                       op(2, PUT, "b.new", b"new", mode=0o664),
                       op(3, RENAME, "b", other="b.new", **known),
                       op(4, PUT, "c", b"new", seen="old", ours=1)) == [DONE] * 4
    assert [(files.root / name).stat().st_mode & 0o777 for name in "abc"] == [0o750, 0o774, 0o644]
    assert files.results[0]["mode"] in (0, 0o750)


def test_an_unexpected_symlink_is_kept(files):
    for name in "abcdefg":
        (files.root / name).symlink_to("." if name == "g" else "there\n")
    assert files.apply(op(1, PUT, "a", b"new", seen="there\n"),
                       op(2, UNLINK, "b", seen="there\n", expect=A_SYMLINK),
                       op(3, UNLINK, "c", seen="other\n", expect=A_SYMLINK),
                       op(4, SYMLINK, "d", other="there\n"),
                       op(5, COMPARE, "e", other="was", seen="text"),
                       op(6, UNLINK, "e", expect=ANYTHING),
                       op(7, PUT, "g", b"new")) == [
        (0, kept) for kept in (CONFLICT, NOTHING, CONFLICT, NOTHING, CONFLICT, NOTHING, CONFLICT)]
    assert files.all_kept() == [b"."] + [b"there\n"] * 3
    assert files.apply(op(8, UNLINK, "f"), floor=0) == [DONE]


def test_a_conflict_stays_until_the_floor_has_passed_it(files):
    def remove(number, **fields):
        (files.root / "f").write_text("old")
        files.apply(op(number, UNLINK, "f", **fields), floor=fields.get("floor", 1))

    def age(number, days):
        os.utime(f"{files.kept(number)}.info", (time.time() - days * DAY,) * 2)

    def goes(number, floor):
        def is_gone():
            remove(next(numbers), seen="old", floor=floor)
            return not files.kept(number).exists()
        wait_for(is_gone)

    numbers = iter(range(10, 9999))
    remove(1), remove(2), remove(3, seen="old")
    age(1, 8), age(2, 91), age(3, 8)
    os.truncate(files.kept(1), 2 << 30)
    goes(3, floor=1)
    assert files.kept(1).exists() and not files.kept(2).exists()
    goes(1, floor=2)


@pytest.fixture(params=["auto", "off"])
def cramped(request, world, service):
    """The root and the store share a disk of 4 MiB."""
    files = by_service(world, service, request.param)
    files.apply(op(1, MKDIR, "d"))
    store = "/" + str(files.store.relative_to(service.host.path("box", "/")))
    box = SimpleNamespace(world=world, there=files.root)
    view = enter_sandbox(box, ["-U", "-m"], f"""mkdir /tmp/small
        mount -t tmpfs -o size=4m small /tmp/small; cd /tmp/small; mkdir root; cp -a {store} store
        mount --bind root /workspace; mount --bind store {store}""")
    files.root, files.store = view / "workspace", view / store[1:]
    return files


def fill(path, leaving=0):
    with open(path, "wb", buffering=0) as file:
        with pytest.raises(OSError, match="No space"):
            while True:
                file.write(bytes(4096))
        file.truncate(max(file.tell() - leaving, 0))


def room(files):
    disk = os.statvfs(files.root)
    return disk.f_bavail * disk.f_frsize


def test_on_a_full_disk_removing_frees_room_and_only_versions_give_way(cramped):
    files = cramped
    text = "x" * (MIB // 2)
    for name in "conflict", "version", "a", "b":
        (files.root / name).write_text(text)
    assert files.apply(op(2, UNLINK, "conflict"), op(3, UNLINK, "version", seen=text)) == [
        (0, CONFLICT), (0, VERSION)]
    fill(files.root / "ballast")
    assert files.apply(op(300, UNLINK, "a", seen=text)) == [DONE]
    assert files.apply(op(301, UNLINK, "b", seen=text)) == [DONE]
    assert room(files) > 1.4 * MIB and len(files.all_kept()) == 1 and files.kept(2).exists()


def test_versions_give_way_to_a_save_and_a_failed_append_leaves_no_half(cramped):
    files = cramped
    text = "x" * (3 * MIB // 2)
    (files.root / "version").write_text(text)
    (files.root / "log").write_text("old")
    assert files.apply(op(2, UNLINK, "version", seen=text)) == [(0, VERSION)]
    fill(files.root / "ballast", leaving=MIB // 4)
    assert files.apply(op(3, PUT, "f", os.urandom(MIB // 2))) == [DONE]
    fill(files.root / "more", leaving=MIB // 2 + 40000)
    half = op(4, APPEND, "log", os.urandom(MIB // 2 if files.results[0]["stamp"] else MIB // 4))
    assert files.apply(half) == [refused(errno.ENOSPC)]
    assert (files.root / "log").read_text() == "old"
    (files.root / "ballast").unlink()
    assert files.apply(half) == [DONE]
    assert (files.root / "log").read_bytes() == b"old" + half["body"]


def test_holes_are_not_sent_and_arrive_as_holes(world, guest):
    sparse = world.work / "sparse"
    with open(sparse, "wb") as file:
        file.truncate(100 << 30)
        os.pwrite(file.fileno(), b"middle", 50 << 30)
    assert guest.apply(op(1, PUT, "f", sparse), op(2, PUT, "f", sparse)) == [DONE] * 2
    with open(guest.root / "f", "rb") as arrived:
        assert os.pread(arrived.fileno(), 8, (50 << 30) - 1) == b"\0middle\0"
        status = os.fstat(arrived.fileno())
    assert status.st_size == 100 << 30 and status.st_blocks < 1000


def test_no_part_stays_when_the_directory_is_renamed_under_a_save(world, files):
    (files.root / "d").mkdir()
    mover = world.start("/usr/bin/python3", "-c", """if True:
        import itertools, os
        for count in itertools.count():
            while not any(name[0] == "." for name in os.listdir("d")):
                pass
            os.rename("d", f"moved-{count}")
            os.makedirs("d", exist_ok=True)
        """, cwd=files.root)
    numbers = iter(range(1, 999999))

    def has_raced():
        files.apply(*[op(next(numbers), PUT, "d/f", b"x", expect=ANYTHING) for _ in range(20)])
        return len(os.listdir(files.root)) > 3

    wait_for(has_raced, timeout=60)
    mover.kill()
    assert list(files.root.glob("*/.easel-part-*")) == []


OLD = "a" * 4096 + "b" * 4096 + "c" * 100
NEW = b"a" * 4096 + b"B" * 4096 + b"c" * 50


@pytest.mark.parametrize("manner, seen, outcome, is_in_place", [
    (PATCHES, OLD, (0, VERSION), True),
    (REWRITES, OLD, (0, VERSION), True),
    (REPLACES, OLD, DONE, False),
    (REWRITES, "other", (0, CONFLICT), False),
    (PATCHES, "other", refused(errno.ESTALE), False),
], ids=["patch", "rewrite", "replace", "stale rewrite", "stale patch"])
def test_a_file_that_is_open_there_is_changed_in_place(guest, manner, seen, outcome, is_in_place):
    path = guest.root / "f"
    path.write_text(OLD)
    with open(path, "rb") as held:
        change = op(1, PUT, "f", NEW, manner=manner, seen=seen, ours=1, mode=0o600)
        assert guest.apply(change) == [outcome]
        assert held.read() == (NEW if is_in_place else OLD.encode())
    assert guest.all_kept() == [OLD.encode()] * bool(outcome[1])
    if outcome[0]:
        assert guest.apply(change) == [(0, CONFLICT)], "once it is closed, it is replaced"
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (NEW, 0o600)
    assert path.stat().st_mtime_ns == MTIME and guest.results[0]["stamp"]


def test_an_interrupted_change_in_place_is_completed_unless_another_wrote(guest):
    path = guest.root / "f"
    for number, left, outcome, then in [
            (1, NEW[:6000] + OLD[6000:].encode(), (0, VERSION), NEW),
            (2, NEW, (0, VERSION), NEW),
            (3, b"!" + NEW[1:], refused(errno.ESTALE), b"!" + NEW[1:])]:
        path.write_text(OLD)
        change = op(number, PUT, "f", NEW, manner=PATCHES, seen=OLD)
        with open(path, "rb") as held:
            guest.apply(change)
            guest.lose_receipt(number)
            path.write_bytes(left)
            assert guest.apply(change) == [outcome]
            assert held.read() == then and guest.kept(number).read_text() == OLD


def is_free(path, lock):
    with open(path, "r+") as file:
        try:
            lock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


@pytest.mark.parametrize("lock", [fcntl.flock, fcntl.lockf])
def test_a_lock_excludes_the_sandbox_s_and_the_reverse(guest, lock):
    path = guest.root / "f"
    path.write_text("old")
    with open(path) as theirs:
        lock(theirs, fcntl.LOCK_SH)
        assert guest.lock("f") == errno.EAGAIN
    assert guest.lock("f") == guest.lock("f") == 0
    inode = path.stat().st_ino
    change = op(1, PUT, "f", b"new", manner=PATCHES, seen="odd", stamp=guest.stamp)
    assert guest.apply(change, op(2, CHMOD, "f")) == [(0, CONFLICT), DONE]
    assert path.stat().st_ino == inode and not is_free(path, lock)
    assert guest.lock("missing") == errno.ENOENT
    wait_for(lambda: is_free(path, lock))


def test_an_empty_file_that_both_sides_made_keeps_the_sandbox_s_lock(guest):
    with open(guest.root / "f", "w") as theirs:
        fcntl.flock(theirs, fcntl.LOCK_EX)
        assert guest.apply(op(1, PUT, "f")) == [DONE]
        assert guest.lock("f") == errno.EAGAIN


def test_an_idle_database_in_wal_mode_is_locked(guest):
    database = sqlite3.connect(guest.root / "app.db")
    database.executescript("pragma journal_mode = wal; create table t (x)")
    assert guest.lock("app.db") == errno.EAGAIN
    database.close()
    assert guest.lock("app.db") == 0


def test_an_older_guest_runs_the_script_and_has_no_locks(world, guest):
    """It is today's guest without the two services that the first release lacks."""
    files = guest
    world.easel("exec", "box", "--", "true")
    [installed] = world.top.glob("far/tmp/.easel-guest*/easel-guest-*")
    program = installed.read_bytes()
    installed.unlink()
    installed.write_bytes(program.replace(b"files.apply-2\0", b"files.unknown\0")
                          .replace(b"files.lock\0", b"files.none\0"))
    installed.chmod(0o755)
    large = os.urandom(MIB) * 33
    assert files.apply(op(9, PUT, "it's", large), op(2, APPEND, "log", b"x"),
                       op(3, PUT, "it's", b"small")) == [DONE, DONE, (0, CONFLICT)]
    assert files.results[0]["stamp"] == 0 and files.kept(3).read_bytes() == large
    assert files.apply(op(2, APPEND, "log", b"x"), op(1, APPEND, "log", b"y")) == [DONE] * 2
    assert (files.root / "log").read_text() == "xy"
    assert files.lock("log") == errno.ENOTSUP
    assert files.apply(op(1, PUT, "copied", b"z"), journal=5, floor=0) == [DONE]
    assert files.results[0]["stamp"] != 0
