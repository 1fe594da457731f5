"""The emulator beside tmux: the same output must give the same screen, but for DIFFERENCES."""
import os
import random
import re
import subprocess
import unicodedata

import pytest

from support.build import BUILD
from support.wait import wait_for

COLUMNS, ROWS = 20, 8
CSI = "\033["
PALETTE, RGB = 1 << 8, 1 << 24
ATTRIBUTES = {1: 1, 2: 2, 3: 4, 7: 8, 5: 16, 8: 32, 9: 64, 53: 128}
PLAIN = (0, 0, 0, 0)

# Output on which the two differ on purpose. docs/emulator.md has the same list.
FULL = "x" * COLUMNS
DIFFERENCES = {
    "backspace at the right margin counts from the last column, as vttest checks": FULL + "\b y",
    "a move to a row ends a pending wrap, as in xterm": f"{FULL}{CSI}3dy",
    "with wrapping turned off, text overwrites the last column": f"{FULL}{CSI}?7ly",
    "insert mode also holds for the character that wraps": f"\nab{CSI}H{CSI}4h{FULL}y",
    "a long insertion blanks all its cells": f"abcdefghijklmnopqrst{CSI}15G{CSI}5@",
    "rows are neither inserted nor deleted outside the scroll region": f"a{CSI}3;5r{CSI}L",
    "in origin mode a new region puts the cursor at its top": f"{CSI}?6h{CSI}3;5rx",
    "a region that ends at row 0 ends at the bottom": f"x{CSI}2;0ry",
    "changing half of a wide character blanks the other half": f"日本{CSI}2Gx",
    "an emoji cluster is one cell of two columns": "\u26a0\ufe0fx",
    "CHT is known": f"{CSI}Ix",
    "HPR and VPR are known": f"{CSI}2a{CSI}2ex",
    "newline mode is known": f"{CSI}20ha\nb",
    "soft reset is known": f"a{CSI}4h{CSI}!p\rb",
    "selective erase is known": f"ab{CSI}?2K",
    "editing and moving act on the last column while a wrap is pending": f"{FULL}{CSI}K",
    "a line feed ends a pending wrap": f"{FULL}\ny",
    "inserting or deleting rows puts the cursor at the left margin": f"ab{CSI}Lx",
    "a repeated character wraps": f"a{CSI}{COLUMNS}b",
    "each screen has a saved cursor of its own": f"a\0337{CSI}?1049h\0338x",
    "left and right margins are known": f"{CSI}?69h{CSI}1;3sabcd",
}


def apply_sgr(style, parameters):
    foreground, background, attributes, underline = style
    codes = parameters.replace("5:3", "53").split(";")
    while codes:
        code, _, detail = codes.pop(0).partition(":")
        code = int(code or 0)
        colour = None
        if code in (38, 48) and codes.pop(0) == "5":
            colour = PALETTE | int(codes.pop(0))
        elif code in (38, 48):
            colour = RGB | int.from_bytes([int(codes.pop(0)) for _ in range(3)], "big")
        elif code in (39, 49):
            colour = 0
        elif code // 10 in (3, 4, 9, 10):
            colour = PALETTE | code % 10 + (8 if code >= 90 else 0)
        elif code == 0:
            foreground, background, attributes, underline = PLAIN
        elif code == 4:
            underline = int(detail or 1)
        else:
            attributes |= ATTRIBUTES[code]
        if colour is not None and code // 10 in (3, 9):
            foreground = colour
        elif colour is not None:
            background = colour
    return foreground, background, attributes, underline


def trimmed(cells):
    """tmux does not report the colour of the blanks that end a row."""
    while cells and cells[-1][0] == " ":
        cells.pop()
    return cells


def parse_capture(text):
    style, rows = PLAIN, []
    for line in text.split("\n")[:ROWS]:
        cells = []
        for parameters, character in re.findall("\033\\[([0-9;:]*)m|(.)", line):
            if not character:
                style = apply_sgr(style, parameters)
            elif unicodedata.combining(character):
                cells[-1] = (cells[-1][0] + character, *cells[-1][1:])
            else:
                cells.append((character, *style))
        rows.append(trimmed(cells))
    return rows


def in_emulator(output):
    dump = subprocess.run([BUILD / "tests/unit/dump_screen", str(COLUMNS), str(ROWS)], check=True,
                          input=output.encode(), stdout=subprocess.PIPE).stdout.decode()
    cursor, *lines = dump.splitlines()
    cells = [[cell.rsplit(",", 4) for cell in line.split("\t")[:-1]] for line in lines]
    return (tuple(map(int, cursor.split())),
            [trimmed([(text, *map(int, style)) for text, *style in row]) for row in cells])


@pytest.fixture
def in_tmux(world):
    def tmux(*arguments):
        return world.run("tmux", "-uf", os.devnull, "-S", world.work / "tmux", *arguments).stdout

    def show(output):
        (world.work / "output").write_text(output + "\033]2;shown\a", newline="")
        pane = tmux("new", "-dP", "-x", str(COLUMNS), "-y", str(ROWS),
                    "stty raw -echo; exec cat output -").strip()
        wait_for(lambda: tmux("display", "-pt", pane, "#{pane_title}") == "shown\n")
        cursor, capture = tmux("display", "-pt", pane, "#{cursor_x} #{cursor_y}", ";",
                               "capture-pane", "-ept", pane, ";",
                               "kill-session", "-t", pane).split("\n", 1)
        x, y = map(int, cursor.split())
        return (min(x, COLUMNS - 1), y), parse_capture(capture)

    tmux("new", "-d", "cat")
    return show


def random_output(seed):
    """Steers clear of DIFFERENCES."""
    rng = random.Random(seed)

    def count(most):
        return rng.choice(["", "0", "1", "2", str(rng.randrange(most + 3))])

    def text():
        return "".join(rng.choices("abcdefghij é─", k=rng.randrange(1, 30))) + CSI + "C"

    def style():
        return CSI + rng.choice([
            "", "0", "1", "2", "3", "4", "4:3", "5", "7", "8", "9", "21", "22", "23", "24", "25",
            "27", "28", "29", "39", "49", "53", "55", "31;44", "92", "103", "38;5;200", "48:5:17",
            "38;2;1;2;3", "48:2::4:5:6"]) + "m"

    def move():
        return CSI + rng.choice([
            f"{count(ROWS)};{count(COLUMNS)}H", count(ROWS) + rng.choice("ABEF"),
            count(COLUMNS) + rng.choice("CDG`Z")])

    def edit_row():
        return CSI + rng.choice([count(COLUMNS) + rng.choice("PX"), rng.choice("012") + "K"])

    makers = [
        text, text, style, move, edit_row,
        lambda: rng.choice(["\r", "\n", "\r\n", "\t", "\033D", "\033E", "\033M", "\0337", "\0338"]),
        lambda: "\rxy\b",
        lambda: CSI + count(ROWS) + rng.choice("ST"),
        lambda: f"{CSI}{rng.randrange(1, 4)};{rng.randrange(5, ROWS + 3)}r",
        lambda: f"{CSI}4;{count(COLUMNS)}H{CSI}{count(3)}{rng.choice('LM')}\r",
        lambda: f"{CSI}G{CSI}{count(ROWS)}d",
        lambda: rng.choice(["\033H", CSI + "g", CSI + "s", CSI + "u"]),
        lambda: f"\r{CSI}?7l{text()}{CSI}?7h",
        lambda: f"\r{CSI}?1049h{text()}{move()}{style()}{CSI}?1049l\0337",
        lambda: f"\rr{CSI}{count(COLUMNS - 5)}b",
        lambda: CSI + rng.choice("012") + "J",
        lambda: f"{CSI}{rng.randrange(1, 8)}G{CSI}{rng.randrange(5)}@",
        lambda: f"{CSI}{rng.randrange(1, 8)}G{CSI}4hins{CSI}4l",
    ]
    pieces = [rng.choice(makers)() for _ in range(rng.randrange(10, 120))]
    if seed % 3 == 0:
        wide = rng.choices(["日", "本", "a", "e\u0301", CSI + "1m"], k=rng.randrange(50))
        pieces.append(f"{CSI}r{CSI}5H{CSI}J{''.join(wide)}")
    return pieces


@pytest.mark.parametrize("first_seed", [0, 40, 80])
def test_random_output_gives_the_same_screen(in_tmux, first_seed):
    for seed in range(first_seed, first_seed + 40):
        output = "".join(random_output(seed))
        assert in_emulator(output) == in_tmux(output), f"seed {seed}: {output!r}"


def test_each_listed_difference_is_real(in_tmux):
    same = [why for why, output in DIFFERENCES.items() if in_emulator(output) == in_tmux(output)]
    assert not same
