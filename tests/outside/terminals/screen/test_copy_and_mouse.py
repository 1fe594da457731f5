"""Copy mode, the mouse and the list of URLs."""
import time

from support.wait import wait_for

LONG = "".join(f"{n:03}é漢" for n in range(30))


def test_search_reaches_all_history_and_copies_join_wrapped_lines(box, attach):
    box.start(f"echo 'needle {LONG} end'; echo second; seq 9000; exec cat")
    box.wait_for("^9000$")
    user = attach("box:t")
    user.wait_for("^9000$")
    user.press("[")
    user.type("?8500")
    user.wait_for(r"(?s)^8500$.*\(search up\) 8500")
    user.type("\x07")
    user.wait_for(r"\[0/\d+\]")
    assert user.copied("?NEEDLE\rq\x02[?needle\rwv$y") == f"{LONG} end"
    assert user.copied("\x02[?econd\rVjy") == "second\n1\n"
    assert user.copied("\x02[\x12012é漢013\r\0\033f\033w") == "012é漢013" + LONG[68:]
    assert user.copied("\x02[?8997\rlRljjy") == "99\n99\n99"
    everything = user.copied("\x02[gVGy")
    assert everything.split() == ["needle", LONG, "end", "second", *map(str, range(1, 9001))]
    user.copied("\x02[?4242\rvey")
    user.press("]")
    box.wait_for("^9000$")
    user.wait_for("^9000\n4242$")


def test_history_rewraps_under_copy_mode(box, attach):
    box.start("seq -s- 50; seq 40; exec cat")
    user = attach("box:t")
    user.wait_for("^40$")
    user.press("[")
    user.wait_for(r"\[0/20\]")
    user.resize(160, 24)
    user.wait_for(r"\[0/19\]")
    user.type("g")
    user.wait_for("^" + "-".join(map(str, range(1, 51))))


def test_the_mouse_focuses_resizes_scrolls_copies_and_clicks_the_bar(box, attach):
    box.start("seq 100; echo some /a/path here; exec cat")
    user = attach("box:t")
    user.command("split-window -h cat; new-window -d -n other cat")
    x, y = user.place_of("some /a")
    user.wait_for_output(rb"\033\[\?1002h")
    user.drag((0, y - 1), (3, y))
    assert user.copied() == "100\nsome"
    user.type("left\r")
    user.wait_for(r"^left +│.*\nleft +│")  # The second line scrolls the text.
    x, y = user.place_of("/a/path")
    assert user.copied(f"\033[<0;{x + 3};{y + 1}M\033[<0;{x + 3};{y + 1}m" * 2) == "/a/path"
    user.drag((40, 5), (20, 7))
    user.wait_for("^.{20}│")
    user.mouse(64, 3, 3)
    user.wait_for(r"\[3/\d+\]│")
    user.mouse(65, 3, 3)
    user.type("back\r")
    user.wait_for("^back +│")
    user.click(*user.place_of("1:other"))
    user.wait_for_bar(r"1:other\*")


def test_a_program_that_asks_gets_the_mouse_even_when_it_is_off(box, attach, settings):
    settings("mouse = off")
    box.record(r"\033[?1002;1006h")
    user = attach("box:t")
    user.wait_for_output(rb"\033\[\?1002h")
    user.command("split-window -hb cat")
    user.wait_for_output(rb"\033\[\?1002l")
    user.click(50, 0)
    user.type("still here\r")
    user.wait_for("^still here")
    user.press("o")
    user.drag((50, 2), (10, 3))
    user.mouse(64, 42, 0)
    box.expect(b"\033[<0;11;3M\033[<32;1;4M\033[<0;1;4m\033[<64;3;1M")


def test_urls_are_listed_whole_to_copy_or_open(box, attach, recorder):
    url = "https://login.test/?a=$(touch${IFS}pwned);b='c'&state=" + "x" * 150
    (box.files / "text").write_text(f"http://old.test/1\n{chr(10) * 40}Open {url} to log in\n")
    box.start("cat text -")
    user = attach("box:t", env={"BROWSER": str(recorder.path)})
    user.wait_for("to log in")
    assert user.copied("\x02U\r") == url
    user.press("U")
    user.wait_for("old.test")
    assert recorder.calls() == []
    user.type("o")
    assert wait_for(recorder.calls, "the browser") == [[url]]
    assert not (box.world.work / "pwned").exists()


def test_a_small_history_cannot_become_a_huge_copy(box, attach):
    box.start(r"""read x; yes "$(printf '\033[1999Cx')" | head -n 9000; echo end; exec cat""")
    user = attach("box:t", columns=2000, rows=4)
    user.type("\r")
    user.wait_for("^end")
    user.press("[Vgy")
    user.wait_for_bar("over 16 MiB")
    assert user.clipboards() == []


def test_a_mouse_report_that_the_link_cuts_is_still_one(box, attach):
    box.record(r"\033[?1000h\033[?1006h")
    user = attach("box:t")
    user.wait_for("ready")
    user.type("\033[")
    time.sleep(0.1)  # the fault itself
    user.type("<0;5;6M")
    box.expect(b"\033[<0;5;6M")
    user.type("\033")
    box.expect(b"\033[<0;5;6M\033")
    user.type("[<0;5;6m")
    box.expect(b"\033[<0;5;6M\033\033[<0;5;6m")
