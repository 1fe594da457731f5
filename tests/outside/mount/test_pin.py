"""The cache's size, and the trees that are kept in it whatever else is read."""
import errno
import os
import time

import pytest

from support.mounted import fails_with, same, write_at
from support.wait import wait_for

MIB = 1 << 20


def limit_cache(box, size):
    box.world.write_settings(box.service.section() + f"\n[mount]\ncache = {size}\n")


def fill(box, sizes):
    contents = {path: os.urandom(size) for path, size in sizes.items()}
    for path, content in contents.items():
        (box.there / path).parent.mkdir(parents=True, exist_ok=True)
        (box.there / path).write_bytes(content)
    return contents


def cached(box):
    return list(box.world.cache.glob("easel/content-1/*/*/*"))


def cache_holds(box, content):
    def holds(path):
        try:
            return path.read_bytes().startswith(content)
        except FileNotFoundError:
            return False
    return any(map(holds, cached(box)))


def flood(box):
    """Reads more than the cache's 16 MiB, and waits for the eviction."""
    contents = fill(box, {f"flood/{number}": 3 * MIB for number in range(7)})
    for path in cached(box):
        os.utime(path, (time.time() - 999,) * 2)
    box.sync()
    assert all(same(box.here / path, content) for path, content in contents.items())
    wait_for(lambda: not all(cache_holds(box, content) for content in contents.values()))


def remount_offline(box):
    box.unmount()
    box.service.offline()
    box.mount()


def test_a_file_that_is_larger_than_the_cache_does_not_empty_it(box):
    contents = fill(box, {"small": 100_000, "medium": 6 * MIB, "large": 24 * MIB})
    for path in contents:
        os.utime(box.there / path, (1, 1))
    limit_cache(box, "16M")
    box.mount()
    assert all(same(box.here / path, content) for path, content in contents.items())
    wait_for(lambda: sum(path.stat().st_blocks * 512 for path in cached(box)) <= 16 * MIB)
    assert cache_holds(box, contents["small"]) and cache_holds(box, contents["medium"])


def test_a_pinned_tree_outlasts_eviction_and_a_remount_until_that_is_undone(box, world):
    contents = fill(box, {"src/a": 10, "src/deep/er/b": 100_000, "src/large": 9 * MIB, "rest": 10})
    limit_cache(box, "16M")
    box.mount()
    assert "9.1 MiB" in world.easel("pin", "box", box.here / "src").stderr
    assert box.status()["pinned"] == ["src"]
    flood(box)
    remount_offline(box)
    fails_with(errno.EIO, (box.here / "rest").read_bytes)
    del contents["rest"]
    assert all(same(box.here / path, content) for path, content in contents.items())

    assert "a part of /src" in world.easel("pin", "box", "src/deep", "--undo", status=1).stderr
    world.easel("pin", "box", "--undo")
    assert box.status()["pinned"] == []
    box.service.online()
    wait_for(lambda: box.status()["link"] in ("up", "endpoints"))
    for path in cached(box):
        os.utime(path, (1, 1))
    fill(box, {"more": 7 * MIB})
    box.sync()
    box.sh("cat more flood/* >/dev/null")
    wait_for(lambda: not cache_holds(box, contents["src/large"]))


def test_what_an_unsent_write_builds_on_stays_pinned_after_a_remount(live, world):
    fill(live, {"database": 6 * MIB})
    live.mount()
    world.easel("pin", "box")
    live.go_offline()
    write_at(live.here / "database", MIB, b"ours")
    live.await_pending(1)
    live.kill()
    keys, = (path for path in cached(live) if path.name.startswith("pinned"))
    before = keys.read_bytes()
    keys.unlink()
    live.mount().sh("ls")
    wait_for(keys.exists)
    assert keys.read_bytes() == before


def test_a_pinned_tree_follows_the_sandbox_and_wakes_nothing(live, world, service):
    fill(live, {"old": 10, "large": 5 * MIB})
    live.mount()
    world.easel("pin", "box")
    live.unmount()
    contents = fill(live, {"old": 200_000})
    live.mount()
    wait_for(lambda: cache_holds(live, contents["old"]))
    contents |= fill(live, {"new/deep/file": 300_000})
    write_at(live.there / "large", MIB, b"changed")
    contents["large"] = (live.there / "large").read_bytes()
    wait_for(lambda: all(cache_holds(live, content) for content in contents.values()))

    world.easel("suspend", "box")
    live.unmount()
    service.forget()
    live.mount()
    wait_for(lambda: live.status()["link"] == "asleep")
    live.sync()
    assert service.count("resume") == 0 and live.status()["state"] == "suspended"
    remount_offline(live)
    assert all(same(live.here / path, content) for path, content in contents.items())


def test_what_does_not_fit_is_refused_or_reported(live, world):
    contents = fill(live, {"fits/a": 1000, "large/b": 17 * MIB})
    limit_cache(live, "16M")
    assert "easel mount" in world.easel("pin", "box", status=1).stderr
    live.mount()
    world.easel("pin", "box", "fits")
    said = world.easel("pin", "box", status=1).stderr
    assert "does not fit" in said and "17.0 MiB" in said and "'cache' under [mount]" in said
    assert "no /missing" in world.easel("pin", "box", "missing", status=1).stderr
    wait_for(lambda: (live.status()["pinned"], live.status()["error"]) == (["fits"], None))
    (live.there / "large").rename(live.there / "fits/large")
    wait_for(lambda: "does not fit" in (live.status()["error"] or ""))
    live.go_offline()
    assert same(live.here / "fits/a", contents["fits/a"])


@pytest.mark.parametrize("line, said", [
    ("cache = lots", "not a size"), ("cache = 500", "too small"), ("size = 1G", "only 'cache'")])
def test_a_wrong_size_is_named(world, line, said):
    world.write_settings(f"[mount]\n{line}\n")
    error = world.easel("mount", status=None).stderr
    assert said in error and "line 2" in error
    assert said in world.easel("ls").stderr
