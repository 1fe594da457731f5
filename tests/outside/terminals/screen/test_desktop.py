"""The desktop's own programs, as stand-ins on PATH."""
import pytest

from support.wait import wait_for


@pytest.fixture
def desktop(world):
    """Each stand-in notes its arguments and input, from a process that outlives it as theirs do."""
    class Desktop:
        folder = world.work / "desktop"

        def environment(self, failing=(), **variables):
            self.folder.mkdir()
            for name in ["wl-copy", "xclip", "xsel", "notify-send", "xdg-open"]:
                note = self.folder / f"{name}.ran"
                body = "exit 1" if name in failing else (
                    f'{{ printf "%s|" "$@"; cat; }} >{note}.new\n'
                    f"{{ while kill -0 $$; do sleep 0.05; done; mv {note}.new {note}; }} &")
                (self.folder / name).write_text(f"#!/bin/sh\n{body}\n")
                (self.folder / name).chmod(0o755)
            return {"PATH": f"{self.folder}:{world.env['PATH']}", **variables}

        def ran(self, name):
            note = self.folder / f"{name}.ran"
            wait_for(note.exists, name)
            return note.read_text()

    return Desktop()


@pytest.mark.parametrize("variable, failing, tool, arguments", [
    ("WAYLAND_DISPLAY", [], "wl-copy", "|"),
    ("DISPLAY", [], "xclip", "-selection|clipboard|"),
    ("DISPLAY", ["xclip"], "xsel", "--clipboard|--input|"),
])
def test_clipboard_notice_and_browser(box, attach, desktop, variable, failing, tool, arguments):
    box.start(r"echo https://login.test/a; read x; printf '\033]52;c;LWhp\a\033]9;-u $x\a'; cat")
    user = attach("box:t", env=desktop.environment(failing, **{variable: "stand-in"}))
    user.wait_for("login.test")
    user.type("\r")
    assert desktop.ran(tool) == arguments + "-hi"
    assert desktop.ran("notify-send") == "-a|easel|--|box:t is waiting: -u $x|"
    user.press("Uo")
    assert desktop.ran("xdg-open") == "https://login.test/a|"


def test_the_terminal_rings_where_the_notifier_fails(box, attach, desktop):
    box.start("exec cat")
    box.start(r"printf '\033]9;Done\a'; exec cat", name="other")
    user = attach("box:t", env=desktop.environment(["notify-send"], DISPLAY="stand-in"))
    user.wait_for_output(rb"\a")
