"""A screen that a sandbox cannot drive, and that always gives the terminal back."""
import base64
import re
import signal
import termios

import pytest

from support.screen import Screen
from support.service import faults
from support.wait import wait_for

EVIL = "\033]0;EVIL\a\033[31337mEVIL\x9b31337m\u202eEVIL"
# All that a screen may write: text, and sequences without strings but for these few.
ALLOWED = re.compile(
    r"[^\0-\x1f\x7f-\x9f\u202e]|[\r\n\b\a]|\033[78M=>]|\033\(B|\033\[[<>?]?[0-9;:]*[ $]?[a-zA-Z]"
    r"|\033\](?:8;;|1[01];\?|4;\d+;\?)\033\\|\033\]104\a")


def assert_only_easel_spoke(user):
    output = user.output.decode()
    assert ALLOWED.sub("", output) == ""
    assert not re.search(r"[\033\x9b]\[?31337|\033\[(6n|c|21t|5i|\?47h)", output)


def test_nothing_from_a_pane_is_a_control(world, box, attach, settings, recorder):
    settings(f'notify_command = {recorder.path} "$1" last')
    notice = "-u $(touch pwned) `touch pwned` '; touch pwned; \" \u202e\x9b31337m"
    (box.files / "evil").write_text(
        "\033[6n\033[c\033[21t\033[5i\033[?47h\033[?47l\033P+q544e\033\\\033_Gi=1;AAAA\033\\"
        "\033]1337;File=:AAAA\a\033]7;file:///etc\a\033Ptmux;\033\033]0;EVIL\a\033\\"
        "\033]8;;file:///etc/passwd\alink\033]8;;\a\033]8;;x-run:evil\alink\033]8;;\a"
        f"{EVIL}\033]2;title\u202e\x9b31337m%s%n\a\033]9;{notice}\a\nshown\n")
    box.start("stty -echo; cp /bin/cat \"$(printf 'c\\033[31337m')\"; cat evil; exec ./c?[*")
    user = attach("box:t", columns=200)
    user.wait_for("^shown")
    user.wait_for_bar("title.*%s%n.*touch pwned")
    for key, mark in [("s", "Sandboxes"), ("w", "Windows"), ("i", "box:t 200x23")]:
        user.press(key)
        user.wait_for(f"(?s){mark}.*touch pwned")
    [[text, last]] = wait_for(recorder.calls, "the notice")
    assert text.startswith("box:t is waiting: -u $(touch pwned) `touch") and last == "last"
    assert text.isprintable() and not (world.work / "pwned").exists()
    user.detach()
    assert_only_easel_spoke(user)


def test_labels_errors_and_stored_names_are_text(world, box, attach):
    identity = box.service.host.id("box")
    box.service.edit_sandboxes(lambda sandbox: sandbox["labels"].update(name=EVIL))
    box.service.inject("stop", faults.error(400, "Refused", EVIL))
    user = attach(identity, columns=200)
    user.wait_for("workspace")
    user.press(f",\033[200~{EVIL}\033[201~\r")
    user.wait_for_bar("0:.*EVIL")
    user.command("suspend-sandbox")
    user.wait_for_bar("^(?! 0:).*EVIL")
    user.press("~")
    user.wait_for("(?s)Messages.*EVIL")
    user.detach()
    assert_only_easel_spoke(user)

    layout = world.state / "easel/screen/layout.json"
    layout.write_text(re.sub(r'"name":"[^"]*"', r'"name":"a\\u001b[31337m\\u009b\\u202eb"',
                             layout.read_text()))
    user = attach()
    user.wait_for_bar("0:a.*31337m.*b")
    user.detach()
    assert_only_easel_spoke(user)


def assert_given_back(user, modes):
    user.wait_for_output(rb"\033\[\?1049l")
    assert termios.tcgetattr(user.master) == modes
    last = dict(re.findall(rb"\033\[\?(\d+)([hl])", user.output))
    assert {mode for mode, state in last.items() if state == b"h"} <= {b"7", b"25"}
    assert last[b"7"] == last[b"25"] == b"h"
    assert user.output.count(b"\033[>5u") == user.output.count(b"\033[<u")
    assert re.findall(rb"\033\[(\d) q", user.output)[-1] == b"0"


def test_every_way_out_gives_the_terminal_back(world, box, attach):
    box.start(r"printf '\033[?1003h\033[?25l\033[3 qready'; exec cat")
    with Screen(world, "sleep", "60") as untouched:
        modes = termios.tcgetattr(untouched.master)
    quiet = {"ASAN_OPTIONS": "handle_segv=0:handle_abort=0:detect_leaks=0"}
    for number in [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1,
                   signal.SIGSEGV, signal.SIGABRT]:
        user = attach("box:t", env=quiet if number in (signal.SIGSEGV, signal.SIGABRT) else {})
        user.wait_for_output(rb"ready")
        assert termios.tcgetattr(user.master) != modes
        user.process.send_signal(number)
        assert user.process.wait(30) in (128 + number, -number)
        assert_given_back(user, modes)


def test_a_detach_waits_briefly_for_an_errand_and_survives_resizes_meanwhile(world, box, attach):
    user = attach("box")
    user.wait_for("workspace")
    box.service.inject("stop", faults.silence())
    user.press(":suspend-sandbox\r", "d")
    wait_for(lambda: list(world.cache.rglob("screen-" + "?" * 16)), "the pane's last act")
    wait_for(lambda: user.process.send_signal(signal.SIGWINCH) or user.process.poll() is not None)
    assert user.process.returncode == 0
    user.wait_for_output(b"box may not be suspended yet")


def test_it_is_suspended_and_continued_as_a_job(world, box):
    box.record()
    with Screen(world, "dash", "-ic", "easel attach box:t; echo stopped; read x; fg") as shell:
        shell.wait_for("ready")
        shell.type("\x02\x1a")
        shell.wait_for("stopped")
        assert termios.tcgetattr(shell.master)[3] & termios.ICANON and b"?1049l" in shell.output
        shell.type("\r")
        wait_for(lambda: shell.output.count(b"?1049h") == 2, shell.text)
        shell.type("back")
        box.expect(b"back")


def test_a_terminal_that_stalls_or_goes_away_ends_nothing_but_the_screen(world, box, attach):
    box.start("yes 0123456789 | cat -n")
    user = attach("box:t")
    user.wait_for("0123456789")
    with open(f"/proc/{user.process.pid}/fd/1") as peer:
        termios.tcflow(peer, termios.TCOOFF)
    user.type("\x03")
    box.term("wait", status=130)
    user.process.terminate()
    assert user.process.wait(30) == 143
    with Screen(world, "sh", "-c", "trap '' HUP; easel attach box:t") as abandoned:
        abandoned.wait_for("exited")
    abandoned.process.wait(30)


def test_any_size_is_survived(box, attach):
    box.start("echo 漢字 https://a.test/; exec cat")
    user = attach("box:t", columns=1, rows=1)
    user.press("%")
    user.wait_for("^n$")
    user.resize(80, 24)
    user.wait_for_bar("no space for a new pane")
    user.press('"', "%", "c", "p", "o")
    user.wait_for("(?s)漢字.*┬")
    for columns, rows in [(1, 1), (2, 1), (1, 3), (3, 2), (5, 4), (300, 2), (2, 90)]:
        user.resize(columns, rows)
        for keys in ["r", "[?a\r", "U", "s", "?", "w", ":漢字", "q", "\033[1;3A"]:
            seen = len(user.output)
            user.press(keys)
            user.mouse(64, 0, 0)
            user.type("\x07\x02r")
            wait_for(lambda: len(user.output) > seen, "a frame")
    user.resize(80, 24)
    user.command("display-message survived")
    user.wait_for("(?s)┬.*survived")


def test_bare_is_one_terminal_on_every_row(world, box, attach):
    user = attach("box:editor", "--bare")
    user.type("seq 50; stty size\r")
    user.wait_for(r"^24 80\n.*workspace[#$]\Z")
    user.press("c")
    user.wait_for_bar("without --bare")
    user.type("echo again")
    user.wait_for_bar("workspace[#$] echo again$")
    user.type("\x15exit\r")
    assert user.process.wait(30) == 0
    assert not (world.state / "easel/screen/layout.json").exists()


@pytest.mark.parametrize("arguments, term, status, cause", [
    (["box"], "no-such", 1, "does not know the terminal 'no-such'"),
    (["box"], "dumb", 1, "cannot place its cursor"),
    (["nobody"], "xterm", 1, "nobody"),
    (["box:a/b"], "xterm", 2, "terminal's name"),
])
def test_refusals_name_their_cause(world, box, arguments, term, status, cause):
    with Screen(world, "easel", "attach", *arguments, env={"TERM": term}, columns=200) as screen:
        screen.wait_for(f"easel: .*{cause}")
        assert screen.process.wait(30) == status and b"?1049" not in screen.output


def test_it_needs_a_terminal(world):
    assert "needs a terminal" in world.easel("attach", status=1).stderr


def test_costly_output_without_the_guest_does_not_freeze_the_screen(world, service, box, attach):
    """Each of these sequences fills the pane, so together they take minutes."""
    service.configure(guest="off")
    flood = base64.b64encode(b"\033#8" * 3_000_000).decode()
    service.inject("stream", faults.frames({"type": "stdout", "data": flood}, pause=60))
    user = attach("box", columns=300, rows=100)
    user.wait_for("E{300}")
    user.press(":still-here")
    user.wait_for_bar("still-here")
