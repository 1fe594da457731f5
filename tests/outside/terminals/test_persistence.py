"""Attached terminals through cuts, outages, suspends, restarts and dead screens."""
import random
import re
import signal
import subprocess

import pytest

from support.service import faults
from support.wait import wait_for

ECHO_AND_KEEP = "stty -echo; echo ready; exec tee got"


def test_numbered_lines_arrive_once_and_in_order_through_100_cuts(box):
    box.start(ECHO_AND_KEEP)
    screen = box.attach("--bare")
    screen.wait_for("ready")
    rng = random.Random(1)
    typed = []
    for _ in range(100):
        dials = box.service.count("stream")
        for cut in rng.sample([True, False, False, False], k=4):
            typed.append(f"line {len(typed)}")
            split = rng.randrange(len(typed[-1]))
            screen.type(typed[-1][:split])
            if cut:
                box.service.cut_streams()
            screen.type(typed[-1][split:] + "\r")
        wait_for(lambda: box.service.count("stream") > dials and box.service.open_streams())
        if rng.random() < 0.7:
            wait_for(lambda: typed[-1].encode() in box.read("got"))
    box.expect("".join(f"{line}\n" for line in typed).encode())
    wait_for(lambda: screen.lines() == typed[-23:] + [""], screen.text)


def test_typing_in_an_outage_is_shown_and_arrives_once(box):
    box.record()
    screen = box.attach()
    screen.wait_for("ready")
    box.service.offline()
    screen.type("held-text\r")
    wait_for(lambda: "held-text<Enter>" in screen.text().replace("] ", ""), screen.text)
    assert box.read("got") == b""
    box.service.online()
    screen.type("!")
    box.expect(b"held-text\r!")


def test_what_is_typed_at_a_silent_link_can_be_discarded(box):
    box.record()
    screen = box.attach()
    screen.wait_for("ready")
    box.service.offline(silent=True)
    screen.type("a")
    screen.wait_for("offline")
    screen.type("regret")
    screen.wait_for(r"on its way: a\] regret")
    screen.type("\002ub")
    wait_for(lambda: "regret" not in screen.text())
    box.service.online()
    box.expect(b"ab")


def test_a_terminal_outlives_a_killed_screen(box):
    box.start(ECHO_AND_KEEP)
    first = box.attach("--bare")
    first.wait_for("ready")
    first.type("before\r")
    first.wait_for("before")
    first.process.kill()
    second = box.attach("--bare", columns=60, rows=10)
    second.wait_for("ready\nbefore")
    second.type("after\r")
    box.expect(b"before\nafter\n")


def test_screens_share_a_terminal_whose_size_follows_the_typist(box):
    box.start("echo ready; while read who; do echo $who $(stty size); done")
    wide = box.attach("--bare", columns=100, rows=30)
    narrow = box.attach("--bare", columns=50, rows=20)
    turns = [(wide, "w", "30 100"), (narrow, "n", "20 50"), (wide, "x", "30 100")]
    for screen, name, size in turns:
        screen.wait_for("ready")
        screen.type(f"{name}\r")
        wide.wait_for(f"^{name} {size}$")
        narrow.wait_for(f"^{name} {size}$")


def test_a_sleeping_pane_shows_its_last_screen_until_a_key_wakes_it(world, box):
    box.record()
    screen = box.attach()
    screen.wait_for("ready")
    world.easel("suspend", "box")
    screen.wait_for("sleeping")
    assert "ready" in screen.text()
    screen.process.terminate()
    screen.process.wait(30)

    again = box.attach()
    again.wait_for("sleeping")
    again.wait_for("ready")
    assert box.service.count("resume") == 0
    again.type("k")
    box.expect(b"k")
    assert box.service.count("resume") == 1


def test_input_for_a_process_that_is_gone_reaches_no_namesake(world, box):
    daemon = box.daemon_pid()
    box.record()
    screen = box.attach()
    screen.wait_for("ready")
    screen.process.send_signal(signal.SIGSTOP)
    box.service.host.shell("box", f"kill -9 {daemon}")
    box.record()
    screen.type("stale")
    screen.process.send_signal(signal.SIGCONT)
    screen.wait_for("restarted.*gone")
    box.term("send", "fresh")
    box.expect(b"fresh")


def test_a_pane_says_so_when_its_sandbox_has_restarted(box):
    box.record()
    screen = box.attach()
    screen.wait_for("ready")
    box.service.host.end()
    box.service.host.start()
    box.service.host.resume("box")
    screen.type("stale")
    screen.wait_for("restarted.*gone")
    assert box.activities() == {} and box.read("got") == b""


def test_a_screen_that_stops_reading_neither_blocks_a_program_nor_grows_the_guest(box):
    """The flood is on the alternate screen: a sanitizer would hoard the history's old blocks."""
    box.start(r"printf '\033[?1049hready';"
              "for n in 1 2; do while [ ! -e go$n ]; do sleep 0.05; done;"
              "yes \"$(seq -s ' ' 25)\" | head -c ${n}0000000; echo done >done$n; done;"
              "echo finished; exec cat")
    screen = box.attach("--bare")
    screen.wait_for("ready")
    screen.process.send_signal(signal.SIGSTOP)
    used = []
    for n in (1, 2):
        (box.files / f"go{n}").touch()
        box.expect(b"done\n", f"done{n}")
        status = box.service.host.shell(
            "box", "cat $(grep -ls Name:.easel-guest /proc/*/status); :")
        used.append(sum(map(int, re.findall(r"RssAnon:\s*(\d+)", status))))
    assert used[0] > 0 and used[1] - used[0] < 4096, "KiB, after 20 MB more"
    screen.process.send_signal(signal.SIGCONT)
    screen.wait_for("finished")


def test_a_temporary_pane_ends_with_a_suspend_and_a_key_starts_a_fresh_shell(world, box):
    box.service.configure(guest="off")
    screen = box.attach(target="box")
    screen.wait_for("temporary")
    screen.type("mark=old; echo $mark-$((1 + 1)) $PWD\r")
    screen.wait_for("old-2 /workspace")
    world.easel("suspend", "box")
    screen.wait_for("suspended, which ended")
    assert box.service.count("resume") == 0
    screen.type("x")
    wait_for(lambda: not re.search("old-2|which ended", screen.text()))
    screen.wait_for(r"[$#]$")
    screen.type("echo ${mark:-new}-$((2 + 2))\r")
    screen.wait_for("^new-4$")
    assert box.service.count("resume") == 1


def test_a_temporary_pane_keeps_up_with_a_flood_and_ends_with_its_screen(box):
    box.service.configure(guest="off")
    screen = box.attach("--bare", target="box")
    screen.type("stty size; seq 200000; echo $$ >pid; echo end-$((1 + 1))\r")
    screen.wait_for("^200000\nend-2$")
    screen.resize(60, 12)
    wait_for(lambda: screen.type("stty size\r") or "12 60" in screen.text())
    screen.process.terminate()
    look = f"kill -0 {int(box.read('pid'))}"
    wait_for(lambda: box.service.host.execute("box", look)["exitCode"] != 0)


KILL_SESSIONS = r"""
for process in /proc/[0-9]*; do
    case $(tr '\0' ' ' <$process/cmdline) in *" link --shared ") kill -9 ${process#/proc/} ;; esac
done 2>/dev/null; true"""


@pytest.fixture
def deaf(world, box):
    """The terminal records, and a connection is up on which nothing comes back."""
    is_deaf = []
    box.record()
    world.hang_up()
    box.service.inject("stream", faults.rewrite_frames(lambda sent: None if is_deaf else sent))
    box.term("capture")
    is_deaf.append(True)


@pytest.mark.parametrize("lost", ["connection", "session", "terminal"])
def test_input_goes_ahead_of_any_answer_and_arrives_once(world, box, deaf, lost):
    sender = world.start("easel", "term", "send", "box:t", "once", stderr=subprocess.PIPE)
    box.expect(b"once")
    sender.send_signal(signal.SIGSTOP)
    if lost != "connection":
        box.service.host.shell("box", KILL_SESSIONS)
    world.hang_up()
    if lost == "terminal":
        box.term("kill")
        box.record()
    sender.send_signal(signal.SIGCONT)
    assert (b"outcome is unknown" in sender.communicate()[1]) == (lost == "terminal")
    assert sender.returncode == (lost == "terminal")
    box.term("send", ".")
    box.expect(b"." if lost == "terminal" else b"once.")


def test_a_kill_goes_ahead_of_any_answer_and_ends_no_namesake(world, box, deaf):
    killer = world.start("easel", "term", "kill", "box:t", stderr=subprocess.PIPE)
    wait_for(lambda: not box.service.host.shell("box", "grep -sx cat /proc/[0-9]*/comm || true"),
             "the program to end")
    killer.send_signal(signal.SIGSTOP)
    box.service.host.shell("box", KILL_SESSIONS)
    world.hang_up()
    box.record()
    killer.send_signal(signal.SIGCONT)
    assert b"outcome is unknown" in killer.communicate()[1]
    box.term("send", "alive")
    box.expect(b"alive")
