"""Large trees, small disks, and guests that cannot be believed."""
import os

import pytest

from support import rogue_guest
from support.namespaces import enter_sandbox, shrink_disk


def test_past_its_size_of_tree_it_turns_itself_off_and_says_why(box):
    box.remote("mkdir data; cd data; truncate -s 16M $(seq 260)")
    assert "more than 300000 files or 4 GiB" in box.easel("log", status=1).stderr
    box.begin("echo data >.gitignore")
    assert box.step("echo 1 >a")["files"] == ["a"]


def test_it_gives_way_on_a_small_disk(box):
    shrink_disk(box)
    box.begin()
    made = [box.step("head -c 400000 /dev/urandom >f")["id"] for _ in range(5)]
    kept = [step["id"] for step in box.steps()]
    assert kept[0] == made[-1] and made[0] not in kept
    (box.world.work / "large").mkdir()
    for name in "abcdefg":
        (box.world.work / "large" / name).write_bytes(os.urandom(490000))
    box.world.easel("cp", "-r", "large", "box:")
    assert "short of room" in box.easel("log", status=1).stderr
    box.remote("rm -r large")
    box.steps()
    assert box.step("echo 1 >a")["files"] == ["a"]


def test_an_undo_that_cannot_write_one_file_puts_the_others_back(box):
    box.begin("mkdir m; echo 0 | tee a m/f z")
    step = box.step("echo 1 | tee a m/f z made")
    enter_sandbox(box, ["-U", "-m"], "mount --bind -o ro /workspace/m /workspace/m")
    before = box.tree()
    assert "cannot restore m/f: Read-only" in box.easel("undo", status=1).stderr
    assert box.tree() == before and box.steps() == [step]


@pytest.mark.parametrize("trick, words", [
    ("history-escape", "malformed"), ("history-endless", "endless"), ("history-old", "too old")])
def test_a_guest_that_misbehaves_gets_a_clear_error(box, trick, words):
    box.service.configure(share_link="no")
    box.easel("exec", "--", "true")
    rogue_guest.install(box.there.parent, trick)
    done = box.easel("diff", status=1)
    assert words in done.stderr and done.stdout == ""
