"""A sandbox counts as deleted only on the service's own answer; records follow its address."""
import json

import pytest

from support.mounted import read_or_none
from support.service import faults
from support.wait import wait_for

PAGE = faults.reply(404, b"<html>Not Found</html>", {"Content-Type": "text/html"})
NOT_FOUND = faults.error(404, "SandboxNotFound")
INSIDE = "read write listdir stat mkdir remove exec stream"
FALSE_ALARMS = {
    "a proxy's page": [("*", PAGE)],
    "an empty 404": [("*", faults.reply(404))],
    "another code": [("list", faults.reply(200, [])), ("*", faults.error(404, "ResourceNotFound"))],
    "listed all the same": [(f"get {INSIDE}", NOT_FOUND)],
}


@pytest.mark.parametrize("guest, alarm", [
    ("auto", "a proxy's page"), ("auto", "listed all the same"), ("off", "a proxy's page"),
    ("off", "an empty 404"), ("off", "another code")])
def test_a_save_waits_out_a_false_alarm(world, service, guest, alarm):
    service.configure(guest=guest, timeout=5)
    world.easel("new", "box")
    world.easel("mount")
    note = world.home / "easel/box/note"
    note.write_text("first")
    world.easel("sync")
    rules = [service.inject(verbs, fault, times=None) for verbs, fault in FALSE_ALARMS[alarm]]
    service.cut_streams()
    note.write_text("second")
    wait_for(lambda: rules[-1].fired >= 6)
    world.easel("ls", status=None)
    service.heal()
    wait_for(lambda: read_or_none(service.host.path("box") / "note") == b"second", "the save")
    assert world.easel_json("conflicts") == []


def test_one_answer_is_not_enough_even_if_a_listing_agrees(world, service):
    service.configure(dialect="new")
    service.host.create("box")
    service.inject("list", faults.reply(200, []), skip=1)
    service.inject("get", NOT_FOUND)
    world.easel("suspend", "box")


def test_a_true_answer_is_believed(world, service):
    world.easel("new", "box")
    world.easel("mount")
    assert list((world.home / "easel/box").iterdir()) == []
    service.host.create("other")
    service.host.delete("box")
    wait_for(lambda: "up" not in [each["link"] for each in world.easel_json("status")])
    wait_for(lambda: not (world.home / "easel/box").exists(), "the directory to go")


def is_guarded(world, service):
    """Whether the declaration `deny` applies."""
    service.edit_sandboxes(lambda sandbox: sandbox.pop("egressPolicy"))
    refused = world.easel("resume", "box", status=None).returncode != 0
    service.heal()
    return refused


def records(world):
    return [json.loads(path.read_text()) for path in world.state.rglob("record.json")]


def test_a_record_of_the_first_release_adopts_its_address_and_stays_with_it(world, service):
    made = world.easel_json("new", "box")
    stored = {"egress": {"hosts": "deny", "injections": []}, "trusted": True, "version": 1}
    folder = world.state / "easel/sandboxes/work" / made["id"]
    (folder / "record.json").write_text(json.dumps(stored))
    assert is_guarded(world, service)
    service.configure(group="another")
    assert not is_guarded(world, service)
    world.easel("trust", "box", "--undo")
    world.write_settings(service.section("renamed", group="GROUP", region="elsewhere"))
    assert is_guarded(world, service)
    assert stored in records(world) and len(records(world)) == 2
