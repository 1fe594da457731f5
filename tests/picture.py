"""Makes docs/screen.svg from a real run: tests/build && /usr/bin/python3 tests/picture.py"""
import contextlib
import html
import itertools
import re
from collections.abc import Iterator
from typing import Any

from support.build import SOURCE
from support.screen import Screen
from support.world import World

COLUMNS, ROWS = 120, 26
CELL_WIDTH, CELL_HEIGHT, MARGIN = 8.4, 16.4, 12
BACKGROUND, FOREGROUND = "#1b1d23", "#d5d8de"
COLORS = {"black": BACKGROUND, "red": "#e06c75", "green": "#8fbf75", "brown": "#e5c07b",
          "blue": "#61afef", "magenta": "#c678dd", "cyan": "#56b6c2", "white": FOREGROUND}
QUESTION = r"printf 'Publish the site? \033]9;Publish the site?\a'; read answer"


def run(world: World) -> list[list[Any]]:
    for name in ("api", "web", "site"):
        world.easel("new", name)
    for name in ("api", "web"):
        world.easel("cp", "-r", SOURCE / "core", f"{name}:core")
    world.easel("term", "new", "site:publish", "--", "sh", "-c", QUESTION)
    with Screen(world, "easel", "attach", "api:edit", columns=COLUMNS, rows=ROWS) as screen:
        def enter(line: str, awaited: str) -> None:
            screen.type(line + "\r")
            screen.wait_for(awaited)

        screen.wait_for("api:/workspace")
        enter("\x02:split-window -h -l 48 -s web:build", "web:/workspace")
        enter("cc -c -I. core/base/[bl]*.c; size *.o | cut -f1,6", r"list\.o")
        enter("\x02:split-window -l 9 -s api:shell", r"─\n.*api:/workspace")
        enter("wc -l core/task/s*", "total")
        enter("\x02:new-window -d -s site:publish; select-pane -L", "site:publish waiting")
        enter("vim -u DEFAULTS '+set bg=dark' core/base/buf.c", r"(?s)buf_free.*Top.*working")
        rows = [[screen.emulator().buffer[y][x] for x in range(COLUMNS)] for y in range(ROWS)]
        screen.type("\x02d")
        screen.process.wait()
    return rows


def color(name: str, default: str) -> str:
    return default if name == "default" else COLORS.get(name.removeprefix("bright"), f"#{name}")


def look(cell: Any) -> tuple[str, str, bool]:
    front, back = color(cell.fg, FOREGROUND), color(cell.bg, BACKGROUND)
    return (back, front, cell.bold) if cell.reverse else (front, back, cell.bold)


def draw_row(cells: list[Any], top: float) -> Iterator[str]:
    """Every word is placed by itself, so that any font lines up."""
    x = float(MARGIN)
    for (front, back, bold), group in itertools.groupby(cells, look):
        text = "".join(cell.data for cell in group)
        if back != BACKGROUND:
            yield (f'<rect x="{x:.1f}" y="{top:.1f}" width="{len(text) * CELL_WIDTH:.1f}" '
                   f'height="{CELL_HEIGHT}" fill="{back}"/>')
        weight = ' font-weight="bold"' if bold else ""
        for word in re.finditer(r"\S+", text):
            yield (f'<text x="{x + word.start() * CELL_WIDTH:.1f}" y="{top + 13:.1f}"'
                   f' fill="{front}" textLength="{len(word[0]) * CELL_WIDTH:.1f}"{weight}>'
                   f'{html.escape(word[0])}</text>')
        x += len(text) * CELL_WIDTH


def draw(rows: list[list[Any]]) -> Iterator[str]:
    width = round(COLUMNS * CELL_WIDTH) + 2 * MARGIN
    height = round(ROWS * CELL_HEIGHT) + 2 * MARGIN
    yield (f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
           f'viewBox="0 0 {width} {height}" font-family="monospace" font-size="14">')
    yield f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>'
    for number, cells in enumerate(rows):
        yield from draw_row(cells, MARGIN + number * CELL_HEIGHT)
    yield "</svg>\n"


if __name__ == "__main__":
    with contextlib.closing(World()) as user:
        (SOURCE / "docs/screen.svg").write_text("\n".join(draw(run(user))))
