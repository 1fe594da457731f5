"""easel exec at the user's terminal."""
from support.screen import Screen
from support.wait import wait_for

HOSTILE = r"\033]52;c;aGk=\007\033]0;title\033\\\033[6n\033[?1049h\302\2356n"


def test_a_terminal_gets_text_and_colour_and_a_pipe_every_byte(world, box, mode):
    line = rf"printf '{HOSTILE}\033[31mred\n'"
    for stream in ("", ">&2"):
        with Screen(world, "easel", "exec", "box", "--", "sh", "-c", line + stream) as user:
            assert user.process.wait(60) == 0
            wanted = "\ufffd6n\033[31mred\r\n\033[m\033[?25h".encode()
            wait_for(lambda: user.output.endswith(wanted), lambda: user.output)
            assert b"\033]" not in user.output and b"[6n" not in user.output
    piped = world.easel("exec", "box", "--", "sh", "-c", line, text=False).stdout
    assert piped == world.run("sh", "-c", line, text=False).stdout


def test_an_interactive_program_has_a_terminal(world, box, mode):
    (box / "sub").mkdir()
    line = (rf"seq 50; stty size; read word; printf '{HOSTILE[:18]}'; stty size; "
            'echo "$word $A $PWD"; exit 3')
    with Screen(world, "easel", "exec", "-t", "box", "--cwd", "sub", "--env", "A=b c", "--",
                "sh", "-c", line, columns=90, rows=30) as user:
        user.wait_for("^30 90$")
        user.type("hello\r")
        assert user.process.wait(60) == 3
        wait_for(lambda: user.output.endswith(b"hello b c /workspace/sub\r\n"), lambda: user.output)
        assert b"1\r\n2\r\n3\r\n" in user.output.split(b"\033[?1049l")[-1]
        assert b"aGk=" not in user.output
    if mode == "auto":
        assert world.easel_json("term", "ls") == []


def test_an_interactive_program_ends_as_documented(world, box):
    for status, keys, *arguments in [(124, "", "--timeout", "0.3", "--", "sleep", "100"),
                                     (125, "", "--cwd", "missing", "--", "touch", "made"),
                                     (127, "", "--", "missing"),
                                     (129, "\2d", "--", "sh", "-c", "echo ready; sleep 100")]:
        with Screen(world, "easel", "exec", "-t", "box", *arguments) as user:
            if keys:
                user.wait_for("^ready")
                user.type(keys)
            assert user.process.wait(60) == status, user.text()
    assert world.easel_json("term", "ls") == [] and not (box / "made").exists()
    assert "needs a terminal" in world.easel("exec", "-t", "box", "--", "sh", status=125).stderr
