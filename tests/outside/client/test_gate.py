"""Waking."""
import subprocess
import threading

import pytest

from support.service import faults
from support.wait import wait_for


@pytest.fixture
def asleep(service):
    service.host.create("box")
    service.host.stop("box")


def report_state(service, state):
    service.edit_sandboxes(lambda sandbox: sandbox.update(state=state))


def test_many_processes_share_one_resume(world, service, asleep):
    callers = [world.start("easel", "resume", "box") for _ in range(6)]
    assert [caller.wait(60) for caller in callers] == [0] * 6
    assert service.count("resume") == 1


@pytest.mark.parametrize("state, shown", [
    ("Stopping", "suspending"), ("Resuming", "starting"), ("Hibernating", "unknown")])
def test_no_resume_is_sent_until_it_is_stopped(world, service, asleep, state, shown):
    report_state(service, state)
    assert world.easel_json("ls")[0]["state"] == shown
    waking = world.start("easel", "resume", "box")
    wait_for(lambda: service.count("get") >= 4)
    assert waking.poll() is None and service.count("resume") == 0
    service.heal()
    assert waking.wait(30) == 0
    assert service.count("resume") == 1


@pytest.mark.parametrize("state", ["Idle", "Suspended"])
def test_other_words_for_asleep(world, service, asleep, state):
    service.edit_sandboxes(lambda sandbox: sandbox.update(
        state=state if sandbox["state"] == "Stopped" else sandbox["state"]))
    world.easel("resume", "box")
    assert service.host.state("box") == "Running"


@pytest.mark.parametrize("state, words", [("Failed", "failed"), ("Deleting", "deleted")])
def test_final_states_fail_at_once(world, service, asleep, state, words):
    report_state(service, state)
    assert words in world.easel("resume", "box", status=1, timeout=15).stderr
    assert service.count("resume") == 0


def test_a_disabled_sandbox_is_not_asked_twice(world, service, asleep):
    service.inject("resume", faults.error(409, "SandboxAdminDisabled"), times=None)
    assert "SandboxAdminDisabled" in world.easel("resume", "box", status=1).stderr
    assert service.count("resume") == 1


def test_a_resume_refused_for_its_state_is_sent_again_after_a_look(world, service, asleep):
    service.inject("resume", faults.error(409, "InvalidSandboxState"))
    world.easel("resume", "box")
    verbs = [request.verb for request in service.seen("get resume")]
    assert verbs.count("resume") == 2 and verbs[-2:] == ["get", "resume"]


def test_a_suspend_that_is_overtaken_by_a_resume_is_not_sent_again(world, service):
    service.host.create("box")
    service.edit_sandboxes(lambda sandbox: sandbox.update(
        state="Stopping" if service.count("stop") else sandbox["state"]))
    suspending = world.start("easel", "suspend", "box")
    wait_for(lambda: service.count("get") >= 4 and service.host.state("box") == "Stopped")
    service.host.resume("box")
    service.heal()
    assert suspending.wait(30) == 0
    assert service.count("stop") == 1 and service.host.state("box") == "Running"


def test_a_resume_waits_until_a_suspend_has_seen_its_stop(world, service):
    service.host.create("box")
    answer = threading.Event()
    service.inject("stop", faults.hold(answer, after_effect=True))
    suspending = world.start("easel", "suspend", "box")
    wait_for(lambda: service.host.state("box") == "Stopped")
    waking = world.start("easel", "resume", "box")
    with pytest.raises(subprocess.TimeoutExpired):
        waking.wait(1.5)
    answer.set()
    assert (suspending.wait(30), waking.wait(30)) == (0, 0)
    assert service.count("stop") == 1 and service.host.state("box") == "Running"


def report_until(service, state, verbs):
    """The state is reported until one of these calls has succeeded."""
    service.edit_sandboxes(lambda sandbox: sandbox.update(
        state=sandbox["state"] if service.count(verbs, 200) else state))


@pytest.mark.parametrize("state, shown", [("Idle", "suspended"), ("StopFailed", "running")])
def test_a_vague_state_may_take_calls_and_is_stopped(world, service, state, shown):
    service.host.create("box")
    report_until(service, state, "stop")
    service.inject("resume", faults.error(409, "InvalidSandboxState"), times=None)
    assert world.easel_json("ls")[0]["state"] == shown
    world.easel("exec", "box", "--", "true")
    world.easel("suspend", "--all")
    assert service.host.state("box") == "Stopped" and service.count("stop") == 1


def test_idle_may_also_mean_that_it_has_stopped(world, service, asleep):
    report_until(service, "Idle", "resume")
    world.easel("suspend", "box", timeout=20)
    world.easel("exec", "box", "--", "true")


def test_after_a_failed_stop_it_may_need_another_before_it_resumes(world, service):
    def until_stopped(request):
        return not service.count("stop", 200)

    service.host.create("box")
    report_until(service, "StopFailed", "stop")
    service.inject("resume", faults.error(409, "InvalidSandboxState"), None, when=until_stopped)
    service.inject("exec", faults.error(409, "GlobalSandboxNotRunning"), None, when=until_stopped)
    service.inject("stop", faults.error(409, "InvalidSandboxState"))
    assert "stuck" in world.easel("exec", "box", "--", "true", status=125).stderr
    world.easel("exec", "box", "--", "true")
