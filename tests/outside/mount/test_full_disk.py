"""Making room on a full disk, on either side."""
import os

from support.namespaces import mount_apart, shrink_disk

MIB = 1 << 20


def test_removing_a_file_makes_room_on_a_full_disk_in_the_sandbox(box):
    shrink_disk(box)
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
