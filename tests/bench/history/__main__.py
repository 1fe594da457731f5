"""Prints a table, and exits with 1 if a target is missed."""
import contextlib
import re
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from bench.fs import trees
from bench.fs.subjects import ROUND_TRIP_MS, Easel, open_subject
from bench.fs.timing import Verdict, seconds, show
from support.build import SOURCE
from support.wait import wait_for

RUNS, CHANGED = 5, 20
CHECKED_OUT = "arch/arm"
TURN = r"printf '\033]7501;state=working\a'; sed -i '1s/^/x/' $*; printf '\033]7501;state=done\a'"


class Scene:
    def __init__(self, subject: Easel) -> None:
        self.world, self.host, self.root = subject.world, subject.host, subject.there
        home = self.shell("echo $HOME").strip()
        self.store = self.host.path("box", f"{home}/.local/state/easel")

    def shell(self, line: str, cwd: str = "/workspace") -> str:
        return self.host.shell("box", f"set -e; {line}", cwd)

    def timed(self, *arguments: str) -> float:
        return seconds(lambda: self.world.easel(*arguments, timeout=600))

    def recorder(self) -> Path:
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if ((process / "cmdline").read_bytes().split(b"\0")[1:2] == [b"history"]
                        and (process / "root/workspace").samefile(self.root)):
                    return process
        raise AssertionError("no recorder runs")

    def processor_seconds(self) -> float:
        return int((self.recorder() / "schedstat").read_text().split()[0]) / 1e9

    def store_bytes(self) -> int:
        return int(self.world.run("du", "-sb", self.store).stdout.split()[0])


def baseline(scene: Scene) -> list[Verdict]:
    """Without its store the recorder leaves, so the next one has to begin anew."""
    scene.timed("log", "box")
    recorder = scene.recorder()
    shutil.rmtree(scene.store)
    wait_for(lambda: not recorder.exists(), "the recorder to leave")
    shutil.copytree(trees.kernel(), scene.root, symlinks=True, dirs_exist_ok=True)
    # Debian's ignores the whole tree.
    (scene.root / ".gitignore").write_text("*.o\n")
    began = time.perf_counter()
    first, second = (scene.timed("exec", "box", "--", "true") for _ in range(2))
    scene.timed("log", "box")
    took, used = time.perf_counter() - began, scene.processor_seconds()
    usual = statistics.median(scene.timed("exec", "box", "--", "true") for _ in range(RUNS))
    memory = re.findall(r"VmHWM:\s*(\d+)", (scene.recorder() / "status").read_text())[0]
    return [
        Verdict(f"The first baseline of {len(trees.files_of(scene.root)):,} files",
                f"{show(took)}; {show(used)} of a core, {scene.store_bytes() / 1e6:.0f} MB stored, "
                f"{int(memory) / 1e3:.0f} MB of memory", "10 s", took < 10),
        Verdict("`easel exec` that starts it, and the next", f"{show(first)}, {show(second)}",
                f"as afterwards, {show(usual)}", max(first, second) < usual * 1.2)]


def turns(scene: Scene) -> list[Verdict]:
    sources = [path for path in trees.files_of(scene.root) if path.suffix == ".c"]
    diffs, undos, shares, floors = [], [], [], []
    for run in range(RUNS):
        paths = sources[run::len(sources) // CHANGED][:CHANGED]
        before = scene.store_bytes()
        scene.world.easel("term", "new", f"box:{run}", "--", "sh", "-c", TURN, "sh", *paths)
        scene.world.easel("term", "wait", f"box:{run}")
        diffs.append(scene.timed("diff", "box"))
        sizes = sum((scene.root / path).stat().st_size for path in paths)
        shares.append((scene.store_bytes() - before) / sizes)
        undos.append(scene.timed("undo", "box"))
        floors.append(scene.timed("exec", "box", "--", "true"))
        steps = scene.world.easel_json("log", "box")
        assert len(steps[0]["files"]) == CHANGED, steps
    scene.world.hang_up()
    dialling = scene.timed("diff", "box")
    target, floor = 0.3 + 3 * ROUND_TRIP_MS / 1000, statistics.median(floors)
    return [*(Verdict(f"`easel {name}` of a turn with {CHANGED} files",
                      f"{show(statistics.median(times))}; `exec true` takes {show(floor)}",
                      show(target), statistics.median(times) <= target)
              for name, times in [("diff", diffs), ("undo", undos)]),
            Verdict("The same `diff` when no connection is up", show(dialling), show(target),
                    dialling <= target),
            Verdict("The store's growth by that turn", f"{max(shares):.0%} of those files", "100%",
                    max(shares) <= 1)]


def slowdown(scene: Scene, work: str, fill: Callable[[Path], object], line: str,
             reset: str) -> Verdict:
    """The same work in turns under the root and outside it, where nothing is recorded."""
    times: dict[str, list[float]] = {"/workspace/timed": [], "/tmp/timed": []}
    for place in times:
        shutil.rmtree(scene.host.path("box", place), ignore_errors=True)
        fill(scene.host.path("box", place))
    during, after = [], []
    for _ in range(RUNS):
        for place, taken in times.items():
            scene.shell(reset, place)
            scene.timed("log", "box")
            before = scene.processor_seconds()
            taken.append(seconds(lambda: scene.shell(line, place)))
            during.append(scene.processor_seconds() - before)
            scene.timed("log", "box")
            after.append(scene.processor_seconds() - before - during[-1])
    own, peer = (min(taken) for taken in times.values())
    used = [show(statistics.median(each[::2])) for each in (during, after)]
    return Verdict(work, f"{show(own)}; the recorder uses {used[0]} meanwhile and {used[1]} after",
                   f"5% over {show(peer)}", own < peer * 1.05)


def make_repository(top: Path) -> None:
    shutil.copytree(trees.kernel() / CHECKED_OUT, top, symlinks=True)
    trees.commit(top)


def idling(scene: Scene) -> Verdict:
    time.sleep(4)
    before = scene.processor_seconds()
    time.sleep(5)
    used = scene.processor_seconds() - before
    return Verdict("The recorder in 5 idle seconds", show(used), "nothing", used < 0.001)


def main() -> int:
    with open_subject("easel") as subject:
        assert isinstance(subject, Easel)
        scene = Scene(subject)
        verdicts = [
            *baseline(scene), idling(scene), *turns(scene),
            slowdown(scene, f"`git checkout` of all of `{CHECKED_OUT}`", make_repository,
                     "git checkout -q main .", "rm -rf *"),
            slowdown(scene, "A build, with its objects beside the sources",
                     lambda top: shutil.copytree(SOURCE / "core", top / "core"),
                     "ls core/vt/*.c | xargs -n 4 -P $(nproc) gcc -D_GNU_SOURCE -I. -O1 -g -c",
                     "rm -f *.o")]
    print("| Work | easel | Target | Met |\n|---|---|---|---|")
    print("\n".join(verdict.row() for verdict in verdicts))
    return 0 if all(verdict.met for verdict in verdicts) else 1


sys.exit(main())
