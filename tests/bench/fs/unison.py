"""Beside Unison, which keeps a whole copy here: the first copy, and a change in each direction."""
import functools
import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from support.machines import free_port, is_listening
from support.wait import wait_for

from . import trees
from .subjects import Subject, open_subject
from .timing import Verdict, best, seconds, show, spin_until

RUNS = 5


def change(source: Path, sink: Path, carry: Callable[[], object]) -> float:
    text = (source / trees.EDITED).read_bytes() + os.urandom(8).hex().encode()

    def work() -> None:
        (source / trees.EDITED).write_bytes(text)
        carry()
        spin_until(lambda: (sink / trees.EDITED).read_bytes() == text)
    return seconds(work)


def measure(subject: Subject, here: Path, first_copy: Callable[[], float],
            carry: Callable[[], object]) -> list[float]:
    trees.make_repository(subject.there / "repository")
    copied = best(first_copy, RUNS, 20)
    assert trees.files_of(subject.world.work / "copy") == trees.files_of(
        subject.there / "repository")
    sides = [here, subject.there / "repository"]
    return [copied, *(best(functools.partial(change, source, sink, carry), RUNS)
                      for source, sink in [sides, sides[::-1]])]


def on_easel() -> list[float]:
    with open_subject("easel") as easel:
        def work() -> None:
            easel.mount()
            easel.world.run("cp", "-r", easel.here / "repository", "copy")

        def first_copy() -> float:
            easel.make_cold()
            shutil.rmtree(easel.world.work / "copy", ignore_errors=True)
            return seconds(work)
        return measure(easel, easel.here / "repository", first_copy, lambda: None)


def on_unison() -> list[float]:
    """Over plain TCP. Debian's cannot watch, so it is run for each change, and told the file."""
    with open_subject("ext4") as subject:
        world, port = subject.world, free_port()
        world.start("unison", "-socket", str(port), "-host", "127.0.0.1", stderr=subprocess.DEVNULL)
        wait_for(lambda: is_listening(port), "Unison's server")
        far = f"socket://127.0.0.1:{subject.link.tcp(port)}/{subject.there}/repository"
        run = functools.partial(world.run, "unison", world.work / "copy", far, "-batch", "-silent",
                                timeout=300)

        def first_copy() -> float:
            shutil.rmtree(world.work / "copy", ignore_errors=True)
            return seconds(lambda: run("-ignorearchives"))
        return measure(subject, world.work / "copy", first_copy, lambda: run("-path", trees.EDITED))


def unison() -> Iterator[Verdict]:
    works = ["the first copy, with .git", "a change here, until there",
             "a change there, until here"]
    for work, ours, theirs in zip(works, on_easel(), on_unison()):
        yield Verdict(work, f"{show(ours)}; Unison {show(theirs)}", "as fast as Unison",
                      ours <= theirs)
