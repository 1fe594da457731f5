"""Both sides edit the same texts from buffers that they seldom reload, and no edit vanishes.

Every edit turns a line that only its side edits into one that occurs nowhere else, and nobody takes
an edit back. So at the end each must be in its file or under `conflicts`.
"""
import contextlib
import os

from outside.model.one_writer import await_equal
from support.editor import WAYS
from support.mounted import read_or_none
from support.wait import wait_for

FILES = ["a", "b", "d/c"]
LINES = 600


def plan(dice, length, faults=()):
    """Lines 1, 7, 13... are edited here. Most of the sandbox's lie apart from those."""
    near = dice.sample(range(1, LINES, 6), LINES // 6)
    far = [line + dice.choices([1, 3], [1, 2])[0] for line in dice.sample(near, len(near))]
    steps = []
    while len(steps) < length and near and far:
        file = dice.choice(FILES)
        weighted = [
            (8, "save", file, near[-1], dice.choice(list(WAYS))), (2, "load", file),
            (2, "peek", file), (1, "grep", file),
            (6, "far_save", file, far[-1], dice.random() < 0.8),
            (6, "pause", round(dice.random(), 2)), (0.3, "settle"),
            *[(1.5 / len(faults), fault, round(dice.random(), 2)) for fault in faults],
        ]
        steps.append(dice.choices(weighted, [each[0] for each in weighted])[0][1:])
        if steps[-1][0] in ("save", "far_save"):
            (near if steps[-1][0] == "save" else far).pop()
    return steps


class Run:
    def __init__(self, rig, folder):
        self.rig, self.folder = rig, folder
        self.here, self.there = rig.box.here / folder, rig.box.there / folder
        self.buffers, self.far_buffers = {}, {}
        self.edits = {file: set() for file in FILES}
        self.trace = {file: [] for file in FILES}

    def play(self, steps):
        (self.there / "d").mkdir(parents=True)
        for file in FILES:
            self.far_buffers[file] = [f"{line} as it was\n" for line in range(LINES)]
            (self.there / file).write_text("".join(self.far_buffers[file]))
        self.settle()
        for file in FILES:
            self.load(file)
        for name, *arguments in steps:
            getattr(self if hasattr(self, name) else self.rig, name)(*arguments)
            self._note(name, *arguments)
        self.settle()
        self._audit()

    def _note(self, *step):
        """For the report of a loss, since timing decides and a seed seldom repeats one."""
        for file in FILES:
            if step[0] != "pause" and not {*step} & {*FILES} - {file}:
                self.trace[file].append((f"{step}, guest {self.rig.guest}",
                                         (read_or_none(self.there / file) or b"").decode(),
                                         "".join(self.buffers[file])))

    def _story(self, file, line):
        """The steps around the last one after which the sandbox had the line."""
        trace = [(step, f"\n{line}" in there, f"\n{line}" in buffer)
                 for step, there, buffer in self.trace[file]]
        last = max((at for at, each in enumerate(trace) if each[1]), default=0)
        return "".join(f"{step}: there {there}, in the buffer {buffer}\n"
                       for step, there, buffer in trace[max(last - 12, 0):last + 6])

    def load(self, file):
        with contextlib.suppress(OSError):
            self.buffers[file] = (self.here / file).read_text().splitlines(keepends=True)

    def peek(self, file):
        """The editor reads the file, and leaves its buffer alone."""
        with contextlib.suppress(OSError):
            (self.here / file).read_text()

    def grep(self, file):
        self.rig.world.run("grep", "-c", "edit", self.here / file, status=None)

    def save(self, file, line, way):
        self.buffers[file][line] = f"{line} edited here\n"
        with contextlib.suppress(OSError):
            WAYS[way](str(self.here / file), "".join(self.buffers[file]))
            self.edits[file].add(self.buffers[file][line])
        # The mount hears of a close after it has returned, and a kill would cut the save off.
        os.statvfs(self.rig.box.point)

    def far_save(self, file, line, reloads):
        """The endpoints' check for conflicts is best effort: it can miss a write in mid-batch."""
        self.rig.wake()
        wait_for(lambda: not self.rig.is_script_running(), "the end of a batch")
        last_batch = self.rig.last_batch()
        with contextlib.suppress(FileNotFoundError):
            if reloads:
                self.far_buffers[file] = (self.there / file).read_text().splitlines(keepends=True)
        self.far_buffers[file][line] = f"{line} edited there\n"
        fresh = self.rig.box.there.parent / f"fresh-{self.folder}"
        fresh.write_text("".join(self.far_buffers[file]))
        os.rename(fresh, self.there / file)
        if not self.rig.is_script_running() and (
                self.rig.guest or self.rig.last_batch() == last_batch):
            self.edits[file].add(self.far_buffers[file][line])

    def clear_cache(self, amount):
        """The cache has the versions by which a stale copy is known, so no buffer is left stale."""
        self.settle()
        self.rig.clear_cache(amount)
        for file in FILES:
            self.load(file)
            self.far_buffers[file] = self.buffers[file].copy()

    def settle(self):
        self.rig.heal()
        self.rig.wake()
        self.rig.box.sync(status=None)
        self.rig.box.sync()
        await_equal(self.here, self.there)

    def _audit(self):
        conflicts = self.rig.box.conflicts()
        for file in FILES:
            lines = (self.there / file).read_text().splitlines(keepends=True)
            numbers = [line.split()[0] for line in lines]
            assert numbers == [*map(str, range(LINES))], f"{file} is torn"
            versions = [version for path, each in conflicts.items() for version in each
                        if path.startswith(f"{self.folder}/{file}")]
            lost = self.edits[file] - {*lines, *b"".join(versions).decode().splitlines(True)}
            assert not lost, f"{file} has lost {sorted(lost)}\n{self._story(file, min(lost))}"
