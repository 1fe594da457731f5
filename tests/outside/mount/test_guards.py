"""An untrusted sandbox cannot reach out of its directory."""
import errno
import os
import stat
from pathlib import Path

import pytest

from support.mounted import fails_with, read_or_none
from support.service import faults
from support.wait import SHORT_TIMEOUT, wait_for


def test_no_symlink_leads_out_until_the_sandbox_is_trusted(box, world):
    box.service.configure(trust="no")
    (world.home / "private").write_text("mine")
    outward = {"absolute": str(world.home / "private"), "climbs": "../../private",
               "d/climbs": "../../box", "d/detour": "up/../../private",
               "d/past_root": "/workspace/../etc", "beside": "/workspace2/f"}
    inward = {"d/up": "..", "d/relative": "../f", "d/absolute": "/workspace/f"}
    box.remote("mkdir d; echo inside >f")
    for name, target in {**outward, **inward}.items():
        (box.there / name).symlink_to(target)
    at = box.mount().here

    def check_guarded():
        for name in outward:
            assert (at / name).is_symlink()
            fails_with(errno.EACCES, os.readlink, at / name)
            fails_with(errno.EACCES, open, at / name)
        assert os.readlink(at / "d/absolute") == "../f"
        assert box.sh("cat d/up/f d/relative d/absolute") == "inside\n" * 3

    check_guarded()
    world.easel("trust", "box")
    assert {name: os.readlink(at / name) for name in {**outward, **inward}} == {**outward, **inward}
    world.easel("trust", "box", "--undo")
    check_guarded()
    os.unlink(at / "absolute")


def test_a_link_is_judged_again_when_it_or_its_parent_moves(box):
    box.service.configure(trust="no")
    box.remote("for d in 1 2 3; do mkdir -p a/$d; ln -s ../../f a/$d/l; done; echo inside >f")
    at = box.mount().here
    assert box.sh("cat a/*/l") == "inside\n" * 3
    box.sh("mv a/1/l l; mv a/2 2; ln -P a/3/l twin; sync .")
    box.remote("mv a/3 3")
    wait_for((at / "3").exists)
    for name in ("l", "2/l", "3/l", "twin"):
        fails_with(errno.EACCES, os.readlink, at / name)


def test_git_runs_nothing_of_the_sandboxs_until_it_is_trusted(box, world):
    box.service.configure(trust="no")
    ran = world.work / "ran"
    box.remote(f"git init -q; echo a >f; git add f; git config core.fsmonitor 'echo >{ran}; false'")
    box.mount()
    assert "easel trust box" in box.log()
    box.sh("git status", status=128)
    box.sh("echo b >f; mkdir d; echo c >d/g; mv d e; chmod 700 e; rm -r e")
    assert (box.here / "f").stat().st_uid == os.getuid() and not ran.exists()
    world.easel("trust", "box")
    box.sh("git status")
    assert read_or_none(ran) == b"\n"


def test_the_mount_and_its_state_are_private_whatever_the_umask(box, world):
    box.remote("echo a >f")
    world.run("sh", "-c", "umask 0; easel mount")
    box.sh("cat f")
    box.remote("echo b >f")
    box.sh("echo c >f; sync f")
    box.sync()
    [line] = [line for line in Path("/proc/self/mountinfo").read_text().splitlines()
              if f" {box.point} " in line]
    assert "nosuid" in line and "nodev" in line and "allow_other" not in line
    for top in (world.state, world.cache, world.runtime):
        assert [path for path in top.rglob("*")
                if stat.S_IMODE(path.lstat().st_mode) & 0o077 and not path.is_socket()] == []


def listing_with(**fields):
    entry = {"name": "f", "size": 1, "mode": 420, "isDir": False, "modifiedTime": 1, **fields}
    return faults.reply(200, {"entries": [entry]})


def test_a_service_that_lies_about_one_sandbox_harms_nothing_else(plain, world):
    liar = plain.service.host.create("liar")
    lies = [listing_with(name=name) for name in ("..", "../../escaped", "/etc", "", "n" * 300)]
    lies += [faults.garbled(), faults.endless(), faults.reply(200, {"entries": 7})]
    plain.service.host.shell("liar", f"mkdir $(seq 0 {len(lies)}) huge; echo a >endless")
    plain.service.configure(timeout=SHORT_TIMEOUT)

    def lie(verb, path, fault):
        plain.service.inject(verb, fault, times=None, when=lambda request: (
            request.id == liar and request.query["path"] == f"/workspace/{path}"))

    for index, fault in enumerate(lies):
        lie("listdir", index, fault)
    lie("listdir", "huge", listing_with(size=2**52, modifiedTime=2**52))
    lie("read", "endless", faults.endless())
    at = plain.mount().point / "liar"
    fails_with(errno.EFBIG, open, at / "huge/f")
    with pytest.raises(OSError):
        (at / "endless").read_bytes()
    for index in range(len(lies)):
        with pytest.raises(OSError, match="Input/output error|Value too large"):
            os.listdir(at / str(index))
    assert plain.sh("echo fine >f; sync f; cat f") == "fine\n"
    assert list(world.top.glob("*/escaped")) == []


def test_a_directory_that_outgrows_the_limit_does_not_show_its_old_names(plain):
    plain.put({"d/f": "old"})
    assert plain.mount().sh("ls d") == "f\n"
    plain.service.inject("listdir", faults.endless(), times=None,
                         when=lambda request: request.query["path"] == "/workspace/d")
    plain.sync()
    wait_for(lambda: "too many names" in plain.sh("ls d || :") + plain.log())
    fails_with(errno.EIO, os.listdir, plain.here / "d")
    plain.service.heal()
    assert plain.sh("ls d") == "f\n"


def test_status_names_the_guard_that_a_program_ran_into(live, world):
    live.service.configure(trust="no")
    live.mount()
    assert "easel trust NAME" in world.easel("status").stdout
    live.sh("/usr/bin/python3 -m venv env", status=1)
    assert live.status()["guarded"].startswith("env/bin/python")
    assert "symlink guard" in world.easel("status").stdout
    world.easel("trust", "box")
    assert "guard" not in world.easel("status").stdout
