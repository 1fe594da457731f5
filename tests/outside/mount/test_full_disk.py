"""Making room on a full disk, on either side."""
import os

from outside.mount.test_limits import MIB, enter_sandbox, mount_apart


def test_removing_a_file_makes_room_on_a_full_disk_in_the_sandbox(box):
    store = box.remote("echo $HOME/.local/state").strip()
    enter_sandbox(box, ["-U", "-m"], f"""
        mkdir -p /tmp/small {store}; mount -t tmpfs -o size=4m small /tmp/small
        mkdir /tmp/small/root /tmp/small/store
        mount --bind /tmp/small/root /workspace; mount --bind /tmp/small/store {store}""")
    box.mount().sh("touch warm; sync warm")
    box.remote("head -c 3000000 /dev/urandom >large; cat /dev/zero >rest || true")
    box.sync()
    box.sh("rm large")
    box.sync()
    box.remote("! test -e large; head -c 2000000 /dev/zero >theirs")


def test_the_cache_gives_way_on_a_full_disk_and_says_when_it_cannot(live, world):
    contents = {f"{number}/f": os.urandom(MIB - 1) for number in range(10)}
    for path, content in contents.items():
        (live.there / path).parent.mkdir()
        (live.there / path).write_bytes(content)
    at = mount_apart(live, 0, f"mount -t tmpfs -o size=4m small {world.cache}")
    assert [path for path in contents if (at / path).read_bytes() != contents[path]] == []

    (live.there / "large").write_bytes(large := os.urandom(8 * MIB))
    live.sync()
    try:
        assert (at / "large").read_bytes() == large
    except OSError:
        assert "space" in live.status()["error"]
