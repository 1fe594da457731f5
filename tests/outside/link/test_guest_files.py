"""The guest's file service by itself: what a mount relies on, at moments that it cannot arrange.

It is spoken to as the first release's client does, which must go on working.
"""
import errno
import itertools
import os
import shutil
import struct
import subprocess
import time

import pytest

from support.files_client import (COMPARE, CONFLICT, CREATE, JOURNAL, LINK, MKDIR, NOTHING, PUT,
                                  RENAME, RMDIR, SYMLINK, UNLINK, VERSION)
from support.link_client import LinkClient
from support.rogue_guest import DIRECTORY, REGULAR, number, text, xxhash
from support.wait import wait_for

RESULT, DONE, STALE_BODY, REPLACED = range(1, 5)
ABSENT = 0
GAP = "gap"


def digest(content):
    return xxhash.XXH3_64bits_withSeed(content, len(content), 0)


def operation(count, kind, path, other=b"", body=b"", seen=None, ours=False, pieces=None):
    """`seen` is the content that is expected to be displaced. `pieces` make it a delta."""
    expected = seen or b""
    head = (number(count) + number(kind) + text(path) + text(other) + text(b"")
            + number(0o750) + b"\0" + number(len(body)) + text(path if pieces else b"")
            + bytes([1 if seen is None else 3, ours]) + number(len(expected)) + b"\0"
            + struct.pack("<Q", digest(expected)) + b"\0")
    if kind != PUT:
        return [head]
    return [head, *(pieces or [b"\0" + body]), b"\3" + number(digest(body))]


class Guest(LinkClient):
    def __init__(self, world, **options):
        super().__init__(world, **options)
        self.store = world.home / ".local/state/easel"

    def apply(self, *operations, machine=0):
        """Returns (refusal, kept) for each that was tried."""
        head = number(JOURNAL) + number(machine) + number(1)
        results = []
        for record in self.call(b"files.apply", head, *itertools.chain(*operations)):
            self.outcome = record.number()
            if self.outcome == RESULT:
                results.append((record.number(), record.number()))
            elif self.outcome >= DONE:
                self.events_before = record.number()
        return results

    def kept(self, count):
        return self.store / f"kept-1/{JOURNAL:016x}-{count}"

    def list(self, *paths, extra=0):
        """Returns {path: (watched, names)}."""
        request = [text(path) + b"\0" for path in paths]
        records = iter(self.call(b"files.list", number(len(paths)) + number(extra), *request))
        listed = {}
        for head in records:
            path, _, watched, _, _, _ = (head.text(), head.number(), head.number(), head.number(),
                                         head.take(8), head.entry())
            listed[path] = (watched, {next(records).text() for _ in range(head.number())})
        return listed

    def events(self):
        """Subscribes; yields GAP or (path, type, moved from)."""
        def describe(record):
            if record.number():
                return GAP
            path, kind, _ = record.text(), record.entry(), record.number()
            return path, kind, record.text()

        return map(describe, self.open(b"files.events").records())


@pytest.fixture
def guest(world):
    return Guest(world)


def stamps_of(result):
    """The stamp before an operation on a regular file, and the size and stamp after it."""
    result.number(), result.number()
    before = result.take(8)
    size = [result.number() for _ in range(7)][3]
    return before, size, result.take(8)


def until(events, last):
    return [*itertools.takewhile(lambda event: event != last, events), last]


def test_only_an_unseen_version_is_a_conflict(guest):
    for name in "abcdef":
        (guest.root / name).write_bytes(b"old")
    assert guest.apply(
        operation(1, PUT, b"a", body=b"new", seen=b"old", ours=True),
        operation(2, PUT, b"b", body=b"new", seen=b"old"),
        operation(3, PUT, b"c", body=b"new", seen=b"odd", ours=True),
        operation(4, PUT, b"d", body=b"old"),
        operation(5, UNLINK, b"e", seen=b"odd"),
        operation(6, RENAME, b"f", other=b"a"),
        operation(7, COMPARE, b"d", other=b"was", seen=b"odd"),
    ) == [(0, kept) for kept in [NOTHING, VERSION, CONFLICT, NOTHING] + [CONFLICT] * 3]
    assert {guest.kept(count).read_bytes() for count in (2, 3, 5, 6, 7)} == {b"old"}
    assert guest.kept(7).with_suffix(".info").read_text() == "2 was"
    assert sorted(os.listdir(guest.root)) == ["b", "c", "d", "f"]


BATCH = [
    operation(1, PUT, b"deep/file", body=b"mine"),
    operation(2, LINK, b"twin", other=b"deep/file"),
    operation(3, RENAME, b"theirs", other=b"twin"),
    operation(4, SYMLINK, b"link", other=b"/any/where"),
    operation(5, MKDIR, b"made"),
    operation(6, RMDIR, b"made"),
    operation(7, UNLINK, b"deep/file", seen=b"mine", ours=True),
]


def test_a_batch_sent_again_changes_nothing(world, guest):
    (guest.root / "theirs").write_bytes(b"theirs")
    first = guest.apply(*BATCH)
    (guest.root / "theirs").write_bytes(b"later")
    assert Guest(world).apply(*BATCH) == first
    assert (guest.root / "theirs").read_bytes() == b"later"


def test_a_refusal_ends_the_batch(guest):
    (guest.root / "full").mkdir()
    (guest.root / "full/file").touch()
    assert guest.apply(operation(1, RMDIR, b"full"), operation(2, MKDIR, b"later")) == [
        (errno.ENOTEMPTY, NOTHING)]
    assert guest.apply(operation(3, CREATE, b"full/file")) == [(errno.EEXIST, NOTHING)]
    assert guest.apply(operation(4, MKDIR, b"later"), machine=5) == []
    assert guest.outcome == REPLACED and os.listdir(guest.root) == ["full"]


def test_what_cannot_be_kept_is_not_displaced(guest):
    (guest.root / "file").write_bytes(b"theirs")
    (guest.store / "kept-1").write_text("in the way")
    [(refusal, _)] = guest.apply(operation(1, PUT, b"file", body=b"mine"))
    assert refusal and os.listdir(guest.root) == ["file"]
    assert (guest.root / "file").read_bytes() == b"theirs"


def test_a_delta_counts_only_if_it_yields_the_body(guest):
    appended = {"body": b"0123+", "pieces": [b"\1\0\4", b"\0+"]}
    (guest.root / "log").write_bytes(b"0X23")
    assert guest.apply(operation(1, PUT, b"log", **appended)) == []
    assert guest.outcome == STALE_BODY
    (guest.root / "log").write_bytes(b"0123")
    assert guest.apply(operation(1, PUT, b"log", **appended))[0][0] == 0
    assert (guest.root / "log").read_bytes() == b"0123+"


def test_a_client_that_dies_in_a_body_leaves_nothing_and_blocks_nobody(world, guest):
    head, piece, _ = operation(1, PUT, b"deep/file", body=b"whole")
    guest.open(b"files.apply").send(number(JOURNAL) + b"\0\1", head, piece[:3])
    wait_for((guest.root / "deep").exists)
    assert os.listdir(guest.root / "deep") == []
    assert Guest(world).apply(operation(1, PUT, b"deep/file", body=b"whole")) == [(0, NOTHING)]


def test_no_version_is_lost_to_a_writer_that_races(world, guest):
    """Each of its versions is new, so one that it finds replaced by ours must have been kept."""
    writer = world.start("/usr/bin/python3", "-c", """if True:
        import os
        for count in range(3000):
            with open("racing", "wb+", buffering=0) as file:
                file.write(b"%d" % count)
                try:
                    os.link("racing", "file")
                    print(count)
                except FileExistsError:
                    pass
            os.unlink("racing")
        """, cwd=guest.root, stdout=subprocess.PIPE)
    counts = itertools.count(1)
    while writer.poll() is None:
        guest.apply(*[operation(next(counts), UNLINK, b"file") for _ in range(50)])
    guest.apply(operation(next(counts), UNLINK, b"file"))
    kept = {path.read_bytes() for path in guest.store.glob("kept-1/*[0-9]")}
    assert kept == set(writer.stdout.read().split())


def test_a_file_that_is_replaced_right_after_its_rename_does_not_pass_for_ours(world, guest):
    world.start("/usr/bin/python3", "-c", """if True:
        import os
        while True:
            open("racing", "w").close()
            os.rename("racing", "file")
        """, cwd=guest.root)
    wait_for((guest.root / "file").exists)
    counts, overtaken = itertools.count(1), []

    def save():
        head = number(JOURNAL) + number(0) + number(first := next(counts))
        put, rename = [record for record in guest.call(
            b"files.apply", head, *operation(first, PUT, b"new", body=b"ours"),
            *operation(next(counts), RENAME, b"file", other=b"new")) if record.number() == RESULT]
        (_, _, ours), (before, size, _) = stamps_of(put), stamps_of(rename)
        if size == 0:
            overtaken.append(before != ours)

    deadline = time.monotonic() + 3
    while len(overtaken) < 5 and time.monotonic() < deadline:
        save()
    assert all(overtaken)


def test_kept_versions_go_by_age_and_by_size(guest):
    for count in range(1, 5):
        (guest.root / "file").write_bytes(b"%d" % count)
        guest.apply(operation(count, UNLINK, b"file", seen=b"%d" % count))
    long_ago = time.time() - 8 * 24 * 3600
    os.utime(guest.kept(4).with_suffix(".info"), (long_ago, long_ago))
    assert len(guest.call(b"files.kept")) == 3
    for count in (2, 3):
        os.truncate(guest.kept(count), 600 << 20)
    assert len(guest.call(b"files.kept")) == 1
    assert guest.kept(3).exists()


def test_a_listing_keeps_to_its_budget_and_out_of_large_trees(guest):
    for path in ["src/lib", "node_modules/left", ".git/objects/ab", "crowd"]:
        (guest.root / path).mkdir(parents=True)
    for count in range(50):
        (guest.root / f"crowd/{count}").touch()
    (guest.root / "src/.easel-part-1").touch()
    listed = guest.list(b"", extra=40)
    assert set(listed) == {b"", b"src", b"src/lib", b".git", b".git/objects"}
    assert listed[b"src"] == (False, {b"lib"})


def test_changes_are_pushed_and_a_moved_directory_is_no_longer_watched(guest):
    (guest.root / "old").mkdir()
    events = guest.events()
    assert guest.list(b"", b"old")[b"old"] == (True, set())
    (guest.root / "old/file").touch()
    assert (b"old/file", REGULAR, b"") in until(events, (b"old", DIRECTORY, b""))
    (guest.root / "old").rename(guest.root / "new")
    (guest.root / "new/unwatched").touch()
    (guest.root / "last").touch()
    told = until(events, (b"last", REGULAR, b""))
    assert (b"old", ABSENT, b"") in told[told.index((b"new", DIRECTORY, b"old")):]
    assert not any(b"unwatched" in path for path, _, _ in told)


def test_a_lock_file_is_answered_after_all_earlier_changes(guest):
    events = guest.events()
    guest.list(b"")
    heard = 0
    for count in range(1, 20):
        (guest.root / f"ref-{count}").touch()
        guest.apply(operation(count, CREATE, b"%d.lock" % count))
        told = [next(events) for _ in range(guest.events_before - heard)]
        heard = guest.events_before
        assert (b"ref-%d" % count, REGULAR, b"") in told


def test_missed_events_and_a_replaced_root_are_gaps(world, guest):
    events = guest.events()
    guest.list(b"")
    [holder] = set(world.processes()) - {guest.process.pid}
    world.run("sh", "-c", f"""kill -STOP {holder}; : >>a; : >>b
        limit=$(cat /proc/sys/fs/inotify/max_queued_events)
        while [ $((limit -= 2)) -gt 0 ]; do echo >>a; echo >>b; done
        kill -CONT {holder}""", cwd=guest.root)
    until(events, GAP)
    assert guest.list(b"")[b""][0]
    shutil.rmtree(guest.root)
    until(events, GAP)
    assert guest.list(b"") == {b"": (True, set())}


def test_past_the_limit_of_watches_a_listing_says_that_it_is_not_watched(world):
    """The limit is that of a user namespace of the test's own."""
    line = 'echo 2 >/proc/sys/user/max_inotify_watches && exec "$@"'
    guest = Guest(world, under=["unshare", "--map-root-user", "sh", "-c", line, "sh"])
    (guest.root / "a/b").mkdir(parents=True)
    guest.events()
    assert guest.list(b"", extra=10) == {b"": (1, {b"a"}), b"a": (1, {b"b"}), b"a/b": (0, set())}


def test_with_one_sandbox_a_second_name_is_refused(world):
    options = ("--one-sandbox", str(world.work / "name"))
    refusals = [LinkClient(world, *options, sandbox=name).is_refused for name in (b"a", b"b", b"a")]
    assert refusals == [False, True, False]


@pytest.mark.parametrize("is_written", [False, True])
def test_a_later_client_is_told_of_a_write_during_its_read(guest, is_written):
    size = 12 << 20
    (guest.root / "f").write_bytes(os.urandom(size))
    channel = guest.open(b"files.read", opening=b"\1")
    channel.send(b"\0" + text(b"f") + b"\0" + number(size) + b"\0")
    records = channel.records()
    next(records)
    if is_written:
        with open(guest.root / "f", "r+b") as file:
            file.write(b"theirs")
    *_, end = records
    assert [end.number(), end.number(), end.entry(), end.number()] == [2, 0, REGULAR, is_written]
