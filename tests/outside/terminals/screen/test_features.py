"""What agents' programs need of a terminal, and how it degrades on a plain one."""
import base64
import random
import re
import shlex
import time

import pytest

from support.tmux import Tmux
from support.wait import wait_for

STYLES = (r"\033[38;2;250;10;20mR\033[0;38;5;208mP\033[0;2mD\033[0;4:3;58:5:9mU\033[m"
          r"\033]8;;https://a.test/\033\134L\033]8;;\033\134\033[5 q漢end")


def test_vim_less_and_top_look_as_they_do_in_tmux(world, box):
    text = "".join(f'int 漢字{n} = {n}; /* e\u0301 {"long " * (n % 23)}*/\n' for n in range(200))
    script = ("export LANG=C.UTF-8 TERM=tmux-256color; vim -u DEFAULTS -i NONE -n a.c; "
              "less -N a.c; ")
    for folder in (box.files, world.work):
        (folder / "a.c").write_text(text)
    box.start(script + "top")
    direct = Tmux(world, script, name="direct")
    through = Tmux(world, "easel attach box:t --bare")
    for keys, mark in [([], "漢字0 "), (["C-d", "C-d", "C-y", "5dd"], "5 fewer"),
                       ([":set nu | vsplit", "Enter", "G"], "漢字199"), ([":qa!", "Enter"], " 1 int"),
                       (["Space", "k", "k", "/漢字77", "Enter", "k"], "漢字76")]:
        for terminal in (direct, through):
            terminal.keys(*keys)
            terminal.wait_for(mark)
        wait_for(lambda: looks(through) == looks(direct),
                 lambda: f"{through.text('-e')}\nto equal\n{direct.text('-e')}")
    through.keys("q")
    through.wait_for(r"(?s)\Atop - .*PID +USER.* top$")


def looks(terminal):
    """Each character that shows with the last style before it, and the cursor."""
    rows = [re.sub(r"(?:\033\[[\d;]*m| )+$", "", row) for row in terminal.text("-e").split("\n")]
    plain = [re.sub(r"\033\[(?:0|39|49)m", "", row) for row in rows]
    return plain, terminal.run("display", "-p", "#{cursor_x},#{cursor_y}")


@pytest.mark.parametrize("env, present, absent", [
    ({"TERM": "tmux-256color", "COLORTERM": "truecolor"},
     [b"38;2;250;10;20mR", b"38;5;208mP", b"[2mD", b"[4:3m\033[58:5:9mU", b"[5 q",
      b"]8;;https://a.test/\033\\", "漢".encode()], []),
    ({"TERM": "xterm-direct"}, [b"38;2;250;10;20mR", b"38;5;208mP"], []),
    ({"TERM": "xterm-256color"}, [b"38;5;196mR", b"[4mU"], [b"38;2", b"4:3", b"58:"]),
    ({"TERM": "linux"}, [b"[31mR"], [b"38;", b"\033]8", b"[?2004", b"[>"]),
    ({"TERM": "vt100", "LANG": "C"}, [b"RP", b"??end"], [b"[31m", b"\033]", b"$<", b"\xe6"]),
])
def test_styles_degrade(box, attach, env, present, absent):
    box.start(f"printf '{STYLES}'; exec cat")
    user = attach("box:t", env=env)
    user.wait_for("^RPDUL.*end")
    user.detach()
    assert [each for each in present if each not in user.output] == []
    assert [each for each in absent if each in user.output] == []


def test_the_terminals_answers_are_used(box, attach):
    box.start(r"stty raw -echo; head -c1 >/dev/null; "
              r"printf '\033[38;2;1;2;3mX\033]11;?\a\033]4;1;?\a'; exec cat >got")
    user = attach("box:t")
    user.wait_for_output(rb"\033\[>q.*\033\]11;\?")
    user.type("\033P>|kitty(0.30)\033\\\033[?2026;2$y\033]11;rgb:ffff/fafa/f0f0\033\\"
              "\033]4;1;rgb:aaaa/0000/0000\a.")
    user.wait_for_output(rb"\033\[\?2026h[^X]*38;2;1;2;3mX.*\033\[\?2026l")
    box.expect(b"\033]11;rgb:ffff/fafa/f0f0\a\033]4;1;rgb:aaaa/0000/0000\a")


def test_nothing_is_painted_inside_a_synchronized_update(box, attach):
    box.start(r"stty -echo; echo ready; read x; for n in $(seq 10); do "
              r"printf '\033[?2026h\rHALF'; sleep 0.03; printf '\rfull%d\033[?2026l' $n; done; "
              r"printf '\033[?2026h\rnever ended'; exec cat")
    user = attach("box:t")
    user.wait_for("ready")
    user.type("\r")
    user.wait_for("never ended")
    assert b"full" in user.output and b"HALF" not in user.output


@pytest.mark.parametrize("modes, expected", [
    ("", b"\r\r\x03\033"),
    (r"\033[>1u", b"\033[13;2u\033[13;2u\033[99;5u\033[27u"),
    (r"\033[>4;2m", b"\033[27;2;13~\033[27;2;13~\033[27;5;99~\033"),
])
def test_shift_enter_reaches_only_a_program_that_asked(box, attach, modes, expected):
    box.record(modes)
    user = attach("box:t")
    user.wait_for_output(rb"\033\[>4;2m\033\[>5u")
    user.type("\033[13;2u\033[27;2;13~\033[99;5u\033")
    box.expect(expected)


def test_pastes_arrive_untouched(box, attach):
    box.record(r"\033[?2004h")
    user = attach("box:t")
    user.wait_for("ready")
    pieces = [b"line\n", b"\r\n", b"\t", b"\x02d", b"\033[A", "é".encode(), b"\xff", b"x" * 50]
    paste = b"\033[200~" + b"".join(random.Random(1).choices(pieces, k=130000)) + b"\033[201~"
    unmarked = b"typed very quickly\r" * 20000
    assert len(paste) > 1000000
    user.type(paste + unmarked)
    box.expect(paste + unmarked)


def test_focus_is_reported(box, attach):
    box.record(r"\033[?1004h")
    user = attach("box:t")
    lost, gained = b"\033[O", b"\033[I"
    box.expect(lost + gained)
    user.type(lost)
    box.expect(lost + gained + lost)
    user.type(gained)
    box.expect((lost + gained) * 2)
    user.press("c")
    box.expect((lost + gained) * 2 + lost)
    user.press("l")
    box.expect((lost + gained) * 3)


def test_emoji_do_not_shift_a_border(world, box):
    rows = ["⚠\ufe0f|", "⚠ |", "👍🏽|", "🇸🇪|", "e\u0301 |", "x" * 38 + "👍🏽", "x" * 39 + "漢"]
    box.start(f"printf '%s\\n' {shlex.join(rows)}; exec cat")
    user = box.attach()
    user.type("\x02:split-window -h cat\r")
    user.wait_for("^漢 +│")
    cells = user.emulator().buffer
    assert [cells[y][2].data for y in range(5)] == ["|"] * 5
    assert [cells[y][40].data for y in range(9)] == ["│"] * 9


def test_lines_that_leave_a_top_anchored_region_can_be_found(box, attach):
    box.start(r"printf '\033[1;5r'; seq -f row%g 30; exec cat")
    user = attach("box:t")
    user.wait_for("row30")
    assert user.copied("\x02[gVjy") == "row1\nrow2\n"


def test_a_large_clipboard_in_pieces_arrives_once_and_is_never_read(box, attach):
    text = random.Random(2).randbytes(100000)
    (box.files / "osc").write_bytes(b"\033]52;c;" + base64.b64encode(text) + b"\a")
    box.start(r"stty raw -echo; head -c1 >/dev/null; dd if=osc bs=999 2>/dev/null; "
              r"printf '\033]52;c;?\adone'; exec cat >got")
    user = attach("box:t")
    user.type(".")
    user.wait_for("done")
    user.wait_for_bar(r"box:t set the clipboard \(100000 bytes\)")
    user.type("\033]52;c;c2VjcmV0\a.")
    box.expect(b".")
    user.press("r")
    user.detach()
    assert user.clipboards() == [text] and b"52;c;?" not in user.output


def test_the_clipboard_can_be_closed_to_panes(box, attach, settings):
    settings("clipboard = off")
    box.start(r"read x; printf '\033]52;c;ZXZpbA==\aword'; exec cat")
    user = attach("box:t")
    user.type("\r")
    user.wait_for("^word")
    assert user.copied("\x02[0vey") == "word" and len(user.clipboards()) == 1


def test_a_flood_costs_few_frames(box, attach):
    box.start("read x; seq 1500000; echo over; exec cat")
    user = attach("box:t")
    user.type("\033[?2026;2$y")
    start = time.monotonic()
    user.type("\r")
    user.wait_for_output(b"over")
    assert user.output.count(b"\033[?2026h") < 10 + (time.monotonic() - start) * 65
    user.wait_for("^1499999\n1500000\nover$")


def test_a_changed_palette_colours_what_is_there_and_no_other_pane(box, attach):
    box.start(r"stty -echo; printf '\033[31mred'; read x; printf '\033]4;1;#123456\a'; read x;"
              r"printf '\033]104\a'; read x")
    user = attach("box:t", env={"COLORTERM": "truecolor"})
    user.command(r"""splitw -d 'printf "\033[31mother"; cat'""")
    user.wait_for("(?s)red.*other")
    for colour in ("123456", "red"):
        user.type("\r")
        wait_for(lambda: user.emulator().buffer[0][0].fg == colour, colour)
        assert user.emulator().buffer[12][0].fg == "red"
