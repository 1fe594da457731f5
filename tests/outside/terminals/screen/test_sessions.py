"""Sessions, screens that share one, panes on the laptop, and where new panes start."""
import json
import threading

import pytest

from support.service import faults
from support.wait import wait_for

PROMPT = r"box:/workspace[#$]"


def test_two_screens_stay_in_step_whichever_leaves_last(box, attach):
    first = attach("box")
    first.wait_for(PROMPT)
    second = attach("box:0")
    second.wait_for(PROMPT)
    first.command("new-window -n one 'echo made-first; cat'")
    second.command("new-window -n two cat")
    for user in (first, second):
        user.wait_for_bar(r"(?=.*\d:one)(?=.*\d:two)")
    second.wait_for_bar(r"two\*")
    first.command("split-window -h 'echo beside; cat'")
    second.command("select-window -t one")
    second.wait_for("^made-first +│beside")
    first.command("kill-window -t two; rename-window uno")
    second.wait_for_bar(r"^(?!.*two).*uno\*")
    first.command("new-window -d -n last cat")
    wait_for(lambda: len(box.activities()) == 4, box.activities)
    first.detach()
    second.detach()
    attach().wait_for_bar(r"(?=.*uno\*)(?=.*last)")
    assert len(box.activities()) == 4


def test_a_screen_that_joins_leaves_alone_a_pane_that_another_is_starting(world, box, attach):
    box.service.host.create("web")
    release = threading.Event()
    box.service.inject("stream", faults.hold(release), times=None)
    first = attach("box")
    layout = world.state / "easel/screen/layout.json"
    wait_for(layout.exists, "the saved layout")
    second = attach("web")
    second.command("rename-window joined")
    wait_for(lambda: "joined" in layout.read_text(), layout.read_text)
    assert len(json.loads(layout.read_text())["windows"]) == 2
    release.set()
    for user in (first, second):
        user.wait_for_bar(r"(?=.*\d:box:0)(?=.*\d:joined)")


def test_sessions_are_made_switched_renamed_and_chosen(world, box, attach):
    user = attach("box", "--session", "work")
    user.type("echo in-work$((1))\r")
    user.wait_for("^in-work1")
    user.command("new-session -s play")
    user.type("echo in-play$((1))\r")
    user.wait_for("^in-play1")
    assert "in-work1" not in user.text()
    user.command("new-session -d -s third 'echo in-third; cat'")
    user.press("(")
    user.wait_for("^in-work1")
    user.command("switch-client -t third")
    user.wait_for("^in-third")
    user.command("new-session -s work")
    user.wait_for_bar("there is a session work already")
    other = attach("--session", "play")
    other.wait_for("^in-play1")
    user.command("switch-client -t pl; rename-session fun")
    user.command("new-window -n shared cat")
    other.wait_for_bar("1:shared")
    user.press("S")
    user.wait_for(r"(?s)fun: 2 windows \(attached\).*third: 1 window.*work: 1 window")
    user.type("/work:0\r")
    user.wait_for("^in-work1")
    user.command("kill-session -t third")
    wait_for(lambda: len(box.activities()) == 3, box.activities)
    user.detach()
    attach().wait_for("^in-work1")


def test_a_session_needs_a_proper_name(world, box):
    user = box.attach("--session", "../up")
    user.wait_for("without a colon or slash")
    assert user.process.wait(30) != 0


def test_a_layout_of_the_first_release_opens(world, box, attach):
    box.start("echo kept; exec cat")
    terminal = world.easel_json("term", "ls")[0]
    sandbox = world.easel_json("ls")[0]
    layout = world.state / "easel/screen/layout.json"
    layout.parent.mkdir(parents=True, exist_ok=True)
    pane = {"provider": sandbox["provider"], "sandbox": sandbox["id"], "id": "0"}
    layout.write_text(json.dumps({"version": 1, "windows": [{
        "share": 1, "stacked": False, "number": 4, "name": "old", "zoomed": False,
        "tiles": [{"share": 31, "visit": 2, "terminal": terminal["name"], **pane},
                  {"share": 50, "visit": 1, "terminal": "u", **pane}]}]}))
    user = attach()
    user.wait_for(r"^kept {26}│.*workspace")
    user.wait_for_bar(r"4:old\*")


def test_a_new_pane_starts_in_the_directory_of_the_old(box, attach):
    (box.files / "a dir/below").mkdir(parents=True)
    user = attach("box")
    user.type("cd 'a dir'\r")
    user.wait_for("a dir[#$]")
    user.command("split-window 'echo one $PWD.; cat'")
    user.wait_for(r"^one /workspace/a dir\.")
    user.command("new-window 'echo two $PWD.; cat'")
    user.wait_for(r"^two /workspace/a dir\.")
    user.command("new-window -c '#{pane_current_path}/below' 'echo three $PWD.; cat'")
    user.wait_for(r"^three /workspace/a dir/below\.")
    user.command("new-window -c /missing 'echo four $PWD.; cat'")
    user.wait_for(r"^four /workspace\.")


@pytest.fixture
def mounted(world, box):
    point = world.work / "mnt"
    point.mkdir()
    world.easel("mount", point)
    return point / "box"


def test_a_pane_on_the_laptop_starts_under_the_mount(world, box, mounted, attach):
    (box.files / "src/deep").mkdir(parents=True)
    user = attach("box", columns=200, env={"SHELL": "/bin/sh"})
    user.type("cd src\r")
    user.wait_for("src[#$]")
    user.command("split-window -L")
    user.type("echo saved >note; cd deep; echo at $PWD.\r")
    user.wait_for(f"at {mounted}/src/deep\\.")
    user.wait_for_bar(r"\(laptop\)")
    box.expect(b"saved\n", "src/note")
    user.command("new-window 'echo back in $PWD.; cat'")
    user.wait_for(r"^back in /workspace/src/deep\.")
    user.command("new-window -c /etc 'echo out; cat'")
    user.wait_for("^out")
    user.command("new-window -L -c '#{pane_current_path}' 'echo not $PWD.; read x'")
    user.wait_for(f"^not {mounted}\\.")
    user.type("\r")
    user.wait_for("^out")


def test_a_pane_on_the_laptop_outlasts_a_switch_and_its_stand_in(world, box, attach):
    user = attach("box", env={"SHELL": "/bin/sh"})
    user.command("new-window -L -n edit")
    user.wait_for_bar("box is not mounted")
    user.type("x=mine; echo set$((1))\r")
    user.wait_for("set1")
    user.command("new-session -s other; switch-client -l")
    user.type("echo $x-still\r")
    user.wait_for("mine-still")
    other = attach(env={"SHELL": "/bin/sh"})
    other.wait_for_bar("1:edit")
    other.command("kill-window -t edit")
    user.wait_for_bar(r"^(?!.*edit).*laptop")
    user.type(f"(trap 'echo >{world.work}/hung-up' HUP; echo $x-even-now; sleep 60)\r")
    user.wait_for("mine-even-now")
    user.detach()
    wait_for((world.work / "hung-up").exists, "the hangup")


def test_a_run_of_resizes_reaches_the_program_as_a_few(box, attach):
    box.start("""exec python3 -c "
import os, signal
signal.signal(signal.SIGWINCH, lambda *_: print('size', *os.get_terminal_size(), flush=True))
print('ready')
while True: signal.pause()
" """)
    user = attach("box:t", rows=60)
    user.wait_for("(?s)ready.*size 80 59")
    for columns in range(81, 121):
        seen = len(user.output)
        user.resize(columns, 60)
        wait_for(lambda: len(user.output) > seen, "a frame")
    user.wait_for("size 120 59")
    assert user.text().count("size") < 15
