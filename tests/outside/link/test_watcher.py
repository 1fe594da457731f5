"""Awake while there is work, suspended when there is none; easel hold."""
import time

import pytest

from support.forwarding import Forward, in_background
from support.wait import wait_for

INTERVAL = 3


def make_box(world, service, enabled=True):
    """The interval is set last, so that a slow start does not count against it."""
    service.host.create("box")
    world.easel("exec", "box", "--", "true")
    policy = {
        "autoSuspendPolicy": {"enabled": enabled, "interval": INTERVAL, "mode": "Memory"},
        "autoDeletePolicy": {"enabled": False},
    }
    service.host.on("box", "POST", "/lifecycle", policy).checked()
    return policy


def assert_awake_for(service, seconds):
    until = time.monotonic() + seconds
    wait_for(lambda: service.host.state("box") != "Running" or time.monotonic() > until)
    assert service.host.state("box") == "Running"


def await_suspend_by_easel(service):
    wait_for(lambda: service.count("stop") == 1, "easel to suspend the sandbox")
    wait_for(lambda: service.host.state("box") == "Stopped", "the sandbox to stop")


@pytest.mark.parametrize("work", [
    "while [ ! -e /tmp/done ]; do python3 -c \"sum(range(3000000))\"; sleep 0.2; done",
    "while [ ! -e /tmp/done ]; do : >>log; touch log; sleep 1; done",
], ids=["computing", "files"])
def test_silent_work_keeps_it_awake_and_then_quiet_lets_it_sleep(world, service, work):
    make_box(world, service)
    in_background(service, work)
    forward = Forward(world)
    assert_awake_for(service, 2 * INTERVAL)
    service.host.path("box", "/tmp/done").touch()
    await_suspend_by_easel(service)
    forward.await_state("asleep")
    assert service.count("resume") == 0


def test_a_sandbox_that_is_woken_gets_a_whole_interval_again(world, service):
    make_box(world, service)
    forward = Forward(world)
    await_suspend_by_easel(service)
    forward.await_state("asleep")
    world.easel("resume", "box")
    assert_awake_for(service, INTERVAL - 1)


def test_a_command_that_is_waited_for_keeps_it_awake(world, service, mode):
    make_box(world, service)
    world.easel("exec", "box", "--", "sleep", str(2 * INTERVAL), timeout=20)
    assert service.count("stop resume") == 0


def test_where_the_policy_is_off_it_is_left_alone(world, service):
    make_box(world, service, enabled=False)
    Forward(world)
    service.forget()
    assert_awake_for(service, INTERVAL + 1)
    assert service.count("stop stat") == 0


def test_a_hold_outlasts_quiet_and_is_undone_afterwards(world, service):
    policy = make_box(world, service)
    assert "stays awake until" in world.easel("hold", "box", "--for", "7").stdout
    Forward(world)
    assert_awake_for(service, 5)
    await_suspend_by_easel(service)
    assert service.host.get("box")["lifecycle"] == policy
    assert "--for" in world.easel("hold", "box", status=2).stderr
