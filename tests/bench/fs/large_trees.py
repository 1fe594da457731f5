"""Reading and removing a tree of real size, and saving a file meanwhile."""
import contextlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from support.wait import wait_for

from . import trees
from .subjects import ROUND_TRIP_MS, Easel, Subject, open_subject
from .timing import Verdict, seconds, show

MOST_GROWTH, MOST_FIND_BYTES = 12, 3e6
REMOVED_FILES, MOST_REMOVAL_SECONDS = 60_000, 10
PARKED, MOST_ROUND_TRIPS = 200, 5
SAVE = """
import os, sys, time
began = time.perf_counter()
with open(sys.argv[1], "w") as file:
    print("saved", file=file, flush=True)
    os.fsync(file.fileno())
print(time.perf_counter() - began)
"""


@dataclass
class Cost:
    seconds: float
    bytes_down: int
    megabytes: float

    def __str__(self) -> str:
        return (f"{show(self.seconds)}, {self.bytes_down / 1e6:.1f} MB down, "
                f"{self.megabytes:.0f} MB of memory")


@contextlib.contextmanager
def easel_with(repository: Path) -> Iterator[Easel]:
    """The repository is lent to the sandbox, and has an index that was written there."""
    with open_subject("easel") as easel:
        assert isinstance(easel, Easel)
        shutil.move(repository, easel.there / "linux")
        try:
            easel.world.run("git", "-C", easel.there / "linux", "status", timeout=600)
            yield easel
        finally:
            easel.unmount()
            shutil.move(easel.there / "linux", repository)


def cold(easel: Easel, *argv: str | Path, lines: int) -> Cost:
    def once() -> Cost:
        def work() -> None:
            assert easel.world.run(*argv, timeout=600).stdout.count("\n") == lines
        easel.make_cold()
        easel.mount()
        before = easel.link.counts()["down"]
        return Cost(seconds(work), easel.link.counts()["down"] - before, easel.peak_megabytes())
    return min((once() for _ in range(3)), key=lambda cost: cost.seconds)


def status(easel: Easel) -> Cost:
    return cold(easel, "git", "-C", easel.here / "linux", "status", "-s", lines=0)


def kernel() -> Iterator[Verdict]:
    with easel_with(trees.large_repository(10)) as easel:
        tenth = status(easel)
    with easel_with(trees.large_repository(1)) as easel:
        whole = status(easel)
        count = easel.world.run("find", easel.there, "-name", "*.c").stdout.count("\n")
        found = cold(easel, "find", easel.here, "-name", "*.c", lines=count)
        indexes = cold(easel, "sh", "-c", 'cd "$0"; cat index objects/pack/*.idx | wc -c',
                       easel.here / "linux/.git", lines=1)
    yield Verdict("cold git status in Linux's source", f"{whole}; a tenth: {tenth}",
                  f"{MOST_GROWTH} times a tenth",
                  max(whole.seconds / tenth.seconds, whole.bytes_down / tenth.bytes_down,
                      whole.megabytes / tenth.megabytes) <= MOST_GROWTH)
    yield Verdict("cold find there", str(found), f"{MOST_FIND_BYTES / 1e6:.0f} MB down",
                  found.bytes_down <= MOST_FIND_BYTES)
    # The .gitignore files, git's small files and what is fetched in case are in this too.
    share = (whole.bytes_down - indexes.bytes_down) / found.bytes_down
    yield Verdict("what git status fetches besides git's indexes", f"{share:.2f} of find's",
                  "no listing twice: 1.5", share <= 1.5)


def save_behind(easel: Subject, what: str) -> Verdict:
    assert easel.world.easel_json("status")[0]["pending"] > 0
    editor = easel.world.start(sys.executable, "-c", SAVE, easel.here / "note",
                               stdout=subprocess.PIPE, start_new_session=True)
    count = float(editor.communicate()[0]) * 1000 / ROUND_TRIP_MS
    assert (easel.there / "note").read_text() == "saved\n"
    return Verdict(f"an editor's fsync behind {what}", f"{count:.1f} round trips",
                   f"{MOST_ROUND_TRIPS}", count <= MOST_ROUND_TRIPS)


def removal() -> Iterator[Verdict]:
    with open_subject("easel") as easel:
        assert isinstance(easel, Easel)
        found, returned = [], []

        def work() -> None:
            began = time.perf_counter()
            remover = easel.world.start("rm", "-rf", easel.here / "tree")
            wait_for(lambda: len(os.listdir(easel.there / "tree")) < folders, "it to be under way")
            found.append(save_behind(easel, "rm -rf"))
            assert remover.wait() == 0
            returned.append(time.perf_counter() - began)
            easel.world.easel("sync", timeout=600)
        trees.copy_files(trees.kernel(), trees.files_of(trees.kernel())[:REMOVED_FILES],
                         easel.there / "tree")
        (easel.there / "tree/.gitignore").unlink()  # Debian's ignores everything.
        folders = len(os.listdir(easel.there / "tree"))
        easel.world.easel("log", "box", timeout=600)  # The history has recorded the tree.
        easel.mount()
        taken = seconds(work)
        assert not (easel.there / "tree").exists()
    yield from found
    yield Verdict(f"rm -rf of {REMOVED_FILES:,} files, until gone there",
                  f"{show(taken)}; rm returns after {show(returned[0])}",
                  f"{MOST_REMOVAL_SECONDS} s", taken <= MOST_REMOVAL_SECONDS)


def parked() -> Iterator[Verdict]:
    with open_subject("easel") as easel:
        assert isinstance(easel, Easel)
        easel.mount()
        os.listdir(easel.here)
        easel.link.silence()
        for number in range(PARKED):
            (easel.here / str(number)).write_text("a save")
            (easel.there / str(number)).mkdir()
        easel.link.restore()
        yield save_behind(easel, f"{PARKED} changes that are being parked")
        easel.world.easel("sync", status=1, timeout=600)
        yield save_behind(easel, f"{PARKED} parked changes")
        easel.world.easel("sync", "--give-up", status=None, timeout=600)
