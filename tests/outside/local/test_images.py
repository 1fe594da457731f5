"""Images and snapshots, through the host's API, as an ordinary user."""
import os
import shutil
import tarfile

import pytest

from support import oci
from support.local_host import LocalHost
from support.wait import wait_for

NOBODY = 65534
ALLOW_SITE = {"defaultAction": "Deny", "hostRules": [{"pattern": "plain.test", "action": "Allow"}]}


def host_of_user(world, subordinate_ids=True, first="true"):
    """The host in a mount namespace of its own, in which `first` has run."""
    program = shutil.copy(world.build / "easel-local", world.work)
    if os.geteuid() != 0:
        assert subordinate_ids and first == "true", "this test needs root, to become another user"
        return LocalHost([program], world.env)
    (world.work / "ids").write_text("nobody:300000:65536\n" * subordinate_ids)
    line = f"""set -e; {first}; chown -Rh {NOBODY}:{NOBODY} {world.top}
        mount --bind {world.work}/ids /etc/subuid; mount --bind {world.work}/ids /etc/subgid
        exec setpriv --reuid={NOBODY} --regid={NOBODY} --clear-groups "$0" "$@" """
    return LocalHost(["unshare", "--mount", "sh", "-c", line, program], world.env)


def fetch(host, reference):
    image = host.call("PUT", "/diskimages", {"image": {"base": reference}}).checked().json["id"]

    def outcome():
        found = host.call("GET", f"/diskimages/{image}").json
        return found["status"]["state"] != "Creating" and found
    return wait_for(outcome, "the import", timeout=150)


def create(host, name, image, **fields):
    assert image["status"]["state"] == "Ready", image
    return host.create(name, sourcesRef={"diskImage": {"id": image["id"]}},
                       **{"egressPolicy": {"defaultAction": "Deny"}, **fields})


def fork(host, name, new, **options):
    snapshot = host.on(name, "POST", "/snapshot", {"labels": {}}).checked().json["id"]
    host.create(new, sourcesRef={"snapshot": {"id": snapshot, **options}})
    assert len(host.call("GET", "/snapshots").json) == (0 if options else 1)
    host.call("DELETE", f"/snapshots/{snapshot}").checked()


def leftovers(host):
    return [path for path in host.store.parent.glob("*/*")]


@pytest.fixture
def small(world):
    extras = oci.layer(
        ("owned", b"theirs", {"uid": 42, "gid": 42, "mode": 0o600}), ("old/file", b"", {}),
        ("run", b"", {"type": tarfile.SYMTYPE, "linkname": "/usr"}),
        ("etc/resolv.conf", b"", {"type": tarfile.SYMTYPE, "linkname": "/nowhere/at/all"}))
    return oci.write_layout(world.work / "small", [oci.busybox_layer(), extras],
                            ["PATH=/opt/bin:/bin", "GREETING=a=b c", "MINE=the image's"])


def publish_package(world, folder):
    """A repository with one package, which makes a user and gives it a folder."""
    control = world.work / "package/DEBIAN"
    control.mkdir(parents=True)
    (control / "control").write_text("Package: lodger\nVersion: 1\nArchitecture: all\n"
                                     "Maintainer: easel\nDescription: makes a user\n")
    (control / "postinst").write_text(
        "#!/bin/sh -e\nuseradd --system lodger\ninstall -d -m 700 -o lodger /var/lib/lodger\n"
        "runuser -u lodger touch /var/lib/lodger/file\n")
    world.run("sh", "-c", f"""chmod -R 755 package; dpkg-deb -b package {folder}
        cd {folder}; dpkg-scanpackages . >Packages""")


@pytest.mark.timeout(400)
def test_apt_installs_through_the_proxy_in_an_image_from_a_registry(world, internet):
    publish_package(world, internet.files)
    layout = oci.write_layout(world.work / "debian", [oci.debian_layer()])
    host = host_of_user(world)
    with oci.registry(world) as address:
        world.run("skopeo", "copy", "--dest-tls-verify=false", "--dest-compress-level=1", layout,
                  f"docker://{address}/debian:12", timeout=150)
        host.create("keeps-the-host-up")
        assert "manifest unknown" in fetch(host, f"{address}/debian:0")["status"]["errorMessage"]
        image = fetch(host, f"{address}/debian:12")
    assert fetch(host, f"{address}/debian:12")["id"] == image["id"]
    host.delete("keeps-the-host-up")
    uplink = {"https_proxy": internet.proxy_url, "ca_file": str(internet.ca_file)}
    create(host, "box", image, egressPolicy=ALLOW_SITE, uplink=uplink)
    assert host.shell("box", """set -e; for scheme in http https; do
            echo "deb [trusted=yes] $scheme://plain.test ./" >/etc/apt/sources.list
            apt-get update --error-on=any >&2
        done; apt-get install -y lodger >&2; stat -c %U /var/lib/lodger/file""") == "lodger\n"
    host.shell("box", "setsid runuser -u lodger sleep 1000 >/dev/null 2>&1 &")
    wait_for(lambda: "sleep" in host.shell("box", "cat /proc/[0-9]*/comm; true"), "the program")
    fork(host, "box", "twin", consume=True)
    assert host.shell("twin", "stat -c %U /var/lib/lodger/file") == "lodger\n"
    for name in ("box", "twin"):
        host.delete(name)
    host.call("DELETE", f"/diskimages/{image['id']}").checked()
    assert leftovers(host) == []


def test_each_sandbox_has_a_view_of_its_own_that_lasts(world, small):
    host = host_of_user(world)
    image = fetch(host, small)
    create(host, "a", image, environment={"MINE": "the sandbox's"})
    create(host, "b", image)
    seen = host.shell("a", 'echo "$PATH $GREETING $MINE"; stat -c %u /owned; grep ^o /proc/mounts')
    assert seen.startswith("/opt/bin:/bin a=b c the sandbox's\n42\noverlay")
    host.shell("a", "echo mine >/owned; rm -r /old /bin/vi; mkdir /old")
    assert host.shell("b", "cat /owned; ls /old") == "theirsfile\n"
    fork(host, "a", "c")
    assert host.call("GET", "/diskimages").json[0]["sandboxes"] == ["a", "b", "c"]
    assert host.call("DELETE", f"/diskimages/{image['id']}").status == 409
    host.end()
    for name in "ac":
        host.resume(name)
        assert host.shell(name, "cat /owned; ls /old; test ! -e /bin/vi; echo $MINE") == (
            "mine\nthe sandbox's\n")
    assert fetch(host, small)["id"] == image["id"]
    os.utime(world.work / "small/index.json")
    assert fetch(host, small)["id"] != image["id"]


def test_nothing_of_the_machine_is_left_in_an_image(world, small):
    host = host_of_user(world)
    create(host, "box", fetch(host, small))
    assert host.shell("box", "ls /").split() == [
        "bin", "dev", "etc", "old", "owned", "proc", "root", "run", "tmp", "workspace"]
    points = host.shell("box", "cut -d' ' -f2 /proc/mounts").split()
    assert {point.split("/")[1] for point in points} == {"", "dev", "proc", "run"}
    assert host.shell("box", "grep -hE 'Cap(Prm|Bnd)' /proc/1/status /proc/self/status | cut -f2"
                      ).split() == ["00000000800404fb"] * 4
    assert host.shell("box", "exec ls /proc/self/fd").split() == ["0", "1", "2", "3"]


def test_without_subordinate_ids_root_is_alone_and_that_is_said(world, small):
    host = host_of_user(world, subordinate_ids=False)
    box = create(host, "box", fetch(host, small))
    assert "uidmap" in (host.store / box / "notice").read_text()
    assert host.shell("box", "stat -c %u /owned; grep User $APT_CONFIG") == (
        '0\nAPT::Sandbox::User "root";\n')


def test_where_no_overlay_can_be_made_the_image_is_copied(world, small):
    # An overlay cannot carry another's changes.
    host = host_of_user(world, first=f"""cd {world.work}; mkdir lower upper scratch
        mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=scratch own {world.data}""")
    image = fetch(host, small)
    create(host, "a", image)
    host.shell("a", "echo mine >/owned")
    create(host, "b", image)
    assert host.shell("b", "cat /owned; stat -c %u /owned") == "theirs42\n"
    assert len([*world.work.glob("upper/easel/local/sandboxes/*/root/bin/busybox")]) == 2


def test_a_fork_has_the_files_and_the_policy_but_no_process(local_host):
    local_host.create("a", egressPolicy=ALLOW_SITE, environment={"A": "1"})
    local_host.shell("a", """echo text >~/file; ln ~/file linked; chmod 0 linked
        ln -s /etc/shadow s; (while :; do echo >>count; sleep 0.02; done) >/dev/null 2>&1 &""")
    fork(local_host, "a", "b", consume=True)
    assert local_host.shell("b", "echo $A; cat linked; stat -c '%h %a' linked; readlink s") == (
        "1\ntext\n2 0\n/etc/shadow\n")
    assert local_host.shell("b", "exec ps -eo comm=").split() == ["easel-local", "ps"]
    assert local_host.get("b")["egressPolicy"] == local_host.get("a")["egressPolicy"]
    count = local_host.path("a") / "count"
    size = count.stat().st_size
    wait_for(lambda: count.stat().st_size > size, "the original to go on")
    assert [path.parent.name for path in leftovers(local_host)] == ["sandboxes"] * 2


def test_an_image_that_cannot_be_had_says_why_and_leaves_nothing(world, host):
    for reference in ["", "oci:relative", "a\nb", None]:
        assert host.call("PUT", "/diskimages", {"image": {"base": reference}}).status == 400
    broken = oci.write_layout(world.work / "broken", [b"not a tar file" * 100])
    for reference, reason in [(f"oci:{world.work}/missing", "no such file"), (broken, "umoci")]:
        failed = fetch(host, reference)
        assert reason in failed["status"]["errorMessage"]
        body = {"sourcesRef": {"diskImage": {"id": failed["id"]}}}
        assert host.call("PUT", "/sandboxes", body).status == 400
    assert host.call("GET", "/diskimages").json == [] and len(leftovers(host)) == 1
