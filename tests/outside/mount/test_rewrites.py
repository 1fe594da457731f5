"""Reading a file while the sandbox rewrites it in place."""
import errno
import fcntl
import itertools
import mmap
import os
import random
import time

import pytest

from support.wait import wait_for

OLD, NEW = b"old" * 200_000, b"new" * 1000
GRACE_SECONDS = 0.25


def within_grace(box, read):
    """What `read` gets from a file that was opened a moment before the sandbox rewrote it."""
    names = itertools.count()

    def attempt():
        name = f"{next(names)}"
        (box.there / name).write_bytes(OLD)
        wait_for(lambda: (box.here / name).exists() and (box.here / name).read_bytes() == OLD)
        box.sync()
        began = time.monotonic()
        with open(box.here / name, "rb", 0) as file:
            (box.there / name).write_bytes(NEW)
            (box.there / f"{name}.done").touch()
            wait_for((box.here / f"{name}.done").exists)
            content = read(file)
            return time.monotonic() - began < GRACE_SECONDS and content
    return wait_for(attempt, "an attempt that is quick enough")


def test_a_program_finishes_the_version_that_it_has_just_opened(live):
    assert within_grace(live.mount(), lambda file: file.read()) == OLD


def test_a_lock_shows_the_new_version_at_once(live):
    def lock_and_read(file):
        fcntl.flock(file, fcntl.LOCK_SH)
        return file.read()
    assert within_grace(live.mount(), lock_and_read) == NEW


@pytest.mark.parametrize("way", ["sync", "open", "lock file", "wait"])
def test_the_new_version_shows_although_the_file_stays_open(live, way):
    (live.there / "f").write_bytes(OLD)
    with open(live.mount().here / "f", "rb", 0) as file:
        (live.there / "f").write_bytes(NEW)
        (live.there / "done").touch()
        wait_for((live.here / "done").exists)
        if way == "sync":
            live.sync()
        elif way == "open":
            assert (live.here / "f").read_bytes() == NEW
        elif way == "lock file":
            open(live.here / "f.lock", "x").close()
        else:
            wait_for(lambda: os.fstat(file.fileno()).st_size == len(NEW))
        assert file.read() == NEW


@pytest.mark.parametrize("way", ["sync", "lock file"])
def test_so_does_one_that_is_noticed_only_afterwards(plain, way):
    (plain.there / "f").write_bytes(OLD)
    plain.mount().sh("mkdir warm; sync warm")
    with open(plain.here / "f", "rb", 0) as file:
        (plain.there / "f").write_bytes(NEW)
        if way == "sync":
            plain.sync()
        else:
            open(plain.here / "f.lock", "x").close()
        assert file.read() == NEW


def test_a_name_that_is_vacated_meanwhile_goes_at_once(live):
    def is_gone_within_grace(file):
        name = os.path.basename(file.name)
        (live.there / f"{name}.done").rename(live.there / f"{name}.moved")
        wait_for(lambda: not (live.here / f"{name}.done").exists())
        return file.read()
    assert within_grace(live.mount(), is_gone_within_grace) == OLD


def test_a_file_that_has_grown_large_unnoticed_is_read(live, service):
    grown = b"x" * (3 << 20)
    (live.there / "f").write_bytes(b"small")
    with open(live.mount().here / "f", "r+b", 0) as file:
        live.sync()
        os.link(live.there / "f", live.there.parent / "unwatched")
        (live.there.parent / "unwatched").write_bytes(grown)
        assert file.read() == grown


def test_a_file_that_keeps_being_replaced_is_read_whole(live):
    sizes = random.Random(1)
    (live.there / "f").write_bytes(b".")
    here = live.mount().here / "f"

    def shows(content):
        read = here.read_bytes()
        assert read == read[:1] * (len(read) - 1) + b"."
        return read == content
    for turn in range(100):
        content = bytes([65 + turn % 26]) * sizes.randrange(1, 30_000) + b"."
        (live.there / "new").write_bytes(content)
        (live.there / "new").rename(live.there / "f")
        wait_for(lambda: shows(content))


def is_uncached(path):
    with open(path, "rb", 0) as file:
        try:
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ).close()
        except OSError as error:
            assert error.errno == errno.ENODEV
            return True
    return False


def test_a_large_file_is_read_past_the_kernels_cache_only_while_it_is_being_shortened(live):
    content = random.Random(1).randbytes(3 << 20)
    here, there = live.here / "f", live.there / "f"
    there.write_bytes(content[:2 << 20])
    live.mount()

    def shorten_and_open():
        size = there.stat().st_size - 1000
        os.truncate(there, size)
        wait_for(lambda: here.stat().st_size == size)
        return is_uncached(here)
    with open(here, "rb", 0):
        with open(there, "ab") as far:
            far.write(content[2 << 20:])
        wait_for(lambda: here.stat().st_size == len(content))
        assert not is_uncached(here)
        wait_for(shorten_and_open)
        assert here.read_bytes() == there.read_bytes()
        wait_for(lambda: not is_uncached(here))
