"""Real full disks, the watch limit and an ordinary user's rights, in namespaces of their own."""
import errno
import os
from pathlib import Path

from support.mounted import fails_with
from support.namespaces import enter_sandbox, mount_apart
from support.wait import wait_for

MIB = 1 << 20


def test_a_full_disk_in_the_sandbox_parks_the_save_until_there_is_room(box):
    root = enter_sandbox(box, ["-U", "-m"], "mount -t tmpfs -o size=1m small /workspace")
    box.remote("echo old >f; head -c 700000 /dev/zero >ballast")
    data = os.urandom(600000)
    (box.mount().here / "f").write_bytes(data)
    box.sh("echo small >other")
    assert "No space left" in box.sync(status=1).stderr
    assert box.remote("ls -A; cat f other") == "ballast\nf\nother\nold\nsmall\n"
    assert (box.here / "f").read_bytes() == data
    box.sh("rm ballast; sync .")
    box.sync()
    assert (root / "workspace/f").read_bytes() == data


def test_a_full_disk_here_fails_the_write_and_keeps_the_old_content(box, world):
    box.remote("echo old >f")
    at = mount_apart(box, 0, f"mount -t tmpfs -o size=2m small {world.state}")
    ballast = Path(f"/proc/{box.process.pid}/root{world.state}/ballast")
    assert (at / "f").read_text() == "old\n"
    ballast.write_bytes(bytes(MIB))
    fails_with(errno.ENOSPC, (at / "f").write_bytes, bytes(2 * MIB))
    wait_for(lambda: (at / "f").read_text() == "old\n")

    with open(at / "g", "wb", buffering=0) as accepted:
        accepted.write(b"accepted")
        os.close(os.dup(accepted.fileno()))
        with open(ballast, "ab", buffering=0) as filler:
            fails_with(errno.ENOSPC, lambda: [filler.write(bytes(MIB)) for _ in range(3)])
        fails_with(errno.ENOSPC, lambda: [os.chmod(at / "f", 0o600 + i % 2) for i in range(999)])
    assert "free some space" in box.sync(status=1).stderr
    ballast.unlink()
    wait_for(lambda: box.sync(status=None).returncode == 0)
    assert box.remote("cat f g") == "old\naccepted"


def test_past_the_watch_limit_directories_are_polled(live):
    enter_sandbox(live, ["-U"], "echo 3 >/proc/sys/user/max_inotify_watches")
    live.remote("for i in 1 2 3 4 5 6; do mkdir $i; echo old >$i/f; done")
    live.mount().await_same_trees()
    live.remote("for i in 1 2 3 4 5 6; do echo newer >$i/f; touch $i/g; done")
    live.await_same_trees()


def test_an_ordinary_user_is_held_to_the_modes(plain):
    plain.remote("mkdir sealed; touch sealed/f fixed hidden; chmod 555 sealed; chmod 444 fixed; "
                 "chmod 200 hidden")
    at = mount_apart(plain, 1000)
    fails_with(errno.EACCES, open, at / "fixed", "w")
    fails_with(errno.EACCES, os.truncate, at / "fixed", 0)
    fails_with(errno.EACCES, open, at / "hidden")
    fails_with(errno.EACCES, os.unlink, at / "sealed/f")
    fails_with(errno.EACCES, os.mkdir, at / "sealed/d")
    assert not os.access(at / "fixed", os.W_OK) and os.access(at / "fixed", os.R_OK)
    with open(os.open(at / "new", os.O_CREAT | os.O_WRONLY, 0o444), "w") as file:
        file.write("made read-only")
    os.unlink(at / "fixed")
    plain.sync()
    assert plain.remote("stat -c %a new; cat new") == "444\nmade read-only"


def test_a_deleted_sandbox_leaves_no_process_descriptor_or_content_in_the_mount(live, world):
    def leftovers():
        pid = live.process.pid
        held = [os.path.realpath(fd) for fd in Path(f"/proc/{pid}/fd").iterdir()]
        return ([path for path in held if "/journals/" in path or "/content-1/" in path],
                Path(f"/proc/{pid}/task/{pid}/children").read_text().split(),
                list(world.cache.glob("easel/content-1/*/*/*")))

    live.remote("mkdir d; echo text >d/f")
    folder = os.open(live.mount().here / "d", os.O_PATH)
    path = os.open(live.here / "d/f", os.O_PATH)
    with open(live.here / "d/f") as file:
        wait_for(lambda: all(leftovers()), lambda: f"something of each kind: {leftovers()}")
        world.easel("rm", "box", "--yes")
        wait_for(lambda: not leftovers()[1], "the end of the helper")
        assert file.read() == "text\n"
    wait_for(lambda: not any(leftovers()), lambda: f"nothing, not {leftovers()}", timeout=30)
    fails_with(errno.ESTALE, open, f"/proc/self/fd/{path}")
    fails_with(errno.ESTALE, lambda: os.mkdir("new", dir_fd=folder))
    os.close(path)
    os.close(folder)
    live.sync()
    live.unmount()
