"""The systemd user unit's own command lines, in the order in which systemd runs them."""
import re
import shlex

from support.build import SOURCE
from support.wait import wait_for


def line_of(world, key):
    unit = (SOURCE / "packaging/easel-mount.service.in").read_text()
    line = re.search(f"^{key}=(.*)", unit, re.MULTILINE)[1]
    return shlex.split(line.replace("@bindir@", str(world.build)))


def start(world):
    world.run(*line_of(world, "ExecCondition"))
    mount = world.start(*line_of(world, "ExecStart"))
    wait_for(lambda: world.easel_json("status"), "the mount")
    return mount


def test_it_comes_back_after_a_crash_and_stops_without_loss(world):
    world.easel("new", "box")
    crashed = start(world)
    crashed.kill()
    crashed.wait()
    mount = start(world)
    (world.home / "easel/box/note").write_text("saved")
    mount.terminate()
    assert mount.wait(20) == 0 and not world.mounts()
    assert world.easel("exec", "box", "--", "cat", "note").stdout == "saved"


def test_it_yields_to_a_mount_and_stays_away_after_an_unmount(world):
    world.easel("new", "box")
    mount = start(world)
    world.run(*line_of(world, "ExecCondition"), status=1)
    world.easel("unmount")
    assert mount.wait(20) == 0
