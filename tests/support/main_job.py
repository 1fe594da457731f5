"""What a new user does first."""
from support.screen import Screen
from support.wait import wait_for


def do_main_job(world, easel):
    note = world.home / "easel/canvas/note"
    with Screen(world, easel) as screen:
        screen.wait_for(r"[#$]$")
        screen.type("echo from the $((6 * 7))nd shell >note; echo written-$?\r")
        screen.wait_for("written-0")
        wait_for(note.exists, "the shell's file in the mount")
        world.run("vim", "-es", "-u", "NONE", "+s/shell/editor/", "+wq", note)
        world.run(easel, "sync")
        world.run(easel, "suspend", "canvas")
        screen.wait_for("sleeping")
        assert note.read_text() == "from the 42nd editor\n"
        assert "running" in world.run(easel, "ls").stdout
        screen.type("cat note\r")
        screen.wait_for("42nd editor")
        screen.type("\x02d")
        assert screen.process.wait(20) == 0
    world.run(easel, "unmount")
