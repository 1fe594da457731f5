"""easel egress, and policies with fields that easel did not send."""
import threading

import pytest

from support.service import faults
from support.wait import wait_for


def entry(host, second):
    return {"host": host, "timestamp": f"2026-01-01T00:00:{second:02}.25+00:00"}


def allowed_hosts(service):
    rules = service.seen("egress")[-1].json["rules"]
    return [rule["match"]["host"] for rule in rules if rule["action"]["type"] == "Allow"]


@pytest.mark.parametrize("dialect", ["old", "new"])
def test_decisions_are_listed_and_wake_nothing(world, service, dialect):
    service.configure(dialect=dialect)
    service.host.create("box")
    service.decisions["allowed"] += [entry("a.test", 2), {"timestamp": "without a host"}]
    service.decisions["denied"] += [entry("B.test:443", 3), entry("b.test", 0), entry("\x1b[2J", 1)]
    assert world.easel_json("egress", "box") == [
        {"host": "b.test", "allowed": False}, {"host": "a.test", "allowed": True},
        {"host": "\x1b[2j", "allowed": False}]
    table = world.easel("egress", "box").stdout
    assert table.splitlines()[1].split()[:3] == ["b.test", "refused", "2"] and "\x1b" not in table
    service.host.stop("box")
    assert "asleep" in world.easel("egress", "box").stderr
    assert {request.verb for request in service.seen()} == {"list", "decisions"}


def test_allow_changes_the_policy_and_the_declaration(world, service):
    world.easel("secret", "set", "key", input="value")
    world.easel("new", "box", "--egress", "deny", "--inject", "key:api.test:x-key")
    for wrong in [["allow"], ["allow", "a,b"], ["allow", "allow"], ["allow", "https://a"], ["a"]]:
        world.easel("egress", "box", *wrong, status=2)
    world.easel("egress", "box", "allow", "A.test")
    service.inject("egress", faults.error(400, "Invalid"))
    world.easel("egress", "box", "allow", "refused.test", status=1)
    service.inject("egress", faults.error(409, "GlobalSandboxNotRunning"))
    service.host.stop("box")
    world.easel("egress", "box", "allow", "*.b.test")
    assert allowed_hosts(service) == ["a.test", "*.b.test", "api.test"]
    assert service.seen("egress")[-1].json["rules"][0]["action"]["type"] == "Transform"
    world.easel("resume", "box")
    service.edit_sandboxes(lambda sandbox: sandbox["egressPolicy"]["rules"].pop(1))
    assert "does not allow a.test" in world.easel("resume", "box", status=1).stderr


@pytest.mark.parametrize("after_effect", [False, True])
def test_either_policy_holds_while_it_changes_and_after_a_crash(world, service, after_effect):
    world.easel("new", "box", "--egress", "deny")
    release = threading.Event()
    service.inject("egress", faults.hold(release, after_effect))
    allowing = world.start("easel", "egress", "box", "allow", "a.test")
    wait_for(lambda: service.count("egress"))
    world.easel("resume", "box")
    allowing.kill()
    release.set()
    world.easel("resume", "box")
    world.easel("egress", "box", "allow", "b.test")
    assert allowed_hosts(service) == ["a.test", "b.test"]


def test_allow_never_replaces_a_policy_that_was_not_declared(world, service):
    service.host.create("open")
    service.host.create("theirs", egressPolicy={"defaultAction": "Deny"})
    assert "already" in world.easel("egress", "open", "allow", "a.test").stdout
    assert "no declared" in world.easel("egress", "theirs", "allow", "a.test", status=1).stderr
    assert service.count("egress") == 0
    service.configure(egress="a.test")
    assert "easel egress theirs reset" in world.easel("resume", "theirs", status=1).stderr
    world.easel("egress", "theirs", "reset")
    world.easel("resume", "theirs")


def test_a_field_that_is_new_can_be_accepted_and_audit_cannot(world, service):
    world.easel("new", "box", "--egress", "deny")
    service.host.shell("box", "echo kept >note")
    service.host.stop("box")
    service.edit_sandboxes(lambda sandbox: sandbox["egressPolicy"].update(dnsRules={"a": 1}))
    said = world.easel("resume", "box", status=1).stderr
    assert "'egress_accept = dnsRules' under [provider work]" in said and "cp -r box: DIR" in said
    service.configure(egress_accept="dnsRules, enforcementMode")
    world.easel("cp", "-r", "box:", "out")
    assert (world.work / "out/note").read_text() == "kept\n"
    service.edit_sandboxes(lambda sandbox: sandbox["egressPolicy"].update(enforcementMode="Audit"))
    assert "Audit" in world.easel("resume", "box", status=1).stderr


def test_a_local_sandbox_s_refusals_are_listed(world):
    world.easel("new", "box", "--egress", "deny")
    world.easel("exec", "box", "--", "curl", "-s", "https://refused.test/", status=None)
    assert world.easel_json("egress", "box") == [{"host": "refused.test", "allowed": False}]
