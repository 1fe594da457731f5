"""The host process: starting, ending, and what outlasts it."""
import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.local_host import IMAGE, LocalHost
from support.wait import wait_for

NOBODY = 65534


def members_of(namespace):
    def namespace_of(process):
        try:
            return (process / "exe").exists() and os.readlink(process / "ns/pid")
        except OSError:
            return None

    return [each for each in Path("/proc").glob("[0-9]*") if namespace_of(each) == namespace]


def with_only(world, *programs):
    for program in programs:
        (world.work / program).symlink_to(shutil.which(program))
    return LocalHost([world.build / "easel-local"], {**world.env, "PATH": str(world.work)})


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["term", "kill"])
def test_processes_end_with_the_host_and_files_outlast_it(world, local_host, how):
    host = local_host
    policy = {"defaultAction": "Allow"}
    for name in ("box", "frozen"):
        host.create(name, environment={"K": "v"}, egressPolicy=policy)
    leave = "mkdir /data; touch a ~/a /tmp/a /data/a; setsid sleep 100 >/dev/null 2>&1 &"
    namespaces = [host.shell(name, f"{leave} readlink /proc/self/ns/pid").strip()
                  for name in ("box", "frozen")]
    host.stop("frozen")
    assert all(map(members_of, namespaces))
    before = host.get("box")
    host.end(how)
    wait_for(lambda: not world.processes() and not any(map(members_of, namespaces)))
    assert host.get("box") == {**before, "state": "Stopped"}
    assert before["egressPolicy"] == {**policy, "http": policy}
    host.resume("box")
    assert host.shell("box", "ls a ~/a /tmp/a /data/a >/dev/null && echo $K") == "v\n"


def test_the_host_ends_cleanly_amid_calls_and_streams(host, connect):
    stream = connect().start("yes")
    stream.expect(b"y")
    started = host.path("box") / "started"
    with ThreadPoolExecutor() as pool:
        call = pool.submit(host.shell, "box", "touch started; sleep 100")
        wait_for(started.exists)
        host.end()
        assert call.exception()
    assert not (host.runtime / "host.json").exists()
    assert (host.runtime / "host.log").read_text() == ""


def test_racing_starts_make_one_host_which_exits_when_it_has_no_sandbox(world, local_host):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(local_host.command, ["start"] * 8))
    assert [(done.returncode, done.stderr) for done in results] == [(0, "")] * 8
    assert world.processes() == [local_host.start().pid]
    wait_for(lambda: not world.processes())
    assert not (local_host.runtime / "host.json").exists()


def test_a_logout_that_empties_the_runtime_folder_costs_no_process(host):
    pid = host.pid
    shutil.rmtree(host.runtime.parent)
    assert host.start().pid == pid
    assert host.state("box") == "Running"


def test_a_sandbox_whose_init_is_killed_is_stopped_and_starts_again(world, host):
    [bwrap] = [pid for pid in world.processes() if "bwrap" in Path(f"/proc/{pid}/comm").read_text()]
    os.kill(bwrap, signal.SIGKILL)
    wait_for(lambda: host.state("box") == "Stopped")
    host.resume("box")
    assert host.shell("box", "echo again") == "again\n"


def test_a_newer_record_is_refused_untouched_and_a_damaged_one_can_be_deleted(host):
    box = host.id("box")
    record = host.store / box / "sandbox.json"
    host.end()
    newer = json.dumps({**json.loads(record.read_text()), "version": 3})
    record.write_text(newer)
    done = host.command("start")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and "newer easel" in done.stderr
    assert record.read_text() == newer
    wait_for(lambda: not host.is_running())
    record.write_text("{")
    assert host.state(box) == "Failed"
    assert host.on(box, "POST", "/resume", {}).status == 409
    host.delete(box)
    assert list(host.store.iterdir()) == []


def test_without_bubblewrap_nothing_is_made_and_the_mend_is_named(world):
    host = with_only(world)
    done = host.command("check")
    assert done.returncode == 1 and "install the package bubblewrap" in done.stderr
    reply = host.call("PUT", "/sandboxes", {"sourcesRef": IMAGE})
    assert reply.status == 400 and "install the package bubblewrap" in reply.json["detail"]
    assert host.sandboxes() == list(host.store.iterdir()) == []


def test_without_slirp4netns_a_sandbox_starts_and_says_that_it_has_no_network(world):
    host = with_only(world, "bwrap")
    done = host.command("check")
    assert done.returncode == 0 and "slirp4netns" in done.stdout
    notice = (host.store / host.create("box") / "notice").read_text()
    assert notice.startswith("started without a network because slirp4netns")
    denied = host.create("denied", egressPolicy={"defaultAction": "Deny"})
    assert not (host.store / denied / "notice").exists()
    assert host.shell("box", "echo up") == "up\n"


def test_check_names_forbidden_user_namespaces(world):
    forbid = "echo 0 >/proc/sys/user/max_user_namespaces && exec easel-local check"
    done = world.run("unshare", "--map-root-user", "sh", "-c", forbid, status=1)
    assert "sysctl user.max_user_namespaces" in done.stderr and done.stderr.count("\n") == 1


def test_an_ordinary_user_is_root_inside_and_has_a_network(world):
    program = [shutil.copy(world.build / "easel-local", world.work)]
    if os.geteuid() == 0:
        world.run("chown", "-R", f"{NOBODY}:{NOBODY}", world.top)
        # A tun device of the test's own, with the mode that it has on a desktop.
        as_user = f"""mount -t tmpfs own /dev/net && mknod -m 666 /dev/net/tun c 10 200
            exec setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups "$0" "$@" """
        program[:0] = ["unshare", "--mount", "sh", "-c", as_user]
    host = LocalHost(program, world.env)
    done = host.command("check")
    can_connect = os.access("/dev/net/tun", os.R_OK | os.W_OK)
    assert (done.returncode, done.stdout == "") == (0, can_connect), done
    host.create("box")
    assert host.shell("box", "id -u; mkdir -p locked/inner; chmod 0 locked/inner locked") == "0\n"
    assert ("tap0" in host.shell("box", "cat /proc/net/route")) == can_connect
    host.on("box", "PUT", "/files", b"text", path="/workspace/locked/inner/file").checked()
    assert host.path("box").stat().st_uid != 0
    host.stop("box")
    host.resume("box")
    assert host.shell("box", "cat locked/inner/file") == "text"
    host.delete("box")
    assert list(host.store.parent.glob("*/*")) == []
