"""System calls on a directory, as steps that can be drawn at random, printed and replayed."""
import errno
import mmap
import os
import random
import shutil
import stat

FOLDERS = ["d", "e", "d/s", "e/s"]
NAMES = ["a", "b", "c", "%41 #?\n'é", "x.lock"]
FLAGS = [
    os.O_RDONLY, os.O_RDWR, os.O_RDWR | os.O_CREAT, os.O_WRONLY | os.O_CREAT | os.O_TRUNC,
    os.O_RDWR | os.O_CREAT | os.O_EXCL, os.O_WRONLY | os.O_CREAT | os.O_APPEND,
]
HANDLES = 3


def draw_file(dice):
    if dice.random() < 0.04:
        return dice.choice(FOLDERS)
    folder = dice.choice(["", "", "", "d", "d", "e", "d/s"])
    return os.path.join(folder, dice.choices(NAMES, [6, 5, 2, 1, 1])[0])


def draw_folder(dice):
    return draw_file(dice) if dice.random() < 0.05 else dice.choice(FOLDERS)


def draw_size(dice):
    """On both sides of the sizes from which deltas and ranges are used."""
    return dice.choices([0, dice.randrange(200), dice.randrange(9000), dice.randrange(200_000),
                         (1 << 20) + dice.randrange(-9, 300_000)], [1, 10, 6, 3, 1])[0]


def draw(dice):
    file, other, folder = draw_file(dice), draw_file(dice), draw_folder(dice)
    handle, size, offset = dice.randrange(HANDLES), draw_size(dice), draw_size(dice)
    data = (dice.randrange(1 << 16), size)
    weighted = [
        (12, "save", file, data), (4, "append", file, data), (4, "patch", file, offset, data),
        (3, "save_by_rename", file, data), (2, "save_with_backup", file, data),
        (2, "truncate", file, size), (1, "map_and_write", file, data),
        (10, "read", file), (6, "stat", file), (3, "list", dice.choice(["", folder])),
        (8, "rename", file, other), (3, "rename", folder, draw_folder(dice)), (4, "unlink", file),
        (7, "mkdir", folder), (2, "rmdir", folder), (0.5, "remove_tree", folder),
        (1.5, "link", file, other), (1, "symlink", dice.choice(["a", "b", "d", "none"]), file),
        (2, "chmod", file, dice.choice([0o600, 0o644, 0o755])),
        (2, "set_time", file, dice.randrange(10**18, 15 * 10**17)),
        (5, "open", handle, file, dice.choice(FLAGS)), (3, "close", handle), (1, "fsync", handle),
        (5, "write_at", handle, offset, data), (4, "read_at", handle, offset, size),
        (1, "resize", handle, size), (2, "fstat", handle),
    ]
    return dice.choices(weighted, [each[0] for each in weighted])[0][1:]


def content(data):
    """Not text, of which a turn might by chance undo a hunk of the last one."""
    seed, size = data
    return (b"\0" + random.Random(seed).randbytes(size))[:size]


def describe(status):
    """What a program may rely on. A time counts only where `set_time` chose it."""
    if stat.S_ISDIR(status.st_mode):
        return oct(status.st_mode)
    chosen = status.st_mtime_ns < 15 * 10**17
    return oct(status.st_mode), status.st_size, int(status.st_mtime) if chosen else None


class Directory:
    def __init__(self, top):
        self.top = top
        self.handles = {}

    def call(self, name, *arguments):
        """The step's result, or the name of its errno."""
        try:
            return getattr(self, name)(*arguments)
        except OSError as error:
            return errno.errorcode.get(error.errno, "refused")

    def close_all(self):
        for handle in list(self.handles):
            self.close(handle)

    def _write(self, path, flags, data, offset=0):
        fd = os.open(self.top / path, os.O_WRONLY | flags, 0o644)
        try:
            return os.pwrite(fd, content(data), offset)
        finally:
            os.close(fd)

    def save(self, path, data):
        return self._write(path, os.O_CREAT | os.O_TRUNC, data)

    def append(self, path, data):
        return self._write(path, os.O_CREAT | os.O_APPEND, data)

    def patch(self, path, offset, data):
        return self._write(path, 0, data, offset)

    def save_by_rename(self, path, data):
        self.save(f"{path}.new", data)
        self.rename(f"{path}.new", path)

    def save_with_backup(self, path, data):
        self.rename(path, f"{path}~")
        self.save(path, data)
        self.unlink(f"{path}~")

    def map_and_write(self, path, data):
        with open(self.top / path, "r+b", buffering=0) as file:
            if os.fstat(file.fileno()).st_size == 0:
                return None
            mapping = mmap.mmap(file.fileno(), 0)
        # Touching the pages from Python would hold its lock, and so stop the tests' service.
        with mapping, open(os.memfd_create("data"), "r+b", buffering=0) as source:
            source.write(content(data))
            return os.preadv(source.fileno(), [mapping], 0)

    def truncate(self, path, size):
        os.truncate(self.top / path, size)

    def read(self, path):
        return (self.top / path).read_bytes()

    def stat(self, path):
        return describe(os.lstat(self.top / path))

    def list(self, path):
        return sorted(os.listdir(self.top / path))

    def rename(self, old, new):
        os.rename(self.top / old, self.top / new)

    def unlink(self, path):
        os.unlink(self.top / path)

    def mkdir(self, path):
        os.mkdir(self.top / path, 0o755)

    def rmdir(self, path):
        os.rmdir(self.top / path)

    def remove_tree(self, path):
        shutil.rmtree(self.top / path)

    def link(self, old, new):
        os.link(self.top / old, self.top / new, follow_symlinks=False)

    def symlink(self, target, path):
        os.symlink(target, self.top / path)

    def chmod(self, path, mode):
        os.chmod(self.top / path, mode | 0o700 * os.path.isdir(self.top / path))

    def set_time(self, path, time):
        os.utime(self.top / path, ns=(time, time))

    def open(self, handle, path, flags):
        if handle in self.handles:
            self.close(handle)
        self.handles[handle] = os.open(self.top / path, flags, 0o644)

    def close(self, handle):
        os.close(self.handles.pop(handle, -1))

    def fsync(self, handle):
        if handle in self.handles:
            os.fsync(self.handles[handle])

    def write_at(self, handle, offset, data):
        return os.pwrite(self.handles.get(handle, -1), content(data), offset)

    def read_at(self, handle, offset, size):
        return os.pread(self.handles.get(handle, -1), size, offset)

    def resize(self, handle, size):
        os.ftruncate(self.handles.get(handle, -1), size)

    def fstat(self, handle):
        return describe(os.fstat(self.handles.get(handle, -1)))
