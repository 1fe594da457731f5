"""What a small change to a large file costs, and a small save behind a large one."""
import contextlib
import os
import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .subjects import ROUND_TRIP_MS, Subject, open_subject
from .timing import Verdict, best, seconds, show, spin_until

MBIT = 100
MOST_BYTES = 1_000_000
LOG_BYTES, LINES = 5_000_000, 90
LARGE_BYTES = 500_000_000
SAVE_BYTES, MOST_ROUND_TRIPS = 200_000_000, 5


def make_random(path: Path, size: int) -> None:
    with path.open("wb") as file:
        for _ in range(size // 1_000_000):
            file.write(os.urandom(1_000_000))


def append(path: Path, line: bytes = b"one more line\n") -> None:
    with path.open("ab") as file:
        file.write(line)


def flip_a_byte(path: Path) -> None:
    with path.open("r+b", buffering=0) as file:
        file.seek(LARGE_BYTES // 3)
        file.write(os.urandom(1))


def disk_writes(easel: Subject) -> int:
    """All that the mount's processes have written, also to a folder that is in memory."""
    total = 0
    for pid in easel.world.processes():
        with contextlib.suppress(OSError):
            if Path(f"/proc/{pid}/exe").readlink().name == "easel":
                total += int(re.findall(r"wchar: (\d+)", Path(f"/proc/{pid}/io").read_text())[0])
    return total


@dataclass
class Cost:
    up: int
    down: int
    written: int


def cost_of(easel: Subject, work: Callable[[], object]) -> Cost:
    before, written = easel.link.counts(), disk_writes(easel)
    work()
    after = easel.link.counts()
    return Cost(after["up"] - before["up"], after["down"] - before["down"],
                disk_writes(easel) - written)


def small(work: str, **amounts: int) -> Verdict:
    measured = ", ".join(f"{size / 1e3:,.0f} kB {what}" for what, size in amounts.items())
    return Verdict(work, measured, "under 1 MB" + " each" * (len(amounts) > 1),
                   max(amounts.values()) < MOST_BYTES)


def sync(easel: Subject) -> None:
    easel.world.easel("sync", timeout=600)


def compare(easel: Subject, name: str) -> None:
    easel.world.run("cmp", easel.here / name, easel.there / name, timeout=600)


def log() -> Iterator[Verdict]:
    with open_subject("easel", MBIT) as easel:
        make_random(easel.there / "log", LOG_BYTES)
        (easel.there / "other").touch()
        easel.mount()
        compare(easel, "log")
        journal = 0

        def work() -> None:
            nonlocal journal
            easel.link.silence()
            for line in range(LINES):
                for name in ["log", "other"]:
                    append(easel.here / name, b"line %d\n" % line)
            journal = sum(path.stat().st_size for path in easel.world.state.glob(
                "easel/journals/**/*") if path.is_file())
            easel.link.restore()
            sync(easel)
        sent = cost_of(easel, work).up
        compare(easel, "log")
        yield small(f"{LINES} lines appended in turn to a 5 MB log and another file, in a stall",
                    journal=journal, sent=sent)


def reread() -> Iterator[Verdict]:
    """The link has no limit, which changes no count and spares the first read a minute."""
    with open_subject("easel", 0) as easel:
        path = easel.there / "large"
        make_random(path, LARGE_BYTES)
        easel.mount()
        compare(easel, "large")
        changes: dict[str, Callable[[], object]] = {
            "a line": lambda: append(path),
            "a changed byte": lambda: flip_a_byte(path),
            "a chmod": lambda: path.chmod(0o600),
            "a new name": lambda: path.rename(easel.there / "renamed"),
        }
        for what, change in changes.items():
            def work() -> None:
                change()
                sync(easel)
                compare(easel, *os.listdir(easel.there))
            yield small(f"a cached 500 MB file gets {what} in the sandbox, and is read again",
                        down=cost_of(easel, work).down)


def rewrite() -> Iterator[Verdict]:
    with open_subject("easel", 0) as easel:
        make_random(easel.there / "large", LARGE_BYTES)
        changes: dict[str, Callable[[Path], None]] = {
            "a byte changed in": flip_a_byte, "a line added to": append}
        for state in ["not cached", "cached"]:
            for what, change in changes.items():
                if state == "not cached":
                    easel.make_cold()
                    easel.mount()
                    os.listdir(easel.here)
                else:
                    compare(easel, "large")

                def work() -> None:
                    change(easel.here / "large")
                    sync(easel)
                cost = cost_of(easel, work)
                yield small(f"{what} a 500 MB file here, {state}", fetched=cost.down, sent=cost.up,
                            written=cost.written)
        compare(easel, "large")


def cache() -> Iterator[Verdict]:
    with open_subject("easel", 0) as easel:
        with (easel.world.config / "easel/config").open("a") as settings:
            settings.write("\n[mount]\ncache = 128M\n")
        for folder, count, size in [("used", 20, 2), ("pinned", 20, 2), ("others", 10, 20)]:
            (easel.there / folder).mkdir()
            for number in range(count):
                make_random(easel.there / folder / str(number), size * 1_000_000)
        make_random(easel.there / "large", LARGE_BYTES)

        def read_again(folder: str) -> int:
            easel.unmount()
            easel.mount()
            return cost_of(easel, lambda: easel.world.run(
                "diff", "-r", easel.here / folder, easel.there / folder, timeout=600)).down
        read_again("used")
        compare(easel, "large")
        yield small("40 MB in a cache of 128 MiB, read again after a 500 MB file",
                    down=read_again("used"))
        easel.world.easel("pin", "box", "pinned", timeout=600)
        read_again("others")
        yield small("40 MB pinned there, read after 200 MB of other files",
                    down=read_again("pinned"))


def overtake() -> Iterator[Verdict]:
    with open_subject("easel", MBIT) as easel:
        make_random(local := easel.world.work / "large", SAVE_BYTES)
        easel.mount()
        os.listdir(easel.here)
        before = easel.link.counts()["up"]
        subprocess.run(["cp", local, easel.here], check=True, start_new_session=True)
        spin_until(lambda: easel.link.counts()["up"] > before + 10_000_000)

        def save() -> None:
            with (easel.here / "note").open("wb", buffering=0) as file:
                file.write(text := os.urandom(4000))
                os.fsync(file.fileno())
            assert (easel.there / "note").read_bytes() == text
        slowest = -best(lambda: -seconds(save), 10)
        assert not (easel.there / "large").exists(), "the large save was over too soon"
        trips = slowest * 1000 / ROUND_TRIP_MS
        yield Verdict("an editor's fsync behind a 200 MB save, the slowest of 10",
                      f"{trips:.1f} round trips ({show(slowest)})",
                      f"{MOST_ROUND_TRIPS} round trips", trips <= MOST_ROUND_TRIPS)
