"""A mount keeps the user's working programs awake, though it was never asked for their files."""
import pytest

from support.wait import wait_for

WORK = "while :; do echo busy; sleep 0.2; done"


def start_by_command(box):
    box.start(WORK)


def start_and_detach(box):
    screen = box.attach()
    screen.wait_for(r"[#$]$")
    screen.type(WORK + "\r")
    screen.wait_for("^busy")
    screen.type("\x02d")
    assert screen.process.wait(20) == 0


@pytest.mark.parametrize("start, mounted_first",
                         [(start_by_command, True), (start_by_command, False),
                          (start_and_detach, True)])
def test_a_mount_takes_over_the_watch(world, box, start, mounted_first):
    service = box.service
    colleague = service.host.create("colleague")
    service.edit_sandboxes(lambda sandbox: sandbox.update(
        lifecycle={"autoSuspendPolicy": {"enabled": True, "interval": 3, "mode": "Memory"}}))
    if mounted_first:
        world.easel("mount")
    start(box)
    if not mounted_first:
        world.easel("mount")
    before = service.count("stat")
    wait_for(lambda: service.count("stat") >= before + 2, "the mount's keep-alives")
    assert not [request for request in service.seen() if colleague in request.path]


def test_the_watch_wakes_nothing(world, box):
    box.start(WORK)
    world.easel("suspend", "box")
    world.easel("mount")
    assert world.easel_json("status")[0]["state"] == "suspended"
    world.easel("resume", "box")
    wait_for(box.service.open_streams, "the mount's link")
    assert box.service.count("resume") == 1


def test_files_are_served_over_a_link_that_the_watch_opened(world, box):
    box.start(WORK)
    world.hang_up()
    wait_for(lambda: box.service.open_streams() == 0, "the command's link to end")
    world.easel("mount")
    wait_for(box.service.open_streams, "the mount's link")
    wait_for(lambda: world.easel_json("status")[0]["link"] == "up", "status to show it")
    note = world.home / "easel/box/note"
    note.write_text("mine")
    box.expect(b"mine", "note")
    (box.files / "note").write_text("theirs")
    wait_for(lambda: note.read_text() == "theirs", "the change to be pushed")
    assert box.service.open_streams() == 1
