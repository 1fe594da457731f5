"""Measures the mount, prints each figure beside its target, and exits with 1 on a miss."""
import argparse
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from . import changes, large_trees, link, repository, sizes, transfers, unison
from .subjects import SUBJECTS, find_rclone
from .timing import Verdict, show

Parts = dict[str, Callable[[], Iterator[Verdict]]]
USUAL: Parts = {
    "events": transfers.events, "bulk": transfers.bulk, "unison": unison.unison,
    "commands": link.commands, "pacer": link.pacer, "idle": link.idle,
    "tree": sizes.tree, "kernel": large_trees.kernel, "removal": large_trees.removal,
    "parked": large_trees.parked, "overtake": changes.overtake,
    "log": changes.log, "reread": changes.reread, "rewrite": changes.rewrite,
    "cache": changes.cache,
}
ON_REQUEST: Parts = {
    "directory": sizes.directory, "large": sizes.large, "sandboxes": sizes.sandboxes}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/run fs", description=__doc__)
    usual = [*repository.WORK, *USUAL]
    parser.add_argument("parts", nargs="*", metavar="PART", default=usual,
                        help=f"{', '.join(usual)}; and only if named, {', '.join(ON_REQUEST)}")
    parser.add_argument("--on", nargs="+", choices=SUBJECTS, default=list(SUBJECTS),
                        help="easel: with the guest, before easel-local; ssh: with the guest, over "
                        "OpenSSH; endpoints: without the guest or a request budget")
    options = parser.parse_args()
    if unknown := {*options.parts} - {*usual, *ON_REQUEST}:
        parser.error(f"there is no part {unknown.pop()}")
    return options


def compare(works: list[str], subjects: list[str]) -> list[Verdict]:
    if "rclone" in subjects:
        find_rclone()
    with tempfile.TemporaryDirectory() as material:
        table = repository.measure(works, subjects, Path(material))
    print(f"| Work | {' | '.join(subjects)} |\n|{'---|' * (len(subjects) + 1)}")
    for row, times in table.items():
        cells = [show(times[name]) if name in times else "" for name in subjects]
        print(f"| {row} | {' | '.join(cells)} |")
    print()
    return list(repository.judge(table))


def verdicts(parts: list[str], compared: list[Verdict]) -> Iterator[Verdict]:
    yield from compared
    for name, part in {**USUAL, **ON_REQUEST}.items():
        if name in parts:
            yield from part()


def main() -> int:
    options = parse()
    works = [name for name in options.parts if name in repository.WORK]
    compared = compare(works, options.on) if works else []
    print("| Work | Measured | Target | Met |\n|---|---|---|---|", flush=True)
    missed = False
    for verdict in verdicts(options.parts, compared):
        print(verdict.row(), flush=True)
        missed |= not verdict.met
    return int(missed)


sys.exit(main())
