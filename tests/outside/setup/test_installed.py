"""Release builds, used after their checkout is gone. One test, since the build takes a while."""
import contextlib
import platform
import re
import shlex
import shutil
import subprocess

import pytest

from support.build import SOURCE
from support.machines import Machine
from support.main_job import do_main_job
from support.pool import Pool
from support.world import World

OTHER = "aarch64" if platform.machine() == "x86_64" else "x86_64"

# Stands in for binfmt_misc, which only root could set up: it puts qemu before the guest.
FOREIGN_SHELL = f"""
uname() {{ echo {OTHER}; }}
while IFS= read -r line; do
    eval "$(printf %s "$line" | sed 's/exec "/exec qemu-{OTHER} "/; s/=$("/=$(qemu-{OTHER} "/')"
done
"""


def output(*argv, cwd=None):
    done = subprocess.run(argv, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def clone_working_tree(world):
    origin = world.top / "origin"
    for name in output("git", "ls-files", "-zco", "--exclude-standard", cwd=SOURCE).split("\0"):
        if (SOURCE / name).is_file():
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(SOURCE / name, origin / name)
    world.run("sh", "-ec", "git init -q; git add .; "
              "git -c user.name=test -c user.email=test@localhost commit -qm tree", cwd=origin)
    checkout = world.top / "checkout"
    world.run("git", "clone", "-q", origin.as_uri(), checkout)
    shutil.rmtree(origin)
    (checkout / f"build-libraries-{OTHER}").symlink_to(SOURCE / f"build-libraries-{OTHER}")
    return checkout


def check_foreign_guest(user, guest):
    machine = Machine(user, user.top / "foreign")
    (machine.tmp / "shell").write_text(FOREIGN_SHELL)
    command = shlex.join([*machine.enter, "sh", "/tmp/shell"])
    # A guest that shares its link starts itself again, which it cannot under the emulator.
    user.write_settings(f"[provider far]\ntype = command\ncommand = {command}\nshare_link = no\n")
    assert user.easel("exec", "far", "--", "cat", input="emulated").stdout == "emulated"
    [installed] = machine.tmp.glob(".easel-guest-*/easel-guest*")
    assert installed.read_bytes() == guest.read_bytes()


def check_container_file(user, prefix):
    """Its COPY and ENTRYPOINT lines, and that its packages hold what the gateway links."""
    recipe = (SOURCE / "packaging/Containerfile").read_text()
    image = user.top / "image"
    for source, target in re.findall(r"COPY \S+ /opt/easel/(\S+) /opt/easel/(\S+)", recipe):
        (image / target).mkdir(parents=True)
        shutil.copy(prefix / source.replace("x86_64", platform.machine()), image / target)
    headers = output("objdump", "-p", image / "bin/easel-gateway")
    for library in re.findall(r"NEEDED +(\S+)", headers):
        package = output("dpkg-query", "--search", f"*-linux-gnu/{library}").split(":")[0]
        # On a newer Debian than the recipe's, the same library may have another number.
        stem = re.escape(re.sub(r"[\d.]+(t64)?$", "", package))
        assert package == "libc6" or re.search(rf"\s{stem}[\d.]+\s", recipe), package
    with contextlib.closing(Pool(user)) as pool:
        pool.programs = image
        pool.entrypoint = re.findall(r'"(.*?)"', re.search(r"ENTRYPOINT (.*)", recipe)[1])
        user.write_settings(pool.section())
        assert user.easel("exec", "canvas", "--", "pwd").stdout == "/workspace\n"


@pytest.mark.timeout(900)
def test_the_package_and_an_installed_clone(world):
    checkout = clone_working_tree(world)
    package = output(checkout / "packaging/build-deb").strip()
    assert output("lintian", "--fail-on", "error,warning", package) == ""
    unpacked = world.top / "unpacked"
    output("dpkg-deb", "--extract", package, unpacked)

    # Another prefix needs no compiling, so the quick start may take over that build.
    prefix = world.top / "any prefix"
    (checkout / "build-quickstart").symlink_to("build-deb")
    started = subprocess.run(["env", f"PREFIX={prefix}", checkout / "packaging/quickstart",
                              "--version"], capture_output=True, text=True)
    assert re.fullmatch(r"easel \d+\.\d+\.\d+\n", started.stdout), started.stderr
    assert "export PATH=" in started.stderr
    shutil.rmtree(checkout)

    for installed in [prefix, unpacked / "usr"]:
        with contextlib.closing(World(installed / "bin")) as user:
            do_main_job(user, installed / "bin/easel")
    for machine in ["x86_64", "aarch64"]:
        guest = unpacked / f"usr/libexec/easel/easel-guest-{machine}"
        assert guest.stat().st_size <= 2_500_000
        assert "NEEDED" not in output("readelf", "--dynamic", guest)
    with contextlib.closing(World(unpacked / "usr/bin")) as user:
        check_foreign_guest(user, unpacked / f"usr/libexec/easel/easel-guest-{OTHER}")
        check_container_file(user, prefix)
