"""Conflicts, kept versions and the lock barrier."""
import errno
import os
import subprocess
import time

import pytest

from support.mounted import fails_with
from support.wait import wait_for

SAVES = {
    "in place": "echo mine >f",
    "cut after opening": "printf 'mine\\n' | dd of=f conv=notrunc status=none; truncate -s 5 f",
    "by rename": "echo mine >f.new; mv f.new f",
    "old one renamed away": "mv f f~; echo mine >f; rm f~",
    "deleted first": "rm f; echo mine >f",
}


def test_each_way_of_saving_over_an_unseen_change_is_a_conflict(box):
    for index in range(len(SAVES)):
        box.remote(f"mkdir {index}; echo first >{index}/f")
    box.mount().sh("cat */f")
    box.remote("for f in */f; do echo theirs-$f >$f; done")
    wait_for(lambda: box.sh("stat -c %s */f | sort -u") == "11\n")
    for index, save in enumerate(SAVES.values()):
        box.sh(f"cd {index}; {save}")
    box.sync()
    assert box.remote("cat */f") == "mine\n" * len(SAVES)
    assert box.conflicts() == {f"{i}/f": [f"theirs-{i}/f\n".encode()] for i in range(len(SAVES))}


def test_a_change_that_keeps_size_and_time_is_a_conflict_too(box):
    box.remote("echo aaa >f; echo aaa >g; touch -d 2020-01-01 f g")
    box.mount().sh("cat f g")
    box.remote("echo bbb >f; touch -d 2020-01-01 f; rm g")
    box.sync()
    assert os.listdir(box.here) == ["f"]
    box.remote("echo ccc >g")
    box.sync()
    box.sh("rm f g")
    box.sync()
    assert box.conflicts() == {"f": [b"bbb\n"], "g": [b"ccc\n"]}


def test_a_backup_that_was_reported_excuses_no_later_version_at_its_path(box):
    box.remote("echo first >f")
    box.mount().sh("cat f")
    box.remote("echo theirs >f")
    box.sh("mv f f~; echo mine >f")
    box.sync()
    box.remote("echo later >f~")
    box.sh("rm f~")
    box.sync()
    assert box.conflicts() == {"f": [b"theirs\n"], "f~": [b"later\n"]}


@pytest.mark.parametrize("away, back", [
    ("rm d/f", "mv e/f d/f"), ("mv d gone", "mv e d"), ("mv d gone", "mkdir d; cp e/f d")])
def test_a_path_that_was_read_stays_so_whatever_the_sandbox_moves_there(box, away, back):
    box.remote("mkdir d e; echo first >d/f; echo theirs >e/f")
    box.mount().sh("cat d/f; ls e")
    for line in (away, back):
        box.remote(line)
        box.sync()
    box.sh("echo mine >d/f")
    box.sync()
    assert box.conflicts() == {"d/f": [b"theirs\n"]}


def test_reading_what_the_sandbox_moved_to_a_path_makes_it_seen(box):
    box.remote("echo first >f; echo theirs >g")
    box.mount().sh("cat f g")
    for line in ("rm f", "mv g f"):
        box.remote(line)
        box.sync()
    box.sh("cat f; echo mine >f")
    box.sync()
    assert box.conflicts() == {}


def test_a_file_that_both_sides_make_is_a_conflict(box):
    with open(box.mount().here / "f", "w") as file:
        box.remote("echo theirs >f")
        file.write("mine")
    box.sync()
    assert (box.there / "f").read_text() == "mine"
    assert box.conflicts() == {"f": [b"theirs\n"]}


def test_a_version_that_was_seen_is_kept_in_the_sandbox_and_is_no_conflict(box, world):
    box.remote("echo theirs >f; mkdir d; echo unread >d/g")
    box.mount().sh("cat f; echo one >f; sync f; chmod +x f; echo two >f; rm -r d")
    box.sync()
    assert box.conflicts() == {}
    assert box.conflicts("--all") == {"f": [b"theirs\n"], "d/g": [b"unread\n"]}
    assert os.listdir(box.there) == ["f"]

    ids = {entry["path"]: entry["id"] for entry in world.easel_json("conflicts", "--all")}
    world.easel("conflicts", "restore", ids["f"])
    box.await_text("f", "theirs\n")
    assert box.remote("stat -c %a f") == "755\n"
    world.easel("conflicts", "drop", ids["d/g"])
    kept = box.conflicts("--all")
    assert list(kept) == ["f"] and sorted(kept["f"]) == [b"theirs\n", b"two\n"]


def test_a_conflict_outlives_its_sandbox_until_it_is_dropped(box, world):
    box.remote("echo first >f")
    box.mount().sh("cat f")
    box.remote("echo theirs >f")
    box.sh("echo mine >f")
    box.unmount()
    world.easel("rm", "box", "--yes")
    [entry] = world.easel_json("conflicts")
    assert (entry["sandbox"], entry["path"]) == ("box", "f")
    assert world.easel("conflicts", "show", entry["id"]).stdout == "theirs\n"
    assert "is gone" in world.easel("conflicts", "restore", entry["id"], status=1).stderr
    world.easel("conflicts", "drop", entry["id"])
    assert world.easel_json("conflicts") == []
    assert "no conflict" in world.easel("conflicts", "show", "../x", status=1).stderr


def test_kept_versions_go_after_a_week(box):
    box.remote("echo old >a; echo recent >b")
    box.mount().sh("rm a")
    box.unmount()
    [info] = box.service.host.path("box", "/").glob("**/kept-1/*.info")
    os.utime(info, (time.time() - 8 * 86400,) * 2)
    box.mount().sh("rm b")
    box.sync()
    wait_for(lambda: list(box.conflicts("--all")) == ["b"])


def test_our_own_file_is_not_lost_at_a_path_that_the_sandbox_moved_it_to(live):
    live.mount().sh("mkdir d; for f in f read d/f; do echo first-$f >$f; done")
    live.sync()
    live.remote("mv f g; mv read read-again; mv d e")
    live.sync()
    live.sh("cat read-again; for f in g read-again e/f; do echo second >$f; done")
    live.sync()
    assert live.conflicts() == {"g": [b"first-f\n"]}
    assert live.conflicts("--all")["e/f"] == [b"first-d/f\n"]


def test_a_change_to_an_open_file_is_a_conflict_wherever_the_sandbox_moves_it(live):
    live.remote("echo first >f")
    with open(live.mount().here / "f", "r+b", 0) as file:
        file.read()
        live.remote("echo theirs >f")
        live.sync()
        live.remote("mv f g")
        live.sync()
        file.truncate(0)
    live.sync()
    assert live.conflicts() == {"g": [b"theirs\n"]}


def test_a_lock_file_is_made_in_the_sandbox_behind_all_changes_both_ways(box):
    box.remote("mkdir d; echo 1 >d/theirs")
    box.mount().sh("cat d/theirs; ls d; ! test -e new")
    box.remote("echo 2 >d/theirs; echo 3 >new")
    (box.here / "mine").write_text("4")
    with open(box.here / "x.lock", "x"):
        assert (box.here / "new").exists()
        assert (box.there / "x.lock").exists() and (box.there / "mine").read_text() == "4"
        assert box.sh("cat d/theirs new") == "2\n3\n"
    (box.there / "y.lock").touch()
    fails_with(errno.EEXIST, open, box.here / "y.lock", "x")


def test_a_lock_does_not_wait_for_the_guest_to_report_in_its_own_time(live):
    """The guest pauses after each report, and the second write falls into that pause."""
    live.remote("echo 0 >f")
    live.mount().sh("cat f")
    for number in range(30):
        (live.there / "f").write_text(f"before {number}")
        while (live.here / "f").read_text() != f"before {number}":
            pass
        (live.there / "f").write_text(f"after {number}")
        with open(live.here / f"{number}.lock", "x"):
            assert (live.here / "f").read_text() == f"after {number}"


LOOP = """
landed=0
until [ $landed -ge COUNT ]; do
    echo $landed >WHO
    if git add WHO 2>/dev/null && git commit -qm "WHO $landed" WHO >/dev/null 2>&1; then
        landed=$((landed + 1))
        sleep PAUSE
    fi
done
"""


@pytest.mark.timeout(150)
def test_a_local_and_a_remote_git_exclude_each_other(box, world):
    count = 20 if box.guest else 3
    box.remote("git init -q; git config user.name t; git config user.email t@example.invalid; "
               "git config gc.auto 0; git commit -q --allow-empty -m first")
    box.mount()

    def loop(who, pause):
        return LOOP.replace("WHO", who).replace("COUNT", str(count)).replace("PAUSE", pause)

    remote = world.start(world.build / "easel", "exec", "box", "--", "sh", "-c",
                         loop("remote", "0.1" if box.guest else "1"), stdout=subprocess.DEVNULL)
    box.sh(loop("local", "0"), timeout=140)
    assert remote.wait(60) == 0
    box.sync()
    subjects = box.remote("git fsck --strict --no-dangling; git log --format=%s").splitlines()
    assert sorted(subjects) == sorted(
        ["first"] + [f"{who} {i}" for who in ("local", "remote") for i in range(count)])
    assert list(box.there.rglob("*.lock")) == []
