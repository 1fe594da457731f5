"""A sandbox has what programs need, and nothing else of the machine."""
import json
import os
import socket
import stat
from pathlib import Path

from support.exec_client import ExecClient
from support.local_host import LocalHost


def fails(host, line):
    return host.execute("box", line)["exitCode"] != 0


def test_everyday_tools_work(host):
    assert host.shell("box", "id -un; hostname; echo $HOME; umask") == "root\nbox\n/root\n0022\n"
    output = host.shell("box", """set -e
        echo 'int main(void) { return 0; }' >/tmp/a.c; cd /tmp; make -s a; cp a ~; ./a; ~/a
        git init -q repo; git -C repo -c user.name=a -c user.email=a@b commit --allow-empty -qm one
        vim -es -c 'normal iedited' -c wq note; less note; top -bn1 >/dev/null
        tar -cf t.tar --owner=1234 note; tar -xf t.tar; TERM=xterm tput colors
        python3 -c 'import os, socket; print(socket.gethostbyname("localhost"), os.openpty()[0])'
        bash -lc 'test -s /etc/ssl/certs/ca-certificates.crt'""")
    assert output == "edited\n8\n127.0.0.1 3\n"


def test_nothing_of_the_user_or_of_another_sandbox_is_visible(world, local_host):
    world.env["CANARY"] = local_host.env["CANARY"] = "canary-value"
    (world.home / "secret").write_text("canary-value")
    local_host.create("other")
    local_host.shell("other", "touch mine /tmp/mine ~/mine; setsid sleep 100 >/dev/null 2>&1 &")
    local_host.create("box")
    for path in [world.home, world.runtime, world.data, "/etc/shadow", "/etc/ssh", "/sys/kernel"]:
        assert fails(local_host, f"test -e {path}"), path
    assert local_host.shell("box", "find /workspace /tmp /root /home -mindepth 1") == ""
    assert local_host.shell("box", "exec ps -eo comm=").split() == ["easel-local", "ps"]
    assert "canary" not in local_host.shell("box", "env; cat /proc/*/environ; true")
    assert local_host.shell("box", "exec ls /proc/self/fd").split() == ["0", "1", "2", "3"]


def test_the_system_is_read_only_and_init_is_out_of_reach(host):
    assert host.shell("box", """
        for path in /usr /etc/alternatives /proc /run/easel-local; do
            findmnt -no OPTIONS -T $path | tail -1 | cut -d, -f1
        done""") == "ro\n" * 4
    # CAP_DAC_OVERRIDE, CAP_FOWNER and CAP_NET_BIND_SERVICE.
    assert host.shell("box", "grep -E 'CapEff|CapBnd|NoNew' /proc/self/status").split()[1::2] == [
        "000000000000040a", "000000000000040a", "1"]
    assert fails(host, "readlink /proc/1/fd/0")
    host.shell("box", "kill -KILL 1; kill -STOP 1")
    assert host.shell("box", "echo alive") == "alive\n"


def test_no_path_or_link_leads_to_a_file_of_the_host(world, host):
    secret = world.home / "secret"
    secret.write_text("kept")
    up = "../" * 20
    host.shell("box", f"ln -s {world.home} absolute; ln -s {up}{world.home} relative")
    for folder in ["/workspace/absolute", "/workspace/relative", f"/{up}{world.home}",
                   f"/proc/self/root{world.home}", f"/proc/1/cwd/{up}{world.home}"]:
        for method, route in [("GET", "/files"), ("GET", "/files/stat"), ("PUT", "/files"),
                              ("DELETE", "/files")]:
            assert host.on("box", method, route, b"x", path=f"{folder}/secret").status == 404
        assert host.on("box", "GET", "/files/list", path=folder).status == 404
    host.delete("box")
    assert secret.read_text() == "kept"


def test_links_left_at_mount_points_are_not_followed_at_the_next_start(world, host):
    root = host.path("box", "/")
    host.end()
    for name in ("etc", "run", "usr"):
        (root / name).rmdir()
        (root / name).symlink_to(world.home)
    host.resume("box")
    assert host.shell("box", "id -un") == "root\n"
    assert list(world.home.iterdir()) == []


def test_any_tree_is_deleted(host):
    host.shell("box", """python3 -c 'import os
for _ in range(5000): os.mkdir("deep"); os.chdir("deep")'
        mkdir -p locked/inner; touch locked/inner/file; chmod 0 locked/inner locked /workspace""")
    host.delete("box")
    assert [path.name for path in host.store.parent.glob("*/*")] == []


def test_only_the_private_token_opens_the_host(world):
    host = LocalHost(["sh", "-c", 'umask 0; exec easel-local "$0"'], world.env)
    box = host.create("box")
    for path in [host.runtime, host.runtime / "host.json", host.store, host.store / box,
                 host.store / box / "sandbox.json"]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    token = host.token
    for host.token in ["", token[:-1], token + "0", "g" * len(token)]:
        assert host.on(box, "GET", "").status == 401
        stream = ExecClient(host.port, host.token, box)
        stream.close()
        assert stream.status == 401
    listeners = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines()]
    assert f"{socket.htonl(socket.INADDR_LOOPBACK):08X}:{host.port:04X}" in listeners


def test_the_network_leads_out_but_not_to_loopback_and_deny_closes_it(world):
    scene = Path(__file__).with_name("network_scene.py")
    done = world.run("unshare", "--map-root-user", "--net", "--mount", "/usr/bin/python3", "-B",
                     scene, world.build / "easel-local", env={"PYTHONPATH": str(scene.parents[2])})
    reached = json.loads(done.stdout)
    # Where this user may not open /dev/net/tun, a sandbox has no network and says so.
    can_connect = os.access("/dev/net/tun", os.R_OK | os.W_OK)
    assert ("/dev/net/tun" in reached.pop("notice")) != can_connect
    outside = ["192.0.2.1", "outside.test"] if can_connect else []
    assert reached == {"open": outside, "denied": [], "denied after a restart": [],
                       "allowed later": outside, "denied later": []}
