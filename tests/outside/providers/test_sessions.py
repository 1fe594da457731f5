"""A dynamic sessions pool, with the real gateway behind the tests' own front."""
import base64
import hashlib
import json
import random
import urllib.request

from support.screen import Screen
from support.wait import SHORT_TIMEOUT, wait_for


def test_only_access_allocates_and_identifiers_are_apart(world, pool):
    world.write_settings(pool.section("first, second"))
    assert world.states() == {"first": "suspended", "second": "suspended"}
    assert world.easel_json("term", "ls") == [] and pool.allocated == []
    assert "does not outlive" in world.easel("exec", "first", "--", "touch", "mine").stderr
    assert world.states() == {"first": "running", "second": "suspended"}
    assert world.easel("exec", "second", "--", "ls").stdout == ""
    done = world.easel("exec", "first", "--", "ls")
    assert (done.stdout, done.stderr) == ("mine\n", "")
    world.easel("rm", "first", "--yes")
    assert world.states() == {"first": "suspended", "second": "running"}
    assert pool.allocated == ["first", "second"]


def test_the_pool_judges_which_identifiers_it_takes(world, pool):
    world.write_settings(pool.section("a, b_c.d"))
    assert "'a' is refused (use 4 or more" in world.easel("ls", status=1).stderr
    pool.shortest_identifier = 1
    assert world.states() == {"a": "suspended", "b_c.d": "suspended"}
    world.write_settings(pool.section("one&two"))
    assert "'one&two' must be" in world.easel("ls", status=1).stderr


def test_what_a_pool_cannot_do_is_refused_by_name(world, pool):
    for arguments, words in [(["new", "other"], "cannot make"), (["suspend", "canvas"], "suspend"),
                             (["secret", "ls"], "secrets")]:
        said = world.easel(*arguments, status=1).stderr
        assert "azure-sessions" in said and words in said
    world.write_settings(pool.section(egress="deny"))
    assert "azure-sessions has no key 'egress'" in world.easel("ls", status=1).stderr
    assert pool.allocated == []


def test_the_gateway_answers_probes_and_keeps_no_bearer(world, pool):
    found = world.easel("exec", "canvas", "--", "sh", "-c",
                        "cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; "
                        "find /tmp /home /workspace -type f -exec cat {} +", text=False).stdout
    assert b"easel-gateway" in found
    assert pool.token.encode() not in found + pool.log.read_bytes()
    with urllib.request.urlopen(f"http://127.0.0.1:{pool.sessions['canvas'].port}/health") as reply:
        assert reply.status == 200


def test_a_container_refuses_a_second_name(world, pool):
    world.write_settings(pool.section("canvas, other"))
    world.easel("exec", "canvas", "--", "touch", "mine")
    pool.sessions["other"] = pool.sessions["canvas"]
    assert "another sandbox" in world.easel("exec", "other", "--", "ls", status=125).stderr
    assert world.easel("exec", "canvas", "--", "ls").stdout == "mine\n"


def test_a_403_is_explained_from_the_audience(world, pool):
    for audience, words in [("https://management.azure.com/", "audience https://management"),
                            ("https://dynamicsessions.io", "Session Executor")]:
        claims = base64.urlsafe_b64encode(json.dumps({"aud": audience}).encode()).decode()
        world.write_settings(pool.section(token_command=f"echo e30.{claims}.x"))
        assert words in world.easel("ls", status=1, timeout=10).stderr


def test_a_full_pool_is_waited_for_within_the_deadline(world, pool):
    world.write_settings(pool.section(timeout=SHORT_TIMEOUT))
    pool.full_for = 1000
    assert "pool is full" in world.easel("resume", "canvas", status=1).stderr
    pool.full_for = 3
    world.easel("resume", "canvas")
    assert pool.allocated == ["canvas"]


def test_typing_and_a_large_copy_come_through_the_ceiling(world, pool):
    world.easel("term", "new", "canvas:t", "--", "sh", "-c", "echo ready; cat >typed")
    pool.ceiling = 0.5
    lines = []
    body = random.Random(7).randbytes(24 << 20)
    (world.work / "large").write_bytes(body)
    typed = pool.sessions["canvas"].machine.workspace / "typed"
    with Screen(world, "easel", "attach", "canvas:t") as screen:
        screen.wait_for("ready")
        copy = world.start("easel", "cp", "large", "canvas:large")
        while copy.poll() is None or pool.cuts < 4:
            lines.append(f"line {len(lines)}\n")
            screen.type(lines[-1])
            wait_for(lambda: typed.exists() and typed.read_text() == "".join(lines), "each once")
    assert copy.returncode == 0
    assert hashlib.sha256(typed.with_name("large").read_bytes()).digest() == \
        hashlib.sha256(body).digest()


def test_an_idle_container_exits_and_no_reconnect_brings_it_back(world, pool):
    world.write_settings(pool.section(idle=4))
    pool.remembers_the_dead = True
    world.easel("term", "new", "canvas:t", "--", "cat")
    world.start("easel", "term", "wait", "canvas:t")
    wait_for(lambda: not pool.is_running("canvas"), "the container to exit")
    looks = pool.looks
    wait_for(lambda: pool.looks >= looks + 2, "the link to ask again")
    assert pool.allocated == ["canvas"] and "idle" in pool.log.read_text()


def test_work_and_a_hold_defer_the_exit(world, pool):
    world.write_settings(pool.section("held, busy, quiet", idle=4))
    world.easel("hold", "held", "--for", "1h")
    world.easel("term", "new", "busy:t", "--", "sh", "-c", "while sleep 0.2; do echo; done")
    world.easel("exec", "quiet", "--", "sleep", "2")
    wait_for(lambda: not pool.is_running("quiet"), "the quiet container to exit")
    assert pool.is_running("held") and pool.is_running("busy")
