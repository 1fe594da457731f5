"""Taking a step back."""
import os
import random
import shlex

import pytest

from support.machines import Machine
from support.mounted import KILL_GUEST, difference, snapshot


def lines(**changed):
    return "".join(f"{changed.get(f'l{number}', number)}\n" for number in range(1, 31))


def test_your_edits_stay_also_in_the_same_file_and_during_the_turn(box):
    box.begin("seq 30 >f; echo untracked >notes").mount()
    box.act("say working; sed -i s/^3$/agent/ f; echo lost >notes")
    box.await_text("f", lines(l3="agent"))
    box.sh("sed -i s/^15$/mine/ f; echo mine >new")
    box.sync()
    box.act("sed -i s/^27$/agent/ f; say done")
    box.await_text("f", lines(l3="agent", l15="mine", l27="agent"))
    box.sh("sed -i s/^9$/later/ f; chmod 600 f")
    patch = box.easel("diff", "--", "f").stdout
    assert [line for line in patch.splitlines()[4:] if line[0] in "+-"] == [
        "-3", "+agent", "-27", "+agent"]
    box.easel("undo")
    box.sync()
    assert (box.here / "f").read_text() == lines(l9="later", l15="mine")
    assert box.text("notes") == "untracked\n" and box.text("new") == "mine\n"
    assert (box.there / "f").stat().st_mode & 0o777 == 0o600
    assert box.conflicts() == {}


def test_your_edit_comes_back_when_the_turn_has_reset_the_file(box):
    box.begin("seq 30 >f").mount()
    box.act("say working; sed -i s/^3$/agent/ f")
    box.await_text("f", lines(l3="agent"))
    box.sh("sed -i s/^15$/mine/ f")
    box.sync()
    box.act("seq 30 >f; say done")
    box.easel("undo")
    assert box.text("f") == lines(l15="mine")


def test_undoing_your_own_save_is_no_stale_copy(box):
    box.begin("seq 30 >f").mount()
    box.sh("sed -i s/^15$/mine/ f")
    box.easel("undo", box.steps()[0]["id"])
    box.await_text("f", lines())
    box.sync()
    assert box.conflicts() == {}


def test_an_overlap_changes_nothing_and_force_keeps_what_it_overwrites(box):
    box.begin("seq 30 >f; echo 0 >g; echo 0 >h")
    box.turn("sed -i s/^3$/agent/ f; echo 1 >g; echo 1 >h; echo 1 >made")
    box.step("sed -i s/agent/later/ f; echo more >>made")
    before = box.tree()
    said = box.easel("undo", status=1).stderr
    assert "overlaps: f\n" in said and "overlaps: made\n" in said and ": g" not in said
    assert box.tree() == before and len(box.steps()) == 2
    box.easel("undo", "--", "g")
    assert (box.text("g"), box.text("h")) == ("0\n", "1\n")
    before = box.tree()
    box.easel("undo", "--force")
    assert sorted(box.tree()) == ["f", "g", "h"] and box.text("f") == lines()
    assert "no step is left" in box.easel("undo", status=1).stderr
    box.easel("undo", box.steps()[0]["id"])
    assert box.tree() == before
    assert [step["undone"] for step in box.steps()] == [False, True, False, False, False]


def test_the_default_goes_back_through_the_agents_steps_or_else_the_sandboxs(box):
    box.begin()
    assert "no agent has changed" in box.easel("undo", status=1).stderr
    assert box.easel("diff").stdout == ""
    box.remote("echo 1 >a")
    box.easel("undo")
    box.turn("echo 1 >b")
    box.turn("echo 1 >c")
    box.step("echo 1 >d")
    for left in [["b", "d"], ["d"]]:
        box.easel("undo")
        assert sorted(box.tree()) == left
    assert "no step 99" in box.easel("undo", "99", status=1).stderr
    assert "put -- before" in box.easel("undo", "d", status=2).stderr


def test_directories_stay_for_later_files_and_nothing_unstored_is_removed(box):
    box.begin("echo file >x; echo small >big; mkdir gone; echo 1 >gone/a")
    step = box.step("mkdir made; echo 1 >made/a; rm x gone/a; mkdir x; echo other >big")["id"]
    box.step("echo 2 >made/b; echo 2 >x/b; truncate -s 17M x/huge big; rmdir gone")
    before = box.tree()
    assert "not stored: big" in box.easel("undo", step, "--force", status=1).stderr
    assert "not stored: x/huge" in box.easel("undo", step, "--force", "--", "x", status=1).stderr
    assert box.tree() == before
    box.remote("rm x/huge")
    assert "overlaps: x/b" in box.easel("undo", step, "--", "x", status=1).stderr
    box.easel("undo", step, "--force", "--", "x", "made", "gone")
    assert sorted(box.tree()) == ["big", "gone", "gone/a", "made", "made/b", "x"]


def test_a_link_in_the_way_is_not_followed_and_hard_links_stay_one_file(box):
    box.begin("mkdir d /tmp/outside; echo 1 >d/f; echo 1 >one; ln one two")
    step = box.step("rm d/f; echo 2 >>one")
    assert step["files"] == ["d/f", "one", "two"]
    box.step("rmdir d; ln -s /tmp/outside d")
    assert "overlaps: d\n" in box.easel("undo", step["id"], status=1).stderr
    box.easel("undo", step["id"], "--force")
    assert box.remote("ls /tmp/outside") == "" and box.text("d/f") == box.text("two") == "1\n"
    assert (box.there / "one").samefile(box.there / "two")


def test_modes_that_lock_the_owner_out_are_undone_too(world):
    machine = Machine(world, world.top / "machine")
    root = machine.workspace
    for name in ["secret", "shut/a", "fixed/a"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("1")
    (root / "fixed").chmod(0o555)
    before = snapshot(root)
    shell = shlex.join([*machine.enter, "--unshare-user", "--uid", "9", "--cap-drop", "ALL"])
    world.write_settings(f"[provider box]\ntype = command\ncommand = {shell}\n")
    world.easel("log", "box")
    world.easel("exec", "box", "--", "sh", "-ec", "chmod 755 fixed; rm fixed/a; chmod 555 fixed;"
                "chmod 000 secret shut; ! cat secret")
    world.easel("undo", "box")
    assert not difference(snapshot(root), before)


def test_a_damaged_store_loses_nothing_more(box):
    box.begin("echo old >f")
    box.step("echo new >g")
    for content in box.store.glob("history-1/*/contents/*"):
        content.write_bytes(b"damaged")
    box.easel("undo")
    box.easel("undo", box.steps()[0]["id"])
    assert box.text("g") == "new\n"
    box.step("echo new >f")
    assert "f is lost" in box.easel("undo", status=1).stderr
    assert box.text("f") == "new\n"


def test_an_undo_that_is_cut_off_is_finished(box):
    box.begin("mkdir d; cd d; for n in $(seq 1000 1400); do echo $n >$n; done")
    before = box.tree()
    box.step("rm -r d")
    pid, = box.recorders()
    box.remote(f"(until [ -e d/1010 ]; do :; done; kill -STOP {pid};"
               f"{KILL_GUEST}) >/dev/null 2>&1 &")
    box.easel("undo", status=None)
    assert box.outline()[0][0] == "undo" and box.steps()[1]["undone"]
    assert not difference(box.tree(), before)


def random_change(chance):
    """A shell line. Few names make for collisions of every kind."""
    names = ["a", "b", "c d", "é\n"]
    one, other = (shlex.quote("/".join(chance.choices(names, k=chance.randint(1, 3))))
                  for _ in range(2))
    return chance.choice([
        f"seq {chance.randrange(40)} >{one}", f"printf 'x\\0{chance.random()}' >>{one}",
        f"mkdir -p {one} && echo {chance.random()} >{one}/a", f"mkdir -p {one}", f"rm -rf {one}",
        f"mv -T {one} {other}", f"cp -a {one} {other}", f"ln -sfT {chance.choice('ab')} {one}",
        f"chmod {chance.choice(['700', '755', '555', '751'])} {one}", f"rm -rf {one}; touch {one}",
        f"sed -i {chance.randint(1, 9)}d {one}"])


def contents(tree):
    return {path: content for path, (_, content) in tree.items() if content is not None}


@pytest.mark.parametrize("seed", range(int(os.environ.get("EASEL_HISTORY_SEEDS", 2))))
def test_undoing_random_steps_in_reverse_restores_each_tree(box, seed):
    chance = random.Random(seed)
    box.begin()
    trail = []
    while len(trail) < 10:
        before = box.tree()
        copy = box.copy(f"{chance.random()}")
        line = "; ".join(random_change(chance) for _ in range(chance.randint(1, 12)))
        box.remote(f"set +e; {line}; true")
        steps = box.steps()
        if box.tree() != before:
            trail.append((steps[0]["id"], before, line))
            # A patch knows no empty directory, so git stumbles over one.
            box.world.run("find", copy, "-mindepth", "1", "-type", "d", "-empty", "-delete")
            patch = box.easel("diff", text=False).stdout
            box.world.run("git", "apply", "--allow-empty", input=patch, text=False, cwd=copy)
            assert contents(snapshot(copy)) == contents(box.tree()), line
        assert len(steps) == len(trail), line
    last = box.tree()
    for step, before, line in reversed(trail):
        box.easel("undo", step)
        assert not difference(box.tree(), before), line
    for undo in box.steps()[:len(trail)]:
        box.easel("undo", undo["id"])
    assert not difference(box.tree(), last)
