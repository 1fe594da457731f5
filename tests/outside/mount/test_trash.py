"""Moving to the trash, as desktops and editors do it."""
import os

import pytest


@pytest.mark.parametrize("alone", [False, True])
def test_what_is_trashed_stays_in_its_sandbox(live, world, alone):
    live.service.configure(trust="no")
    live.put({"a/f": "one", "b/f": "two", "b/g": "three", "x" * 240: "long"})
    live.remote("git init -q; ln -s ../info/x l")
    if alone:
        live.point = live.here = world.home / "code"
    live.mount(*([live.point, "--sandbox", "box"] if alone else []))
    live.sh("gio trash a/f; ls .easel-trash; gio trash b/f b l xxx*; rmdir a")
    assert live.sh("ls; cd .easel-trash; ls | cut -c-3; cat f f.2 b/g") == (
        "b\nf\nf.2\nl\nxxx\nonetwothree")
    chute = live.point / f".Trash-{os.getuid()}"
    assert not os.path.lexists(chute / "files/l")
    assert os.listdir(chute / "files") + os.listdir(chute / "info") == []
    live.sh("gio trash .easel-trash", status=1)
    live.sh("mv .easel-trash/b .")
    live.sync()
    assert live.remote("git status --porcelain; cat .easel-trash/f.2") == "?? b/\ntwo"


def test_a_trash_that_the_sandbox_has_made_a_link_takes_nothing(live):
    live.remote("ln -s /tmp .easel-trash; echo kept >f")
    live.mount().sh("gio trash f", status=1)
    assert live.sh("cat f") == "kept\n"
