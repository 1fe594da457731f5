"""git's worktrees work on both sides, whichever side made them."""
import os

import pytest

from support.wait import wait_for

START = ("git init -q -b main; git -c user.name=a -c user.email=a@example.com commit -qm one "
         "--allow-empty; echo '/*' >.git/info/exclude")
LIST = "git worktree list --porcelain | sed -n 's/^worktree //p; /^prunable/p' | sort"


def check_both_sides(box, *names):
    box.sync()
    for run, root in [(box.sh, box.here), (box.remote, "/workspace")]:
        assert run(f"git worktree prune -v 2>&1; git worktree repair 2>&1; {LIST}").split() == [
            str(root), *(f"{root}/{name}" for name in names)]
        for name in names:
            assert run(f"git -C {name} rev-parse --git-common-dir") == f"{root}/.git\n"


@pytest.mark.parametrize("mode, alone", [("live", False), ("live", True), ("plain", False)])
def test_worktrees_are_added_moved_repaired_and_removed_on_either_side(request, mode, alone):
    box = request.getfixturevalue(mode)
    box.remote(f"{START}; git worktree add -q w/theirs")
    if alone:
        box.point = box.here = box.world.home / "code"
    box.mount(*([box.point, "--sandbox", "box"] if alone else []))
    box.sh("git worktree add -q w/ours")
    check_both_sides(box, "w/ours", "w/theirs")
    box.sh("git worktree move w/theirs moved-here; mv w/ours w/mine; git worktree repair w/mine")
    box.sync()
    box.remote("git worktree move w/mine moved-there")
    check_both_sides(box, "moved-here", "moved-there")
    box.sh("git worktree remove moved-there")
    box.sync()
    box.remote("git worktree remove moved-here")
    check_both_sides(box)
    assert box.conflicts() == {}


def test_prune_spares_a_worktree_that_is_newer_than_the_listings(plain):
    plain.remote(f"{START}; git worktree add -q w/first")
    plain.mount()
    for number in range(3):
        plain.sh("ls . w")
        plain.remote(f"git worktree add -q w/{number}")
        assert plain.sh("git worktree prune -v 2>&1") == ""
    plain.remote("git worktree move w/first w/last")
    assert plain.sh("git worktree prune -v 2>&1") == ""
    check_both_sides(plain, "w/0", "w/1", "w/2", "w/last")


def test_a_link_has_the_size_of_what_is_read_however_it_is_written(box):
    box.put({"w/.git": "gitdir: /workspace/a\n"})
    link = box.mount().here / "w/.git"

    def check(path):
        shown = f"gitdir: {box.here}/{path}"
        assert [entry.stat().st_size for entry in os.scandir(link.parent)] == [len(shown)]
        assert link.read_text() == shown
        box.sync()
        assert (box.there / "w/.git").read_text() == f"gitdir: /workspace/{path}"

    check("a\n")
    for line, path in [("sed -i s/a$/bb/ w/.git", "bb\n"), ("truncate -s -1 w/.git", "bb"),
                       ("echo /c >>w/.git", "bb/c\n"), ("mv w/.git old; mv old w/.git", "bb/c\n"),
                       ("cp w/.git new; sync new; mv new w/.git", "bb/c\n")]:
        box.sh(line)
        check(path)
    with open(link, "r+b", buffering=0) as file:
        file.seek(-2, os.SEEK_END)
        file.write(b"d")
        os.fsync(file.fileno())
        assert (box.there / "w/.git").read_text() == "gitdir: /workspace/bb/d\n"
        file.write(b"e\n")
    check("bb/de\n")
    box.put({"w/.git": "gitdir: /workspace/much/longer\n"})
    wait_for(lambda: "longer" in link.read_text())
    check("much/longer\n")


def test_no_path_is_translated_that_could_lead_out(live):
    paths = ["/workspace/..", "/workspace/../other/.git", "/workspace/a/../../x", "/workspace/.. ",
             "/workspace/..\r", "/workspace/../", "/workspace/..\0x", "/workspace/..\nx",
             "/workspace2/x", "/etc", "../relative", "", "/workspace/" + "x/" * 5000]
    texts = {"gitdir": "/workspace/a\n", "other/name/gitdir": "/workspace/a\n"}
    for number, path in enumerate(paths):
        texts |= {f"{number}/.git": f"gitdir: {path}\n", f"worktrees/{number}/gitdir": f"{path}\n"}
    live.put(texts)
    at = live.mount().here
    assert {name: (at / name).read_bytes().decode() for name in texts} == texts
