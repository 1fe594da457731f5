"""What waits in the journal: whose it is, in which order it goes, and what it must not cost."""
import contextlib
import os
import subprocess

import pytest

from support.editor import Editor
from support.local_host import LocalHost
from support.mounted import read_or_none
from support.service import Service, faults
from support.shaper import Shaper
from support.wait import SHORT_TIMEOUT, wait_for
from support.world import World


@pytest.fixture
def slow(live):
    """Mounted behind a link that carries a megabyte a second."""
    with Shaper(round_trip_ms=4, mbit_per_second=8) as link:
        live.mount().sh("touch warm; sync warm; rm warm")
        live.unmount()
        live.service.configure(endpoint=f"http://127.0.0.1:{link.tcp(live.service.port)}")
        live.mount().sh("ls")
        live.link = link
        yield live


def start_transfer(box, size, then="true"):
    """From a login session of its own."""
    before = box.link.counts()["up"]
    writer = box.start(f"head -c {size} /dev/urandom >big; {then}", start_new_session=True)
    assert writer.wait() == 0
    wait_for(lambda: box.link.counts()["up"] > before + 100000, "the transfer to start")


def leave_unsent(box):
    box.put({"read": "cached\n"})
    os.utime(box.there / "read", (1e9, 1e9))  # The endpoints' copy of a fresh file is not stored.
    box.service.configure(timeout=SHORT_TIMEOUT)
    box.mount().sh("cat read")
    box.service.offline()
    box.sh("echo unsent >f")
    box.unmount("--force")


def test_an_unsent_save_and_the_cache_can_be_used_after_mounting_again_offline(box):
    leave_unsent(box)
    assert box.mount().sh("ls; cat f read; echo more >g") == "f\nread\nunsent\ncached\n"
    box.service.online()
    wait_for(lambda: box.sync(status=None).returncode == 0)
    assert box.remote("cat f g") == "unsent\nmore\n"


def test_a_rename_whose_source_the_sandbox_removed_still_saves_the_file(box):
    box.put({"config": "old\n"})
    box.mount().sh("cat config; echo new >config.new")
    box.sync()
    box.service.offline()
    box.sh("mv config.new config")
    box.remote("rm config.new")
    box.service.online()
    box.sync(status=None)
    assert (box.remote("cat config"), box.conflicts()) in [
        ("new\n", {}), ("old\n", {"config": [b"new\n"]})]
    box.await_same_trees()


def test_a_conflict_is_not_driven_out_by_the_versions_that_are_kept_after_it(box):
    box.remote("echo first >main.c; truncate -s 400M big-1 big-2 big-3")
    box.mount().sh("cat main.c; ls -l")
    box.service.offline()
    box.remote("echo theirs >main.c")
    box.sh("echo mine >main.c; rm big-*")
    box.service.online()
    box.sync()
    assert box.conflicts() == {"main.c": [b"theirs\n"]}


def test_a_huge_hole_holds_nothing_up(slow):
    slow.sh("truncate -s 100G x")
    wait_for(lambda: (slow.there / "x").exists(), "the file, without its zeros")
    assert (slow.there / "x").stat().st_blocks < 1000
    slow.sh("rm x; echo note >note; easel sync", timeout=30)
    assert slow.remote("ls -A; cat note") == "note\nnote\n"


def test_removing_a_file_ends_its_upload(slow):
    start_transfer(slow, "60M")
    slow.sh("rm big; echo note >note; easel sync")
    assert slow.remote("ls -A; cat note") == "note\nnote\n"
    assert slow.link.counts()["up"] < 30 << 20 and slow.kinds() == {}


def test_a_save_with_fsync_overtakes_the_transfer_of_another_session(slow):
    slow.sh("mkdir d; echo old >d/f; sync d/f")
    start_transfer(slow, "60M", then="echo behind >behind")
    Editor(slow).save("d/f", "saved", "by rename with fsync")
    wait_for(lambda: read_or_none(slow.there / "d/f") == b"saved", "the rename to follow")
    assert not (slow.there / "big").exists() and not (slow.there / "behind").exists()
    slow.sh("rm big")
    slow.sync()
    assert slow.remote("ls -A . d") == ".:\nbehind\nd\n\nd:\nf\n"


def test_but_not_one_of_its_own_session_nor_what_it_depends_on(slow):
    slow.sh("head -c 1500000 /dev/urandom >own; echo saved >f; sync f")
    assert (slow.there / "own").exists()
    start_transfer(slow, 1500000, then="mkdir -m 700 d")
    Editor(slow).save("d/f", "saved", "in place with fsync")
    assert slow.remote("stat -c %a d; cat d/f; ls") == "700\nsavedbig\nd\nf\nown\n"


def test_a_journal_follows_its_provider_to_a_new_name(live, world):
    leave_unsent(live)
    live.service.online()
    world.write_settings(live.service.section("renamed", timeout=30))
    assert "easel mount" in live.sync(status=1).stderr
    live.mount().sync()
    assert live.remote("cat f") == "unsent\n" and live.kinds() == {}


def test_a_journal_waits_while_its_providers_name_stands_for_another_group(live, world):
    leave_unsent(live)
    live.service.online()
    with contextlib.closing(World()) as cloud:
        host = LocalHost([cloud.build / "easel-local"], cloud.env)
        host.create("box")
        with contextlib.closing(Service(host, cloud.work, world.config / "easel/config")) as other:
            other.configure(group="other")
            assert live.kinds() == {}
            assert live.mount().sh("ls") == ""
            live.unmount()
    live.service.configure(timeout=30)
    live.mount().sync()
    assert live.remote("cat f") == "unsent\n" and live.kinds() == {}


def test_a_listing_that_leaves_the_sandbox_out_ends_no_journal(live):
    leave_unsent(live)
    live.service.online()
    live.service.configure(timeout=30)
    live.service.inject("list", faults.reply(200, []), times=None)
    assert live.kinds() == {}
    live.mount()
    live.sync(status=None)
    live.unmount("--force")
    live.service.heal()
    live.mount().sync()
    assert live.remote("cat f") == "unsent\n" and live.kinds() == {}


def test_a_journal_of_the_local_provider_outlasts_its_hosts_port(world, local_host):
    world.easel("new", "box")
    here = world.home / "easel/box"
    mount = world.start(world.build / "easel", "mount", "--foreground", stderr=subprocess.DEVNULL)
    wait_for(here.is_dir)
    with open(here / "f", "w") as file:
        local_host.shell("box", "mkdir f; touch f/in-the-way")
        file.write("parked")
    world.easel("sync", status=1)
    mount.kill()
    mount.wait()
    local_host.end()
    local_host.start().resume("box")
    local_host.shell("box", "rm -r f")
    world.easel("mount")
    world.easel("sync")
    assert local_host.shell("box", "cat f") == "parked" and os.listdir(here) == ["f"]
