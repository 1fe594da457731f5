"""Each verb against a service that misbehaves."""
import signal
import threading

import pytest

from support.service import faults
from support.wait import SHORT_TIMEOUT, wait_for

NOT_YET = {"429": faults.throttle(1, header=False), "empty 403": faults.empty_403()}
UNKNOWN_BEFORE = {"5xx": faults.server_error(), "cut": faults.cut()}
UNKNOWN_AFTER = {
    "5xx after": faults.server_error(after_effect=True),
    "cut after": faults.cut(after_effect=True),
    "silence after": faults.silence(after_effect=True),
    "garbled": faults.garbled(),
    "endless": faults.endless(),
    "drip": faults.endless(piece=b" ", pause=0.05),
}
ALL = {**NOT_YET, **UNKNOWN_BEFORE, **UNKNOWN_AFTER}


@pytest.mark.parametrize("fault", ALL)
def test_every_verb_takes_effect_exactly_once(world, service, fault):
    service.configure(timeout=SHORT_TIMEOUT)
    for verb in ["create", "stop", "resume", "delete"]:
        service.inject(verb, ALL[fault])
    sent = 1 if fault in UNKNOWN_AFTER else 2

    world.easel("new", "box")
    assert (len(service.host.sandboxes()), service.count("create")) == (1, sent)
    world.easel("suspend", "box")
    assert (service.host.state("box"), service.count("stop")) == ("Stopped", sent)
    world.easel("resume", "box")
    assert (service.host.state("box"), service.count("resume")) == ("Running", sent)
    world.easel("rm", "box", "--yes")
    assert service.host.sandboxes() == []


@pytest.mark.parametrize("fault", ["429", "5xx", "cut", "silence after", "garbled"])
def test_a_read_is_tried_again_and_then_given_up(world, service, fault):
    service.configure(timeout=SHORT_TIMEOUT)
    service.host.create("box")
    service.inject("list", ALL[fault])
    assert len(world.easel_json("ls")) == 1
    service.inject("list", ALL[fault], times=None)
    assert "provider work" in world.easel("ls", status=1, timeout=15).stderr


def test_a_429_is_waited_out_as_told(world, service):
    service.inject("list", faults.throttle(2))
    world.easel("ls")
    first, second = service.seen("list")[:2]
    assert second.time - first.time >= 2


def test_a_refusal_is_not_sent_again_and_quotes_no_value(world, service):
    service.inject("create", faults.error(400, "Invalid", "bad environment: hunter2-canary"))
    done = world.easel("new", "box", "--env", "KEY=hunter2-canary", "--verbose", status=1)
    assert "400 Invalid" in done.stderr and "hunter2" not in done.stderr
    assert service.count("create") == 1
    service.inject("create", faults.error(400, "Invalid", "no such image\x1b[2J" + "x" * 9999))
    said = world.easel("new", "box", status=1).stderr
    assert "no such image" in said and "\x1b" not in said and len(said) < 800


def test_a_create_that_timed_out_unlisted_is_not_sent_again(world, service):
    service.configure(timeout=SHORT_TIMEOUT)
    service.inject("create", faults.silence())
    world.easel("new", "box", status=1)
    assert service.count("create") == 1


def test_a_create_that_fails_half_way_is_deleted(world, service):
    service.inject("exec", faults.error(403, "Forbidden"), times=None)
    assert "deleted" in world.easel("new", "box", status=1).stderr
    assert service.host.sandboxes() == []


def test_an_interrupted_create_is_deleted(world, service):
    release = threading.Event()
    service.inject("create", faults.hold(release))
    making = world.start("easel", "new", "box")
    wait_for(lambda: service.count("create"))
    service.inject("exec", faults.silence())
    making.send_signal(signal.SIGINT)
    release.set()
    assert making.wait(30) == 1
    assert service.count("delete") == 1 and service.host.sandboxes() == []


def test_neither_a_redirect_nor_a_paging_link_takes_the_token_elsewhere(world, service):
    elsewhere = service.url.replace("127.0.0.1", "localhost") + "/elsewhere"
    service.inject("list", faults.redirect(elsewhere))
    assert "redirect" in world.easel("ls", status=1).stderr
    service.inject("list", faults.reply(200, {"value": [], "nextLink": elsewhere}))
    assert "another host" in world.easel("ls", status=1).stderr
    assert service.count("other") == 0


def test_a_list_that_loops_ends(world, service):
    service.inject("list", faults.reply(200, {"value": [], "nextLink": "?again"}), times=None)
    assert "no end" in world.easel("ls", status=1).stderr


def test_an_unreachable_service_is_one_line(world, service):
    service.offline()
    said = world.easel("ls", status=1, timeout=10).stderr
    assert "cannot reach" in said and len(said.splitlines()) == 1


@pytest.mark.parametrize("fault, mend", [(faults.server_error(), "try again"),
                                         (faults.error(409, "SandboxAdminDisabled"), "enable")])
def test_a_refusal_in_the_service_s_own_words_gets_a_mend(world, service, fault, mend):
    service.configure(timeout=SHORT_TIMEOUT)
    service.inject("list", fault, times=None)
    assert mend in world.easel("ls", status=1).stderr
