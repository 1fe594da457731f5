"""A shell on a pipe."""
import os
import shlex

import pytest

from support.build import SOURCE
from support.machines import Machine
from support.wait import SHORT_TIMEOUT

# Only root can give a file away. Another user tries a second group, if there is one.
ANOTHER_OWNER = (os.getuid(), min([os.getgid(), *os.getgroups()])) if os.getuid() else (1234, 5678)


def use(world, command, **settings):
    world.write_settings(f"[provider canvas]\ntype = command\ncommand = {command}\n"
                         + "".join(f"{key} = {value}\n" for key, value in settings.items()))


def test_the_guest_is_installed_once_through_login_noise(world, sshd):
    assert world.easel("exec", "canvas", "--", "pwd").stdout == "/workspace\n"
    [guest] = sshd.machine.tmp.glob(".easel-guest-*/*")
    installed = guest.stat().st_ino, guest.stat().st_ctime_ns
    world.hang_up()
    assert world.easel("exec", "canvas", "--", "cat", input="again").stdout == "again"
    assert (guest.stat().st_ino, guest.stat().st_ctime_ns) == installed
    assert world.easel_json("ls") == [
        {"name": "canvas", "provider": "canvas", "id": "canvas", "state": "running", "waiting": 0}]


def test_a_script_is_run_again_only_for_other_variables(world, sshd):
    script = world.home / "connect"
    script.write_text(f'#!/bin/sh\necho $BOX >>~/logins\nexec {sshd.command()} "$@"\n')
    script.chmod(0o755)
    use(world, script)
    for box in ["one", "one", "two"]:
        world.easel("exec", "canvas", "--", "true", env={"BOX": box, "odd-name": "", "PWD": box})
    assert (world.home / "logins").read_text() == "one\ntwo\n"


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
    use(world, command, timeout=SHORT_TIMEOUT)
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


@pytest.mark.parametrize("save", [
    "printf new >f", "sed -i s/old/new/ f", "cat f; mv f f~; printf new >f; rm f~",
    "cat f; printf new >t; sync t; mv f f~; mv t f; rm f~"])
def test_a_save_keeps_the_owner(world, save):
    machine = Machine(world, world.top / "far")
    use(world, shlex.join(machine.enter))
    file = machine.workspace / "f"
    file.write_text("old")
    os.chown(file, *ANOTHER_OWNER)
    world.easel("mount")
    world.run("sh", "-ec", f"cd ~/easel/canvas; {save}")
    world.easel("unmount")
    assert (file.read_text(), file.stat().st_uid, file.stat().st_gid) == ("new", *ANOTHER_OWNER)


def test_a_plain_move_leaves_a_file_its_own_owner(world):
    machine = Machine(world, world.top / "far")
    use(world, shlex.join(machine.enter))
    for name in "fg":
        (machine.workspace / name).write_text(name)
    os.chown(machine.workspace / "f", *ANOTHER_OWNER)
    world.easel("mount")
    world.run("sh", "-ec", "cd ~/easel/canvas; mv g f")
    world.easel("unmount")
    moved = (machine.workspace / "f").stat()
    assert (moved.st_uid, moved.st_gid) == (os.getuid(), os.getgid())


@pytest.mark.parametrize("operation", [
    "put ./f 0 0 644 2020-01-01T00:00:00Z 202001010000", "move ./f ./new ./f",
    "put ./g 0 0 644 2020-01-01T00:00:00Z 202001010000 ./f"])
def test_the_script_that_stands_in_for_the_guest_keeps_the_owner_too(world, operation):
    root, script = world.work / "root", SOURCE / "client/files/script/apply.sh"
    root.mkdir()
    (root / "f").write_text("old")
    (root / "new").touch()
    os.chown(root / "f", *ANOTHER_OWNER)
    world.run("sh", "-c", f"root={root} store={world.work} journal=1 floor=1; . {script}; "
              f"begin; run 1 'theirs any' '' {operation}; finish")
    saved = (root / operation.split()[1]).stat()
    assert (saved.st_size, saved.st_uid, saved.st_gid) == (0, *ANOTHER_OWNER)
