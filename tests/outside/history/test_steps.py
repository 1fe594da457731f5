"""What becomes a step, and whose it is."""
import os
import time

from support.mounted import KILL_GUEST
from support.wait import wait_for


def test_turns_saves_and_other_changes_are_steps_of_their_own(box):
    box.begin("echo old >a; echo old >b").mount()
    box.world.easel("exec", "box", "--", "sh", "-c", "echo new >a")
    box.turn("mkdir -p src/deep empty; echo x >src/deep/c; rm b; touch gone; rm gone")
    box.sh("echo mine >d; mv a src/a")
    box.world.easel("cp", box.world.config / "easel/config", "box:~/")
    assert box.outline() == [("you", ["a", "d", "src/a"]), ("agent", ["b", "empty", "src/deep/c"]),
                             ("sandbox", ["a"])]
    you, agent, sandbox = box.steps()
    assert (you["terminal"], agent["terminal"]) == (None, "t")
    assert abs(agent["time"] - time.time()) < 300
    assert box.steps("a") == [{**you, "files": ["a"]}, sandbox]
    assert [step["files"] for step in box.steps(f"{box.here}/src/")] == [["src/a"], ["src/deep/c"]]
    assert "agent in t  b, empty, src/deep/c" in box.easel("log").stdout


def test_a_turn_lasts_through_questions_and_quiet_and_a_burst_does_not(box):
    box.begin()
    box.act("say working; echo 1 >a; say blocked")
    assert [(step["files"], step["running"]) for step in box.steps()] == [(["a"], True)]
    box.act("say working; echo 2 >b; say error")
    box.remote("echo 1 >c; sleep 0.7; echo 2 >d; sleep 4; echo 3 >e")
    assert box.outline() == [("sandbox", ["e"]), ("sandbox", ["c", "d"]), ("agent", ["a", "b"])]


def test_a_turn_that_is_over_when_it_is_heard_of_has_what_changed_just_before(box):
    def is_the_agents():
        box.act(r"echo $number >a; printf '\033]7501;state=%s\033\\' working done")
        return box.outline()[0] == ("agent", ["a"])

    box.begin()
    wait_for(is_the_agents, "a turn that is read within a tenth of a second")


def test_a_rule_for_questions_alone_makes_no_turns(box):
    box.world.write_settings(box.service.section() + "[status]\nscreen blocked = May I?\n")
    box.begin()
    box.act(r"printf 'May I\077\n'")
    box.world.easel("term", "wait", "box:t", "--status", "blocked", "--timeout", "60")
    box.act(r"echo 1 >a; printf '\033[2J'")
    assert box.outline() == [("sandbox", ["a"])]


def test_what_two_agents_change_at_once_is_said_to_be_shared(box):
    box.begin()
    box.act("say working; echo 1 >first", "one")
    box.steps()
    box.turn("echo 2 >second", "two")
    box.act("echo 3 >third; say done", "one")
    assert [(step["terminals"], step["files"]) for step in box.steps()] == [
        (["one"], ["first", "third"]), (["one", "two"], ["second"])]
    shared = box.steps()[1]
    assert shared["terminal"] == "one, two"
    assert "shared: the agents in one and two" in box.easel("diff", shared["id"]).stderr
    assert "shared" in box.easel("undo", shared["id"]).stderr


def test_what_is_left_out_is_named_and_left_alone(box):
    box.begin("printf '.env\\nnode_modules/\\n' >.gitignore; echo key >.env; git init -q;"
              "mkdir -p node_modules/a/b; echo 1 >node_modules/a/b/c; truncate -s 17M old.bin")
    box.turn("echo other >.env; echo 2 >node_modules/a/b/c; git add .gitignore; rm old.bin;"
             "truncate -s 16M fits.bin; truncate -s 16777217 new.bin")
    step, = box.steps()
    assert step["files"] == [".env", "fits.bin"]
    assert [each["path"] for each in step["left_out"]] == [
        ".git", "new.bin", "node_modules", "old.bin"]
    for command in ["diff", "undo"]:
        said = box.easel(command).stderr
        assert all(name in said for name in [".git", "new.bin (over 16 MiB)", "node_modules"])
    assert box.text(".env") == "key\n" and box.text("node_modules/a/b/c") == "2\n"
    assert [path.name for path in box.there.glob("*.bin")] == ["new.bin"]


def test_a_change_of_the_rules_is_no_change_of_the_files(box):
    box.begin("mkdir out lib; echo 1 >out/a; echo 1 >lib/a; echo /out >.gitignore")
    assert box.step("echo lib >.gitignore")["files"] == [".gitignore"]
    step = box.step("echo 2 >out/a; echo 2 >lib/a")
    assert (step["files"], step["left_out"]) == (["out/a"], [{"path": "lib", "why": "ignored"}])
    box.easel("undo")
    assert box.text("out/a") == "1\n"


def test_it_records_alone_and_across_a_suspend_and_a_restart(box):
    box.begin("echo 0 >a")
    box.act('echo "ran $number."; until [ -e /tmp/go ]; do sleep 0.05; done;'
            'say working; echo 1 >a; say done')
    box.service.host.stop("box")
    box.service.host.resume("box")
    box.remote("touch /tmp/go")
    ledger, = box.store.glob("history-1/*/ledger")
    wait_for(lambda: b"\x01t" in ledger.read_bytes(), "the turn to be stored")
    box.remote(KILL_GUEST)
    with open(ledger, "ab") as file:
        file.write(b"\x07\x7fhalf a batch")
    box.remote("echo 2 >b")
    assert box.outline() == [("sandbox", ["b"]), ("agent", ["a"])]
    box.easel("undo")
    assert box.text("a") == "0\n"


def test_a_recorder_that_is_killed_in_a_turn_comes_back(box):
    box.begin()
    box.act("say working")
    before = box.recorders()
    box.remote(f"kill -9 {before[0]}")
    wait_for(lambda: box.recorders() not in ([], before), "another recorder")
    box.act("echo 1 >a; say done")
    assert box.outline() == [("agent", ["a"])]


def test_a_recorder_that_hangs_holds_no_save_up_and_blames_nobody_else(box):
    box.begin("echo 0 >a").mount()
    box.signal_recorder("STOP")
    box.sh("echo mine >a")
    box.sync()
    assert box.text("a") == "mine\n"
    box.signal_recorder("CONT")
    assert box.outline() == [("you", ["a"])]


def test_a_long_run_of_removals_in_a_turn_is_yours_and_what_follows_is_not(box):
    box.begin("for d in t/a t/b t/c; do mkdir -p $d; "
              "for n in $(seq 99); do echo $n >$d/$n; done; done")
    before = box.mount().tree()
    box.act("say working; echo early >other")
    box.sh("rm -rf t; echo mine >note")
    box.sync()
    box.act("mkdir -p t/c; echo late >t/c/99; say done")
    steps = {step["by"]: step for step in box.steps()}
    assert steps.keys() == {"you", "agent"} and steps["agent"]["files"] == ["other", "t/c/99"]
    assert len(steps["you"]["files"]) == 3 * 99 + 1
    for by in ("agent", "you"):
        box.easel("undo", steps[by]["id"])
    assert box.tree() == before


def test_an_idle_recorder_never_wakes(box):
    box.begin("echo 0 >a")
    pid, = box.recorders()
    wait_for(lambda: box.remote(f"a=$(grep ctxt /proc/{pid}/status); sleep 2;"
                                f'[ "$a" != "$(grep ctxt /proc/{pid}/status)" ] || echo still'))


def test_it_can_be_turned_off_and_needs_the_guest(box):
    box.begin()
    box.service.configure(undo="off")
    for command in ["log", "diff", "undo"]:
        assert "undo = off" in box.easel(command, status=1).stderr
    box.easel("exec", "--", "true")
    wait_for(lambda: not box.recorders(), "the recorder to leave")
    ledger, = box.store.glob("history-1/*/ledger")
    os.utime(ledger, (0, time.time() - 8 * 86400))
    box.easel("exec", "--", "true")
    wait_for(lambda: not ledger.parent.exists(), "the history to expire")
    box.service.configure(guest="off", undo="on")
    assert "needs the guest" in box.easel("log", status=1).stderr
