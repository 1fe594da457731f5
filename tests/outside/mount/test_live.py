"""What the guest adds: pushed changes, and no round trip for each file."""
import ctypes
import hashlib
import os
import random
import shutil
import re
import struct
from pathlib import Path

import pytest

from support.mounted import KILL_GUEST, difference, snapshot
from support.shaper import Shaper
from support.wait import wait_for

EVENTS = {0x2: "modify", 0x4: "attrib", 0x8: "close_write", 0x40: "moved_from", 0x80: "moved_to",
          0x100: "create", 0x200: "delete"}


class Watcher:
    def __init__(self, *paths):
        library = ctypes.CDLL(None)
        self.fd = library.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        for path in paths:
            assert library.inotify_add_watch(self.fd, bytes(path), sum(EVENTS)) >= 0
        self.seen = set()

    def _has(self, wanted):
        try:
            data = os.read(self.fd, 65536)
        except BlockingIOError:
            data = b""
        while data:
            _, mask, _, size = struct.unpack_from("iIII", data)
            name = data[16:16 + size].rstrip(bytes(1)).decode()
            self.seen.add(f"{EVENTS.get(mask & 0xfff)} {name}")
            data = data[16 + size:]
        return self.seen >= wanted

    def expect(self, *wanted):
        wait_for(lambda: self._has(set(wanted)), lambda: f"{wanted}, not only {self.seen}", 10)
        self.seen.clear()


def go_through(shaper, box):
    port = box.service.port
    box.world.write_settings(box.service.section().replace(f":{port}", f":{shaper.tcp(port)}"))


@pytest.fixture
def counted(live):
    """`traffic()` is the bytes that have gone up and down since it was last called."""
    with Shaper() as shaper:
        go_through(shaper, live)
        last = [0, 0]

        def traffic():
            before, counts = last[:], shaper.counts()
            last[:] = counts["up"], counts["down"]
            return last[0] - before[0], last[1] - before[1]

        live.traffic = traffic
        yield live


def test_changes_in_the_sandbox_fire_local_inotify_events(live):
    live.remote("echo old >f")
    live.mount().sh("cat f; ! test -e new")
    watcher = Watcher(live.here, live.here / "f")
    for line, events in [
        ("echo text >new", ["create new", "modify new", "close_write new"]),
        ("echo more >>f", ["modify f", "modify "]),
        ("echo replaced >/tmp/f; cp /tmp/f .f; mv .f f", ["modify "]),
        ("echo again >f", ["modify "]),
        ("chmod 600 f", ["attrib f"]),
        ("mkdir d; ln -s f l", ["create d", "create l"]),
        ("mv new renamed", ["moved_from new", "moved_to renamed"]),
        ("rm renamed; rmdir d", ["delete renamed", "delete d"]),
    ]:
        live.remote(line)
        watcher.expect(*events)
        assert difference(snapshot(live.here), snapshot(live.there)) == {}
    os.close(watcher.fd)
    assert live.status()["pending"] == 0 and live.conflicts("--all") == {}


def test_tail_follows_a_log_in_the_sandbox(live):
    live.remote("seq 300000 >log")
    tail = live.mount().start("exec tail -n 1 -s 0.05 -f log")
    assert tail.stdout.readline() == "300000\n"
    for word in ("one", "two", "three"):
        live.remote(f"echo {word} >>log")
        assert tail.stdout.readline() == f"{word}\n"


def test_an_open_file_keeps_its_content_when_the_sandbox_replaces_it(live):
    live.remote("echo old >f; echo aaa >g")
    with open(live.mount().here / "f") as replaced, open(live.here / "g", "rb", 0) as rewritten:
        assert rewritten.read() == b"aaa\n"
        live.remote("echo newer >t; mv t f; echo bbb | dd of=g conv=notrunc status=none")
        live.await_text("f", "newer\n")
        assert replaced.read() == "old\n"
        wait_for(lambda: os.pread(rewritten.fileno(), 9, 0) == b"bbb\n")


def test_directories_made_or_moved_on_either_side_are_watched(live):
    live.remote("mkdir -p theirs/sub")
    live.mount().sh("find .; mkdir -p mine/sub; mv theirs moved; sync .")
    live.remote("mv mine taken")
    live.await_same_trees()
    live.remote("echo 1 >moved/sub/f; echo 2 >taken/sub/f")
    live.await_same_trees()


def test_the_mount_is_right_after_a_storm_and_after_the_guest_dies(live):
    live.remote("mkdir d; echo 1 >d/f")
    live.mount().await_same_trees()
    live.remote("cd d; seq 50000 | xargs touch; seq 49990 | xargs rm; echo 2 >f")
    live.await_same_trees()
    live.remote(f"{KILL_GUEST}; echo 3 >d/f; rm d/50000")
    live.await_same_trees()


def test_a_scan_is_prefetched_and_one_file_is_not_a_scan(counted):
    generator = random.Random(3)
    for top in ("src", "node_modules"):
        for folder in range(10):
            (counted.there / top / str(folder)).mkdir(parents=True)
            for file in range(30):
                (counted.there / top / f"{folder}/{file}").write_bytes(generator.randbytes(5000))
    counted.mount().sh("cat src/3/4 >/dev/null")
    assert counted.traffic()[1] < 100000
    counted.service.forget()
    counted.sh("grep -rc needle src || :")
    up, down = counted.traffic()
    assert 1400000 < down < 2500000
    assert up < 15000, "each file was asked for by itself"


def test_threads_that_walk_at_once_bring_each_listing_once(live):
    names = random.Random(4)
    tops = [f"top/{number}" for number in range(12)]
    for top in tops:
        for folder in range(10):
            (live.there / top / str(folder)).mkdir(parents=True)
            for _ in range(80):
                (live.there / top / str(folder) / names.randbytes(20).hex()).touch()
    with Shaper(round_trip_ms=100) as shaper:
        go_through(shaper, live)
        live.mount().sh(f"for top in {' '.join(tops)}; do find $top -size +0 & done; wait")
        at_once = shaper.counts()["down"]
        live.unmount()
        shutil.rmtree(live.world.cache / "easel")
        live.mount().sh("find top -size +0")
        assert at_once < 1.15 * (shaper.counts()["down"] - at_once)
        live.unmount()


def test_files_of_one_name_are_fetched_together_and_nothing_between_them(counted):
    generator = random.Random(5)
    for folder in range(100):
        (counted.there / f"{folder:02}").mkdir()
        (counted.there / f"{folder:02}/.gitignore").write_text("*.o\n")
        (counted.there / f"{folder:02}/file").write_bytes(generator.randbytes(50000))
    counted.mount().sh("find . >/dev/null")
    counted.traffic()
    assert counted.sh("cat */.gitignore") == "*.o\n" * 100
    up, down = counted.traffic()
    assert up < 3000 and down < 50000


def test_a_large_file_is_read_by_range_and_changed_by_delta(counted):
    data = random.Random(4).randbytes(12 << 20)
    (counted.there / "f").write_bytes(data)
    with open(counted.mount().here / "f", "rb") as file:
        assert os.pread(file.fileno(), 100, 9 << 20) == data[9 << 20:][:100]
    assert counted.traffic()[1] < 1 << 20
    assert (counted.here / "f").read_bytes() == data
    edited = data[:5000000] + b"X" + data[5000001:] + b"end"
    for line, data in [
        ("printf end >>f", data + b"end"),
        ("printf X | dd of=f bs=1 seek=5000000 conv=notrunc", edited),
        ("(printf start; cat f) >t; mv t f", b"start" + edited),
    ]:
        counted.traffic()
        counted.sh(line)
        counted.sync()
        assert (counted.there / "f").read_bytes() == data
        assert sum(counted.traffic()) < 100000
    assert counted.conflicts() == {}


def test_200_mib_go_both_ways_in_bounded_memory(live):
    piece = random.Random(5).randbytes((1 << 20) + 1)
    with open(live.there / "down", "wb") as file:
        file.writelines([piece] * 200)
    live.world.env["ASAN_OPTIONS"] += ":quarantine_size_mb=8"
    live.mount().sh("mkdir elsewhere; cp down elsewhere/up")
    live.sync()
    with open(live.there / "elsewhere/up", "rb") as file:
        assert hashlib.file_digest(file, "md5").digest() == hashlib.md5(piece * 200).digest()
    assert max(request.size for request in live.service.seen("write")) <= 32 << 20
    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{live.process.pid}/status").read_text())
    assert int(peak[1]) < 150 << 10


@pytest.mark.parametrize("lines", [20000, 180000])
def test_a_log_that_never_rests_can_be_read_over_a_slow_link(live, world, lines):
    live.remote(f"seq {lines} >log")
    start = (live.there / "log").read_bytes()
    world.easel("exec", "box", "--", "true")
    with Shaper(round_trip_ms=150) as shaper:
        go_through(shaper, live)
        live.mount().sh("ls")
        writer = world.start("sh", "-c", "while :; do echo more >>log; sleep 0.002; done",
                             cwd=live.there)
        wait_for(lambda: (live.here / "log").stat().st_size > len(start) + 10)
        with open(live.here / "log", "rb") as log:
            assert log.read(len(start) + 10) == start + b"more\n" * 2
        # The open and each of the kernel's few reads may find another version.
        assert shaper.counts()["down"] < 8 * len(start)
        writer.kill()
        writer.wait()
        live.await_same_trees()
