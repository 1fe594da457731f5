"""A program of its own that reads and saves files, since a save's base goes by who saves."""
import json
import os
import subprocess
import sys
import threading

TEXT = "".join(f"line {number}\n" for number in range(1, 41))


def edited(text=TEXT, **words):
    """`edited(mine=3)` is the text with "mine" for its third line."""
    lines = text.splitlines(keepends=True)
    for word, number in words.items():
        lines[number - 1] = f"{word}\n"
    return "".join(lines)


class Editor:
    """Works in `box.here`, in a login session of its own."""

    def __init__(self, box):
        self._top = box.here
        self._process = box.world.start(
            sys.executable, "-IS", __file__, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            text=True, start_new_session=True)

    def _ask(self, action, path, *arguments):
        print(json.dumps([action, str(self._top / path), *arguments]), file=self._process.stdin,
              flush=True)
        done, answer = json.loads(self._process.stdout.readline())
        assert done, answer
        return answer

    def read(self, *paths):
        return "".join(self._ask("read", path) for path in paths)

    def save(self, path, text, way="in place"):
        self._ask(way, path, text)


def _read(path):
    with open(path) as file:
        return file.read()


def _write(path, text, mode="w", sync=False):
    with open(path, mode) as file:
        file.write(text)
        file.truncate()
        if sync:
            os.fsync(file.fileno())


def _by_rename(path, text, sync=False, temporary=None):
    _write(temporary or f"{path}.new", text, sync=sync)
    os.rename(temporary or f"{path}.new", path)


def _with_backup(path, text):
    os.rename(path, f"{path}~")
    _write(path, text, "x")
    os.unlink(f"{path}~")


def _between_two_names(path, text):
    _write(f"{path}.new", text, sync=True)
    os.rename(path, f"{path}.old")
    os.rename(f"{path}.new", path)
    os.unlink(f"{path}.old")


def _deleted_first(path, text):
    os.unlink(path)
    _write(path, text)


WAYS = {
    "in place": _write,
    "in place with fsync": lambda path, text: _write(path, text, sync=True),
    "cut after writing": lambda path, text: _write(path, text, "r+"),
    "by rename": _by_rename,
    "by rename with fsync": lambda path, text: _by_rename(path, text, sync=True),
    "from the parent folder": lambda path, text: _by_rename(
        path, text, temporary=f"{os.path.dirname(path)}.new"),
    "old one renamed away": _with_backup,
    "between two names": _between_two_names,
    "deleted first": _deleted_first,
}


def _answer(action, *arguments):
    try:
        outcome = [True, {"read": _read, **WAYS}[action](*arguments)]
    except OSError as error:
        outcome = [False, f"{action}: {error}"]
    print(json.dumps(outcome), flush=True)


if __name__ == "__main__":
    # As in a large editor, no thread both reads and saves.
    for line in sys.stdin:
        thread = threading.Thread(target=_answer, args=json.loads(line))
        thread.start()
        thread.join()
