"""Old content that is written back, and the saves that are kept against it."""
import pytest

from support.editor import TEXT, Editor, edited
from support.wait import wait_for

MINE, THEIRS, BOTH = edited(mine=3), edited(theirs=30), edited(mine=3, theirs=30)
GIT = "git -c user.name=test -c user.email=test@example.invalid"


def save_and_sync(box, *paths, way="in place"):
    box.put(dict.fromkeys(paths, TEXT))
    editor = Editor(box.mount())
    for path in paths:
        editor.read(path)
        editor.save(path, MINE, way)
    box.sync()
    return editor


def test_a_save_that_the_sandbox_undoes_with_a_stale_copy_is_a_conflict(box, world):
    save_and_sync(box, "same", "edited", "renamed")
    box.put({"same": TEXT, "edited": THEIRS, "new": THEIRS})
    box.remote("mv new renamed")
    named = box.sync().stderr
    assert box.kinds() == dict.fromkeys(["same", "edited", "renamed"], ["overwritten"])
    assert named.count("(overwritten)") == 3
    assert box.conflicts() == dict.fromkeys(["same", "edited", "renamed"], [MINE.encode()])
    assert box.sh("cat same edited") == TEXT + THEIRS

    world.easel("conflicts", "merge", "edited")
    world.easel("conflicts", "restore", "renamed")
    assert box.sh("cat edited renamed") == BOTH + MINE
    assert box.sync().stderr == ""


def test_so_is_one_that_was_saved_by_renaming_or_built_on_first(live):
    editor = save_and_sync(live, "f", "built on", "saved twice", way="by rename")
    editor.save("saved twice", edited(mine=3, second=10))
    live.put({"built on": edited(mine=3, other=20)})
    live.sync()
    live.put({"f": THEIRS, "built on": THEIRS, "saved twice": edited(second=10, theirs=30)})
    live.sync()
    found = live.conflicts()
    assert sorted(found) == ["built on", "f", "saved twice"]
    assert all(b"mine\n" in content for [content] in found.values())


def test_the_save_is_listed_and_not_the_empty_file_that_came_in_between(live):
    save_and_sync(live, "f")
    for text in ["", TEXT]:
        live.put({"f": text})
        live.sync()
    assert live.conflicts() == {"f": [MINE.encode()]}


def test_a_stale_buffer_is_caught_after_many_turns_of_both_sides(live):
    editor = save_and_sync(live, "f")
    for turn in range(16):
        live.put({"f": edited(**{f"mine{turn}": 3, f"theirs{turn}": 20})})
        live.await_text("f", edited(**{f"mine{turn}": 3, f"theirs{turn}": 20}))
        buffer = edited(editor.read("f"), **{f"other{turn}": 10})
        editor.save("f", buffer)
        wait_for(lambda: (live.there / "f").read_text() == buffer)
    buffer = edited(buffer, loaded=25)
    live.put({"f": buffer})
    live.await_text("f", buffer)
    assert editor.read("f") == buffer
    live.put({"f": edited(buffer, latest=30)})
    live.await_text("f", edited(buffer, latest=30))
    editor.read("f")
    editor.save("f", edited(buffer, last=5), "between two names")
    live.sync()
    assert any(b"latest\n" in content for content in live.conflicts()["f"])


@pytest.mark.parametrize("sizes", [[0], [0, 100], [100]])
@pytest.mark.parametrize("buffer, conflicts", [(MINE, {"f": [BOTH.encode()]}), (BOTH, {})],
                         ids=["stale", "fresh"])
def test_a_rewrite_that_was_seen_half_done_counts_as_one_change(live, sizes, buffer, conflicts):
    editor = save_and_sync(live, "f")
    for text in [*(BOTH[:size] for size in sizes), BOTH]:
        live.put({"f": text})
        live.await_text("f", text)
    editor.read("f")
    editor.save("f", edited(buffer, second=10))
    live.sync()
    assert live.conflicts() == conflicts


def test_a_stale_copy_is_caught_that_is_written_while_nothing_is_mounted(box):
    save_and_sync(box, "f")
    box.unmount()
    box.put({"f": THEIRS})
    assert box.mount().sh("cat f") == THEIRS
    box.sync()
    assert box.kinds() == {"f": ["overwritten"]} and box.conflicts() == {"f": [MINE.encode()]}


def test_a_change_of_the_sandboxes_that_a_stale_buffer_undoes_is_a_conflict(box, world):
    ways = ["in place", "by rename", "old one renamed away"]
    box.put(dict.fromkeys(ways, TEXT))
    editor = Editor(box.mount())
    editor.read(*ways)
    box.put(dict.fromkeys(ways, THEIRS))
    box.sync()
    for way in ways:
        assert editor.read(way) == THEIRS
        editor.save(way, MINE, way)
    box.sync()
    assert box.remote("cat *") == MINE * len(ways)
    assert box.kinds() == dict.fromkeys(ways, ["overwritten"])
    assert box.conflicts() == dict.fromkeys(ways, [THEIRS.encode()])
    world.easel("conflicts", "merge", "in place")
    assert (box.there / "in place").read_text() == BOTH


def cross(box, editor, mine, theirs, way):
    """Each side writes `f` before it can know of the other."""
    box.service.offline()
    editor.save("f", mine, way)
    box.put({"f": theirs})
    box.service.online()
    box.sync(status=None)
    box.sync()


def test_so_is_one_that_the_sandbox_undoes_with_the_save_that_it_read_before_the_merge(live):
    live.put({"f": TEXT})
    editor = Editor(live.mount())
    editor.read("f")
    cross(live, editor, MINE, THEIRS, "in place")
    assert live.remote("cat f") == BOTH and live.kinds() == {}
    live.put({"f": edited(mine=3, later=20)})
    live.sync()
    assert live.conflicts() == {"f": [BOTH.encode()]}


@pytest.mark.parametrize("way", ["in place", "deleted first", "old one renamed away"])
def test_a_stale_copy_that_crosses_the_next_save_does_not_take_the_first_with_it(live, way):
    editor = save_and_sync(live, "f", way=way)
    cross(live, editor, edited(mine=3, second=10), THEIRS, way)
    kept = b"".join(sum(live.conflicts().values(), [])).decode() + live.remote("cat f")
    assert {"mine", "second", "theirs"} <= set(kept.split())


def test_going_back_to_an_earlier_version_or_editing_their_line_is_no_conflict(live):
    live.put({"f": TEXT, "g": TEXT})
    live.remote(f"git init -q; git add .; {GIT} commit -qm first")
    editor = Editor(live.mount())
    editor.read("f", "g")
    live.put({"f": THEIRS, "g": THEIRS})
    live.sync()
    live.sh("git diff; git checkout -q f")
    editor.read("g")
    editor.save("g", edited(mine=3, better=30))
    live.sync()
    assert live.remote("cat f g") == TEXT + edited(mine=3, better=30)
    assert live.kinds() == {}
    kept = live.conflicts("--all")
    assert THEIRS.encode() in kept["f"] and THEIRS.encode() in kept["g"]


def test_a_save_that_the_sandbox_rewrites_or_removes_on_purpose_stays_among_the_kept(box, world):
    save_and_sync(box, "rewritten", "removed", "extended", "untouched")
    box.put({"rewritten": edited(better=3), "extended": BOTH})
    box.remote("rm removed")
    assert box.sync().stderr == ""
    assert box.kinds() == {}
    saves = {entry["path"]: entry for entry in world.easel_json("conflicts", "--saves")}
    assert sorted(saves) == ["extended", "removed", "rewritten", "untouched"]
    listed = world.easel_json("conflicts", "--all")
    assert [path for path in sorted(saves) if saves[path] not in listed] == ["untouched"]
    assert saves["removed"]["kind"] == "kept"

    for path in ("rewritten", "untouched"):
        assert world.easel("conflicts", "show", saves[path]["id"]).stdout == MINE
    assert "-mine\n+better\n" in world.easel("conflicts", "diff", saves["rewritten"]["id"]).stdout
    world.easel("conflicts", "restore", saves["removed"]["id"])
    assert box.sh("cat removed") == MINE
    world.easel("conflicts", "drop", saves["rewritten"]["id"])
    assert saves["rewritten"] not in world.easel_json("conflicts", "--all", "--saves")


def test_restoring_what_a_save_replaced_is_no_stale_copy(box, world):
    save_and_sync(box, "f")
    [kept] = world.easel_json("conflicts", "--all")
    world.easel("conflicts", "restore", kept["id"])
    assert box.sh("cat f") == TEXT
    assert box.sync().stderr == "" and box.kinds() == {}
