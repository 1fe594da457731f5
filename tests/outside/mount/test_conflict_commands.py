"""Looking at a conflict, and settling it."""
import os
import shlex

from support.screen import Screen

MARKED = "one\n<<<<<<< now\nmine\n=======\ntheirs\n>>>>>>> displaced ID\nthree\n"


def collide(box, *paths, theirs=b"one\ntheirs\nthree\n", mine=b"one\nmine\nthree\n"):
    """Returns {path: the id of its conflict}."""
    for path in paths:
        (box.there / path).parent.mkdir(exist_ok=True)
        (box.there / path).write_text("one\ntwo\nthree\n")
    box.mount().sh(f"cat {shlex.join(paths)}")
    for path in paths:
        (box.there / path).write_bytes(theirs)
    box.sync()
    for path in paths:
        (box.here / path).write_bytes(mine)
    box.sh("sync .")
    box.unmount()
    box.mount()
    return {entry["path"]: entry["id"] for entry in box.world.easel_json("conflicts")}


def test_a_conflict_is_named_once_compared_and_merged(box, world):
    id = collide(box, "f")["f"]
    box.remote("chmod 750 f")
    assert world.easel_json("conflicts") == [
        {"id": id, "sandbox": "box", "path": "f", "kind": "displaced"}]
    assert f"conflict {id} (displaced) on box:f" in box.sync().stderr
    assert box.sync().stderr == ""
    assert world.easel("conflicts", "diff", id).stdout == (
        f"--- a/f\tdisplaced {id}\n+++ b/f\tnow\n@@ -1,3 +1,3 @@\n one\n-theirs\n+mine\n three\n")

    assert "with markers" in world.easel("conflicts", "merge", id).stderr
    assert (box.here / "f").read_text() == MARKED.replace("ID", id)
    assert box.remote("stat -c %a f; cat f") == "750\n" + MARKED.replace("ID", id)
    assert box.conflicts() == {"f": [b"one\ntheirs\nthree\n"]}
    assert b"one\nmine\nthree\n" in box.conflicts("--all")["f"]

    box.sh("cat f; rm f")
    assert "+++ b/f\tremoved\n@@ -1,3 +0,0 @@" in world.easel("conflicts", "diff", id).stdout
    world.easel("conflicts", "merge", id)
    assert (box.here / "f").read_text() == "one\ntheirs\nthree\n"
    same = world.easel("conflicts", "diff", id)
    assert same.stdout == "" and "the same" in same.stderr
    assert list(box.conflicts()) == ["f"]


def test_a_conflict_goes_by_a_path_or_by_the_beginning_of_its_id(live, world):
    ids = collide(live, "a", "d/a")
    only = world.work / "only"
    world.easel("mount", only, "--sandbox", "box")

    def chosen(operand, cwd=None):
        return world.easel("conflicts", "diff", operand, cwd=cwd).stdout.split()[3]

    for operand in ("d/a", "box:d/a", live.here / "d/a", only / "d/a"):
        assert chosen(operand) == ids["d/a"]
    assert chosen("a") == chosen("../a", cwd=live.here / "d") == ids["a"]
    assert chosen("a", cwd=live.here / "d") == ids["d/a"]
    assert chosen(ids["a"][:8]) == ids["a"]
    assert set(world.easel("complete", "--", "conflicts", "drop", "", status=1).stdout.split()) == {
        *ids.values()}

    live.remote("echo again >a")
    live.sh("echo over >a")
    live.sync()
    refusal = world.easel("conflicts", "drop", "a", status=1).stderr
    assert "2 versions" in refusal and ids["a"] in refusal
    assert "no conflict" in world.easel("conflicts", "drop", "", status=1).stderr
    assert len(world.easel_json("conflicts")) == 3


def test_a_tool_finishes_the_merge_and_its_work_is_never_lost(live, world):
    id = collide(live, "$(x) f.c")["$(x) f.c"]
    file = live.there / "$(x) f.c"
    there = shlex.quote(str(file))

    def merge(tool, status=0):
        return world.easel("conflicts", "merge", id, "--tool", tool, status=status)

    assert "unchanged" in merge("false", status=1).stderr
    names = merge("sh -c 'echo $0 $1 $2; false'", status=1).stdout.split()
    assert [os.path.basename(name) for name in names] == ["LOCAL.c", "MERGED.c", "REMOTE.c"]
    assert merge('cat "$MERGED"; false', status=1).stdout == MARKED.replace("ID", id)
    assert file.read_text() == "one\nmine\nthree\n"

    merge(f'(echo new; cat "$LOCAL") >"$MERGED"; echo meanwhile >>{there}')
    assert file.read_text() == "new\none\nmine\nthree\nmeanwhile\n"
    assert list(world.state.glob("easel/merges/*")) == []

    failure = merge(f'echo work >"$MERGED"; echo theirs again >{there}', status=1).stderr
    [result] = world.state.glob("easel/merges/*/MERGED.c")
    assert str(result) in failure and "changed meanwhile" in failure
    assert (result.read_text(), file.read_text()) == ("work\n", "theirs again\n")


def test_a_sandboxes_bytes_reach_a_terminal_as_text(live, world):
    name = "f\x1b]0;title\x07"
    id = collide(live, name, theirs=b"one\n\x1b[2J\x9b\r\xe9\n")[name]
    for words in (["sync"], ["conflicts"], ["conflicts", "show", id], ["conflicts", "diff", id],
                  ["conflicts", "merge", id]):
        line = shlex.join(["easel", *words])
        with Screen(world, "sh", "-c", f"{line}; echo status $?", columns=200) as screen:
            screen.wait_for("status 0")
            assert "\\x1b" in screen.text()
            assert b"\x1b]0" not in screen.output and b"\x1b[2J" not in screen.output
    assert b"\x1b[2J\x9b\r\xe9\n" in world.easel("conflicts", "diff", id, text=False).stdout


def test_what_is_not_text_or_too_large_is_not_merged(live, world):
    id = collide(live, "f", theirs=b"\0theirs")["f"]
    assert world.easel("conflicts", "diff", id).stdout == "Binary files a/f and b/f differ\n"
    assert "not text" in world.easel("conflicts", "merge", id, status=1).stderr
    world.easel("conflicts", "merge", id, "--tool", 'cat "$REMOTE" "$LOCAL" >"$MERGED"')
    assert (live.there / "f").read_bytes() == b"\0theirsone\nmine\nthree\n"

    (live.there / "f").write_bytes(b"x" * ((4 << 20) + 1))
    assert "4 MiB" in world.easel("conflicts", "merge", id, status=1).stderr
    live.remote("rm f; mkdir f")
    assert "cannot read f" in world.easel("conflicts", "merge", id, status=1).stderr
