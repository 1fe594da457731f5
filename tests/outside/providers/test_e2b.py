"""The provider of type e2b, against the tests' own server."""
import json
import subprocess
import time

import pytest

from support.e2b import KEY, OLDER
from support.wait import wait_for

EITHER_SERVER = pytest.mark.parametrize("habits", [{}, OLDER], ids=["recent", "older"])


def inside(world, line, name="box", **options):
    return world.easel("exec", name, "--", "sh", "-ec", line, **options)


def seconds_left(e2b, name="box"):
    return e2b.box(name).deadline - time.time()


def start_echo(world):
    """Returns the command, and a function that sends a line through it."""
    command = world.start("easel", "exec", "box", "--", "cat", text=True, bufsize=1,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def echo(line):
        print(line, file=command.stdin)
        assert command.stdout.readline() == line + "\n"

    echo("first")
    return command, echo


@EITHER_SERVER
def test_a_sandbox_lives_sleeps_wakes_and_goes(world, e2b, habits):
    e2b.behave(**habits, page_size=1)
    e2b.create("other", autoPause=True)
    world.easel("new", "box", "--idle", "2m", "--env", "GIVEN=1 2")
    box = e2b.box("box")
    assert box.body["autoPause"] and box.token and 60 < seconds_left(e2b) <= 120
    assert inside(world, 'echo "$GIVEN" >note; pwd').stdout == "/workspace\n"
    world.hang_up()
    world.easel("suspend", "box")
    assert world.states() == {"box": "suspended", "other": "running"} and box.state == "paused"
    done = inside(world, "cat note; exit 3", status=3)
    assert (done.stdout, done.stderr) == ("1 2\n", "")
    world.hang_up()
    wait_for(lambda: not any(process.runs for process in box.processes.values()), "no leftovers")
    assert all("X-API-Key" not in each.headers for each in e2b.seen("start input close signal"))
    world.easel("rm", "box", "--yes")
    assert world.states() == {"other": "running"}


def test_the_key_and_the_endpoints_come_from_the_usual_places(world, e2b):
    world.write_settings("[provider cloud]\ntype = e2b\n")
    world.env.update(E2B_API_URL=e2b.url, E2B_SANDBOX_URL=e2b.envd_url)
    assert "E2B_API_KEY" in world.easel("ls", status=1).stderr
    (world.home / ".e2b").mkdir()
    (world.home / ".e2b/config.json").write_text(json.dumps({"teamApiKey": KEY}))
    world.easel("new", "box")
    said = world.easel("ls", "--verbose", env={"E2B_API_KEY": "e2b_canary"}, status=1).stderr
    assert "from E2B_API_KEY" in said and "canary" not in said
    world.write_settings(e2b.section(api_key_command="echo e2b_canary >&2; false"))
    said = world.easel("ls", env={"E2B_API_KEY": KEY}, status=1).stderr
    assert "api_key_command" in said and "canary" not in said
    world.write_settings("[provider cloud]\ntype = e2b\n")
    assert "https" in world.easel("ls", env={"E2B_API_URL": "http://far.test"}, status=1).stderr


def test_what_cannot_be_made_is_named(world, e2b):
    assert "template" in world.easel("new", "box", "--cpu", "2", status=2).stderr
    assert "'rust' not found" in world.easel("new", "box", "--image", "rust", status=1).stderr
    e2b.inject("create", 429, headers={"Should-Retry": "false"}, times=None)
    e2b.requests.clear()
    assert "too many" in world.easel("new", "box", status=1).stderr
    assert e2b.count("create") == 1 and not e2b.control.boxes


@EITHER_SERVER
def test_lost_answers_make_one_sandbox(world, e2b, habits):
    e2b.behave(**habits)
    e2b.inject("create", 503, times=1 - e2b.habits.is_recent)
    for verb in ["create", "pause", "connect", "delete"]:
        e2b.inject(verb, 504, after_effect=True)
    e2b.inject("start", 502, times=2)
    world.easel("new", "box")
    assert len(e2b.control.boxes) == 1
    world.easel("suspend", "box")
    world.easel("resume", "box")
    assert e2b.box("box").state == "running"
    world.easel("rm", "box", "--yes")
    assert not e2b.control.boxes


def test_input_whose_fate_is_unknown_arrives_once(world, e2b):
    e2b.behave(holds_bodies_back=True)
    world.easel("new", "box")
    command, echo = start_echo(world)
    for number, after_effect in enumerate([True, False]):
        e2b.inject("input", 502, after_effect=after_effect)
        echo(f"line {number}")
    e2b.cut_streams("box")
    echo("after the cut")
    command.stdin.close()
    assert command.stdout.read() == "" and command.wait(30) == 0
    processes = e2b.box("box").processes
    world.hang_up()
    wait_for(lambda: not any(process.runs for process in processes.values()), "no leftovers")


def test_input_is_streamed_where_a_stream_gets_through(world, e2b):
    def is_streamed():
        calls = e2b.count("input")
        echo("a line")
        return e2b.count("input") == calls

    world.easel("new", "box")
    command, echo = start_echo(world)
    wait_for(is_streamed)
    echo("x" * 50_000)
    e2b.inject("feed", 413, times=None)
    e2b.cut_streams("box")
    echo("after a refusal")
    assert not is_streamed()
    command.stdin.close()
    assert command.stdout.read() == "" and command.wait(30) == 0


def test_a_use_moves_the_deadline_only_forward_whatever_the_clocks_say(world, e2b):
    world.easel("new", "box", "--idle", "2m")
    for skew, before, after in [(600, 60, 120), (-600, 400, 400)]:
        e2b.behave(skew=skew)
        e2b.set_deadline("box", before)
        inside(world, "true")
        assert after - 40 < seconds_left(e2b) <= after


def test_work_keeps_it_running_and_quiet_ends_in_a_pause(world, e2b):
    world.easel("new", "box")
    world.easel("mount")
    assert list((world.home / "easel/box").iterdir()) == []
    command, _ = start_echo(world)
    e2b.box("box").body["metadata"]["easel-idle"] = "7"
    e2b.set_deadline("box", 8)
    first_deadline = e2b.box("box").deadline
    e2b.cut_streams("box")
    wait_for(lambda: time.time() > first_deadline + 0.5)
    assert not e2b.control.expired and e2b.count("pause") == 0
    command.stdin.close()
    wait_for(lambda: e2b.box("box").state == "paused")


def test_a_reconnect_wakes_nothing_even_with_auto_resume(world, e2b):
    e2b.create("box", autoPause=True, autoResume={"enabled": True})
    world.easel("mount")
    assert list((world.home / "easel/box").iterdir()) == []
    # Until then input goes in calls, and one that crosses the pause would undo it.
    wait_for(lambda: e2b.count("feed") == 2, "the trial of streamed input, and the stream")
    e2b.pause("box")
    wait_for(lambda: world.easel_json("status")[0]["link"] == "asleep")
    assert e2b.box("box").state == "paused"


@EITHER_SERVER
def test_one_that_its_deadline_would_destroy_is_named_and_kept(world, e2b, habits):
    e2b.behave(**habits)
    e2b.create("box")
    assert "destroy" in world.easel("ls").stderr
    assert "autoPause" in inside(world, "true").stderr and seconds_left(e2b) > 3000
    world.easel("suspend", "box")
    assert "once it is woken" in world.easel("ls").stderr
    e2b.behave(longest_run=1000)
    world.easel("resume", "box")
    assert seconds_left(e2b) > 500


def test_the_longest_run_ends_in_a_pause_and_another_run(world, e2b):
    box = e2b.create("box")
    _, echo = start_echo(world)
    box.started = time.time() + 200 - e2b.habits.longest_run
    e2b.set_deadline("box", 3600)
    e2b.cut_streams("box")
    echo("the deadline is at the cap, but not near")
    assert e2b.count("pause") == 0
    box.started -= 100
    e2b.set_deadline("box", 3600)
    e2b.cut_streams("box")
    echo("now it is near")
    assert (e2b.count("pause"), e2b.count("connect")) == (1, 1) and seconds_left(e2b) > 3000


def test_a_hold_is_as_long_as_the_plan_allows_and_is_not_shortened(world, e2b):
    world.easel("new", "box", "--idle", "60")
    world.easel("suspend", "box")
    assert world.easel("hold", "box", "--for", "30m").stderr == ""
    inside(world, "true")
    assert 1700 < seconds_left(e2b) <= 1801
    assert "no longer run" in world.easel("hold", "box", "--for", "8h").stderr
    assert seconds_left(e2b) > 3500
    world.easel("hold", "box", "--for", "0")
    assert seconds_left(e2b) <= 60


@EITHER_SERVER
def test_egress_and_injection(world, e2b, habits):
    e2b.behave(**habits)
    for value in ["first", "sk-canary"]:
        world.easel("secret", "set", "github", input=value)
    world.easel("new", "box", "--egress", "a.test", "--inject", "github")
    box = e2b.box("box")
    assert e2b.control.secrets == {"github": "sk-canary"} and "canary" not in str(box.body)
    assert box.network["denyOut"] == ["0.0.0.0/0"] and "GH_TOKEN" in box.body["envVars"]
    assert {"a.test", "api.github.com"} <= set(box.network["allowOut"])
    injected = [{"transform": {"headers": {"Authorization": "Bearer ${e2b.secrets.github}"}}}]
    assert box.network["rules"]["api.github.com"] == injected
    world.easel("suspend", "box")
    world.easel("egress", "box", "allow", "b.test")
    assert "b.test" in box.network["allowOut"]
    assert box.network["rules"]["api.github.com"] == injected
    inside(world, "true")
    assert "no record" in world.easel("egress", "box", status=1).stderr
    e2b.create("theirs", autoPause=True)
    world.write_settings(e2b.section(egress="deny"))
    assert "reports none" in inside(world, "true", name="theirs", status=125).stderr


def test_a_fork_says_when_it_cannot_know_its_parents_policy(world, e2b):
    e2b.behave(tells_policies=False)
    e2b.create("box", autoPause=True, network={"denyOut": ["0.0.0.0/0"]})
    assert "open egress" in world.easel("fork", "box", "copy").stderr


def test_a_secret_is_removed_where_secrets_cannot_be_listed(world, e2b):
    e2b.behave(is_recent=False)
    world.easel("secret", "set", "github", input="value")
    world.easel("secret", "rm", "github")
    assert e2b.control.secrets == {}


def test_a_policy_that_was_changed_or_cleared_is_refused(world, e2b):
    world.easel("secret", "set", "github", input="value")
    world.easel("new", "box", "--egress", "deny", "--inject", "github")
    assert "box uses" in world.easel("secret", "rm", "github", status=1).stderr
    box = e2b.box("box")
    made = box.network
    for network, words in [({**made, "allowOut": ["evil.test"]}, "evil.test"), (None, "open"),
                           ({**made, "rules": {}}, "inject"), ({**made, "novel": 1}, "novel")]:
        box.network = network
        assert words in inside(world, "true", status=125).stderr
    world.easel("egress", "box", "reset")
    inside(world, "true")


def test_only_its_own_team_s_key_can_find_it_deleted(world, e2b):
    e2b.teams["e2b_other"] = "theirs"
    key = world.work / "key"
    key.write_text(KEY)
    world.write_settings(e2b.section(api_key_command=f"cat {key}"))
    world.easel("new", "box")
    world.easel("mount")
    assert list((world.home / "easel/box").iterdir()) == []
    del e2b.teams[KEY]
    key.write_text("e2b_other")
    e2b.cut_streams("box")
    wait_for(lambda: "not the one" in (world.easel_json("status")[0]["error"] or ""))
    e2b.teams = {KEY: "ours"}
    key.write_text(KEY)
    wait_for(lambda: world.easel_json("status")[0]["link"] == "up")
    e2b.delete("box")
    wait_for(lambda: [each["link"] for each in world.easel_json("status")] in ([], ["gone"]))
