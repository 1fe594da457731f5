"""The base of a save, and what is merged into it."""
import os
import re
import threading

import pytest

from support.editor import TEXT, WAYS, Editor, edited
from support.mounted import read_or_none
from support.screen import Screen
from support.service import faults
from support.wait import SHORT_TIMEOUT, wait_for

MINE, THEIRS, BOTH = edited(mine=3), edited(theirs=30), edited(mine=3, theirs=30)
LIMIT = 4 << 20


def open_in_editor(box, *paths):
    box.put(dict.fromkeys(paths, TEXT))
    editor = Editor(box.mount())
    editor.read(*paths)
    return editor


def assert_on_both_sides(box, texts):
    for top in (box.there, box.here):
        assert {path: (top / path).read_text() for path in texts} == texts


def test_each_way_of_saving_takes_in_the_sandboxes_change_whoever_read_it_since(box):
    paths = {way: f"{way}/f" for way in WAYS}
    editor = open_in_editor(box, *paths.values())
    box.put(dict.fromkeys(paths.values(), THEIRS))
    box.sync()
    assert box.sh("grep -r theirs . | wc -l") == f"{len(WAYS)}\n"
    for way, path in paths.items():
        editor.save(path, MINE, way)
    assert box.sync().stderr == ""
    assert_on_both_sides(box, dict.fromkeys(paths.values(), BOTH))
    assert [os.listdir(box.there / way) for way in WAYS] == [["f"]] * len(WAYS)
    assert box.kinds() == {}


def test_where_changes_overlap_the_save_goes_through_and_the_conflict_has_its_base(box, world):
    paths = {way: f"{way}/f" for way in (WAYS if box.guest else ["in place", "by rename"])}
    mine, theirs = edited(mine=3, more=10), edited(other=3, theirs=30)
    editor = open_in_editor(box, *paths.values())
    box.put(dict.fromkeys(paths.values(), theirs))
    box.sync()
    box.sh("cat */f")
    for way, path in paths.items():
        editor.save(path, mine, way)
    named = box.sync().stderr
    assert_on_both_sides(box, dict.fromkeys(paths.values(), mine))
    assert box.conflicts() == {path: [theirs.encode()] for path in paths.values()}
    assert all(f"box:{path};" in named for path in paths.values())

    world.easel("conflicts", "merge", "by rename/f")
    merged = re.sub("<<<<<<< .*\nmine\n=======\nother\n>>>>>>> .*", "marked",
                    (box.here / "by rename/f").read_text())
    assert merged == edited(marked=3, more=10, theirs=30)
    box.sync()
    assert box.kinds() == {path: ["displaced"] for path in paths.values()}


def test_an_editor_that_never_reloads_keeps_every_change_of_the_sandboxes(box):
    editor = open_in_editor(box, "f")
    box.put({"f": THEIRS})
    editor.save("f", MINE)
    box.sync()
    editor.save("f", edited(mine=3, second=10), "by rename")
    box.sync()
    box.remote("sed -i 's/^line 20$/later/' f")
    editor.save("f", edited(mine=3, second=10, third=12))
    box.sync()
    assert_on_both_sides(box, {"f": edited(mine=3, second=10, third=12, later=20, theirs=30)})
    assert box.kinds() == {}


def test_saves_that_were_queued_are_merged_when_they_arrive_even_after_kill_9(box):
    box.service.configure(timeout=SHORT_TIMEOUT)
    editor = open_in_editor(box, "f", "g")
    box.service.offline()
    editor.save("f", MINE)
    editor.save("f", edited(mine=3, second=10))
    editor.save("g", MINE, "by rename")
    box.put({"f": THEIRS, "g": THEIRS})
    wait_for(lambda: box.status()["pending"])
    box.kill()
    box.service.online()
    box.service.configure(timeout=30)
    box.mount().sync()
    assert_on_both_sides(box, {"f": edited(mine=3, second=10, theirs=30), "g": BOTH})
    assert box.kinds() == {}


def test_a_program_that_read_nothing_is_judged_by_the_mounts_last_read(box, world):
    (world.work / "copy").write_text(MINE)
    open_in_editor(box, "unseen", "seen")
    box.put({"unseen": THEIRS, "seen": THEIRS})
    box.sync()
    box.sh(f"cat seen; cp {world.work}/copy unseen; echo new >seen")
    box.sync()
    assert_on_both_sides(box, {"unseen": MINE, "seen": "new\n"})
    assert box.conflicts() == {"unseen": [THEIRS.encode()]}


def test_a_temporary_file_that_is_used_again_is_no_save_over_the_last(box):
    editor = open_in_editor(box, "f")
    editor.save("f", MINE, "between two names")
    box.sync()
    box.put({"f": BOTH})
    editor.save("f", edited(mine=3, second=10), "by rename with fsync")
    box.sync()
    editor.save("f", edited(mine=3, second=10, third=20))
    box.sync()
    assert (box.there / "f").read_text() == edited(mine=3, second=10, third=20, theirs=30)
    assert box.conflicts() == {}


def test_a_base_outlasts_a_kill_just_after_the_read(live):
    editor = open_in_editor(live, "f")
    live.kill()
    live.put({"f": THEIRS})
    live.mount()
    editor.save("f", MINE)
    live.sync()
    assert ((live.there / "f").read_text(), live.conflicts()) in [
        (BOTH, {}), (MINE, {"f": [THEIRS.encode()]})]


def test_a_base_outlasts_a_remount(box):
    editor = open_in_editor(box, "f", "g", "untouched")
    box.sh("echo first >written")
    box.unmount()
    box.put({"f": THEIRS, "g": THEIRS, "written": "theirs\n"})
    box.mount().sh("ls -l; for f in g written untouched; do echo mine >$f; done")
    editor.save("f", MINE)
    box.sync()
    conflicts = box.conflicts()
    assert ((box.there / "f").read_text(), conflicts.pop("f", None)) in [
        (BOTH, None), (MINE, [THEIRS.encode()])]
    assert conflicts == {"g": [THEIRS.encode()], "written": [b"theirs\n"]}


def test_local_programs_overwrite_each_other_but_not_the_sandbox(box):
    editor = open_in_editor(box, "alone", "before", "after")
    box.put({"after": THEIRS})
    box.sync()
    box.sh("sed -i 's/^line 20$/neighbour/' alone before after")
    box.sync()
    box.remote("sed -i 's/^line 30$/theirs/' before")
    for path in ("alone", "before", "after"):
        editor.save(path, MINE)
    box.sync()
    assert_on_both_sides(box, {"alone": MINE, "before": BOTH, "after": BOTH})
    assert box.kinds() == {}


def test_what_is_never_merged(live):
    def padded(text, size):
        return text + "x" * (size - len(text))

    forms = {".git/config": str, "sub/.git/HEAD": str, "binary": lambda text: text + "\0",
             "too large": lambda text: padded(text, LIMIT + 1),
             "large": lambda text: text + "x" * (LIMIT - len(TEXT)), ".github/f": str}
    live.put({path: form(TEXT) for path, form in forms.items()})
    editor = Editor(live.mount())
    editor.read(*forms)
    live.put({path: form(THEIRS) for path, form in forms.items()})
    for path, form in forms.items():
        editor.save(path, form(MINE))
    live.sync()
    merged = ["large", ".github/f"]
    assert [path for path, form in forms.items()
            if (live.there / path).read_text() != form(BOTH if path in merged else MINE)] == []
    assert live.kinds() == {path: ["displaced"] for path in forms if path not in merged}


def test_merging_can_be_turned_off(live):
    live.service.configure(merge="off")
    editor = open_in_editor(live, "f")
    live.put({"f": THEIRS})
    live.sync()
    live.sh("cat f")
    editor.save("f", MINE)
    live.sync()
    assert_on_both_sides(live, {"f": MINE})
    assert live.conflicts() == {"f": [THEIRS.encode()]}


def test_after_a_sync_the_mount_shows_the_mode_that_a_save_has_kept(plain, service, world):
    editor = open_in_editor(plain, "f", "g", "h")
    editor.save("h", MINE)  # A sync looks for stale copies of it.
    plain.sync()
    plain.remote("chmod 755 f")
    release = threading.Event()
    service.inject("write", faults.hold(release))
    service.forget()
    editor.save("g", MINE)
    wait_for(lambda: service.count("write"), "a save that holds the next one up")
    editor.save("f", MINE)
    service.forget()
    sync = world.start("easel", "sync")
    wait_for(lambda: service.count("listdir"), "the sync to begin")
    assert sorted(os.listdir(plain.here)) == ["f", "g", "h"]
    release.set()
    assert sync.wait(30) == 0
    assert (plain.here / "f").stat().st_mode & 0o777 == 0o755


def test_a_mode_or_a_link_that_the_sandbox_sets_behind_a_queued_save_is_not_undone(box):
    editor = open_in_editor(box, "saved", "renamed", "both", "chmodded", "link")
    box.remote("chmod 644 *")
    box.sync()
    box.service.offline()
    for path in ("saved", "both", "link"):
        editor.save(path, MINE)
    box.sh("sed -i 's/^line 3$/mine/' renamed; chmod 755 chmodded")
    box.put({"both": THEIRS, "chmodded": THEIRS})
    box.remote("chmod +x saved renamed both; ln -sf elsewhere link")
    box.service.online()
    box.sync()
    assert_on_both_sides(
        box, {"saved": MINE, "renamed": MINE, "both": BOTH, "chmodded": THEIRS, "link": MINE})
    modes = "stat -c %a saved renamed both chmodded"
    assert box.remote(modes) == box.sh(modes) == "755\n" * 4
    assert box.conflicts() == {"link": [b"elsewhere"]}


@pytest.mark.parametrize("settings", ["backupcopy=no", "nowritebackup", "backupcopy=yes"])
def test_vim_loses_no_line_of_the_sandboxes(live, world, settings):
    live.put({"f": TEXT})
    with Screen(world, "vim", "-Nu", "NONE", "-i", "NONE", "--cmd", f"set {settings} backupskip=",
                live.mount().here / "f") as vim:
        vim.wait_for("line 20")
        live.put({"f": THEIRS})
        live.sync()
        live.sh("grep -r theirs f")
        vim.type(":3s/.*/mine/\r:wq\r")
        vim.wait_for("really want to write")
        vim.type("y")
        wait_for(lambda: vim.process.poll() is not None or vim.type("\r"), "vim to end")
    live.sync()
    outcome = (live.there / "f").read_text(), live.conflicts()
    # To copy it for the backup, vim reads the file again, and that moves its base.
    may_be = [(MINE, {"f": [THEIRS.encode()]})] if settings == "backupcopy=yes" else []
    assert outcome in [(BOTH, {}), *may_be]
    assert os.listdir(live.there) == ["f"]


def test_vim_saves_again_after_a_merge_without_a_conflict(live, world):
    live.put({"f": TEXT})
    with Screen(world, "vim", "-Nu", "NONE", "-i", "NONE", "--cmd",
                "set backupcopy=no backupskip= shortmess+=W", live.mount().here / "f") as vim:
        vim.wait_for("line 20")
        live.put({"f": THEIRS})
        live.sync()
        for command, text in [("3s/.*/mine/", BOTH), ("5s/.*/more/", edited(BOTH, more=5))]:
            vim.type(f":{command}\r:w\r")
            wait_for(lambda: read_or_none(live.there / "f") == text.encode() or vim.type("y\r\x1b"),
                     "the save")
            live.sync()
    assert live.conflicts() == {}


def test_the_bar_tells_of_a_merge(live, world):
    editor = open_in_editor(live, "d/f\x1b")
    live.sh("echo earlier >g; sync g")
    live.remote("echo theirs >g")
    with Screen(world, "easel", "attach", "box", columns=120) as screen:
        live.sh("echo mine >g")
        screen.wait_for("1 conflict")
        live.put({"d/f\x1b": THEIRS})
        editor.save("d/f\x1b", MINE)
        screen.wait_for(r"merged d/f\\x1b")
    assert not {"merges", "merged"} & live.status().keys()
