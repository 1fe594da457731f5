"""The files that the benchmark works on, the same in every run."""
import itertools
import os
import random
import string
import subprocess
from pathlib import Path

FILES, FOLDERS, BYTES = 1200, 114, 14_000_000
EDITED = "notes.txt"


class Source:
    """Text that zstd packs about as well as it does source code."""

    def __init__(self) -> None:
        self.dice = dice = random.Random(1)
        words = ["".join(dice.choices(string.ascii_lowercase, k=dice.randrange(2, 11)))
                 for _ in range(3000)]
        weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
        self._lines = [
            "    " * dice.randrange(4) + "{}_{}({}, {}->{});\n".format(
                *dice.choices(words, cum_weights=weights, k=5)) for _ in range(40_000)]

    def text(self, size: int) -> str:
        lines = self.dice.sample(self._lines, size // 130 + 1)
        return "".join(self.dice.choices(lines, k=size // 25 + 1))[:size - 1] + "\n"

    def fill(self, top: Path, files: int, folders: int, size: int) -> None:
        places = [top]
        for number in range(folders - 1):
            places.append(self.dice.choice(places[:len(places) // 3 + 1]) / f"part{number}")
        for place in places:
            place.mkdir(parents=True)
        shares = [self.dice.lognormvariate(0, 1) for _ in range(files)]
        for number, share in enumerate(shares):
            text = self.text(int(size * share / sum(shares)) + 1)
            (places[number % folders] / f"file{number}.c").write_text(text)


def make_repository(top: Path) -> None:
    source = Source()
    source.fill(top, FILES - 1, FOLDERS, BYTES)
    (top / EDITED).write_text(source.text(4000))
    git = ["git", "-C", str(top), "-c", "user.name=bench", "-c", "user.email=bench@localhost"]
    for words in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "All"], ["gc", "-q"]):
        subprocess.run([*git, *words], check=True, env={"PATH": os.environ["PATH"]})


def make_archive(top: Path) -> Path:
    """300 files. They stay unpacked in `top`."""
    Source().fill(top, 300, 20, BYTES // 4)
    archive = top.with_suffix(".tar")
    subprocess.run(["tar", "-C", top, "-cf", archive, *sorted(os.listdir(top))], check=True)
    return archive


def make_empty_files(top: Path, count: int, in_each_folder: int) -> None:
    for number in range(count):
        folder = top / f"{number // in_each_folder // 30}/{number // in_each_folder}"
        if number % in_each_folder == 0:
            folder.mkdir(parents=True)
        os.mknod(folder / f"file-{number:06}.c", 0o100644)
