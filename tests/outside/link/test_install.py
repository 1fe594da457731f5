"""Getting the guest into a sandbox, and doing without it."""
import subprocess

import pytest

from support.service import faults
from support.wait import SHORT_TIMEOUT

ASK = ("exec", "box", "--", "sh", "-c", "cat /proc/$PPID/comm")


def runs_in_guest(world):
    done = world.easel(*ASK)
    assert done.stderr == ""
    return done.stdout.startswith("easel-guest")


def reason_for_no_guest(world):
    done = world.easel(*ASK)
    assert not done.stdout.startswith("easel-guest")
    [line] = done.stderr.splitlines()
    assert "box has no guest" in line
    return line


def installed(box):
    return sorted(box.parent.glob("**/.easel-guest/*"))


def test_it_is_installed_once_outside_the_root_and_then_just_started(world, service, box):
    assert runs_in_guest(world)
    [guest] = installed(box)
    assert guest.read_bytes() == next(world.build.glob("easel-guest-*[0-9]")).read_bytes()
    assert list(box.iterdir()) == []
    world.hang_up()
    service.forget()
    assert runs_in_guest(world)
    assert [request.verb for request in service.seen() if request.verb != "list"] == ["stream"]


def test_the_link_runs_as_the_image_s_user_and_the_installer_as_root(world, service, box):
    assert runs_in_guest(world)
    [link] = (request.json["start"] for request in service.seen("stream"))
    assert service.seen("exec")[-1].json["user"] == "root"
    assert link["user"] == service.host.shell("box", "id -un").strip()


def test_clients_that_install_at_once_all_get_a_guest(world, box):
    clients = [world.start("easel", *ASK, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
               for _ in range(4)]
    assert all(client.communicate()[0].startswith(b"easel-guest") for client in clients)
    assert len(installed(box)) == 1


def test_a_cut_upload_is_sent_again(world, service, box):
    service.inject("write", faults.cut_upload(), times=2)
    assert runs_in_guest(world)
    assert len(installed(box)) == 1


def make_unrunnable(path):
    path.write_bytes(b"#!/nowhere\n")


def after_upload(box, spoil):
    async def fault(call):
        answer = await call.perform()
        for path in installed(box):
            spoil(path)
        return answer

    return fault


@pytest.mark.parametrize("spoil", [
    make_unrunnable,
    lambda path: path.write_bytes(path.read_bytes()[:-1]),
], ids=["unrunnable", "damaged"])
def test_a_folder_that_fails_is_passed_over(world, service, box, spoil):
    service.inject("write", after_upload(box, spoil))
    assert runs_in_guest(world)
    [guest] = installed(box)
    assert guest.parent != box.parent / "tmp/.easel-guest"


@pytest.mark.parametrize("spoil", [
    lambda path: path.unlink(),
    lambda path: path.write_bytes(path.read_bytes()[:5000]),
    lambda path: path.write_bytes(bytes(path.stat().st_size)),
], ids=["removed", "truncated", "zeroed"])
def test_a_spoiled_guest_is_installed_again(world, box, spoil):
    assert runs_in_guest(world)
    [guest] = installed(box)
    whole = guest.read_bytes()
    guest.unlink()  # it may still be running
    guest.write_bytes(whole)
    guest.chmod(0o755)
    spoil(guest)
    assert runs_in_guest(world)


def test_where_nothing_may_run_the_endpoints_serve(world, service, box):
    service.inject("write", after_upload(box, make_unrunnable), times=3)
    service.inject("write", faults.error(400, "NoSharedMemory"))
    assert "cannot be run" in reason_for_no_guest(world)
    assert installed(box) == []


@pytest.mark.parametrize("status", [400, 500])
def test_on_a_full_disk_the_endpoints_serve(world, service, box, status):
    service.configure(timeout=SHORT_TIMEOUT)
    service.inject("write", faults.error(status, "Failed", "No space left on device"), times=None)
    assert "cannot be installed" in reason_for_no_guest(world)


def test_on_a_foreign_processor_the_endpoints_serve(world, service, box):
    machine = service.host.shell("box", "uname -m").strip()
    service.inject("exec", faults.rewrite(
        lambda reply: reply.update(stdout=reply["stdout"].replace(machine, "m68k"))))
    assert "m68k" in reason_for_no_guest(world)
    assert service.count("write") == 0


def test_with_the_guest_off_nothing_is_uploaded_or_said(world, service, box):
    service.configure(guest="off")
    assert not runs_in_guest(world)
    assert service.count("write") == 0


def test_an_upload_whose_mode_is_ignored_runs(world, service, box):
    service.inject("write", after_upload(box, lambda path: path.chmod(0o600)), times=None)
    service.inject("exec", faults.cut(after_effect=True), when=lambda r: "chmod" in str(r.json))
    assert runs_in_guest(world)
    assert service.count("write") == 1


def test_without_a_shell_the_stream_installs_it(world, service, box):
    service.inject("exec", faults.reply(200, {"exitCode": 127, "stdout": ""}), times=None)
    assert runs_in_guest(world)


@pytest.mark.parametrize("fault", [
    faults.reply(400), faults.reply(404), faults.cut(), faults.frames(),
], ids=["400", "404", "cut", "closed"])
def test_without_a_stream_the_endpoints_serve(world, service, box, fault):
    service.configure(timeout=SHORT_TIMEOUT)
    service.inject("stream", fault, times=None)
    (world.work / "note").write_text("through")
    [line] = world.easel("cp", "note", "box:").stderr.splitlines()
    assert "box has no guest" in line and (box / "note").read_text() == "through"
    assert service.count("write") == 2


@pytest.mark.parametrize("fault", [faults.reply(409), faults.frames({"type": "error"})],
                         ids=["upgrade", "frame"])
def test_a_stream_that_is_not_ready_is_waited_for(world, service, box, fault):
    service.inject("stream", fault, times=2)
    assert runs_in_guest(world)
