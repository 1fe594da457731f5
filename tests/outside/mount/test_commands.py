"""mount, unmount, sync and status, and the mount's top."""
import os
import socket

from support.mounted import read_or_none
from support.wait import wait_for


def test_the_default_provider_from_nothing(world):
    world.easel("new", "dev")
    assert "easel trust dev" in world.easel("mount").stderr
    point = world.home / "easel"
    (point / "dev/f").write_text("hello")
    world.easel("sync", point / "dev")
    assert world.easel("exec", "dev", "--", "cat", "f").stdout == "hello"
    assert world.easel_json("status") == [{
        "mount": str(point), "sandbox": "dev", "state": "running", "link": "up", "pending": 0,
        "woken_by": None, "error": None, "trusted": False, "guarded": None,
        "pinned": []}]
    assert "already" in world.easel("mount").stderr
    assert "another way" in world.easel("mount", "--read-only", status=1).stderr
    world.easel("unmount")
    assert world.mounts() == [] and world.easel_json("status") == []


def test_the_top_follows_sandboxes_and_contacts_none(plain, world):
    plain.mount()
    world.easel("new", "second")
    assert sorted(os.listdir(plain.point)) == ["box", "second"]
    world.easel("rm", "second", "--yes")
    assert os.listdir(plain.point) == ["box"] and not (plain.point / "second").exists()
    plain.service.forget()
    plain.service.host.create("elsewhere")
    plain.service.host.delete("box")
    wait_for(lambda: world.run("ls", "-F", plain.point).stdout == "elsewhere/\n")
    assert {request.verb for request in plain.service.seen()} <= {"list", "get"}


def test_a_silent_or_logged_out_provider_delays_no_other(plain, world):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        section = plain.service.section
        world.write_settings(
            section("silent").replace(f":{plain.service.port}", f":{silent.getsockname()[1]}") +
            section("out").replace("cat ", "false ") + section())
        assert "out" in world.easel("mount", timeout=15).stderr
        assert plain.sh("echo a >f; sync f; ls ..", timeout=15) == "box\n"


def test_one_sandbox_without_the_guest_at_an_odd_path(live, world):
    point = world.work / "a b\\c" / "new"
    world.easel("mount", point, "--sandbox", "box", "--no-guest")
    (point / "f").write_text("a")
    assert live.status()["link"] == "endpoints"
    world.easel("unmount", point)
    assert read_or_none(live.there / "f") == b"a" and live.service.count("stream") == 0
    assert os.listdir(point) == []


def test_a_busy_mount_is_unmounted_only_by_force(plain, world):
    with open(plain.mount().here / "f", "w"):
        assert "in use" in world.easel("unmount", status=1).stderr
    directory = os.open(plain.here, os.O_RDONLY)
    plain.unmount("--force")
    os.close(directory)
    assert world.mounts() == []


def test_a_dead_mount_is_cleared(plain, world):
    plain.mount().kill()
    world.easel("mount")
    assert os.listdir(plain.point) == ["box"] and len(world.mounts()) == 1
    world.easel("unmount")
    plain.mount().kill()
    world.easel("unmount")
    assert world.mounts() == []


def test_a_signal_or_fusermount_ends_it_with_everything_sent(plain, world):
    for name, end in [("a", lambda: plain.process.terminate()),
                      ("b", lambda: world.run("fusermount3", "-u", plain.point))]:
        (plain.mount().here / name).write_text(name)
        end()
        assert plain.process.wait(20) == 0 and world.mounts() == []
        assert (plain.there / name).read_text() == name


def test_each_mistake_gets_one_line(plain, world):
    (world.work / "file").touch()
    for arguments, words in [
        (["mount", world.work], "not empty"),
        (["mount", world.work / "file"], "Not a directory"),
        (["mount", "--sandbox", "nothing"], "no sandbox 'nothing'"),
        (["unmount"], "not mounted"),
        (["sync", world.work], "not mounted"),
    ]:
        [line] = world.easel(*arguments, status=1).stderr.splitlines()
        assert words in line
    plain.service.accept_tokens(lambda token: False)
    [line] = world.easel("mount", status=1).stderr.splitlines()
    assert "token" in line and world.mounts() == []


def test_a_scan_and_two_commands_stay_within_the_budget(plain, world):
    plain.service.configure(requests_per_minute=600)
    plain.service.enforce_budget()
    plain.remote("for d in $(seq 20); do mkdir $d; for f in $(seq 40); do echo $d $f >$d/$f; done; "
                 "done; touch -d 2020-01-01 */*")
    plain.mount()
    commands = [world.start("sh", "-ec", "for i in 1 2 3; do easel exec box -- true; done")
                for _ in range(2)]
    assert plain.sh("grep -r '^7 7$' .") == "./7/7:7 7\n"
    assert [command.wait(30) for command in commands] == [0, 0]
    assert plain.service.count(status=429) == 0 and plain.service.count() < 200


def test_the_log_of_a_background_mount_is_bounded(plain, world):
    world.easel("mount", "--verbose")
    [log] = world.state.glob("easel/logs/*")
    with open(log, "ab") as file:
        file.write(bytes(1 << 20))
    plain.sh("ls")
    assert 0 < log.stat().st_size < 10000 and plain.service.token not in log.read_text()
