"""What release 0.1.0 leaves behind, here and in a sandbox, when it is killed at a bad moment.

`EASEL_BUILD=FOLDER PYTHONPATH=tests /usr/bin/python3 tests/outside/mount/released.py` makes the
archive again, from a build of that release.
"""
import contextlib
import os
import shutil
import tarfile
import threading
from pathlib import Path

from support.local_host import LocalHost
from support.mounted import Mounted, read_or_none
from support.service import Service, faults
from support.wait import wait_for
from support.world import World

ARCHIVE = Path(__file__).with_name("released-0.1.0.tar.xz")


def store_of(box):
    return box.there.parent / box.remote("echo $HOME").strip().lstrip("/") / ".local/state/easel"


def work_and_die(box):
    box.put({"a": "a\n", "b": "b\n", "old": "", "clashed": "first\n", "will clash": "first\n",
             "replaced": "seen\n", "unfinished": "first\n"})
    box.mount().sh("cat *")
    box.put({"clashed": "theirs\n"})
    box.sh("echo mine >clashed; echo new >replaced; touch warm")
    box.sync()

    # A swap that is applied, and whose answer never comes.
    release = threading.Event()
    box.service.inject("exec", faults.hold(release))
    box.service.inject("exec", faults.silence(after_effect=True))
    box.sh("rm warm")
    wait_for(lambda: box.service.seen("exec")[-1].status is None)
    box.sh("mv a t; mv b a; mv t b")
    release.set()
    wait_for(lambda: read_or_none(box.there / "b") == b"a\n")

    box.sh("umask 022; mkdir d; echo one >d/a; mv d/a d/b; echo two >d/a; ln -s b d/l; "
           "ln d/a d/twin; chmod 700 d/b; touch -d @1000000000 d/b; rm old; : >empty; "
           "echo mine >'will clash'; mv replaced replaced~; echo newer >replaced; rm replaced~")
    box.put({"will clash": "theirs\n"})
    fd = os.open(box.here / "unfinished", os.O_WRONLY | os.O_TRUNC)
    os.write(fd, b"flushed")
    os.close(os.dup(fd))
    box.kill()


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def make():
    with contextlib.closing(World()) as world, contextlib.closing(World()) as cloud:
        host = LocalHost([cloud.build / "easel-local"], cloud.env)
        settings = world.config / "easel/config"
        with contextlib.closing(Service(host, cloud.work, settings)) as service:
            box = Mounted(world, service, guest=False)
            work_and_die(box)
            with tarfile.open(ARCHIVE, "w:xz") as archive:
                for name, path in [("journals", world.state / "easel/journals"),
                                   ("conflicts", world.state / "easel/conflicts"),
                                   ("root", box.there), ("store", store_of(box))]:
                    archive.add(path, name, filter=anonymous)


def install(box):
    """Only the sandbox's id and the age of its kept versions are changed."""
    top, state = box.world.work / "released", box.world.state / "easel"
    top.mkdir()
    box.world.run("tar", "-C", top, "--no-same-owner", "-xpf", ARCHIVE)
    [journal] = top.glob("journals/work/*")
    id = box.service.host.id(box.name)
    for record in top.glob("conflicts/*.record"):
        record.write_bytes(record.read_bytes().replace(journal.name.encode(), id.encode()))
    journal.rename(journal.with_name(id))
    for info in top.glob("store/kept-1/*.info"):
        info.touch()
    for name, path in [("journals", state / "journals"), ("conflicts", state / "conflicts"),
                       ("root", box.there), ("store", store_of(box))]:
        shutil.copytree(top / name, path, symlinks=True, dirs_exist_ok=True)


if __name__ == "__main__":
    make()
