"""Pages of vttest look as they say they should."""
import string

from support.wait import wait_for


def next_page(box, keys="\r"):
    """vttest discards what is typed ahead, so each page must have come to rest."""
    pages = [box.term("capture")]
    box.term("send", keys)

    def rests():
        pages.append(box.term("capture"))
        return pages[-1] == pages[-2] != pages[0] and "RETURN>" in pages[-1].replace("\n", "")

    wait_for(rests, lambda: pages[-1])
    return pages[-1].split("\n")


def choose(box, number):
    box.term("new", "--", "vttest")
    box.wait_for("choice")
    return next_page(box, f"{number}\r")


def test_cursor_movements(box):
    rows = choose(box, 1)
    frame = ["*" * 80, "*" + "+" * 78 + "*"]
    assert rows[:2] == frame and rows[22:24] == frame[::-1]
    assert all(row[:2] + row[78:] == "*++*" for row in rows[2:22])
    assert rows[8][2:78] == rows[15][2:78] == ("E" * 60).center(76)
    next_page(box)  # This one needs 132 columns.
    margins = [letter + " " * 78 + letter.lower() for letter in string.ascii_uppercase[8:]]
    assert next_page(box)[2:20] == margins


def test_screen_features(box):
    assert choose(box, 2)[:4] == ["*" * 80] * 3 + [""]
    assert next_page(box)[:2] == [" " + "     *" * 13] * 2


def test_insert_and_delete(box):
    choose(box, 8)
    rows = next_page(box)
    assert rows[0] == "A" * 80 and rows[2:24] == [""] * 21 + ["X" * 80]
    assert next_page(box)[0] == "A" + "*" * 78 + "B"
    assert next_page(box)[0] == "AB"
    assert [len(row) for row in next_page(box)[:24]] == list(range(79, 55, -1))
