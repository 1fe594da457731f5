"""The review of a sandbox's history."""
from support.recorded import SAY
from support.wait import wait_for

TURN = SAY + r"read x; say working; sed -i 's/^30$/one\x1b[2J/' a; seq 100 >b; say done; exec cat"


def test_the_inbox_leads_to_a_diff_and_keys_undo_files_and_steps(world, box, attach, recorder):
    original = "".join(f"{number}\n" for number in range(50)).encode()
    (box.files / "a").write_bytes(original)
    box.start(TURN, name="agent")
    box.start("exec cat")
    world.easel("log", "box")
    box.term("send", "--enter", name="agent")
    box.term("wait", "--status", "done", name="agent")
    world.easel("mount")
    user = attach("box:t", env={"VISUAL": str(recorder.path)})
    user.press("A")
    user.wait_for("box:agent")
    user.type("v")
    user.wait_for(r"agent in agent +a, b$")
    x, y = user.place_of(r"^\+one\\x1b\[2J$")
    assert [user.emulator().buffer[row][x].fg for row in (y - 1, y)] == ["red", "green"]
    user.type(" " * 9)
    user.wait_for(r"^\+100$")
    user.type("jjun")
    user.type("u")
    user.wait_for(r"Undo step \d+\? \(y/n\) Only b")
    assert (box.files / "b").exists()
    user.type("y")
    user.wait_for(r"undo of \d+ +b$")
    assert not (box.files / "b").exists() and box.read("a") != original

    user.type("k")
    user.wait_for(r"^\+one")
    user.type("e")
    assert wait_for(recorder.calls) == [["+31", f"{world.home}/easel/box/a"]]
    (box.files / "a").write_text("later\n")
    user.press("0", "v")
    user.wait_for(r"^\+one")
    user.type("uy")
    user.wait_for_bar("overlap: a")
    user.type("Uy")
    user.wait_for("agent in agent undone")
    assert box.read("a") == original
    (box.files / "c\033]0;name\a").touch()
    user.type("rg")
    user.wait_for(r"sandbox +c.*name")
    assert b"\033]0;name" not in user.output
    user.type("q")
    user.detach()
