"""Predictive echo. Where the link is silenced, whatever shows is a prediction."""
import re

import pytest

from support.shaper import Shaper
from support.wait import wait_for

PROMPT = r"box:/workspace[#$]"
RAW_PASSWORD = """python3 -c "
import os, tty
tty.setraw(0)
def ask(prompt, show):
    os.write(1, prompt)
    while (key := os.read(0, 1)) != b'\\r': os.write(1, show(key))
ask(b'User: ', lambda key: key)
ask(b'\\r\\nPassword: ', lambda key: b'*')
os.write(1, b'\\r\\nthanks')
os.read(0, 1)" """


@pytest.fixture
def slow(world, box):
    """A round trip of 80 ms, and the default settings."""
    with Shaper(80) as link:
        host = box.service.host
        world.write_settings(host.section("work", port=link.tcp(host.port)))
        yield


def type_slowly(user, keys):
    """Each once the one before shows."""
    for key in keys:
        before = user.emulator().cursor.x
        user.type(key)
        wait_for(lambda: user.emulator().cursor.x != before, user.text)


@pytest.mark.parametrize("setting, shown", [("on", True), ("off", False)])
def test_keys_show_ahead_of_their_echo_and_nowhere_else(box, attach, settings, setting, shown):
    settings(f"predict = {setting}")
    user = attach("box")
    user.wait_for(PROMPT)
    type_slowly(user, "a")
    box.service.offline(silent=True)
    user.type("λμν\177")
    predicted = "[#$] aλμ".encode()
    if shown:
        user.wait_for_output(predicted)
    user.press("[")
    assert user.copied("Vy").endswith(" a\n")
    user.wait_for("offline")
    assert bool(re.search(predicted, user.output)) == shown


def test_a_slow_link_turns_it_on(world, box, slow, attach):
    box.start("stty raw -echo; printf ready; head -c 1; head -c 1; head -c 1; exec sleep 99")
    user = attach("box:t")
    user.wait_for("ready")
    type_slowly(user, "abc")
    user.type("λ")
    user.wait_for_output("abcλ".encode())
    user.wait_for("^readyabc$")
    assert box.term("capture") == "readyabc\n"


@pytest.mark.parametrize("script", [
    "printf 'User: '; read name; stty -echo; printf 'Password: '; read word; echo thanks; read x",
    RAW_PASSWORD,
], ids=["line", "raw"])
def test_a_password_is_never_drawn(box, slow, attach, script):
    box.start(script)
    user = attach("box:t")
    user.wait_for("User:")
    type_slowly(user, "joe")
    user.type("\r")
    user.wait_for("Password:")
    for key in "*λμ*ν":
        user.type(key)
        box.term("capture")  # takes some round trips
    user.type("\r")
    user.wait_for("thanks")
    assert not any(letter.encode() in user.output for letter in "λμν")


def test_normal_mode_shows_no_letters(box, slow, attach):
    box.start("exec vim -N -u NONE -n")
    user = attach("box:t")
    user.wait_for("^~")
    user.type("i")
    wait_for(lambda: "INSERT" in user.text() and user.emulator().cursor.y == 0, user.text)
    type_slowly(user, "hello")
    user.type("\033")
    wait_for(lambda: user.emulator().cursor.x == 4, user.text)
    type_slowly(user, "0ll")
    user.type("λ0")
    wait_for(lambda: user.emulator().cursor.x == 0, user.text)
    assert "λ".encode() not in user.output
