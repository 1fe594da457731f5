"""easel fork."""
import asyncio

import pytest

from support.service import faults
from support.wait import wait_for

STORE = "~/.local/state/easel"


def inside(world, name, line):
    return world.easel("exec", name, "--", "sh", "-ec", line).stdout


def snapshots(service):
    return service.host.call("GET", "/snapshots").checked().json


@pytest.mark.parametrize("provider", ["world", "service", "e2b"])
def test_a_fork_has_the_files_and_nothing_else(world, request, provider):
    made = request.getfixturevalue(provider)
    world.easel("new", "box", "--egress", "deny", "--trust", "--idle", "7m", "--", "sleep", "1000")
    machine = inside(world, "box", f"echo home >~/note; readlink {STORE}/machine-1")
    world.easel("mount")
    (world.home / "easel/box/note").write_text("saved\n")
    assert "already exists" in world.easel("fork", "box", "box", status=1).stderr
    assert world.easel_json("fork", "box", "copy")["state"] == "running"

    assert inside(world, "copy", "cat note ~/note; echo changed >note") == "saved\nhome\n"
    assert inside(world, "copy", f"readlink {STORE}/machine-1") != machine
    assert inside(world, "box", f"cat note; readlink {STORE}/machine-1") == "saved\n" + machine
    assert [(each["sandbox"], each["activity"] != "exited")
            for each in world.easel_json("term", "ls")] == [("box", True)]
    owners = [(world.home / "easel" / name).stat().st_uid for name in ["box", "copy"]]
    assert owners[0] != owners[1], "only the parent is trusted"
    assert "a.test" in world.easel("egress", "copy", "allow", "a.test").stdout
    if provider == "service":
        assert snapshots(made) == []
        assert made.host.get("copy")["lifecycle"] == made.host.get("box")["lifecycle"]
    if provider == "e2b":
        assert made.control.snapshots == {} and made.box("copy").body["autoPause"]


def test_the_programs_that_come_with_a_snapshot_are_ended(world, service):
    async def create_with_programs(call):
        answer = await call.perform()
        await asyncio.to_thread(service.host.shell, answer.json["id"], """
            cp /bin/sh /tmp/easel-guest-0
            start() { setsid "$@" </dev/null >/dev/null 2>&1 & }
            start /tmp/easel-guest-0 -c 'env -i sleep 1001; :'
            EASEL_SANDBOX_ID=parent start sleep 1002
            start sleep 2000
            cd /workspace; start sh -c 'while :; do sleep 1003; done'
            until [ "$(pgrep -c sleep)" = 4 ]; do :; done""", "/")
        return answer

    world.easel("new", "box")
    service.host.stop("box")
    service.inject("create", create_with_programs)
    world.easel("fork", "box", "copy")
    wait_for(lambda: service.host.shell("copy", "ps -o args= -C sleep") == "sleep 2000\n")


def test_a_fork_gets_a_policy_that_it_did_not_inherit(world, service):
    world.easel("new", "box", "--egress", "a.test")
    parent = service.host.id("box")
    service.edit_sandboxes(lambda sandbox: sandbox["id"] == parent or service.count("egress")
                           or sandbox.pop("egressPolicy"))
    service.forget()
    world.easel("fork", "box", "copy")
    assert [request.verb for request in service.seen("egress exec")][:2] == ["egress", "exec"]


@pytest.mark.parametrize("verb, fault", [("snapshot", faults.cut(after_effect=True)),
                                         ("create", faults.error(400, "QuotaExceeded")),
                                         ("exec", faults.error(403, "Forbidden"))])
def test_a_fork_that_fails_leaves_nothing(world, service, verb, fault):
    service.host.create("box")
    service.inject(verb, fault, times=None)
    world.easel("fork", "box", "copy", status=1)
    assert len(service.host.sandboxes()) == 1 and snapshots(service) == []
