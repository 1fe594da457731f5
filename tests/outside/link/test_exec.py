"""easel exec, over the link and over the endpoints alone."""
import hashlib
import os
import random
import signal
import subprocess
import threading

import pytest

from support.service import faults
from support.wait import SHORT_TIMEOUT, wait_for

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def shell(world, line, *options, **keywords):
    return world.easel("exec", "box", *options, "--", "sh", "-c", line, **keywords)


def start(world, line, *options):
    """Returns once the line has printed "ready"."""
    process = world.start("easel", "exec", "box", *options, "--", "sh", "-c", line, **PIPES)
    assert process.stdout.readline() == b"ready\n"
    return process


def sleepers(service):
    return int(service.host.shell("box", "cat /proc/[0-9]*/comm | grep -c '^sleep' || true"))


def test_status_and_both_streams_are_exact(world, box, mode):
    blob = random.Random(1).randbytes(1_500_000)
    (box / "blob").write_bytes(blob)
    done = shell(world, r"cat blob; printf '\377\0\r\n' >&2; exit 7", status=7, text=False)
    assert done.stdout == blob
    assert done.stderr == b"\xff\0\r\n"
    assert shell(world, "kill -TERM $$", "--timeout", "30", status=143).stderr == ""


@pytest.mark.parametrize("odd", [[], [b"\xff%s\\n\n\n", b"-\xfe"]], ids=["text", "bytes"])
def test_arguments_are_exact(world, box, mode, odd):
    words = [b"", b"a b", b"$HOME `id` 'q' \"d\" *", b"\n", "é☃".encode(), b"--env", *odd]
    done = world.easel("exec", "box", "--", "printf", r"%s\0", *words, text=False)
    assert done.stdout.split(b"\0")[:-1] == words


def test_variables_reach_only_the_command(world, box, mode):
    (box / "sub dir").mkdir()
    settings = ["PATH=/nowhere", "IFS=e", "OPTIND=x", "EMPTY=", "A=b=c\n"]
    options = [word for setting in settings for word in ("--env", setting)]
    done = world.easel("exec", "box", *options, "--timeout", "30", "--cwd", "sub dir",
                       "--", "/usr/bin/env", "-0")
    assert set(settings) | {"PWD=/workspace/sub dir"} <= set(done.stdout.split("\0"))
    assert "A=b" not in shell(world, "env").stdout


def test_what_cannot_start_has_a_shell_s_status(world, box, mode):
    (box / "plain").write_text("")
    assert "no-such" in world.easel("exec", "box", "--", "no-such", status=127).stderr
    world.easel("exec", "box", "--", "./plain", status=126)
    assert "cannot enter" in shell(world, "touch /tmp/ran", "--cwd", "missing", status=125).stderr
    assert not (box / "../tmp/ran").exists()


@pytest.mark.parametrize("arguments, status, words", [
    (["box"], 2, "no command"),
    (["box", "--", ""], 2, "no command"),
    (["box", "--env", "1A=secret", "--", "true"], 2, "1A"),
    (["box", "--timeout", "soon", "--", "true"], 2, "soon"),
    (["box", "--cwd", "../etc", "--", "true"], 125, ".."),
    (["other", "--", "true"], 125, "other"),
])
def test_a_mistake_gets_one_line(world, service, box, arguments, status, words):
    errors = world.easel("exec", *arguments, status=status).stderr
    assert words in errors and "secret" not in errors
    assert service.count("stream") == 0


def test_the_deadline_kills_children_too(world, service, box, mode):
    line = "echo begun; trap '' TERM; (sleep 300 &); setsid sleep 300 & sleep 300"
    assert shell(world, line, "--timeout", "3", status=124).stdout == "begun\n"
    wait_for(lambda: sleepers(service) == 0, "the children to die")


def test_the_deadline_is_kept_at_both_ends_of_a_dead_link(world, service, box, mode):
    process = start(world, "echo ready; sleep 300", "--timeout", "3")
    service.offline(silent=True)
    assert process.wait(20) == 124
    wait_for(lambda: sleepers(service) == 0, "the command to die", timeout=15)


def test_signals_are_passed_on(world, box, mode):
    process = start(world, "trap 'echo caught; exit 9' INT; echo ready; while sleep .1; do :; done")
    process.stdin.write(b"x" * 60000)
    process.stdin.flush()
    process.send_signal(signal.SIGINT)
    assert process.wait(15) == 9
    assert process.stdout.read() == b"caught\n"


def test_a_reader_that_leaves_ends_the_command(world, service, box, mode):
    process = start(world, "sleep 300 & echo ready; exec yes")
    process.stdout.close()
    assert process.wait(15) == 141
    wait_for(lambda: sleepers(service) == 0, "the command to die")


def test_a_command_does_not_outlive_a_killed_easel_for_long(world, service, box):
    service.configure(timeout=SHORT_TIMEOUT)
    start(world, "sleep 300 & echo ready; wait").kill()
    wait_for(lambda: sleepers(service) == 1, "the command")
    wait_for(lambda: sleepers(service) == 0, "the command to die", timeout=30)


def test_closed_streams_do_no_harm(world, box, mode):
    world.run("sh", "-c", "easel exec box -- sh -c 'cat; touch ran' <&- >&- 2>&-")
    assert (box / "ran").exists()


def test_it_wakes_the_sandbox(world, service, box, mode):
    service.host.stop("box")
    assert shell(world, "echo awake").stdout == "awake\n"
    assert service.count("resume") == 1


def test_without_the_guest_a_cut_fails_and_nothing_runs_twice(world, service, box):
    service.configure(guest="off")
    process = start(world, "echo run >>runs; echo ready; sleep 300")
    service.cut_streams()
    assert process.wait(15) == 125
    assert b"not run again" in process.stderr.read()
    assert (box / "runs").read_text() == "run\n"
    assert "gets no input" in world.run("sh", "-c", "easel exec box -- cat <$0", __file__).stderr


def test_tar_and_rsync_work_through_it(world, box):
    (world.work / "tree/deep").mkdir(parents=True)
    (world.work / "tree/deep/file").write_bytes(os.urandom(3_000_000))
    world.run("sh", "-c", "tar c tree | easel exec box -- tar x")
    remote_shell = world.work / "remote-shell"
    remote_shell.write_text('#!/bin/sh\nname=$1; shift; exec easel exec "$name" -- "$@"\n')
    remote_shell.chmod(0o755)
    world.run("rsync", "-a", "-e", remote_shell, "box:tree/", "back")
    world.run("diff", "-r", "tree", "back")


def test_streams_come_through_cuts_intact(world, service, box):
    process = start(world, "echo run >>runs; echo ready; cat")
    chance = random.Random(2)
    for _ in range(12):
        piece = chance.randbytes(chance.randrange(200_000, 600_000))
        writer = threading.Thread(target=os.write, args=(process.stdin.fileno(), piece))
        writer.start()
        first = process.stdout.read(chance.randrange(1, 100_000))
        service.cut_streams()
        echoed = first + process.stdout.read(len(piece) - len(first))
        writer.join()
        assert hashlib.md5(echoed).digest() == hashlib.md5(piece).digest()
    assert process.communicate(timeout=15) == (b"", b"")
    assert process.returncode == 0
    assert (box / "runs").read_text() == "run\n"


def test_a_garbled_frame_ends_in_a_clean_reconnect(world, service, box):
    shell(world, "true")
    world.hang_up()
    blob = os.urandom(400_000)
    (box / "blob").write_bytes(blob)

    def garble(frame):
        middle = len(frame) // 2
        return frame[:middle] + "AAAAAAAA" + frame[middle + 8:] if len(frame) > 2000 else frame

    service.forget()
    service.inject("stream", faults.rewrite_frames(garble), times=2)
    assert shell(world, "cat blob", text=False).stdout == blob
    assert service.count("stream") == 3


def test_a_link_that_cannot_be_made_names_the_sandbox_once(world, service, box):
    service.configure(timeout=SHORT_TIMEOUT)
    shell(world, "true")
    world.hang_up()
    service.inject("stream", faults.frames(), times=None)
    errors = shell(world, "true", status=125).stderr
    assert "no link to box" in errors and errors.count("box:") == 1


def test_a_lost_guest_fails_the_command_and_runs_nothing_twice(world, box):
    done = shell(world, "echo run >>runs; kill -KILL $PPID", status=125)
    assert "not run again" in done.stderr
    assert (box / "runs").read_text() == "run\n"


def test_ctrl_c_works_without_a_link(world, service, box):
    process = start(world, "echo ready; sleep 300")
    service.offline()
    wait_for(lambda: process.send_signal(signal.SIGINT) or process.poll(), timeout=10)
    assert process.returncode in (130, -signal.SIGINT)  # a repeat may catch it on its way out
