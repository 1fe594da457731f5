"""The picker, and knowing which agent waits."""
import threading

from support.local_host import provider_section
from support.mounted import Mounted
from support.service import faults
from support.wait import wait_for


def test_it_filters_and_opens_without_waking(world, box, attach):
    box.service.host.create("web")
    box.service.host.create("colleague")
    box.start("echo the agent; exec cat", name="agent")
    world.easel("suspend", "web")
    box.service.forget()
    user = attach()
    user.wait_for("(?s)box +running.*box:agent +(idle|working).*colleague +running.*web +suspended")
    user.type("age box")
    wait_for(lambda: "colleague" not in user.text(), user.text)
    user.type("\r")
    user.wait_for("^the agent")
    user.press("sweb\x16")
    user.wait_for("│web is sleeping")
    assert box.service.count("resume") == 0
    colleague = box.service.host.id("colleague")
    assert not [request for request in box.service.seen() if colleague in request.path]
    user.type("hostname\r")
    user.wait_for("│web$")


def test_it_creates_suspends_resumes_and_deletes(world, service, attach):
    user = attach()
    user.wait_for("create a sandbox")
    user.type("fresh\r\r")
    user.wait_for("fresh:/workspace")
    user.press("c", "s\x1a")
    user.wait_for("fresh +suspended")
    assert service.host.state("fresh") == "Stopped"
    user.type("\x12")
    user.wait_for("(?s)fresh +running.*fresh:1 ")
    user.type("fresh:1\x18")
    user.wait_for_bar(r"kill fresh:1\?")
    user.type("y")
    wait_for(lambda: len(world.easel_json("term", "ls")) == 1, "the terminal's end")
    user.type("\x15\x18n\x18")
    user.wait_for_bar(r"delete fresh and all its files\? \(y/n\)")
    assert service.count("delete") == 0
    user.type("y")
    user.wait_for_bar("fresh is deleted")
    assert service.host.sandboxes() == []
    user.type("\033")
    assert user.process.wait(30) == 0


def test_a_slow_or_logged_out_provider_delays_no_other(world, service, local_host, attach):
    local_host.create("near")
    local_host.create("nearer")
    world.write_settings(service.section("slow", timeout=120) + local_host.section("quick") +
                         provider_section("out", service.url, "echo log in first >&2; exit 1"))
    service.inject("list", faults.silence(), times=None)
    user = attach()
    user.wait_for("(?s)near +running.*slow: listing.*log in first")
    user.type("nearer\r")
    user.wait_for("nearer:/workspace")


def test_a_waiting_terminal_is_shown_announced_once_and_jumped_to(box, attach, settings, recorder):
    settings(f"notify_command = {recorder.path} easel")
    box.start("exec cat")
    box.start(r"printf 'Allow? \033]9;Needs approval\a'; read x; printf '\a'; exec cat", name="a")
    wait_for(lambda: box.activities()["a"] == "waiting", box.activities)
    user = attach("box:t")
    user.wait_for_bar("box:a waiting: Needs approval")
    wait_for(recorder.calls, "the notice")
    user.detach()

    user = attach("box:t")
    user.wait_for_bar("box:a waiting")
    user.press("s")
    user.wait_for("box:a +waiting .*Needs approval")
    user.press("a")
    user.wait_for(r"(?s)^Allow\?.*1:box:a\* waiting")
    box.start(r"printf '\033]777;notify;Done;All green\a'; exec cat", name="b")
    user.wait_for_bar("2 waiting, box:b: Done.*green")
    wait_for(lambda: "green" in str(recorder.calls()), "the second notice")
    assert recorder.calls()[:-1] == [["easel", "box:a is waiting: Needs approval"]]
    user.press("a")
    user.wait_for_bar(r"2:box:b\*")
    user.type("x")
    user.wait_for_bar(r"1:box:a-( waiting|!) .*2:box:b\*(?! waiting|!)")


def test_the_bar_shows_pending_writes_and_conflicts(world, service, attach):
    box = Mounted(world, service, guest=False)
    (box.there / "file").write_text("one")
    box.mount()
    user = attach("box", columns=100)
    user.wait_for_bar("temporary")
    assert (box.here / "file").read_text() == "one"
    (box.there / "file").write_text("theirs")
    release = threading.Event()
    service.inject("write", faults.hold(release))
    (box.here / "file").write_text("mine")
    user.wait_for_bar("1 pending")
    release.set()
    user.wait_for_bar("1 conflict (?!.*pending)")
    user.command("create-sandbox second")
    user.wait_for_bar("second is created")
    wait_for(lambda: (box.point / "second").is_dir(), "the mount's top")


def test_ending_one_temporary_terminal_leaves_the_other(box, attach):
    box.service.configure(guest="off")
    user = attach("box")
    user.wait_for_bar("0:box:0.*temporary")
    user.press("c")
    user.type("echo second$((2))\r")
    user.wait_for("second2")
    user.press("s")
    user.wait_for("(?s)   box:0 .*   box:1 ")
    user.type("\033[B\x18")
    user.wait_for_bar(r"kill box:0\?")
    user.type("y")
    user.wait_for_bar(r"^ 1:box:1\*")


def test_a_suspend_from_the_screen_sticks_although_writes_were_on_their_way(world, service, attach):
    box = Mounted(world, service, guest=False)
    box.mount()
    user = attach("box")
    user.wait_for_bar("temporary")
    release = threading.Event()
    service.inject("write", faults.hold(release))
    (box.here / "file").write_text("mine")
    user.wait_for_bar("1 pending")
    user.command("suspend-sandbox")
    user.wait_for_bar("suspending box")
    release.set()
    user.wait_for_bar("box is suspended")
    box.sync()
    assert (box.there / "file").read_text() == "mine" and service.count("resume") == 0
