"""`easel term`, as a script uses it."""
import os
import shutil
import socket
import struct

import pytest

from support.wait import wait_for


def test_a_shell_is_started_driven_read_and_killed(world, box):
    assert world.easel("term", "new", "box").stdout == "box:0\n"
    box.term("send", "--enter", "echo $((6 * 7)) $TERM $PWD $(stty size)", name="0")
    box.term("wait", "--for", r"^\d+ xterm", name="0")
    assert "\n42 xterm-256color /workspace 24 80\n" in box.term("capture", name="0")
    [entry] = world.easel_json("term", "ls")
    assert entry.keys() >= {"sandbox", "name", "activity"}
    assert (entry["sandbox"], entry["name"]) == ("box", "0")
    box.term("kill", name="0")
    assert box.activities() == {}


def test_a_program_that_exits_leaves_its_screen_and_status(world, box):
    box.term("new", "--", "sh", "-c", 'printf "%s|" "$@"; exit 7', "sh", "a b", "", "$HOME", "日本")
    box.term("wait", status=7)
    assert box.term("capture") == "a b||$HOME|日本|\n"
    assert box.activities() == {"t": "exited"}
    assert "exited" in world.easel("term", "send", "box:t", "x", status=1).stderr
    assert "without showing" in world.easel("term", "wait", "box:t", "--for", "z", status=1).stderr
    box.start("kill -9 $$", name="shot")
    box.term("wait", name="shot", status=137)


def test_a_child_left_behind_does_not_hide_the_exit(box):
    box.start("trap '' HUP; (while :; do echo more; sleep 0.05; done) & exit 3")
    box.term("wait", "--timeout", "20", status=3)


def test_a_program_that_closes_its_streams_can_still_use_its_terminal(box):
    box.start("exec <&- >&- 2>&-; while [ ! -e go ]; do sleep 0.05; done; echo back >/dev/tty;"
              "exec sleep 1000")
    box.term("send", "x")
    (box.files / "go").touch()
    box.wait_for("back")


def test_new_starts_a_program_and_says_how_to_keep_it_awake(world):
    made = world.easel("new", "own", "--", "sh", "-c", "echo started; exit 4")
    assert "easel attach own:0" in made.stderr and "easel hold own" in made.stderr
    world.easel("term", "wait", "own:0", status=4)
    assert world.easel("term", "capture", "own:0").stdout == "started\n"


def test_kill_ends_a_program_that_ignores_the_hangup(box):
    box.start("trap '' HUP; echo $$ >pid; echo ready; while :; do sleep 1; done")
    box.wait_for("ready")
    box.term("kill")
    assert box.service.host.execute("box", f"kill -0 {int(box.read('pid'))}")["exitCode"] != 0


def test_history_is_captured_and_searched(world, box):
    box.start("printf 'first %0100d last\\n' 0; seq 9000")
    box.wait_for("^first 0{100} last$")
    box.term("wait")
    assert box.term("capture").split() == [str(n) for n in range(8978, 9001)]
    assert box.term("capture", "--history").splitlines()[2:] == [str(n) for n in range(1, 9001)]

    world.write_settings(box.service.section() + "[mux]\nhistory = 5\n")
    box.start("seq 100", name="short")
    box.term("wait", name="short")
    assert box.term("capture", "--history", name="short").split()[0] == "73"


def test_activity_is_kept_with_nobody_attached(world, box):
    box.start("while :; do echo busy; sleep 0.2; done", name="busy")
    box.start(r"printf '\033]9;May I \033\\'; read answer; exec sleep 1000", name="asks")
    box.start("echo once; exec sleep 1000")
    box.term("wait", "--idle", "--timeout", "30")
    assert box.activities() == {"busy": "working", "asks": "waiting", "t": "idle"}
    assert "May I" in world.easel("term", "ls").stdout
    box.term("wait", "--idle", "--timeout", "1", name="busy", status=124)
    box.term("send", "--enter", name="asks")
    assert box.activities()["asks"] != "waiting"


def test_keys_and_text_are_encoded_for_the_program(box):
    box.record(r"\033[>1u\033[?2004h")
    box.term("send", "--key", "S-Enter", "--key", "Up", "typed\n")
    box.term("send", "--enter", "one\ntwo")
    box.expect(b"typed\n\033[13;2u\033[A\033[200~one\ntwo\033[201~\r")


def test_enter_comes_apart_from_its_paste_even_for_a_slow_reader(box):
    box.start("stty raw -echo; echo ready; while [ ! -e go ]; do sleep 0.05; done; sleep 0.5;"
              "dd bs=100 count=1 of=first; dd bs=100 count=1 of=second")
    box.wait_for("ready")
    (box.files / "go").touch()
    box.term("send", "--enter", "prompt")
    box.term("wait")
    assert (box.read("first"), box.read("second")) == (b"prompt", b"\r")


def test_enter_waits_until_a_slow_program_has_shown_the_paste(box):
    box.start(r"stty raw -echo; printf '\033[?2004hready'; dd bs=100 count=1 of=first 2>/dev/null;"
              "timeout --foreground 0.7 cat >early; printf shown; dd bs=100 count=1 of=second")
    box.wait_for("ready")
    box.term("send", "--enter", "prompt")
    box.term("wait", "--timeout", "20")
    assert (box.read("early"), box.read("second")) == (b"", b"\r")


def test_a_silent_program_is_listed_by_its_own_name(world, box):
    for _ in range(6):
        world.easel("term", "new", "box", "--", "sleep", "1000")
    wait_for(lambda: {each["program"] for each in world.easel_json("term", "ls")} == {"sleep"})


def test_queries_are_answered_with_nobody_attached(box):
    box.start(r"stty raw -echo; printf '\033]52;c;?\a\033[?2026$p\033[6n'; exec cat >got")
    box.expect(b"\033[?2026;2$y\033[1;1R")


def test_terminals_outlast_a_suspend_and_listing_wakes_nothing(world, box):
    box.record()
    world.easel("suspend", "box")
    assert box.activities() == {"t": "idle"}
    assert box.service.count("resume") == 0
    box.term("send", "awake")
    box.expect(b"awake")
    assert box.service.count("resume") == 1


def test_clients_that_start_together_share_one_daemon(world, box):
    makers = [world.start("easel", "term", "new", "box", "--", "cat") for _ in range(3)]
    assert [maker.wait(60) for maker in makers] == [0, 0, 0]
    assert box.activities().keys() == {"0", "1", "2"}


def test_a_client_with_another_guest_keeps_the_daemons_terminals(world, box):
    box.record()
    newer = world.top / "newer"
    newer.mkdir()
    shutil.copy(world.build / "easel", newer)
    [guest] = [path for path in world.build.glob("easel-guest-*") if path.is_file()]
    with open(shutil.copy(guest, newer), "ab") as changed:
        changed.write(b"another hash")
    uploads = box.service.count("write")
    world.run(newer / "easel", "term", "send", "box:t", "still there")
    assert box.service.count("write") > uploads
    box.expect(b"still there")


def test_the_daemon_refuses_a_newer_protocol_and_keeps_its_terminals(box):
    box.record()
    [path] = box.files.parent.glob("tmp/.easel-*/*/terminals.socket")
    folder = os.open(path.parent, os.O_PATH)  # The whole path is too long for a socket.
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.settimeout(30)
        daemon.connect(f"/proc/self/fd/{folder}/{path.name}")
        os.close(folder)
        for message in [b"\x01/", b"\x02\x02"]:  # The directory; a listing, in version 2.
            daemon.sendall(struct.pack("<I", len(message)) + message)
        assert b"held by an older easel" in daemon.recv(4096)
    box.term("send", "still there")
    box.expect(b"still there")


def test_a_wait_sits_out_a_cut_link(world, box):
    box.start("while [ ! -e go ]; do sleep 0.05; done; exit 5")
    world.hang_up()
    wait_for(lambda: box.service.open_streams() == 0)
    box.service.forget()
    waiter = world.start("easel", "term", "wait", "box:t")
    wait_for(box.service.open_streams)
    box.service.cut_streams()
    (box.files / "go").touch()
    assert waiter.wait(30) == 5


def test_a_script_with_no_interpreter_line_runs_on_its_own_terminal(world, box):
    (box.files / "script").write_text(': </dev/tty && exit "$1"')
    (box.files / "script").chmod(0o755)
    world.easel("term", "new", "box:t", "--", "./script", "7")
    world.easel("term", "wait", "box:t", status=7)


def test_failures_name_their_cause(world, box):
    box.start("cat")
    for arguments, cause in [
            (["new", "box:t"], "exists"),
            (["new", "box:u", "--", "no-such-program"], "cannot run no-such-program"),
            (["capture", "box:u"], "no such terminal"),
            (["kill", "elsewhere:t"], "elsewhere")]:
        [line] = world.easel("term", *arguments, status=1).stderr.splitlines()
        assert cause in line
    box.service.configure(guest="off")
    assert "guest" in world.easel("term", "new", "box", status=1).stderr


@pytest.mark.parametrize("arguments, cause", [
    (["kill", "box"], "NAME:TERM"),
    (["new", "box:a/b"], "terminal's name"),
    (["send", "box:t"], "nothing to send"),
    (["send", "box:t", "--key", "Entr"], "not a key"),
    (["wait", "box:t", "--for", "("], "regular expression"),
    (["wait", "box:t", "--for", "a", "--idle"], "not both"),
])
def test_wrong_usage(world, arguments, cause):
    assert cause in world.easel("term", *arguments, status=2).stderr


def test_ls_from_another_computer_finds_terminals_and_installs_no_guest(world, box):
    colleague = box.service.host.create("colleague")
    box.start("exec sleep 1000")
    shutil.rmtree(world.cache / "easel")
    shutil.rmtree(world.state / "easel")
    assert box.activities().keys() == {"t"}
    assert [request.verb for request in box.service.seen() if colleague in request.path] == ["stat"]
    assert [entry["name"] for entry in world.easel_json("term", "ls", "box")] == ["t"]
