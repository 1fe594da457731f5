"""Where the service's behaviour is not published, the other ways it may turn out."""
import asyncio
import base64
import os
import signal
import subprocess
import time

import pytest
from aiohttp import web

from support.service import faults
from support.wait import wait_for


def leave_out_of_listings(service, field):
    def edit(listing):
        return [{key: each[key] for key in each if key != field} for each in listing]

    service.inject("list", faults.rewrite(edit), times=None)


def stopping_first(service, fault):
    async def stop_and_answer(call):
        await asyncio.to_thread(service.host.stop, "box")
        return await fault(call)

    return stop_and_answer


@pytest.mark.parametrize("refused", ["pageSize", "page"])
def test_paging_parameters_may_be_refused(world, service, refused):
    service.host.create("box")
    service.inject("list", faults.error(400, "Invalid", f"No {refused}."), times=None,
                   when=lambda request: refused in request.query)
    assert [each["name"] for each in world.easel_json("ls")] == ["box"]


def test_a_listing_without_egress_policies_is_no_mismatch(world, service):
    service.configure(guest="off")
    world.easel("new", "box", "--egress", "deny", "--env", "ENV=test")
    leave_out_of_listings(service, "egressPolicy")
    world.easel("resume", "box")
    assert world.easel("exec", "box", "--", "printenv", "ENV").stdout == "test\n"


@pytest.mark.parametrize("guest", ["auto", "off"])
def test_a_listing_without_lifecycles_still_gets_it_kept_awake(world, service, guest):
    service.configure(guest=guest)
    world.easel("new", "box", "--idle", "6")
    world.easel("exec", "box", "--", "true")
    leave_out_of_listings(service, "lifecycle")
    command = world.start("easel", "exec", "box", "--", "sleep", "20")
    wait_for(lambda: any(each.query["path"] == "/workspace" for each in service.seen("stat")),
             "a call that counts as activity", timeout=15)
    command.terminate()


def test_not_running_may_come_under_any_code(world, service):
    service.configure(guest="off")
    world.easel("new", "box")
    service.inject("listdir", stopping_first(service, faults.error(409, "Conflict")))
    world.easel("cp", "-r", "box:", "copy")
    assert service.count("resume") == 1


@pytest.mark.parametrize("guest", ["auto", "off"])
def test_a_stopped_sandbox_may_refuse_by_an_error_frame(world, service, guest):
    service.configure(guest=guest)
    world.easel("new", "box")
    refusal = faults.frames({"type": "error", "data": "Not running."})
    service.inject("stream", stopping_first(service, refusal))
    done = world.easel("exec", "box", "--", "sh", "-c", "echo ran >>log; cat log")
    assert (done.stdout, done.stderr) == ("ran\n", "")


def test_an_error_frame_that_echoes_the_request_is_not_quoted(world, service):
    service.configure(guest="off")
    world.easel("new", "box")
    service.inject("stream", faults.frames({"type": "error", "error": "Bad value canary-1."}))
    done = world.easel("exec", "box", "--env", "K=canary-1", "--", "true", status=125)
    assert "canary" not in done.stderr and service.count("stream") == 1


def test_a_throttled_upgrade_waits_as_told(world, service):
    service.configure(guest="off")
    world.easel("new", "box")
    service.inject("stream", faults.throttle(1))
    world.easel("exec", "box", "--", "true")
    first, second = service.seen("stream")
    assert second.time - first.time >= 1


def test_a_listing_undoes_a_hold_that_has_ended(world, service):
    def interval():
        return service.host.get("box")["lifecycle"]["autoSuspendPolicy"]["interval"]

    world.easel("new", "box", "--idle", "2")
    world.easel("hold", "box", "--for", "3")
    ends = time.monotonic() + 3
    assert interval() == 3
    wait_for(lambda: time.monotonic() > ends)
    service.forget()
    world.easel("ls")
    assert interval() == 2 and service.count("resume") == 0


def test_many_sleeping_sandboxes_are_asked_after_together(world, service):
    names = ["one", "two", "three", "four"]
    for name in names:
        service.host.create(name)
    world.easel("mount")
    for name in names:
        list((world.home / "easel" / name).iterdir())
    world.easel("suspend", "--all")
    wait_for(lambda: {each["link"] for each in world.easel_json("status")} == {"asleep"})
    service.forget()
    service.host.resume("two")
    wait_for(lambda: service.count("stream") > 0 and service.count("list") >= 4)
    assert len({each.id for each in service.seen("get")}) <= 1


def test_output_may_come_long_after_the_exit_status(world, service):
    service.configure(guest="off")
    service.inject("exec", faults.reply(200, {"exitCode": 127}), times=None)
    world.easel("new", "box")
    service.inject("stream", faults.frames(
        {"type": "exit_code", "exitCode": 3}, {"type": "stdout", "data": "bGF0ZQ=="}, pause=0.4))
    assert world.easel("exec", "box", "--", "true", status=3).stdout == "late"


@pytest.mark.parametrize("secure", [False, True], ids=["plain", "tls"])
def test_a_reset_may_come_right_behind_the_last_frames(world, service, secure):
    async def answer_and_reset(call):
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(call.incoming)
        await socket.receive()
        command.send_signal(signal.SIGSTOP)  # so that it finds the frames and the reset at once
        os.waitid(os.P_PID, command.pid, os.WSTOPPED)
        for _ in range(8):
            await socket.send_json({"type": "stdout", "data": base64.b64encode(piece).decode()})
        await socket.send_json({"type": "exit_code", "exitCode": 3})
        try:
            call.cut()
        finally:
            asyncio.get_running_loop().call_soon(command.send_signal, signal.SIGCONT)

    piece = b"x" * 1500
    if secure:
        service.use_tls()
    service.configure(guest="off")
    service.inject("exec", faults.reply(200, {"exitCode": 127}), times=None)
    world.easel("new", "box")
    service.inject("stream", answer_and_reset)
    command = world.start("easel", "exec", "box", "--", "true", stdout=subprocess.PIPE)
    assert command.communicate(timeout=20)[0] == piece * 8
    assert command.returncode == 3


def test_a_failed_sandbox_is_called_so_with_the_mend(world, service):
    service.host.create("box")
    service.inject("list", faults.rewrite(lambda all: [dict(one, state="Failed") for one in all]),
                   times=None)
    service.inject("get", faults.rewrite(lambda one: dict(one, state="Failed")), times=None)
    assert "easel rm" in world.easel("exec", "box", "--", "true", status=125).stderr
