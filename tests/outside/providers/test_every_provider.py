"""One suite of mount and terminal tests, for every type of provider."""
import random
import subprocess

import pytest

from support.mounted import read_or_none
from support.screen import Screen
from support.wait import SHORT_TIMEOUT, wait_for


@pytest.fixture(params=["local", "azure-sandboxes", "azure-sessions", "e2b", "command", "listen"])
def provider(request, world):
    """Each leaves the world with a sandbox named canvas."""
    fixture = {"local": "world", "azure-sandboxes": "service", "azure-sessions": "pool",
               "e2b": "e2b", "command": "sshd", "listen": "listener"}[request.param]
    made = request.getfixturevalue(fixture)
    if fixture == "listener":
        made.pair()
    if fixture in ["world", "service", "e2b"]:
        world.easel("new", "canvas")


def inside(world, line, **options):
    return world.easel("exec", "canvas", "--", "sh", "-ec", line, **options).stdout


def test_the_mount(world, provider):
    world.easel("trust", "canvas")
    world.easel("mount")
    here = world.home / "easel/canvas"
    large = random.Random(1).randbytes(3 << 20)
    (here / "large").write_bytes(large)
    world.run("sh", "-ec", "git init -q; echo one >note; ln -s note link; chmod +x note; "
              "git add .; git -c user.name=a -c user.email=a@localhost commit -qm one", cwd=here)
    world.easel("sync")
    assert inside(world, "git fsck; git status --short; test -x link; cat link") == "one\n"
    assert inside(world, "cat large", text=False) == large

    watcher = world.start("inotifywait", "-e", "create", here, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True)
    wait_for(lambda: "established" in watcher.stderr.readline())
    inside(world, "echo two >>note; cp large turned")
    assert "turned" in watcher.stdout.readline()
    wait_for(lambda: read_or_none(here / "note") == b"one\ntwo\n", "the pushed change")
    wait_for(lambda: read_or_none(here / "turned") == large, "the large file")
    assert world.easel_json("conflicts") == []
    world.easel("unmount")


def test_a_terminal_outlives_its_screen(world, provider):
    with Screen(world, "easel", "attach", "canvas:work") as screen:
        screen.wait_for(r"[#$]$|wakes it")
        screen.type("kept=$((6 * 7)); echo set-$?\r")
        screen.wait_for("set-0")
        screen.process.kill()
    with Screen(world, "easel", "attach", "canvas:work") as screen:
        screen.wait_for("set-0")
        screen.type("echo still-$kept\r")
        screen.wait_for("still-42")
    assert "still-42" in world.easel("term", "capture", "canvas:work").stdout


def test_a_replaced_container_parks_the_journal(world, pool):
    world.write_settings(pool.section(timeout=SHORT_TIMEOUT))
    assert "does not outlive" in world.easel("mount").stderr
    here = world.home / "easel/canvas"
    assert pool.allocated == []
    (here / "sent").write_text("for the first")
    world.easel("sync")
    pool.full_for = 1000
    pool.stop("canvas")
    (here / "sent").write_text("never arrived")
    wait_for(lambda: world.easel_json("status")[0]["pending"], "the save to be in the journal")
    pool.full_for = 0
    [conflict] = wait_for(lambda: world.easel_json("conflicts"), "the parked save")
    assert world.easel("conflicts", "show", conflict["id"]).stdout == "never arrived"
    assert inside(world, "ls") == ""
    wait_for(lambda: list(here.iterdir()) == [], "the mount to show the new, empty machine")
