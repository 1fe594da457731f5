"""Ordinary programs on a mount."""
import os
import sys

from support.mounted import difference, snapshot

GIT = "git -c user.name=test -c user.email=test@example.invalid"
SOURCES = """
mkdir -p project/src project/empty; cd project
for i in 1 2 3 4 5 6; do echo "int f$i(void) { return $i; }" >src/f$i.c; done
echo 'int f3(void); int main(void) { return f3(); }' >src/main.c
printf 'program: $(patsubst %%.c,%%.o,$(wildcard src/*.c))\\n\\tcc -o $@ $^\\n' >Makefile
printf '#!/bin/sh\\n' >tool; chmod 750 tool; ln -s src/main.c link; ln tool twin
touch -d '2001-02-03 04:05:06.5' src/f1.c src
touch -h -d '2002-03-04 05:06:07' empty link
"""


def mtimes(top):
    return {path.relative_to(top): path.lstat().st_mtime_ns // 10**9 for path in top.rglob("*")}


def test_vim_saves_in_place_and_by_rename(box):
    box.remote("echo one >a; echo one >b; chmod 640 a b")
    box.mount()
    for name, copies in [("a", "yes"), ("b", "no")]:
        box.sh(f"vim -Nu NONE -es -c 'set backupcopy={copies} backupskip=' "
               f"-c 's/one/two/' -c w -c 's/two/three/' -c wq {name}")
    box.sync()
    assert snapshot(box.there) == {name: ("0o100640", b"three\n") for name in "ab"}
    assert box.conflicts() == {}


def test_git_clones_commits_and_is_clean_on_both_sides(box, world):
    world.run("sh", "-ec", f"{SOURCES}\ngit init -q; git add .; {GIT} commit -qm first")
    box.mount()
    box.sh(f"git clone -q --template= {world.work}/project clone; cd clone; echo more >>Makefile; "
           f"git mv tool gadget; {GIT} commit -qam second; git gc -q; git fsck --strict")
    assert box.sh("git -C clone status --porcelain") == ""
    box.sync()
    assert box.remote("cd clone; git fsck --strict; git status --porcelain; "
                      "git log --format=%s") == "second\nfirst\n"
    assert box.conflicts() == {}


def test_rsync_and_tar_keep_modes_times_and_links(box, world):
    world.run("sh", "-ec", SOURCES)
    source = world.work / "project"
    box.mount()
    box.sh(f"rsync -aH {source}/ synced; mkdir untarred; "
           f"tar -C {source} -cf - . | tar -C untarred -xpf -")
    box.sync()
    assert box.sh(f"rsync -aHi {source}/ synced") == ""
    for copy in (top / name for top in (box.here, box.there) for name in ("synced", "untarred")):
        assert difference(snapshot(copy), snapshot(source)) == {}
        assert mtimes(copy) == mtimes(source)
        assert (copy / "tool").samefile(copy / "twin")


def test_make_builds_a_program_that_runs_and_is_up_to_date(box):
    box.remote(SOURCES)
    box.mount()
    box.sh("make -j2 -C project")
    box.sh("project/program", status=3)
    box.sync()
    box.sh("make -q -C project")
    assert box.remote("make -sq -C project; project/program || echo $?") == "3\n"


def test_mmap_writes_after_the_close_reach_the_sandbox(box):
    box.remote("head -c 8192 /dev/zero >f")
    box.mount()
    box.world.run(sys.executable, "-c", f"""if True:
        import ctypes, os
        fd = os.open({str(box.here / "f")!r}, os.O_RDWR)
        c = ctypes.CDLL(None)
        c.mmap.restype = ctypes.c_void_p
        at = c.mmap(None, ctypes.c_size_t(8192), 3, 1, fd, ctypes.c_long(0))
        os.close(fd)
        ctypes.memmove(at + 5000, b"late", 4)""")
    box.sync()
    assert (box.there / "f").read_bytes() == bytes(5000) + b"late" + bytes(3188)


def test_any_legal_name_goes_both_ways(box):
    names = [b"%41#?+", b"trailing ", b"new\nline", b"-rf", b"$(id)`id`'\"\\*", b"n" * 255,
             "é中🙂".encode(), b"a&b=c;d"] + [b"\xff\xfe"] * box.guest
    for name in names:
        os.mkdir(os.path.join(bytes(box.there), name))
        with open(os.path.join(bytes(box.there), name, name), "wb") as file:
            file.write(name)
    box.mount()
    assert sorted(os.listdir(bytes(box.here))) == sorted(names)
    for folder in (box.here / os.fsdecode(name) for name in names):
        inner = folder / folder.name
        assert inner.read_bytes() == os.fsencode(folder.name)
        inner.rename(folder / "moved")
        inner.write_bytes(b"new")
        inner.chmod(0o755)
        (folder / "link").symlink_to(folder.name)
    expected = snapshot(box.here)
    box.sync()
    assert difference(snapshot(box.there), expected) == {}


def test_rsync_into_the_root_and_fallocate_succeed(box, world):
    world.run("sh", "-ec", f"umask 022; {SOURCES} touch -d 2003-01-01 .")
    box.mount().sh(f"rsync -a {world.work}/project/ .; easel sync")
    assert box.sh(f"rsync -ai {world.work}/project/ .; fallocate -l 5000 tool; easel sync") == ""
    assert (box.there / "tool").read_bytes() == b"#!/bin/sh\n".ljust(5000, b"\0")
