"""Beside an agent: the bar, the inbox, and what crosses over on a key."""
import itertools
import re
import socket
import time
import urllib.request

import pytest

from support.images import screenshot
from support.wait import wait_for

BLOCKED = r"\033]7501;state=blocked:msg=TWF5IEk/\a"  # May I?
DONE = r"\033]7501;state=done\a"
LOGIN = """
import http.server, urllib.parse, webbrowser

class Callback(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        print("logged in with", self.path)
        self.send_response(200)
        self.end_headers()

server = http.server.HTTPServer(("127.0.0.1", {port}), Callback)
query = urllib.parse.urlencode({{"redirect_uri": "http://localhost:{port}/back"}})
webbrowser.open("https://login.test/start?" + query)
server.serve_forever()
"""


def pasted(text):
    return f"\033[200~{text}\033[201~"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def fetch(url):
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=20)


def accept(user, recorder):
    """Presses the key until the offer has settled."""
    count = len(recorder.calls())
    return wait_for(lambda: recorder.calls()[count:] or user.press("O"), user.text)[0][0]


@pytest.fixture
def image(world):
    path = world.home / "Screen shot.png"
    path.write_bytes(screenshot())
    return path


def uploads(box):
    return sorted(box.service.host.path("box", "/root/.local/state/easel").glob("uploads-1/*/*"))


def test_six_windows_are_told_apart_and_a_look_is_noticed(box, attach):
    names = ["claude", "codex", "gemini", "opencode", "task-one-api", "task-one-web"]
    for name, says in zip(names, ["", BLOCKED, DONE, "", "", ""]):
        box.start(f"printf '{says}'; exec cat", name=name)
    user = attach("box:claude", columns=90)
    for name in names[1:]:
        user.command(f"new-window -d -s box:{name}")
    user.wait_for_bar(r"0:claude\* 1:codex-?! 2:gemini-?\+ 3:openc\w*-? 4:\S*api-? 5:\S*web.* 2 w")
    user.press("2")
    wait_for(lambda: box.activities()["gemini"] == "idle", box.activities)
    assert box.activities()["codex"] == "waiting"


def test_the_inbox_shows_a_sleeping_agent_and_its_answer_wakes_it(world, box, attach):
    box.start("exec cat")
    box.start(f"printf '1. Yes\\n2. No{BLOCKED}'; exec cat >got", name="agent")
    box.term("wait", "--status", "blocked", name="agent")
    world.easel("suspend", "box")
    user = attach("box:t")
    user.press("A")
    user.wait_for(r"box:agent .* sleeping blocked .*May I\?(.|\n)*^1\. Yes\n2\. No")
    user.type("\r")
    user.wait_for("box is sleeping")
    assert box.service.count("resume") == 0
    user.type("1\r")
    box.expect(b"1\n")


def test_a_dropped_image_is_uploaded_and_nothing_else_is(world, box, attach, image):
    text = world.home / "notes.png"
    text.write_text("not an image")
    box.record(r"\033[?2004h")
    user = attach("box:t")
    user.wait_for("ready")
    untouched = pasted(text) + pasted(f"see {image}") + pasted(world.home)
    forms = [f"'{image}' ", str(image).replace(" ", r"\ "), image.as_uri()]
    user.type(untouched + "".join(pasted(form) + "x" for form in forms))
    wait_for(lambda: box.read("got").count(b"~x") == 3, lambda: box.read("got"))
    stored = re.escape(pasted("@")).replace("@", r"/root/\S+/Screen_shot\.png") + "x"
    assert re.fullmatch(re.escape(untouched) + stored * 3, box.read("got").decode())
    assert [path.read_bytes() for path in uploads(box)] == [screenshot()] * 3
    user.press("~")
    user.wait_for("uploaded Screen shot.png to box")


@pytest.mark.parametrize("suggestion", [
    "echo '{}'; read x; clear",
    r"printf '\033]52;c;%s\a' $(printf '{}' | base64 -w0)",
    r"printf '\033]52;c;%s\a' $(printf '{}' | sed 's/.png$/\x01&/' | base64 -w0)",
], ids=["shown", "clipboard", "with a control character"])
def test_a_path_that_a_pane_suggested_asks_first(box, attach, image, suggestion):
    box.start(f"echo go; read x; {suggestion.format(image)}; echo ready; exec cat >got")
    user = attach("box:t", columns=40)
    user.wait_for("^go")
    user.type("\r")
    if "clear" in suggestion:
        user.wait_for("png")
        user.type("\r")
    user.wait_for("^ready")
    for answer in "ny":
        user.type(pasted(f"'{image}'"))
        user.wait_for_bar("a pane showed")
        assert not uploads(box)
        user.type(answer + "\r")
        wait_for(lambda: box.read("got").count(b"\n") == 1 + (answer == "y"))
    assert re.fullmatch(rf"'{image}'\n/root/\S+\n", box.read("got").decode())


def test_the_clipboards_image_is_uploaded_on_a_key(world, box, attach, image):
    (world.work / "xclip").write_text(f"#!/bin/sh\ncat '{image}'\n")
    (world.work / "xclip").chmod(0o755)
    box.record()
    user = attach("box:t", env={"PATH": f"{world.work}:{world.env['PATH']}"})
    user.wait_for("ready")
    user.press("V")
    wait_for(lambda: box.read("got").endswith(b"/clipboard.png"), user.text)
    image.write_text("a password")
    user.press("V")
    user.wait_for_bar("holds no image")
    assert [path.read_bytes() for path in uploads(box)] == [screenshot()]


def test_a_login_completes_with_one_key(box, attach, recorder):
    port = free_port()
    (box.files / "login.py").write_text(LOGIN.format(port=port))
    box.start("python3 login.py")
    user = attach("box:t", env={"BROWSER": str(recorder.path)})
    user.wait_for_bar(rf"box: open login\.test:443, forward {port}\? \(C-b O\)")
    with socket.create_server(("127.0.0.1", port)):
        wait_for(lambda: "login.test" not in user.lines()[-1] or user.press("O"))
        user.press("~")
        user.wait_for(f"needs port {port}")
    assert not recorder.calls()
    box.term("kill")
    user = attach("box:shell", env={"BROWSER": str(recorder.path)})
    user.wait_for(r"[#$]$")
    user.type("PATH=/usr/bin\rtype -ap xdg-open\r")
    user.wait_for(r"easel-\d+/\w+/bin/xdg-open")
    user.type("python3 login.py\r")
    assert accept(user, recorder).startswith("https://login.test/start?redirect_uri=")
    fetch(f"http://localhost:{port}/back?code=7")
    user.wait_for(r"logged in with /back\?code=7")


def test_an_offer_that_has_just_changed_ignores_the_key(world, box, attach, recorder):
    box.start("xdg-open file:///etc/passwd || echo refused; xdg-open https://a.test@b.test/; "
              "while read x; do echo got $x; xdg-open https://$x.test; done")
    user = attach("box:t", env={"BROWSER": str(recorder.path)})
    user.wait_for("^refused")
    user.wait_for_output(b"plain host")
    for attempt in itertools.count():  # Until the machine is quick enough for once.
        began = time.monotonic()
        user.type(f"n{attempt}\r")
        user.wait_for_bar(rf"open n{attempt}\.test")
        user.press("O")
        user.type(".")
        user.wait_for(r"^\.")
        user.type("\x15")
        if time.monotonic() - began < 0.9:
            break
    user.press("N")
    wait_for(lambda: "open" not in user.lines()[-1], user.text)
    world.easel("exec", "box", "--", "xdg-open", "http://last.test:81/")
    user.wait_for_bar(r"open last\.test:81")
    wait_for(lambda: ["http://last.test:81/"] in recorder.calls() or user.press("O"))
    assert [f"https://n{attempt}.test"] not in recorder.calls()


def test_a_new_listener_shows_and_its_address_is_forwarded(box, attach, recorder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        (box.files / "page").write_text("inside")
        box.start(f"echo go; read x; echo http://0.0.0.0:{port}/page; "
                  f"exec python3 -m http.server {port} >/dev/null")
        user = attach("box:t", env={"BROWSER": str(recorder.path)})
        user.wait_for("^go")
        user.type("\r")
        user.wait_for_bar(f"box listens on {port}")
        user.press("Uo")
        [[url]] = wait_for(recorder.calls)
    assert url.startswith("http://localhost:") and fetch(url).read() == b"inside"
    user.press("P")
    user.wait_for(rf"box:{port} +python3 +at localhost:\d+")


def test_a_path_under_the_mount_is_only_translated(world, box, attach):
    (box.files / "a b.png").write_bytes(screenshot())
    box.record()
    world.easel("mount")
    user = attach("box:t")
    user.wait_for("ready")
    path = world.home / "easel/box/a b.png"
    user.type(pasted(path) + "," + pasted(f"'{path}' "))
    box.expect(b"/workspace/a b.png,'/workspace/a b.png'")
    assert not uploads(box)


def test_a_place_on_the_screen_opens_in_the_editor(world, box, attach, recorder):
    (box.files / "src").mkdir()
    (box.files / "src/-a.c").touch()
    (world.home / "secret.txt").touch()
    (box.files / "src/link.txt").symlink_to("../../../secret.txt")
    box.start("cd src; echo 'in -a.c:12:3, ../../../secret.txt:1 link.txt:1'; exec cat")
    world.easel("trust", "box")
    world.easel("mount")
    wait_for(lambda: world.easel_json("term", "ls")[0]["cwd"] == "/workspace/src")
    user = attach("box:t", env={"VISUAL": f"{recorder.path} --wait"})
    user.wait_for("link.txt")
    for outside in ["link", "secret"]:
        user.press(f"F/{outside}")
        user.wait_for(f"filter: {outside}")
        user.type("\r")
        user.wait_for_bar("no such file")
    user.press("F/a.c\r")
    assert wait_for(recorder.calls) == [["--wait", "+12", f"{world.home}/easel/box/src/-a.c"]]
