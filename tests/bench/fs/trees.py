"""The files that the benchmark works on: Linux's source, from Debian's package."""
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.build import BUILD

FILES = 1200
EDITED = "Kconfig.cpu"


@functools.cache
def kernel() -> Path:
    """Unpacked once, into the build folder."""
    top = BUILD / "linux-source"
    if not top.exists():
        archives = sorted(Path("/usr/src").glob("linux-source-*.tar.xz"))
        if not archives:
            sys.exit("the benchmark needs linux-source; run packaging/install-deps --bench")
        draft = top.with_suffix(".draft")
        draft.mkdir(exist_ok=True)
        subprocess.run(["tar", "-C", draft, "--strip-components=1", "-xf", archives[-1]],
                       check=True)
        draft.rename(top)
    return top


def files_of(top: Path) -> list[Path]:
    """The regular ones, in order, by their paths from `top`."""
    found = subprocess.run(["find", f"{top}/", "-type", "f", "-printf", "%P\\n"], text=True,
                           capture_output=True, check=True)
    return [Path(line) for line in sorted(found.stdout.splitlines())]


def copy_files(source: Path, files: list[Path], top: Path) -> None:
    for path in files:
        (top / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / path, top / path)


def commit(top: Path) -> None:
    git = ["git", "-C", str(top), "-c", "user.name=bench", "-c", "user.email=bench@localhost",
           "-c", "gc.auto=0", "-c", "core.bigFileThreshold=0"]
    # WebDAV has no executable bit.
    for words in (["init", "-qb", "main"], ["config", "core.fileMode", "false"], ["add", "-f", "."],
                  ["commit", "-qm", "All"], ["repack", "-adq", "--window=0"]):
        subprocess.run([*git, *words], check=True, env={"PATH": os.environ["PATH"]})


def make_repository(top: Path) -> None:
    source = kernel() / "arch/x86"
    copy_files(source, files_of(source)[:FILES], top)
    commit(top)


def make_archive(top: Path) -> Path:
    """300 files. They stay unpacked in `top`."""
    source = kernel() / "kernel"
    copy_files(source, files_of(source)[:300], top)
    archive = top.with_suffix(".tar")
    subprocess.run(["tar", "-C", top, "-cf", archive, *sorted(os.listdir(top))], check=True)
    return archive


def large_repository(one_in: int) -> Path:
    """With the files of one in so many of the kernel's directories. It is made once."""
    top = (BUILD / f"linux-one-in-{one_in}").resolve()
    if not top.exists():
        draft = top.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        files = files_of(kernel())
        chosen = set(sorted({path.parent for path in files})[::one_in])
        copy_files(kernel(), [path for path in files if path.parent in chosen], draft)
        # Debian's has git ignore the whole tree, and so spares it the walk.
        (draft / ".gitignore").write_text("*.o\n")
        commit(draft)
        draft.rename(top)
    return top


def make_empty_files(top: Path, count: int, in_each_folder: int) -> None:
    for number in range(count):
        folder = top / f"{number // in_each_folder // 30}/{number // in_each_folder}"
        if number % in_each_folder == 0:
            folder.mkdir(parents=True)
        os.mknod(folder / f"file-{number:06}.c", 0o100644)
