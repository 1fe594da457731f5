"""A shell on a pipe."""
import os
import shlex

import pytest

from support.machines import Machine


def use(world, command, **settings):
    world.write_settings(f"[provider canvas]\ntype = command\ncommand = {command}\n"
                         + "".join(f"{key} = {value}\n" for key, value in settings.items()))


def test_the_guest_is_installed_once_through_login_noise(world, sshd):
    assert world.easel("exec", "canvas", "--", "pwd").stdout == "/workspace\n"
    [guest] = sshd.machine.tmp.glob(".easel-guest-*/*")
    installed = guest.stat().st_ino, guest.stat().st_ctime_ns
    assert world.easel("exec", "canvas", "--", "cat", input="again").stdout == "again"
    assert (guest.stat().st_ino, guest.stat().st_ctime_ns) == installed
    assert world.easel_json("ls") == [
        {"name": "canvas", "provider": "canvas", "id": "canvas", "state": "running"}]


@pytest.mark.parametrize("wrong, words", [
    ({"key": "host"}, "Permission denied"), ({"known": "unknown"}, "Host key verification")])
def test_a_prompt_never_hangs(world, sshd, wrong, words):
    use(world, sshd.command(**wrong))
    asker = world.work / "asker"
    asker.write_text("#!/bin/sh\nexec sleep 100\n")
    asker.chmod(0o755)
    done = world.easel("exec", "canvas", "--", "true", status=125, timeout=15,
                       env={"DISPLAY": "none", "SSH_ASKPASS": str(asker)})
    assert words in done.stderr and "use a key" in done.stderr
    assert world.easel_json("ls")[0]["state"] == "unknown"


@pytest.mark.parametrize("command, words", [
    ("sh -c 'echo No such container: c >&2; exit 1'", "No such container: c"),
    ("echo this is no", "this is no sh"),
    ("sh -c 'echo Password: >&2; exec sleep 100'", "Password:"),
    ("yes", "no shell"),
    ("no-such-program", "not found"),
])
def test_what_a_failing_command_prints_is_shown(world, command, words):
    use(world, command, timeout=1)
    said = world.easel("exec", "canvas", "--", "true", status=125, timeout=20).stderr
    assert words in said and len(said.splitlines()) == 1


def test_an_image_whose_only_writable_folder_is_home(world):
    machine = Machine(world, world.top / "bare")
    use(world, shlex.join([*machine.enter, "--remount-ro", "/tmp", "--remount-ro", "/",
                           "--remount-ro", "/dev"]))
    assert world.easel("exec", "canvas", "--", "echo", "here").stdout == "here\n"
    assert list(machine.tmp.parent.glob("home/.easel-guest-*/easel-guest*"))


def test_what_a_command_cannot_do_is_refused_by_name(world):
    use(world, "false")
    for arguments in [["suspend", "canvas"], ["rm", "canvas", "--yes"], ["new", "other"]]:
        assert "(type command) cannot" in world.easel(*arguments, status=1).stderr


def test_a_save_keeps_the_owner(world):
    """Only root can give a file away. Another user tries a second group, if there is one."""
    machine = Machine(world, world.top / "far")
    use(world, shlex.join(machine.enter))
    file = machine.workspace / "f"
    file.write_text("old")
    owner = (1234, 5678) if os.getuid() == 0 else (os.getuid(), min([os.getgid(), *os.getgroups()]))
    os.chown(file, *owner)
    world.easel("mount")
    (world.home / "easel/canvas/f").write_text("new")
    world.easel("unmount")
    assert (file.read_text(), file.stat().st_uid, file.stat().st_gid) == ("new", *owner)
