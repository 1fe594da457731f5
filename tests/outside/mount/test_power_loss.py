"""What a power cut or a restored backup does to the journal and the cache."""
import os
import shutil

import pytest

from support.mounted import read_or_none
from support.wait import wait_for

OLD, NEW, OTHER = b"good old content\n", os.urandom(300000), os.urandom(300000)
SYNC_SPY = r"""
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
static int spy(long call, int fd) {
    char name[40], path[4096];
    int result = syscall(call, fd), log = open(getenv("SYNC_LOG"), O_WRONLY | O_APPEND);
    sprintf(name, "/proc/self/fd/%d", fd);
    dprintf(log, "%.*s\n", (int)readlink(name, path, sizeof path), path);
    close(log);
    return result;
}
int fsync(int fd) { return spy(SYS_fsync, fd); }
int fdatasync(int fd) { return spy(SYS_fdatasync, fd); }
"""


def files_holding(top, content):
    found = [path for path in top.rglob("*") if path.is_file() and path.read_bytes() == content]
    assert found
    return found


def zero(path):
    with open(path, "r+b") as file:
        file.write(bytes(path.stat().st_size))


def die_with_saves_pending(box):
    (box.there / "f").write_bytes(OLD)
    box.mount().sh("cat f")
    box.service.offline()
    (box.here / "f").write_bytes(NEW)
    (box.here / "other").write_bytes(OTHER)
    wait_for(lambda: box.status()["pending"] >= 2)
    box.kill()
    box.service.online()


def test_saves_arrive_though_the_journal_has_forgotten_what_it_sent(box, world):
    box.mount().sh("echo first >first")
    box.unmount()
    box.mount().sh("for i in 1 2 3 4 5 6; do echo early >early-$i; done; sync .")
    box.kill()
    logs = list(world.state.glob("easel/journals/**/*-wal"))
    assert logs
    for log in logs:
        os.truncate(log, 0)
    box.mount().sh("for i in 1 2 3 4 5; do echo late $i >late-$i; sync late-$i; done")
    assert box.remote("cat late-*") == "".join(f"late {i}\n" for i in range(1, 6))
    box.sync()
    box.await_same_trees()


def test_a_journal_restored_from_a_backup_repeats_nothing_and_hides_nothing(box, world):
    box.put({"a": "a\n", "b": "b\n", "log": ""})
    box.mount().sh("cat a b log")
    box.service.offline()
    box.sh("mv a t; mv b a; mv t b; echo once >>log; echo old >f")
    box.unmount("--force")
    shutil.copytree(world.state / "easel/journals", world.work / "backup", symlinks=True)
    box.service.online()
    box.mount().sh("easel sync; echo newer >f; echo 1 >one")
    box.unmount()
    shutil.rmtree(world.state / "easel/journals")
    shutil.copytree(world.work / "backup", world.state / "easel/journals", symlinks=True)
    box.mount().sh("echo 2 >two; echo 3 >three; sync two three")
    box.sync()
    assert box.remote("cat a b log f one two three") == "b\na\nonce\nnewer\n1\n2\n3\n"
    box.await_same_trees()


@pytest.mark.parametrize("harm", [zero, os.unlink, lambda path: os.truncate(path, 1000)],
                         ids=["zeroed", "removed", "cut"])
def test_a_harmed_body_is_reported_and_never_sent(live, world, harm):
    die_with_saves_pending(live)
    for path in files_holding(world.state, NEW):
        harm(path)
    said = live.mount().sync(status=None)
    assert (live.there / "f").read_bytes() == OLD
    assert (live.there / "other").read_bytes() == OTHER
    assert " f " in said.stderr.replace(":", " ").replace(";", " ").replace("/", " ")
    assert said.returncode == 1 or "f" in live.kinds()
    live.sync()
    assert (live.here / "f").read_bytes() == OLD


def test_the_bodies_of_a_ruined_journal_are_salvaged(live, world):
    die_with_saves_pending(live)
    for path in world.state.glob("easel/journals/**/*.db*"):
        path.write_bytes(b"ruined" * 2000)
    live.mount().sh("echo works >new")
    assert live.sync(status=None).stderr
    live.sync()
    assert live.remote("cat f new") == f"{OLD.decode()}works\n"
    salvaged = [content for each in live.conflicts().values() for content in each]
    assert NEW in salvaged and OTHER in salvaged


def test_a_harmed_cache_is_not_believed(box, world):
    contents = {"small": NEW, "large": os.urandom(3 << 20)}
    for name, content in contents.items():
        (box.there / name).write_bytes(content)
        os.utime(box.there / name, (1e9, 1e9))
    box.mount().sh("cat small large >/dev/null")
    box.unmount()
    cached = [path for path in world.cache.rglob("*") for each in contents.values()
              if path.is_file() and each[:64] in path.read_bytes()]
    assert len(cached) >= 2
    for path in cached:
        zero(path)
    box.mount()
    assert [name for name in contents if (box.here / name).read_bytes() != contents[name]] == []


def test_what_stays_pending_is_synced_to_the_disk(live, world):
    spy, log = world.work / "spy.so", world.work / "synced"
    world.run("cc", "-shared", "-fPIC", "-xc", "-o", spy, "-", input=SYNC_SPY)
    log.touch()
    usual = dict(world.env)
    world.env.update(LD_PRELOAD=str(spy), SYNC_LOG=str(log),
                     ASAN_OPTIONS=f"{usual['ASAN_OPTIONS']}:verify_asan_link_order=0")
    live.mount()
    world.env = usual
    live.sh("ls")
    live.service.offline()

    def is_synced(content):
        synced = log.read_text().splitlines()
        return (content in map(read_or_none, filter(os.path.isfile, synced)) and
                any("/journals/" in path and ".db" in path for path in synced))

    os.truncate(log, 0)
    (live.here / "f").write_bytes(NEW)
    wait_for(lambda: is_synced(NEW), lambda: f"body and journal among:\n{log.read_text()}")
