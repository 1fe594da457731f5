"""A small change to a large file costs little, on either side, and is as safe as any other."""
import contextlib
import errno
import os
import random
import re
import shutil
from pathlib import Path

import pytest

from support.mounted import KILL_GUEST, fails_with, same, write_at
from support.wait import wait_for

MIB = 1 << 20
SIZE, LITTLE = 6 * MIB + 123, 400_000
OLD = random.Random(0).randbytes(SIZE)


def append(path, data):
    with open(path, "ab") as file:
        file.write(data)


def changed(content, *writes):
    content = bytearray(content)
    for offset, data in writes:
        content[offset:offset + len(data)] = data
    return bytes(content)


def begin(box, cached):
    (box.there / "f").write_bytes(OLD)
    box.mount().sh("ls; cat f >/dev/null" if cached else "ls")
    return box.here / "f", box.there / "f"


@contextlib.contextmanager
def costs_little(box, also_on_disk=False):
    def totals():
        counts = box.link.counts()
        written = re.findall(r"wchar: (\d+)", Path(f"/proc/{box.process.pid}/io").read_text())
        return counts["up"], counts["down"], int(written[0]) * also_on_disk
    before = totals()
    yield
    spent = [now - then for now, then in zip(totals(), before)]
    assert max(spent) < LITTLE, spent


def test_appends_in_a_stall_take_little_room_and_travel_as_tails(metered, world):
    here, there = begin(metered, cached=True)
    lines = [b"line %d\n" % number for number in range(90)]
    with costs_little(metered):
        metered.link.silence()
        for line in lines:
            append(here, line)
            append(metered.here / "other", line)
        files = world.state / "easel/journals"
        wait_for(lambda: sum(path.lstat().st_size for path in files.rglob("*")) < LITTLE)
        metered.link.restore()
        metered.sync()
    assert same(there, OLD + b"".join(lines))


def replace(path):
    path.with_name("new").write_bytes(changed(path.read_bytes(), (MIB, b"replaced")))
    path.with_name("new").rename(path)


def move_and_write(path):
    path.with_name("elsewhere").mkdir()
    write_at(path.rename(path.parent / "elsewhere/g"), 5, b"moved")


THEIR_CHANGES = [
    lambda path: append(path, b"a line\n"),
    lambda path: write_at(path, 3 * MIB, b"x"),
    lambda path: path.chmod(0o600),
    replace,
    lambda path: os.truncate(path, SIZE - 100_000),
    lambda path: path.rename(path.with_name("renamed")),
    move_and_write,
]


@pytest.mark.parametrize("while_unmounted", [False, True])
def test_only_what_the_sandbox_changed_is_fetched_again(metered, while_unmounted):
    _, there = begin(metered, cached=True)
    halves = [THEIR_CHANGES[:4], THEIR_CHANGES[4:]]
    for changes in halves if while_unmounted else zip(THEIR_CHANGES):
        if while_unmounted:
            metered.unmount()
        for change in changes:
            change(there)
            there, = [path for path in metered.there.rglob("*") if path.is_file()]
        if while_unmounted:
            metered.mount()
        with costs_little(metered):
            metered.sync()
            assert same(metered.here / there.relative_to(metered.there), there.read_bytes())


def test_a_version_that_is_still_open_or_kept_gives_its_blocks_to_no_other(live, world):
    live.mount().here.joinpath("f").write_bytes(OLD)
    live.sync()
    here, there = live.here / "f", live.there / "f"
    write_at(there, 0, b"theirs")
    live.sync()
    second = changed(OLD, (0, b"theirs"))
    assert same(here, second)
    assert live.conflicts("--saves") == {"f": [OLD]}
    old = os.open(here, os.O_RDONLY)
    replace(there)
    live.sync()
    assert same(here, there.read_bytes())
    os.posix_fadvise(old, 0, 0, os.POSIX_FADV_DONTNEED)
    assert os.pread(old, 100, MIB) == second[MIB:MIB + 100]
    os.close(old)


def test_blocks_that_a_power_cut_left_under_another_versions_key_are_not_believed(live, world):
    here, there = begin(live, cached=True)

    def blob():
        return max(world.cache.glob("easel/content-1/*/*/*"), key=lambda path: path.stat().st_size)
    before = blob().read_bytes()
    write_at(there, MIB, b"theirs")
    live.sync()
    assert same(here, there.read_bytes())
    live.unmount()
    blob().write_bytes(before)
    assert same(live.mount().here / "f", there.read_bytes())


@pytest.mark.parametrize("cached", [False, True])
def test_a_write_to_part_of_it_fetches_sends_and_stores_little(metered, cached):
    metered.mount().sh("ls")
    here, there = metered.here / "f", metered.there / "f"
    there.write_bytes(OLD)
    metered.sync()
    assert not cached or same(here, OLD)
    for change in [lambda: write_at(here, MIB, b"x"), lambda: append(here, b"tail"),
                   lambda: os.truncate(here, SIZE + 2)]:
        with costs_little(metered, also_on_disk=True):
            change()
            metered.sync()
    expected = changed(OLD, (MIB, b"x")) + b"ta"
    assert same(there, expected) and metered.conflicts() == {}
    metered.unmount()
    metered.mount()
    with costs_little(metered) if cached else contextlib.nullcontext():
        assert same(here, expected)


@pytest.mark.parametrize("options", [[], ["--no-guest"]])
def test_writes_made_offline_are_read_back_and_arrive_after_a_kill(live, options):
    here, there = begin(live, cached=True)
    live.sync()
    write_at(here, 7, b"delivered")
    live.sync()
    live.unmount()
    live.mount().sh("ls")
    live.go_offline()
    write_at(here, MIB, b"one")
    append(here, b"tail")
    here = here.rename(live.here / "g")
    os.truncate(here, SIZE - 10)
    write_at(here, SIZE + 10, b"past a hole")
    expected = changed(OLD, (7, b"delivered"), (MIB, b"one"))[:-10] + bytes(20) + b"past a hole"
    live.await_pending(5)
    live.kill()
    live.mount(*options)
    assert same(here, expected)
    live.service.online()
    live.sync()
    assert same(live.there / "g", expected) and same(here, expected) and live.conflicts() == {}


def write_behind_a_change(box, cached, options=()):
    here, there = begin(box, cached)
    box.go_offline()
    write_at(here, MIB, b"first")
    write_at(here, 2 * MIB, b"second")
    box.await_pending(2)
    write_at(there, 0, b"theirs")
    os.utime(there, (1, 1))
    box.kill()
    box.service.online()
    box.mount(*options).sync()
    return here, there, changed(OLD, (0, b"theirs"))


def test_with_the_base_cached_the_save_goes_through_over_the_sandboxs_change(live):
    here, there, theirs = write_behind_a_change(live, cached=True)
    ours = changed(OLD, (MIB, b"first"), (2 * MIB, b"second"))
    assert same(there, ours) and same(here, ours)
    assert live.kinds() == {"f": ["displaced"]} and live.conflicts() == {"f": [theirs]}


@pytest.mark.parametrize("options", [[], ["--no-guest"]])
def test_without_the_base_the_writes_are_conflicts_that_can_be_restored(live, world, options):
    here, there, theirs = write_behind_a_change(live, False, options)
    assert same(there, theirs) and same(here, theirs)
    assert live.kinds() == {"f": ["partial"] * 2}
    assert sorted(live.conflicts()["f"]) == [b"first", b"second"]
    for entry in world.easel_json("conflicts"):
        assert "bytes at offset" in world.easel("conflicts", "show", entry["id"]).stderr
        assert "only the parts" in world.easel("conflicts", "diff", entry["id"], status=1).stderr
        world.easel("conflicts", "restore", entry["id"])
    assert same(there, changed(theirs, (MIB, b"first"), (2 * MIB, b"second")))


def test_a_write_that_the_sandbox_undoes_is_among_the_kept_saves(live, world):
    here, there = begin(live, cached=False)
    write_at(here, MIB, b"ours")
    live.sync()
    there.write_bytes(OLD)
    assert live.conflicts("--saves") == {"f": [b"ours"]}
    world.easel("conflicts", "restore", world.easel_json("conflicts", "--saves")[0]["id"])
    assert same(there, changed(OLD, (MIB, b"ours")))


def test_a_writer_never_reads_a_blend_of_two_versions(live):
    here, there = begin(live, cached=False)
    with open(here, "r+b", buffering=0) as file:
        os.pwrite(file.fileno(), b"ours", 10)
        assert os.pread(file.fileno(), 20, 0) == changed(OLD[:20], (10, b"ours"))
        assert same(there, OLD)
        write_at(there, 5 * MIB, b"theirs")
        fails_with(errno.ESTALE, os.pread, file.fileno(), 10, 5 * MIB)
        fails_with(errno.EIO, os.fsync, file.fileno())
    live.sync()
    assert live.conflicts() == {"f": [b"ours"]}
    assert same(here, changed(OLD, (5 * MIB, b"theirs")))


def test_writes_that_a_kill_left_unpublished_are_a_partial_conflict(live):
    here, there = begin(live, cached=False)
    fd = os.open(here, os.O_WRONLY)
    os.pwrite(fd, b"flushed", MIB)
    os.close(os.dup(fd))
    live.kill()
    with contextlib.suppress(OSError):
        os.close(fd)
    live.mount().sh("ls")
    assert live.kinds() == {"f": ["partial"]} and live.conflicts() == {"f": [b"flushed"]}
    assert same(there, OLD)


def test_a_deleted_sandbox_leaves_the_whole_file_if_it_was_cached(live, world):
    here, _ = begin(live, cached=True)
    with open(here, "r+b", buffering=0) as file:
        file.write(b"ours")
        world.easel("rm", "box", "--yes")
    wait_for(lambda: live.kinds() == {"f": ["unsent"]})
    assert live.conflicts() == {"f": [changed(OLD, (0, b"ours"))]}


def test_a_file_that_is_open_in_the_sandbox_is_written_in_place(live):
    here, there = begin(live, cached=False)
    live.remote("sleep 600 <f >/dev/null 2>&1 &")
    inode = there.stat().st_ino
    write_at(here, MIB, b"ours")
    live.sync()
    assert there.stat().st_ino == inode and same(there, changed(OLD, (MIB, b"ours")))


@pytest.mark.parametrize("options", [[], ["--no-guest"]])
@pytest.mark.parametrize("how_far", ["all", "half"])
def test_a_write_whose_receipt_was_lost_is_completed_once(live, world, how_far, options):
    here, there = begin(live, cached=False)
    live.remote("sleep 600 <f >/dev/null 2>&1 &")
    live.go_offline()
    with open(here, "r+b", buffering=0) as file:
        os.pwrite(file.fileno(), b"one", MIB)
        os.pwrite(file.fileno(), b"two", 2 * MIB)
    live.await_pending(1)
    live.kill()
    journals = world.state / "easel/journals"
    shutil.copytree(journals, world.work / "backup", symlinks=True)
    live.service.online()
    live.mount().unmount()
    shutil.rmtree(journals)
    shutil.copytree(world.work / "backup", journals, symlinks=True)
    live.remote("sed -i '/ done /d' ~/.local/state/easel/receipts-2/*-*")
    if how_far == "half":
        write_at(there, 2 * MIB, OLD[2 * MIB:2 * MIB + 3])
    live.mount(*options).sync()
    assert same(there, changed(OLD, (MIB, b"one"), (2 * MIB, b"two")))
    # Without the guest, the half is replaced like anybody's change.
    assert live.kinds() == ({"f": ["displaced"]} if options and how_far == "half" else {})


def test_reading_while_the_sandbox_writes_leaves_no_old_block(live):
    here, there = begin(live, cached=True)
    reader = live.start("while :; do cat f >/dev/null || :; done")
    chance = random.Random(1)
    for _ in range(4):
        for _ in range(200):
            write_at(there, chance.randrange(SIZE + 1000), chance.randbytes(8))
        live.sync()
        wait_for(lambda: same(here, there.read_bytes()))
    reader.kill()
    reader.wait()


class Twins:
    """Takes each random step both in the mount and in a plain directory."""

    def __init__(self, box, plain, seed):
        self.box, self.tops, self.random = box, [box.here, plain], random.Random(seed)
        self.names, self.handles, self.is_online = ["f"], [], True

    def place(self):
        size = (self.tops[1] / self.names[0]).stat().st_size
        near = self.random.choice([size, self.random.randrange(size + 1),
                                   self.random.randrange(8) * 65536])
        return max(0, near + self.random.choice([0, 0, -1, 1, -5000, 70000]))

    def data(self):
        return self.random.randbytes(self.random.choice([1, 100, 4096, 65536, 200_000]))

    def with_file(self, act):
        if self.handles:
            return [act(fd) for fd in self.handles]
        self.open()
        results = self.with_file(act)
        self.close()
        return results

    def open(self):
        name = self.random.choice(self.names)
        self.handles = self.handles or [os.open(top / name, os.O_RDWR) for top in self.tops]

    def close(self):
        while self.handles:
            os.close(self.handles.pop())

    def write(self):
        data, offset = self.data(), self.place()
        self.with_file(lambda fd: os.pwrite(fd, data, offset))

    def read(self):
        offset = self.place()

        def afresh(fd):
            os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
            return os.pread(fd, 300_000, max(0, offset - 100_000))
        try:
            ours, expected = self.with_file(afresh)
        except OSError as error:
            assert error.errno == errno.EIO and not self.is_online
        else:
            is_right = ours == expected or (not self.is_online and expected.startswith(ours))
            assert is_right, offset

    def truncate(self):
        size = self.random.choice([SIZE, SIZE - 65536, 5 * MIB]) + self.random.randrange(3)
        self.with_file(lambda fd: os.ftruncate(fd, size))

    def append(self):
        data = self.data()
        for top in self.tops:
            append(top / self.names[0], data)

    def fsync(self):
        if self.is_online:
            self.with_file(os.fsync)

    def chmod(self):
        mode = self.random.choice([0o600, 0o644])
        self.with_file(lambda fd: os.fchmod(fd, mode))

    def rename(self):
        old, self.names[0] = self.names[0], f"n{self.random.getrandbits(32)}"
        for top in self.tops:
            (top / old).rename(top / self.names[0])

    def link(self):
        for top in self.tops:
            if self.names[1:]:
                (top / "link").unlink()
            else:
                os.link(top / self.names[0], top / "link")
        self.names[1:] = [] if self.names[1:] else ["link"]

    def settle(self):
        self.close()
        if not self.is_online:
            self.toggle_link()
        self.box.sync()

    def their_write(self):
        self.settle()
        data, offset = self.data(), self.place()
        for top in [self.box.there, self.tops[1]]:
            write_at(top / self.names[0], offset, data)
        self.box.sync()
        # A program that has an older version would make a conflict.
        os.close(os.open(self.box.here / self.names[0], os.O_RDONLY))

    def read_all(self):
        if self.is_online:
            assert same(self.tops[0] / self.names[-1], (self.tops[1] / self.names[0]).read_bytes())

    def toggle_link(self):
        if self.is_online:
            self.box.go_offline()
        else:
            self.box.service.online()
            wait_for(lambda: self.box.status()["link"] == "up")
        self.is_online = not self.is_online

    def kill(self):
        self.close()
        self.box.status()  # It has then seen every close.
        self.box.kill()
        self.box.mount()
        if self.is_online:
            self.box.sh("ls")

    def kill_guest(self):
        if self.is_online:
            self.box.remote(f"{KILL_GUEST} || :")

    def play(self, count):
        steps = {self.write: 12, self.read: 6, self.truncate: 2, self.append: 2, self.open: 2,
                 self.close: 2, self.fsync: 1, self.chmod: 1, self.rename: 1, self.link: 1,
                 self.their_write: 1, self.read_all: 1, self.kill: 1, self.toggle_link: 0.5,
                 self.kill_guest: 0.3}
        for step in self.random.choices(list(steps), list(steps.values()), k=count):
            print(step.__name__, end=' ')
            step()
        self.settle()


@pytest.mark.parametrize("seed", os.environ.get("EASEL_LARGE_SEEDS", "1").split())
def test_random_writes_to_parts_give_what_a_plain_directory_gives(live, world, seed):
    begin(live, cached=int(seed) % 2)
    live.unmount()  # The listing is stored now, for a mount that starts offline.
    live.mount().sh("ls")
    (world.work / "plain").mkdir()
    (world.work / "plain/f").write_bytes(OLD)
    twins = Twins(live, world.work / "plain", int(seed))
    try:
        twins.play(70)
    finally:
        with contextlib.suppress(OSError):
            twins.close()
    assert sorted(os.listdir(live.there)) == sorted(twins.names) and live.kinds() == {}
    for name in twins.names:
        expected = (world.work / "plain" / name).read_bytes()
        assert same(live.there / name, expected) and same(live.here / name, expected)
