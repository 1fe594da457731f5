"""tmux's habits: windows, panes, the prompt, settings, and the layout that comes back."""
import json
import re

import pytest

from support.service import faults
from support.wait import wait_for

UP, DOWN, RIGHT, LEFT = (f"\033[{letter}" for letter in "ABCD")


def label(word):
    """A command whose pane shows the word, and its size after every key."""
    return f"'echo {word}; while read line; do echo {word} $(stty size); done'"


def expect_places(user, **places):
    def found():
        return {word: user.place_of(word) for word in places}
    wait_for(lambda: found() == places, lambda: f"{places}, not {found()}\n{user.text()}")


def test_windows_on_the_default_keys(box, attach):
    user = attach("box")
    user.type("echo first$((1))\r")
    user.wait_for("^first1")
    user.press("c", "c", ",notes\r")
    user.wait_for_bar(r"0:box:0 .*1:box:\d- .*2:notes\* .*box running")
    assert "first1" not in user.text()
    for key, current in [("n", 0), ("p", 2), ("1", 1), ("l", 2), ("'0\r", 0), ("wj\r", 1)]:
        user.press(key)
        user.wait_for_bar(rf" {current}:\S+\*")
    user.press(".7\r", "&n", "&")
    user.wait_for_bar(r"kill-window box:\d\? \(y/n\)")
    assert len(box.activities()) == 3
    user.type("y")
    user.wait_for("^first1")
    wait_for(lambda: len(box.activities()) == 2, box.activities)
    user.type("exit\r")
    user.wait_for_bar(r"^ 2:notes\*")
    user.type("\x04")
    assert user.process.wait(30) == 0
    assert box.activities() == {}


def test_panes_are_split_resized_zoomed_swapped_and_arranged(box, attach):
    box.start(label("AA").strip("'"))
    user = attach("box:t")
    user.command(f"split-window -h {label('BB')}; splitw {label('CC')}")
    expect_places(user, AA=(0, 0), BB=(41, 0), CC=(41, 12))
    assert user.lines()[11][40:42] == "├─"
    user.press(UP, "\033[1;3D", "\033[1;5B")
    user.type("\r")
    user.wait_for("BB 12 44")
    user.press("z")
    user.type("\r")
    user.wait_for("^BB 23 80")
    user.wait_for_bar(r"\*Z")
    user.press("z", "{")
    expect_places(user, BB=(0, 0), AA=(36, 0), CC=(36, 13))
    user.press("\0331")
    expect_places(user, BB=(0, 0), AA=(27, 0), CC=(54, 0))
    user.press("\0332")
    expect_places(user, BB=(0, 0), AA=(0, 8), CC=(0, 16))
    user.press("\0335", "q")
    user.wait_for(r"1 box:t 39x11")
    user.type("2\r")
    user.wait_for("CC 11 80")
    user.press("!", "l")
    user.wait_for_bar(r"0:\S+\* .* 1:")
    assert "CC" not in user.text()
    user.command("join-pane -h -s 1; select-pane -t 0")
    user.press("xy")
    wait_for(lambda: "BB" not in user.text() and "CC" in user.text(), user.text)
    user.resize(100, 30)
    user.command("select-layout even-v; select-pane -t 0")
    user.type("\r")
    user.wait_for("CC 14 100")


def test_two_sandboxes_side_by_side_come_back_after_a_detach(world, box, attach):
    box.service.host.create("web")
    user = attach("box")
    user.wait_for("workspace[#$]")
    user.command("split-window -h -l 30 -s web")
    user.type("x=right; hostname\r")
    user.wait_for(r"^.{49}│web$")
    user.press(",pair\r", "c", "p")
    user.wait_for_bar("1:web:1")
    user.wait_for_bar("web running +box running")
    user.detach()
    user.wait_for_output(rb"only `easel hold web --for DURATION` does")

    user = attach()
    user.type("echo $x-again\r")
    user.wait_for(r"^.{49}│right-again$")
    user.wait_for_bar(r"0:pair\* .* 1:web:1")
    user.press(LEFT, "z")
    layout = world.state / "easel/screen/layout.json"
    wait_for(lambda: json.loads(layout.read_text())["windows"][0]["zoomed"], "the saved layout")
    user.process.kill()

    world.easel("term", "kill", "web:1")
    user = attach("box")
    user.wait_for_bar("web:1 is gone")
    user.type("hostname\r")
    user.wait_for("^box$")
    user.wait_for_bar(r"^ 0:pair\*Z \w+  (?!1:)")


def test_a_pane_that_has_not_started_by_the_detach_comes_back_as_a_shell(box, attach):
    box.service.host.create("web")
    user = attach("box")
    user.wait_for("workspace[#$]")
    box.service.inject("stream", faults.silence(), times=None)
    user.command("split-window -h -l 30 -s web")
    user.wait_for("│")
    user.detach()

    box.service.heal()
    box.world.hang_up()
    user = attach()
    user.type("hostname\r")
    user.wait_for(r"^.{49}│web$")


def test_a_window_that_is_made_just_before_the_detach_keeps_its_program(box, attach):
    user = attach("box")
    user.wait_for("workspace[#$]")
    user.press(":new-window 'echo started; cat'\r", "d")
    assert user.process.wait(30) == 0
    attach().wait_for("^started$")


def test_a_layout_outlasts_an_outage_and_a_refused_token(world, box, attach):
    user = attach("box")
    user.type("echo kept$((1))\r")
    user.wait_for("^kept1")
    user.detach()
    world.hang_up()
    box.service.accept_tokens(lambda token: False)
    user = attach()
    user.wait_for("(?s)token.*box offline")
    user.detach()
    box.service.accept_tokens(lambda token: True)
    box.service.offline()
    user = attach()
    user.wait_for_bar("0:box:0.*box offline")
    box.service.online()
    user.wait_for("(?s)^kept1.*box running")


def test_a_layout_of_lost_terminals_gives_way_to_a_shell(world, box, attach):
    box.start("echo old; exec cat")
    user = attach("box:t")
    user.wait_for("old")
    user.detach()
    box.term("kill")
    attach().wait_for(r"box:/workspace[#$]")


@pytest.mark.parametrize("content, notice, kept", [
    ('{"version": 2, "windows": []}', "newer easel", True),
    ('{"version": 1, "windows": [{"ti', "damaged", False),
    ('{"version": 1, "windows": [7, {"tiles": [{"tiles": []}, {"share": -1}]}]}', "box", False),
])
def test_a_strange_layout_file(world, box, attach, content, notice, kept):
    layout = world.state / "easel/screen/layout.json"
    layout.parent.mkdir(parents=True)
    layout.write_text(content)
    user = attach()
    user.wait_for_bar(notice)
    user.wait_for("workspace")
    user.detach()
    assert (layout.read_text() == content) == kept


def test_a_program_that_exits_stays_until_it_is_replaced(box, attach):
    box.start("read line; echo last words; exit 3")
    user = attach("box:t")
    user.type("\r")
    user.wait_for("(?s)last words.*exited with status 3.*t\\* exited")
    user.press("R")
    user.wait_for("workspace")
    wait_for(lambda: list(box.activities()) == ["0"], box.activities)


def test_settings_bind_keys_and_the_help_lists_them(box, attach, settings):
    settings("Prefix = C-x\nbind | = split-window -h\nbind = = display equal\nbind c = none\n"
             "bind -n M-t = send-keys 'two words' Enter\nhistory = 5")
    box.record()
    user = attach("box:t")
    user.type("\x02\x18\x18\x18c\033t\x18=")
    user.wait_for_bar("^equal")
    box.expect(b"\x02\x18two words\r")
    user.type("\x18?/split")
    user.wait_for(r"(?s)C-x % +split-window -h.*C-x \| +split-window -h")
    user.type("\033[F\rseq 100\r")
    user.wait_for("│100$")
    user.type("\x18[")
    user.wait_for(r"\[0/5\]")
    user.type("q\x18:splat\r")
    user.wait_for_bar("unknown command 'splat'")
    user.type("\x18:resize-p\t-Q\r")
    user.wait_for_bar("usage: resize-pane")


def test_inside_tmux_the_prefix_is_another(box, attach):
    box.record()
    user = attach("box:t", env={"TMUX": "/tmp/socket,1,0"})
    user.type("\x02d\x01d")
    assert user.process.wait(30) == 0
    box.expect(b"\x02d")


@pytest.mark.parametrize("line, cause", [
    ("mous = on", "no setting 'mous'"),
    ("mouse = maybe", "mouse.*'maybe'"),
    ("prefix = C-", "'C-' is not a key"),
    ("history = -1", "history"),
    ("bind x = explode", "unknown command 'explode'"),
    ("bind x = split-window -Q", "usage: split-window"),
])
def test_a_wrong_setting_is_named_and_stops_only_the_screen(world, line, cause):
    world.write_settings(f"[mux]\n\n{line}\n")
    for done in (world.easel("ls", "--json"), world.easel("attach", status=1)):
        assert re.fullmatch(f"easel: .*config, line 3: .*{cause}.*\n", done.stderr)


def test_a_lost_terminal_takes_no_keys_from_another_pane(world, box, attach):
    box.service.host.create("web")
    box.start("echo old; exec cat")
    user = attach("box:t")
    user.wait_for("^old")
    user.detach()
    box.term("kill")
    world.easel("ls")
    world.easel("suspend", "box")
    user = attach("box")
    user.wait_for("sleeping")
    user.command("new-window -s web")
    user.wait_for_bar(r"1:web:0\*")
    world.easel("resume", "box")
    user.wait_for_bar("box:t is gone")
    user.type("echo in-$(hostname)\r")
    assert user.wait_for(r"in-(web|box)")[1] == "web"
