"""With both sides writing at once, nothing that either wrote is lost or torn.

Every write is a chunk that occurs nowhere else. At the end each chunk must be in the tree, or under
`conflicts`, or have been thrown away by somebody who could know of it.
"""
import collections
import contextlib
import ctypes
import fcntl
import mmap
import os
import random
import re
import shutil
import stat

from outside.model import calls
from outside.model.one_writer import await_equal
from outside.model.rig import LINK_FAULTS, RESTARTS
from support.wait import wait_for

HEADER = re.compile(rb"<(\d{6})\0(\d{7})>")  # The NUL keeps chunks from being merged.
AT_FDCWD, RENAME_NOREPLACE, RENAME_EXCHANGE = -100, 1, 2
libc = ctypes.CDLL(None, use_errno=True)


def plan(dice, length, faults=()):
    steps = []
    for _ in range(length):
        file, other = calls.draw_file(dice), calls.draw_file(dice)
        folder, size = calls.draw_folder(dice), calls.draw_size(dice) + dice.randrange(16, 2000)
        weighted = [
            (10, "save", file, size), (4, "save_by_rename", file, size), (3, "append", file, size),
            (3, "save_with_backup", file, size), (12, "read", file), (2, "list", folder),
            (4, "rename", file, other), (1, "rename", folder, calls.draw_folder(dice)),
            (3, "unlink", file), (3, "mkdir", folder), (0.7, "remove_tree", folder),
            (1, "chmod", file), (2, "begin_save", file, size), (2, "end_save"),
            (2, "save_late", file, size, dice.choice([
                ("far_replace", file, size + 1), ("far_rewrite", file, 100), ("far_remove", file),
                ("far_rename", file, other), ("far_remove", folder)])),
            (8, "far_replace", file, size), (5, "far_rewrite", file, dice.randrange(16, 4000)),
            (2, "far_rewrite", file, None), (3, "far_append", file, dice.randrange(16, 400)),
            (3, "far_rename", file, other), (1, "far_rename", folder, calls.draw_folder(dice)),
            (2, "far_remove", file), (0.5, "far_remove", folder), (3, "far_mkdir", folder),
            (10, "pause", round(dice.random(), 2)), (0.5, "settle"),
            *[(4 / len(faults), fault, round(dice.random(), 2)) for fault in faults],
        ]
        steps.append(dice.choices(weighted, [each[0] for each in weighted])[0][1:])
    return steps


def make_chunk(number, size):
    header = b"<%06d\0%07d>" % (number, size)
    return header + random.Random(number).randbytes(size - len(header))


def chunks_in(content, where):
    found, at = set(), 0
    while at < len(content):
        header = HEADER.match(content, at)
        assert header and content.startswith(make_chunk(*map(int, header.groups())), at), (
            f"{where} is torn at byte {at} of {len(content)}: {HEADER.findall(content)}")
        found.add(int(header[1]))
        at += int(header[2])
    return found


def write_at_end(file, chunk):
    """Wherever that is by now: a write at an offset would tear an append that has just arrived."""
    fcntl.fcntl(file, fcntl.F_SETFL, os.O_APPEND)
    file.write(chunk)


def rename_with(flag, old, new):
    if libc.renameat2(AT_FDCWD, bytes(old), AT_FDCWD, bytes(new), flag) < 0:
        raise OSError(ctypes.get_errno(), "renameat2")


class Run:
    """Steps named far_* happen in the sandbox. A chunk's number is ten times its step's."""

    def __init__(self, rig, folder):
        self.rig, self.folder = rig, folder
        self.here, self.there = rig.box.here / folder, rig.box.there / folder
        # The sandbox's writer moves here what it throws away, so that it knows what that was.
        self.bin = rig.box.there.parent / f"bin-{folder}"
        self.now = 0
        self.unfinished = None
        self.local, self.remote = set(), set()  # chunks whose write succeeded
        self.discarded = set()  # chunks that the sandbox's writer overwrote
        self.cut_short = []  # contents that it cut in place, perhaps under a reader
        self.same_sized = set()  # chunks that a listing in whole seconds may not tell from the last
        self.read_chunks = set()
        self.by_size = collections.defaultdict(set)  # tells a version without reading it
        self.displaced_sizes = set()  # of what the user saw and then replaced or deleted
        self.saved_sizes = {}  # path: of what the user last saved there
        self.known = set()  # paths that this mount has read or written
        self.blind = {}  # path: when the user last displaced it without having read or written it

    def play(self, steps):
        self.bin.mkdir()
        self.here.mkdir()
        self.rig.box.sync()
        try:
            for number, step in enumerate(steps):
                self.now = 10 * number
                self._take(*step)
        finally:
            with contextlib.suppress(OSError):
                self.end_save()
        self.settle()
        self._audit()
        shutil.rmtree(self.bin)

    def _take(self, name, *arguments):
        if name in RESTARTS and name != "kill_guest":
            self._take("end_save")
            self.known.clear()
        if name in [*LINK_FAULTS, *RESTARTS, "pause"]:
            getattr(self.rig, name)(*arguments)
        elif name.startswith("far_"):
            self._take_far(name, *arguments)
        else:
            with contextlib.suppress(OSError):
                getattr(self, name)(*arguments)

    def _take_far(self, name, *arguments):
        """The endpoints' check for conflicts is best effort: it can miss a write in mid-batch."""
        self.rig.wake()
        wait_for(lambda: not self.rig.is_script_running(), "the end of a batch")
        last_batch = self.rig.last_batch()
        with contextlib.suppress(OSError):
            getattr(self, name)(*arguments)
        if self.rig.is_script_running() or (
                not self.rig.guest and self.rig.last_batch() != last_batch):
            self.remote.discard(self.now)

    def _note(self, content, where):
        found = chunks_in(content, f"step {self.now // 10}: {where}")
        self.by_size[len(content)] |= found
        return found

    def _note_reading(self, content, path):
        """As on any disk, a file that is cut in place ends early for whoever is reading it."""
        is_cut = len(content) % mmap.PAGESIZE == 0 and any(
            old.startswith(content) for old in self.cut_short)
        if not is_cut:
            self.read_chunks |= self._note(content, f"{path} in the mount")

    def _chunk(self, size):
        self.by_size[size].add(self.now)
        return make_chunk(self.now, size)

    def _forget(self, path):
        self.known = {each for each in self.known if not f"{each}/".startswith(f"{path}/")}

    # On the mount

    @contextlib.contextmanager
    def _displacing(self, path):
        size = None
        with contextlib.suppress(FileNotFoundError):
            size = os.lstat(self.here / path).st_size
        if path not in self.known:
            self.blind[path] = self.now
        yield
        self.displaced_sizes.add(size)
        # The sandbox may have brought that save back to its path before the mount could show it.
        if size is not None:
            self.displaced_sizes.add(self.saved_sizes.pop(path, None))

    def save(self, path, size):
        with self._displacing(path):
            (self.here / path).write_bytes(self._chunk(size))
        self.saved_sizes[path] = size
        if not self.unfinished:
            self.local.add(self.now)
        self.known.add(path)

    def save_by_rename(self, path, size):
        self.save(f"{path}.new", size)
        self.rename(f"{path}.new", path)

    def save_with_backup(self, path, size):
        if stat.S_ISREG(os.lstat(self.here / path).st_mode):
            self.rename(path, f"{path}~")
            self.save(path, size)
            self.unlink(f"{path}~")

    def begin_save(self, path, size):
        """A slow writer, under a name of its own, that the other steps overtake."""
        self.end_save()
        chunk, name = self._chunk(size), f"{path}.{self.now}"
        file = open(self.here / name, "wb", buffering=0)
        self.unfinished = (file, chunk[size // 2:], self.now, name, path)
        file.write(chunk[:size // 2])

    def save_late(self, path, size, far_step):
        """The sandbox does something to the file between its opening and the first write."""
        with open(self.here / path, "r+b", buffering=0) as file:
            self._note_reading(file.read(), path)
            self.displaced_sizes.add(file.tell())
            self._take(*far_step)
            self.rig.pause(0.4)
            self.now += 1
            file.truncate(0)
            os.pwrite(file.fileno(), self._chunk(size), 0)
        self.local.add(self.now)
        self._forget(path)

    def end_save(self):
        if self.unfinished:
            (file, rest, number, name, path), self.unfinished = self.unfinished, None
            with file:
                file.write(rest)
                is_removed = os.fstat(file.fileno()).st_nlink == 0
            if not is_removed:
                self.local.add(number)
            self.rename(name, path)

    def append(self, path, size):
        if path not in self.known:
            self.blind[path] = self.now
        with open(self.here / path, "a+b", buffering=0) as file:
            file.write(self._chunk(size))
            file.seek(0)
            content = file.read()
        self.local.add(self.now)
        self.read_chunks |= self._note(content, f"{path} in the mount")
        self.known.add(path)

    def read(self, path):
        self._note_reading((self.here / path).read_bytes(), path)
        self.known.add(path)

    def list(self, path):
        os.listdir(self.here / path)

    def rename(self, old, new):
        if old != new:
            with self._displacing(new):
                os.rename(self.here / old, self.here / new)
            self._forget(new)
            if old in self.known:
                self.known.add(new)
            self._forget(old)

    def unlink(self, path):
        with self._displacing(path):
            os.unlink(self.here / path)
        self._forget(path)

    def mkdir(self, path):
        os.mkdir(self.here / path)

    def chmod(self, path):
        os.chmod(self.here / path, 0o755)

    def remove_tree(self, path):
        for entry in list(os.scandir(self.here / path)):
            (self.remove_tree if entry.is_dir() else self.unlink)(f"{path}/{entry.name}")
        os.rmdir(self.here / path)

    # In the sandbox

    def far_replace(self, path, size):
        fresh = self.bin / f"{self.now}"
        fresh.write_bytes(self._chunk(size))
        if not (self.there / path).is_dir():
            exists = os.path.lexists(self.there / path)
            rename_with(RENAME_EXCHANGE if exists else RENAME_NOREPLACE, fresh, self.there / path)
            self.remote.add(self.now)

    def _far_write(self, path, write):
        with open(self.there / path, "r+b", buffering=0) as file:
            old = file.read()
            write(file, old, self._note(old, f"{path} in the sandbox"))
            # As on any disk, a write is lost if the file was replaced after it was opened.
            if os.path.samestat(os.fstat(file.fileno()), os.stat(self.there / path)):
                self.remote.add(self.now)

    def far_rewrite(self, path, size):
        """A `size` of None keeps the file's."""
        def write(file, old, chunks):
            self.discarded |= chunks
            if size or not 16 <= len(old) <= 4096:
                self.cut_short.append(old[:-1])
                file.truncate(0)
                write_at_end(file, self._chunk(size or 100))
            else:
                os.pwrite(file.fileno(), self._chunk(len(old)), 0)
                if not self.rig.guest:
                    self.same_sized.add(self.now)
        self._far_write(path, write)

    def far_append(self, path, size):
        def write(file, old, _):
            write_at_end(file, self._chunk(size))
            self._note(old + self._chunk(size), path)
        self._far_write(path, write)

    def far_rename(self, old, new):
        if old != new and os.path.lexists(self.there / old):
            with contextlib.suppress(FileNotFoundError):
                self.far_remove(new)
            rename_with(RENAME_NOREPLACE, self.there / old, self.there / new)

    def far_remove(self, path):
        os.rename(self.there / path, self.bin / f"{self.now}")

    def far_mkdir(self, path):
        os.mkdir(self.there / path)

    # The reckoning

    def settle(self):
        """A first sync reports what the sandbox overtook, and a second must be clean."""
        self._take("end_save")
        self.rig.heal()
        self.rig.wake()
        self.rig.box.sync("--give-up", status=None)
        self.rig.box.sync()
        await_equal(self.here, self.there)
        self.read_chunks |= self._chunks_under(self.there)

    def _chunks_under(self, top):
        files = [path for path in top.rglob("*")
                 if path.is_file() and not path.name.startswith(".easel-part-")]
        return set().union(*[self._note(path.read_bytes(), path) for path in files])

    def _kept_versions(self):
        """{chunk: path} for what `conflicts --all` adds, read behind easel's back for speed."""
        found = {}
        for info in (self.rig.store() / "kept-1").glob("*.info"):
            path = info.read_text()[2:].removeprefix(f"{self.folder}/")
            with contextlib.suppress(FileNotFoundError):
                chunks = HEADER.findall(info.with_suffix("").read_bytes())
                found.update({int(number): path for number, _ in chunks})
        return found

    def _audit(self):
        safe = self.discarded | self._chunks_under(self.there) | self._chunks_under(self.bin)
        for path, versions in self.rig.box.conflicts().items():
            safe = safe.union(*[self._note(each, f"the conflict {path}") for each in versions])
        kept = self._kept_versions()
        displaced = set().union(*[self.by_size[size] for size in self.displaced_sizes])
        lost = self.local - safe - displaced - kept.keys()
        assert not lost, f"the local chunks {sorted(lost)} are lost"
        lost = self.remote - safe - kept.keys() - (self.read_chunks & displaced)
        assert not lost, f"the sandbox's chunks {sorted(lost)} are lost"
        silent = {chunk: kept[chunk] for chunk in self.remote - safe - self.read_chunks
                  if self.blind.get(kept[chunk], -1) < chunk
                  and not (chunk in self.same_sized and kept[chunk] in self.blind)}
        assert not silent, f"displaced unseen, and no conflict: {silent}"
