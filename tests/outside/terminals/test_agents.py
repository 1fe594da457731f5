"""Agents' signals, replayed: their status, the inbox, and sleeping while they wait."""
import base64
import os
import time

import pytest

from support.wait import wait_for

INTERVAL = 3
BLINK = (r"while :; do printf '\033]0;[ ! ] Action Required\a\rAllow?'; "
         "i=0; while [ $((i += 1)) -lt 50000 ]; do :; done; sleep 0.3; done")


def report(state, message=None, **pairs):
    if message is not None:
        pairs["msg"] = base64.b64encode(message.encode()).decode()
    rest = "".join(f":{key}={value}" for key, value in pairs.items())
    return rf"\033]7501;state={state}{rest}\033\\"


def title(text):
    return rf"\033]0;{text}\a"


def play(box, *acts, name="t"):
    """Prints each act, and waits for a line after it."""
    box.start("stty -echo; " + "".join(f"printf '{act}'; read x; " for act in acts), name=name)


def await_status(box, states, name="t"):
    box.term("wait", "--status", states, "--timeout", "30", name=name)


def entry(box, name="t"):
    return next(each for each in box.world.easel_json("term", "ls") if each["name"] == name)


def inbox(world):
    return [(each["name"], each["status"], each["message"]) for each in world.easel_json("inbox")]


def let_it_sleep(box):
    policy = {"enabled": True, "interval": INTERVAL, "mode": "Memory"}
    box.service.host.on("box", "POST", "/lifecycle", {"autoSuspendPolicy": policy}).checked()


def is_asleep(box):
    return box.service.host.state("box") == "Stopped"


SIGNALS = {
    "claude": (report("working", app="claude-code"),
               report("blocked", "Run make?", app="claude-code", kind="permission"),
               report("done"), "Run make?"),
    "codex": (report("working", app="codex") + title("⠋ work"),
              report("blocked", app="codex") + r" Why: May I?\n" + title("[ ! ] Action Required"),
              report("done") + r"\a", "Why: May I?"),
    "gemini": (title("✦  Working… (w)"),
               r"│ Allow execution? │\n" + title("✋  Action Required (w)"),
               title("◇  Ready (w)"), "Allow execution?"),
}


def test_each_agent_works_asks_and_finishes(world, box):
    for name, (working, blocked, done, question) in SIGNALS.items():
        play(box, working, blocked, done, name=name)
        await_status(box, "working", name)
        box.term("send", "--enter", name=name)
        await_status(box, "blocked", name)
        wait_for(lambda: (name, "blocked", question) in inbox(world), lambda: inbox(world))
        box.term("send", "--enter", name=name)
        await_status(box, "error,done", name)
    assert inbox(world) == [(name, "done", "") for name in SIGNALS]
    assert all(abs(each["since"] - time.time()) < 300 for each in world.easel_json("inbox"))
    assert world.easel_json("ls")[0]["waiting"] == 3
    assert entry(box, "gemini") == {
        "sandbox": "box", "name": "gemini", "activity": "waiting", "status": "done", "message": "",
        "program": "sh", "title": "◇  Ready (w)", "cwd": "/workspace"}
    box.term("send", "x", name="gemini")
    assert box.activities()["gemini"] == "idle"
    assert "box:claude  done" in world.easel("inbox").stdout


def test_the_settings_add_rules(world, box):
    world.write_settings(box.service.section() + "\n[status]\nblocked = ^Stuck*here\n"
                         "screen error = Traceback\n")
    play(box, title("Stuck in here"), title("") + "Traceback")
    await_status(box, "blocked")
    box.term("send", "--enter")
    await_status(box, "error")
    world.write_settings("[status]\nbusy = x\n" + box.service.section())
    world.easel("exec", "box", "--", "true")
    wait = world.easel("term", "wait", "box:t", "--status", "error", status=1)
    for done in (world.easel("ls"), wait):
        assert "line 2: 'busy' is not a status" in done.stderr


def test_waiting_for_a_status_ends_as_documented(box):
    play(box, report("working"))
    box.term("wait", "--status", "done", "--timeout", "0.5", status=124)
    box.term("wait", "--status", "done,busy", status=2)
    box.term("wait", "--status", "done", "--idle", status=2)
    box.term("send", "--enter")
    box.term("wait")
    box.term("wait", "--status", "done,idle,working", status=1)
    box.start(f"printf '{report('done')}'", name="brief")
    box.term("wait", name="brief")
    await_status(box, "done", "brief")


def test_a_status_lapses_when_its_program_leaves_the_foreground(box):
    (box.files / "agent").write_text(f"printf '{report('blocked')}{title('✦ busy')}'; read x")
    box.term("new")
    for line, key in [("sh agent", "C-c"), ("sh agent", "C-z"), ("sh agent; cat", "Enter")]:
        box.term("send", "--enter", line)
        await_status(box, "blocked")
        box.term("send", "--key", key)
        wait_for(lambda: entry(box)["status"] != "blocked", lambda: entry(box))
    await_status(box, "idle")


def test_the_query_is_answered_and_nobody_is_looking(box):
    box.record(r"\033]7501;?\a\033[c\033[?1004h")
    wait_for(lambda: box.read("got").endswith(b"c\033[O"), lambda: box.read("got"))
    assert box.read("got").startswith(b"\033]7501;?:states=")


def test_a_waiting_agent_sleeps_and_its_answer_wakes_it(world, box):
    box.start(f"printf '{report('blocked', 'May I?')}'; exec 3<&0; cat <&3 >got & {BLINK}")
    await_status(box, "blocked")
    let_it_sleep(box)
    world.easel("mount")
    wait_for(lambda: is_asleep(box), "the suspend")
    assert inbox(world) == [("t", "blocked", "May I?")]
    assert world.easel_json("ls")[0]["waiting"] == 1
    assert box.service.count("resume") == 0
    box.term("send", "--enter", "yes")
    box.expect(b"yes\n")


def test_polling_the_inbox_does_not_keep_it_awake(world, box):
    play(box, report("blocked"))
    await_status(box, "blocked")
    let_it_sleep(box)
    wait_for(lambda: inbox(world) and world.easel("ls") and is_asleep(box), "the suspend")


def test_an_agent_that_thinks_in_silence_stays_awake(world, box):
    play(box, report("working"))
    await_status(box, "working")
    world.easel("mount")
    wait_for(box.service.open_streams, "the mount's link")
    box.service.edit_sandboxes(lambda sandbox: sandbox.update(
        lifecycle={"autoSuspendPolicy": {"enabled": True, "interval": 2, "mode": "Memory"}}))
    world.easel("unmount")
    world.easel("mount")
    before = box.service.count("stat")
    wait_for(lambda: box.service.count("stat") >= before + 7 or box.service.count("stop"))
    assert box.service.count("stop") == 0
    world.easel("suspend", "box")
    assert inbox(world) == [("t", "unknown", "")]
    assert world.easel_json("ls")[0]["waiting"] == 0


def test_a_suspend_notes_who_waits_and_on_what_screen(world, box):
    box.start(f"until [ -e go ]; do sleep 0.1; done; printf 'Drop it?{report('blocked')}'; "
              ": >said; read x")
    (box.files / "go").touch()
    wait_for((box.files / "said").exists)
    world.easel("suspend", "box")
    assert [status for _, status, _ in inbox(world)] == ["blocked"]
    box.attach().wait_for("^Drop it")
    assert box.service.count("resume") == 0


def test_a_mount_sends_the_notice_once(world, box):
    log = world.work / "notices"
    world.write_settings(f"{box.service.section()}\n[mux]\nnotify_command = echo >>{log}\n")
    play(box, "", report("blocked", "$(id)?"), report("done"))
    world.easel("mount")
    for count in (1, 2):
        box.term("send", "--enter")
        wait_for(lambda: log.exists() and log.read_text().count("\n") == count)
    assert log.read_text() == "box:t needs an answer: $(id)?\nbox:t is done\n"


def test_an_older_daemon_keeps_its_terminals_beside_the_new_ones(world, box):
    """The daemon is made to hold only the names that the first release's does."""
    box.term("new", "--", "sh", "-c", r"echo $PPID.; printf '\a'; cat", name="0")
    box.term("wait", "--for", r"\d\.", name="0")
    for path in box.service.host.path("box", "/tmp").glob(".easel-*/*/terminals-2.*"):
        path.unlink()
    assert world.easel("term", "new", "box").stdout == "box:1\n"
    assert box.daemon_pid() != int(float(box.term("capture", name="0")))
    assert list(box.activities().items())[0] == ("0", "waiting")
    assert "exists" in world.easel("term", "new", "box:0", status=1).stderr
    box.term("send", "--enter", "still here", name="0")
    box.attach(target="box").wait_for("still here\nstill here")
    box.term("kill", name="0")
    wait_for(lambda: list(box.activities()) == ["1", "parent"], box.activities)


@pytest.fixture
def uploads(box):
    return box.service.host.path("box", "/root/.local/state/easel/uploads-1")


def test_a_file_is_uploaded_outside_the_root_and_pasted(world, box, uploads):
    content = os.urandom(300_000)
    (world.work / "it's $a né.bin").write_bytes(content)
    box.record(r"\033[?2004h")
    box.term("send", "--file", "it's $a né.bin", "look")
    [stored] = uploads.glob("*/*")
    assert stored.read_bytes() == content
    inside = f"/root/.local/state/easel/uploads-1/{stored.parent.name}/it_s__a_né.bin"
    box.expect(f"\033[200~{inside}\033[201~ look".encode())
    assert os.listdir(box.files) == ["got"]
    with open(world.work / "huge", "wb") as huge:
        huge.truncate(513 << 20)
    for path, cause in [("missing", "No such file"), (".", "not a file"), ("huge", "512 MiB")]:
        assert cause in world.easel("term", "send", "box:t", "--file", path, status=1).stderr


def test_uploads_are_bounded_and_expire(world, box, uploads):
    box.record()
    for name, days, size in [("stale", 8, 1), ("old", 2, 600 << 20), ("new", 1, 600 << 20)]:
        (uploads / name).mkdir(parents=True)
        with open(uploads / name / "file", "wb") as file:
            file.truncate(size)
        os.utime(uploads / name, (time.time() - days * 86400,) * 2)
    (world.work / "empty").touch()
    box.term("send", "--file", "empty")
    assert sorted(path.name for path in uploads.glob("*/*")) == ["empty", "file"]
    assert (uploads / "new").exists()
