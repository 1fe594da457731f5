"""Declared egress and injected secrets."""
import time

import pytest

from support.service import faults
from support.wait import wait_for

CANARY = "sk-canary-0123456789"


def widen(sandbox):
    sandbox["egressPolicy"]["rules"].insert(
        0, {"name": "extra", "match": {"host": "evil.test"}, "action": {"type": "Allow"}})


def test_injections_come_first_and_a_denial_last(world, service):
    world.easel("secret", "set", "anthropic", input=CANARY + "\n")
    world.easel("secret", "set", "my-key", input="other")
    world.easel("secret", "set", "no/name", input="other", status=2)
    assert service.secrets["anthropic"] == {"value": CANARY}
    assert world.easel("secret", "ls").stdout == "anthropic\nmy-key\n"
    world.easel("new", "box", "--egress", "PyPI.test", "--inject", "anthropic",
                "--inject", "my-key:api.test:Authorization:Token a:{value}")
    create = service.seen("create")[0].json
    policy = create["egressPolicy"]
    assert (policy["defaultAction"], policy["trafficInspection"]) == ("Deny", "Full")
    assert [(rule["action"]["type"], rule["match"]["host"]) for rule in policy["rules"]] == [
        ("Transform", "api.anthropic.com"), ("Transform", "api.test"), ("Allow", "pypi.test"),
        ("Allow", "api.anthropic.com"), ("Allow", "api.test"), ("Deny", "*")]
    assert policy["rules"][1]["action"]["headers"] == [{
        "operation": "Set", "name": "Authorization", "valueRef": {"secretRef": {
            "secretId": "my-key", "secretKey": "value", "format": "Token a:{value}"}}}]
    assert set(create["environment"]) == {"ANTHROPIC_API_KEY", "MY_KEY"}
    assert CANARY not in str(create)


def test_open_egress_is_not_fully_inspected(world, service):
    service.configure(egress="deny")
    world.easel("secret", "set", "github", input=CANARY)
    world.easel("new", "open", "--egress", "allow")
    world.easel("new", "keyed", "--egress", "allow", "--inject", "github")
    world.easel("new", "shut")
    service.configure(egress=None)
    world.easel("new", "undeclared")
    policies = [request.json["egressPolicy"] for request in service.seen("create")]
    assert [(each["defaultAction"], each["trafficInspection"]) for each in policies] == [
        ("Allow", "Partial"), ("Allow", "Partial"), ("Deny", "Full"), ("Allow", "Partial")]
    world.easel("resume", "open")


@pytest.mark.parametrize("hidden_asleep", [False, True])
def test_a_secret_in_use_is_not_removed(world, service, hidden_asleep):
    assert "secret set github" in world.easel("new", "box", "--inject", "github", status=1).stderr
    world.easel("secret", "set", "github", input=CANARY)
    world.easel("new", "box", "--inject", "github")
    if hidden_asleep:
        service.host.stop("box")
        service.edit_sandboxes(lambda sandbox: sandbox.pop("egressPolicy"))
    assert "box uses" in world.easel("secret", "rm", "github", status=1).stderr
    assert "github" in service.secrets
    world.easel("rm", "box", "--yes")
    world.easel("secret", "rm", "github")
    assert service.secrets == {}


def test_a_value_is_in_no_error_or_log(world, service):
    service.inject("secret_set", faults.error(400, "Bad", f"cannot store {CANARY}"))
    done = world.easel("secret", "set", "key", "--verbose", input=CANARY, status=1)
    assert "400" in done.stderr and CANARY not in done.stderr
    assert CANARY not in world.easel("secret", "set", "key", CANARY, status=2).stderr
    assert "one line" in world.easel("secret", "set", "key", input="", status=1).stderr


def test_a_create_whose_policy_did_not_take_is_deleted(world, service):
    service.inject("get", faults.rewrite(lambda sandbox: {**sandbox, "egressPolicy": None}),
                   times=None)
    assert "egress" in world.easel("new", "box", "--egress", "deny", status=1).stderr
    assert service.host.sandboxes() == [] and service.count("exec") == 0


def test_a_mismatch_seen_asleep_wakes_nothing(world, service):
    world.easel("new", "box", "--egress", "deny")
    service.host.stop("box")
    service.edit_sandboxes(widen)
    assert "evil.test" in world.easel("resume", "box", status=1).stderr
    assert service.count("resume") == 0


@pytest.mark.parametrize("resume_fault", [None, faults.server_error(after_effect=True)])
def test_a_mismatch_seen_after_waking_is_put_back_to_sleep(world, service, resume_fault):
    world.easel("new", "box", "--egress", "deny")
    service.host.stop("box")
    service.edit_sandboxes(lambda sandbox: sandbox.pop("egressPolicy"))
    if resume_fault:
        service.inject("resume", resume_fault)
    assert "reports none" in world.easel("resume", "box", status=1).stderr
    assert service.count("resume") == 1 and service.host.state("box") == "Stopped"


def test_a_policy_that_is_absent_only_asleep_holds(world, service):
    world.easel("new", "box", "--egress", "deny")
    service.host.stop("box")
    service.edit_sandboxes(
        lambda sandbox: sandbox["state"] == "Stopped" and sandbox.pop("egressPolicy"))
    world.easel("resume", "box")


def test_a_running_mismatch_is_refused_and_left_alone(world, service):
    service.host.create("theirs")
    service.configure(egress="deny")
    assert "egress" in world.easel("resume", "theirs", status=1).stderr
    assert service.count("stop delete egress") == 0


def test_a_mount_without_a_link_stops_writing_when_the_policy_changes(world, service):
    service.configure(guest="off")
    world.easel("new", "box", "--egress", "deny")
    world.easel("mount")
    (world.home / "easel/box/before").touch()
    world.easel("sync")
    service.inject("list", faults.silence(), times=None)
    service.edit_sandboxes(lambda sandbox: sandbox["egressPolicy"].update(defaultAction="Allow"))
    stale_at = time.monotonic() + 2
    wait_for(lambda: time.monotonic() > stale_at)
    (world.home / "easel/box/after").touch()
    wait_for(lambda: "egress" in (world.easel_json("status")[0]["error"] or ""))
    assert [path.name for path in service.host.path("box").iterdir()] == ["before"]
