"""Everyday work in a git repository, on easel and on its peers."""
import math
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import trees
from .subjects import MBIT_PER_SECOND, ROUND_TRIP_MS, Subject, open_subject
from .timing import CAP_SECONDS, Over, Verdict, best, seconds, show, spin_until

Times = dict[str, float]
PEERS = ["sshfs", "rclone"]
COLD_RUNS, WARM_RUNS, WRITE_RUNS = 7, 31, 9


class Job:
    """One subject, with a copy of the repository on its server."""

    def __init__(self, subject: Subject, material: Path) -> None:
        self.subject, self.material = subject, material
        self.here, self.there = subject.here / "repository", subject.there / "repository"
        self.after_mounting = math.inf
        shutil.copytree(material / "repository", self.there)

    def run(self, *argv: str | Path, lines: int | None = None, **variables: str) -> None:
        """Counting the lines of output shows that the work was done."""
        done = self.subject.world.run(*argv, env=variables, timeout=CAP_SECONDS)
        assert lines in (None, done.stdout.count("\n")), f"{argv} printed {done.stdout[:500]}"

    def cold(self, work: Callable[[], None]) -> float:
        """With the mounting. `self.after_mounting` gets the best time without it."""
        def mount_and_work() -> None:
            self.subject.mount()
            began = time.perf_counter()
            work()
            self.after_mounting = min(self.after_mounting, time.perf_counter() - began)

        def once() -> float:
            self.subject.make_cold()
            # An index from elsewhere, as the sandbox's own git leaves it, has git read every file.
            shutil.copy(self.material / "repository/.git/index", self.there / ".git")
            return seconds(mount_and_work)
        return best(once, COLD_RUNS)

    def warm(self, work: Callable[[], None]) -> float:
        return best(lambda: seconds(work), WARM_RUNS)

    def find(self) -> Times:
        count = len(list(self.there.rglob("*.c")))
        return {"cold find": self.cold(
            lambda: self.run("find", self.here, "-name", "*.c", lines=count))}

    def grep(self) -> Times:
        def work() -> None:
            self.run("grep", "-rc", "--exclude-dir=.git", "needle", self.here,
                     self.material / "needle", lines=trees.FILES + 1)
        cold = self.cold(work)
        return {"cold grep -r": cold, **({} if isinstance(cold, Over) else {
            "cold grep -r, from the first access": self.after_mounting,
            "warm grep -r": self.warm(work)})}

    def status(self) -> Times:
        def work(locks: str = "1") -> None:
            self.run("git", "-C", self.here, "status", "-s", lines=0, GIT_OPTIONAL_LOCKS=locks)
        cold = self.cold(work)
        return {"cold git status": cold, **({} if isinstance(cold, Over) else {
            "warm git status": self.warm(work),
            "warm git status, no locks": self.warm(lambda: work("0"))})}

    def untar(self) -> Times:
        unpacked = self.material / "archive"
        files = [(path.relative_to(unpacked), path.stat().st_size)
                 for path in unpacked.rglob("*.c")]

        def work() -> None:
            name = os.urandom(4).hex()
            (self.here / name).mkdir()
            self.run("tar", "-C", self.here / name, "--no-same-owner", "-xf", f"{unpacked}.tar")
            for path, size in files:
                spin_until(lambda: size_of(self.there / name / path) == size)
        self.subject.mount()
        os.listdir(self.here)
        return {"untar, until there": best(lambda: seconds(work), WRITE_RUNS)}

    def vim(self) -> Times:
        def work() -> None:
            size = size_of(self.there / trees.EDITED)
            self.run("vim", "-N", "-u", "NONE", "-i", "NONE", "--not-a-term", "-c", "normal ox",
                     "-c", "wq", self.here / trees.EDITED)
            spin_until(lambda: size_of(self.there / trees.EDITED) == size + 2)

        def once() -> float:
            spin_until(lambda: sorted(os.listdir(self.there)) == names)
            return seconds(work)
        self.subject.mount()
        names = sorted(os.listdir(self.here))
        (self.here / trees.EDITED).read_bytes()
        return {"vim edit, until there": best(once, WRITE_RUNS)}


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return -1


WORK: dict[str, Callable[[Job], Times]] = {
    "find": Job.find, "grep": Job.grep, "status": Job.status, "untar": Job.untar, "vim": Job.vim,
}


def is_slow(work: str, subject: str) -> bool:
    """These wait for a round trip a file and use almost no CPU, so they can run side by side."""
    return subject in PEERS and work in ["grep", "status"] or (subject, work) == ("sshfs", "untar")


def least_time(top: Path) -> float:
    """One round trip, and the tree as `tar | zstd -1`."""
    packed = subprocess.run(["tar", "-C", top, "--exclude=.git", "-I", "zstd -1", "-c", "."],
                            capture_output=True, check=True).stdout
    return ROUND_TRIP_MS / 1000 + len(packed) * 8 / (MBIT_PER_SECOND * 1e6)


def measure(works: list[str], subjects: list[str], material: Path) -> dict[str, Times]:
    """{row: {subject: seconds}}"""
    trees.make_repository(material / "repository")
    trees.make_archive(material / "archive")
    (material / "needle").write_text("needle\n")
    table: dict[str, Times] = defaultdict(dict)
    if "grep" in works:
        table["cold grep -r, from the first access"]["limit"] = least_time(material / "repository")

    def fill(job: tuple[str, str]) -> None:
        work, name = job
        with open_subject(name) as subject:
            for row, taken in WORK[work](Job(subject, material)).items():
                table[row][name] = taken
                print(f"{name}: {row}: {show(taken)}", file=sys.stderr)

    jobs = [(work, subject) for work in works for subject in subjects]
    for job in jobs:
        if not is_slow(*job):
            fill(job)
    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(fill, [job for job in jobs if is_slow(*job)]))
    return table


def faster(row: str, times: Times, subject: str, peers: list[str],
           least: float) -> Iterator[Verdict]:
    if {subject, *peers} <= times.keys():
        peer = min(peers, key=lambda name: times[name])
        ratio = times[peer] / times[subject]
        about = "over " if isinstance(times[peer], Over) else ""
        yield Verdict(f"{row} ({subject})", f"{about}{ratio:.1f}x as fast as {peer}", f"{least}x",
                      ratio >= least)


def near(peer: str, row: str, times: Times, subject: str, most: float) -> Iterator[Verdict]:
    if {subject, peer} <= times.keys():
        ratio = times[subject] / times[peer]
        yield Verdict(f"{row} ({subject})", f"{ratio:.1f}x {peer}'s {show(times[peer])}",
                      f"{most}x", ratio <= most)


def round_trips(row: str, subject: str, taken: float, most: int) -> Verdict:
    count = taken * 1000 / ROUND_TRIP_MS
    return Verdict(f"{row} ({subject})", f"{count:.1f} round trips", f"{most}", count <= most)


def judge(table: dict[str, Times]) -> Iterator[Verdict]:
    """Only where both sides of a ratio were measured."""
    for subject, peers in [("easel", PEERS), ("ssh", ["sshfs"])]:
        yield from faster("cold find", table["cold find"], subject, peers[-1:], 3.5)
        for row in ["cold grep -r", "cold git status"]:
            yield from faster(row, table[row], subject, peers, 30)
        for row, most in [("warm grep -r", 1.5), ("warm git status, no locks", 2)]:
            yield from near("ext4", row, table[row], subject, most)
        if subject in table["warm git status"]:
            extra = table["warm git status"][subject] - table["warm git status, no locks"][subject]
            yield round_trips("what locks add to git status", subject, extra, 2)
    row = "cold grep -r, from the first access"
    yield from near("limit", row, table[row], "easel", 2)
    yield from faster("cold grep -r", table["cold grep -r"], "endpoints", PEERS, 5)
    yield from faster("untar, until there", table["untar, until there"], "easel", ["rclone"], 3)
    if "easel" in (times := table["vim edit, until there"]):
        yield round_trips("vim edit, until there", "easel", times["easel"], 6)
