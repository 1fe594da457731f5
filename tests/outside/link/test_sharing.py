"""One connection to a sandbox for all of a user's processes."""
import contextlib
import os
import shutil
import signal
import stat
import subprocess
import threading
from pathlib import Path

import pytest

from support.forwarding import Forward, echo, start_server
from support.mounted import Mounted
from support.rogue_guest import OPENING, frame, text
from support.service import faults
from support.shaper import Shaper
from support.wait import wait_for

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}


def shell(world, line, **options):
    return world.easel("exec", "box", "--", "sh", "-c", line, **options)


def start_cat(world):
    process = world.start("easel", "exec", "box", "--", "sh", "-c", "echo run >>runs; cat", **PIPES)
    assert_echoes(process)
    return process


def assert_echoes(process):
    process.stdin.write(b"x")
    assert process.stdout.read(1) == b"x"


def set_interval(service, seconds):
    policy = {"autoSuspendPolicy": {"enabled": True, "interval": seconds, "mode": "Memory"}}
    service.host.on("box", "POST", "/lifecycle", policy).checked()


def test_commands_use_a_mount_s_connection_and_make_no_request(world, service):
    box = Mounted(world, service, guest=True).mount()
    box.sh("ls")
    service.forget()
    assert shell(world, "echo hello").stdout == "hello\n"
    world.easel("term", "new", "box:t", "--", "cat")
    world.easel("term", "send", "box:t", "typed")
    assert "typed" in world.easel("term", "capture", "box:t").stdout
    assert "box:t" in world.easel("term", "ls", "box").stdout
    # The mount lists, and a command that is slow on a busy machine looks.
    assert {request.verb for request in service.seen()} <= {"list", "get"}
    assert service.open_streams() == 1


def test_the_next_command_needs_no_request_at_all(world, service, box):
    shell(world, "true")
    service.inject("list get stream", faults.error(403, "Forbidden", "no"), times=None)
    assert shell(world, "echo hello").stdout == "hello\n"
    assert service.count("stream") == 1


def test_the_dial_does_not_wait_for_the_listing_unless_egress_is_declared(world, service):
    world.easel("new", "open")
    world.easel("new", "shut", "--egress", "deny")
    for name, streams in [("open", 1), ("shut", 0)]:
        world.easel("exec", name, "--", "true")
        world.hang_up()
        service.forget()
        service.inject("list", faults.error(403, "Forbidden", "no"), times=None)
        world.easel("exec", name, "--", "true", status=125)
        wait_for(lambda: service.count("stream") == streams, "the dial")
        service.heal()


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_mount_connects_ahead_and_touches_no_sandbox_for_that(world, service, box, is_cut):
    with Shaper() as link:
        world.write_settings(
            service.section().replace(f":{service.port}", f":{link.tcp(service.port)}"))
        shell(world, "true")
        world.hang_up()
        service.forget()
        before = link.counts()["connections"]
        world.easel("mount")
        wait_for(lambda: link.counts()["connections"] == before + 2, "the second connection")
        assert {request.verb for request in service.seen()} == {"list"}
        if is_cut:
            link.cut()
        os.listdir(world.home / "easel/box")
        assert service.count("stream") == 1
        assert is_cut or link.counts()["connections"] == before + 2
        world.easel("unmount")


def test_a_mount_does_not_wait_for_the_page_that_only_ends_the_listing(world, service, box):
    release = threading.Event()
    service.inject("list", faults.rewrite(lambda listing: None))
    service.inject("list", faults.hold(release))
    world.easel("mount")
    assert (world.home / "easel/box").is_dir()
    release.set()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_losing_the_sharing_process_costs_only_a_reconnect(world, service, number):
    box = Mounted(world, service, guest=True).mount()
    box.put({"locked": "", "watched": "old"})
    locker = box.start("exec flock locked sh -c 'echo held; cat'", stdin=subprocess.PIPE)
    assert locker.stdout.readline() == "held\n"
    box.await_text("watched", "old")
    command = start_cat(world)
    [sharer] = world.sharers()
    os.kill(sharer, number)
    box.sh("echo saved >saved")
    assert_echoes(command)
    box.sync()
    box.put({"watched": "new"})
    box.await_text("watched", "new")
    assert box.remote("flock -n locked echo free || echo held") == "held\n"
    assert (box.there / "runs").read_text() == "run\n"
    assert len({*world.sharers()} - {sharer}) == 1


def test_a_stopped_or_flooded_process_holds_up_no_other(world, service, box):
    stopped, unread = [world.start("easel", "exec", "box", "--", "sh", "-c",
                                   f"head -c 40000000 /dev/zero; touch {name}", **PIPES)
                       for name in ["stopped", "unread"]]
    stopped.stdout.read(1)
    stopped.send_signal(signal.SIGSTOP)
    assert len(shell(world, "head -c 3000000 /dev/zero").stdout) == 3_000_000
    assert not [*box.iterdir()]
    stopped.kill()
    unread.kill()
    assert service.count("stream") == 1


def test_a_command_sent_into_a_dead_connection_wakes_the_sandbox_and_runs(world, service, box):
    shell(world, "true")
    service.silence_streams()
    service.host.stop("box")
    shell(world, "echo run >>runs")
    assert (box / "runs").read_text() == "run\n"
    assert service.count("resume") == 1


def test_a_command_whose_welcome_and_guest_are_lost_is_not_run_again(world, service, box):
    is_deaf = []
    service.inject("stream", faults.rewrite_frames(lambda sent: None if is_deaf else sent))
    shell(world, "true")
    is_deaf.append(True)
    process = world.start("easel", "exec", "box", "--", "sh", "-c",
                          "echo run >>runs; kill -KILL $PPID; touch killed")
    wait_for((box / "killed").exists, "the command")
    service.cut_streams()
    assert process.wait(30) == 125
    assert (box / "runs").read_text() == "run\n"


def test_an_opening_that_arrives_after_it_was_given_up_begins_nothing(world):
    def open_shared(session, resume):
        opening = b"\1" + text(b"box") + text(bytes(world.work)) + bytes([session, resume, 0])
        guest = next(world.build.glob("easel-guest-*[0-9]"))
        process = world.start(guest, "link", "--shared", **PIPES)
        process.stdin.write(frame(OPENING, opening))
        return process.stdout.read(8)[7:]
    new, unbegun = b"\0", b"\3"
    assert open_shared(1, resume=0) == new
    assert open_shared(5, resume=3) == unbegun
    assert open_shared(3, resume=0) == b""


def test_a_sandbox_that_is_made_anew_gets_a_connection_of_its_own(world, service, box):
    shell(world, "touch old")
    service.host.delete("box")
    wait_for(lambda: not service.host.sandboxes() and service.open_streams() == 0, "the deletion")
    service.host.create("box")
    assert shell(world, "ls").stdout == ""


def test_other_settings_variables_or_builds_get_other_connections(world, service, box):
    service.configure(token_command="cat $TOKEN_FILE")
    world.env["TOKEN_FILE"] = str(service.token_file)
    shell(world, "true")
    shell(world, "true", env={"UNRELATED": "1"})
    assert service.count("stream") == 1
    shell(world, "true", env={"TOKEN_FILE": shutil.copy(service.token_file, world.work)})
    assert service.count("stream") == 2
    other = world.work / "other"
    other.mkdir()
    for program in [world.build / "easel", *world.build.glob("easel-guest-*[0-9]")]:
        shutil.copy(program, other)
    world.run(other / "easel", "exec", "box", "--", "true")
    assert service.count("stream") == 3
    service.configure(root="/tmp")
    assert shell(world, "pwd").stdout == "/tmp\n"
    assert len(world.sharers()) == 4


@pytest.mark.parametrize("settings", [{"share_link": "no"}, {"token_command": "cat token"}])
def test_what_cannot_be_shared_leaves_no_process(world, service, box, settings):
    shutil.copy(service.token_file, world.work / "token")
    service.configure(**settings)
    shell(world, "true")
    assert world.processes() == []


def test_a_process_that_outlives_its_settings_dials_by_itself(world, service, box):
    command = start_cat(world)
    service.configure(root="/tmp")
    world.hang_up(signal.SIGKILL)
    assert_echoes(command)
    wait_for(lambda: not world.sharers(), "the process with the new settings to end")


def test_what_lingers_is_private_holds_nothing_and_ends(world, service, box):
    shell(world, "true")
    world.hang_up()
    set_interval(service, 4)
    world.run("sh", "-c", "umask 0; easel exec box -- true 7>inherited | cat")
    [sharer] = world.sharers()
    held = []
    for fd in Path(f"/proc/{sharer}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            held.append(os.readlink(fd))
    assert held[:3] == ["/dev/null"] * 3 and str(world.work / "inherited") not in held
    assert os.readlink(f"/proc/{sharer}/cwd") == "/"
    assert os.getsid(sharer) != os.getsid(0)
    [socket] = [each for each in (world.runtime / "easel/links").iterdir() if each.is_socket()]
    assert [stat.S_IMODE(each.stat().st_mode) for each in (socket, socket.parent)] == [0o600, 0o700]
    service.forget()
    wait_for(lambda: not world.processes(), "it to end by itself")
    assert not socket.exists()
    # The command's own activity may be reported after it has ended.
    assert service.count("stat") <= 1 and service.count("resume stream") == 0


def test_short_commands_keep_the_sandbox_awake(world, service, box):
    shell(world, "true")
    world.hang_up()
    set_interval(service, 4)
    service.forget()
    wait_for(lambda: shell(world, "true") and service.count("stat") >= 3, "calls that count")
    assert service.count("resume") == 0


def test_a_resume_is_judged_though_a_connection_lingers(world, service):
    world.easel("new", "box", "--egress", "deny")
    shell(world, "true")
    world.easel("suspend", "box")
    service.edit_sandboxes(lambda sandbox: sandbox["egressPolicy"].update(defaultAction="Allow"))
    service.host.resume("box")
    assert "egress" in shell(world, "true", status=125).stderr


@pytest.mark.timeout(200)
def test_a_policy_that_changes_under_a_link_ends_it_within_a_minute(world, service):
    world.easel("new", "box", "--egress", "deny")
    start_server(service)
    forward = Forward(world)
    assert echo(forward.connect(), b"x") == b"x"
    service.edit_sandboxes(lambda sandbox: sandbox["egressPolicy"].update(defaultAction="Allow"))
    forward.await_state("offline", timeout=75)
    assert "egress" in shell(world, "true", status=125).stderr
    assert service.open_streams() == 0
