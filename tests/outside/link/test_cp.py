"""easel cp, with the guest and with the endpoints alone."""
import asyncio
import os
import random
import stat
import threading

import pytest

from support.service import faults
from support.wait import SHORT_TIMEOUT, wait_for

MIB = 1 << 20


def make_tree(top):
    (top / "deep/er").mkdir(parents=True)
    (top / "empty").mkdir()
    for name in ["plain", "%41#?+ ", "line\nbreak", "-dash", "deep/er/é"]:
        (top / name).write_text(name)
    (top / "nothing").touch()
    (top / "big").write_bytes(random.Random(3).randbytes(2 * MIB + 1))
    (top / "plain").chmod(0o755)
    os.utime(top / "plain", (1_000_000_000, 1_000_000_000))
    (top / "link").symlink_to("deep/er")
    (top / "dangling").symlink_to("/no/such")


def snapshot(top):
    def describe(path):
        if path.is_symlink():
            return os.readlink(path)
        status = path.stat()
        return None if path.is_dir() else (path.read_bytes(), status.st_mode, int(status.st_mtime))

    return {path.relative_to(top): describe(path) for path in top.rglob("*")}


def test_a_tree_goes_there_and_back(world, box, mode):
    make_tree(world.work / "tree")
    assert world.easel("cp", "-r", "tree", "box:made/on/the way").stderr == ""
    assert snapshot(box / "made/on/the way") == snapshot(world.work / "tree")
    assert world.easel("cp", "-r", "box:/workspace/made/on/the way", "back/here").stderr == ""
    assert snapshot(world.work / "back/here") == snapshot(world.work / "tree")


def test_destinations_are_read_as_cp_reads_them(world, service, box):
    service.configure(guest="off")
    (world.work / "dir").mkdir()
    (world.work / "dir/a").write_text("a")
    (box / "there").mkdir()
    (box / "alias").symlink_to("there")
    for arguments in ["dir/a box:", "dir/a box:new/", "dir/a box:named", "dir/a box:alias",
                      "-r dir/ box:there", "-r dir/. box:contents"]:
        world.easel("cp", *arguments.split())
    found = {str(path.relative_to(box)) for path in box.rglob("*") if path.is_file()}
    assert found == {"a", "new/a", "named", "there/a", "there/dir/a", "contents/a"}

    for arguments in ["box:alias/a out/", "box:named out/renamed", "-r box:there/dir out",
                      "-r box:contents/. out/flat"]:
        world.easel("cp", *arguments.split())
    out = world.work / "out"
    found = {str(path.relative_to(out)) for path in out.rglob("*") if path.is_file()}
    assert found == {"a", "renamed", "dir/a", "flat/a"}


def test_links_in_a_destination_are_not_followed(world, box, mode):
    outside = world.work / "outside"
    outside.mkdir()
    (outside / "file").write_text("mine")
    for top in [box / "source", world.work / "source"]:
        (top / "sub").mkdir(parents=True)
        for name in ["sub/planted", "file", "rest"]:
            (top / name).write_text("theirs")
    (box / "elsewhere").mkdir()
    for top, target in [(world.work / "down", outside), (box / "up", "../elsewhere")]:
        top.mkdir()
        (top / "sub").symlink_to(target)
        (top / "file").symlink_to(f"{target}/file")

    assert "sub" in world.easel("cp", "-r", "box:source/.", "down", status=1).stderr
    assert "sub" in world.easel("cp", "-r", "source/.", "box:up", status=1).stderr
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("file", "mine")]
    assert list((box / "elsewhere").iterdir()) == []
    assert (world.work / "down/rest").exists() and (box / "up/rest").exists()


def test_no_set_id_bit_arrives_and_a_fifo_does_not_hang(world, box, mode):
    (box / "program").write_text("#!/bin/sh\n")
    (box / "program").chmod(0o6755)
    os.mkfifo(box / "fifo")
    world.easel("cp", "-r", "box:", "all", status=None, timeout=20)
    assert stat.S_IMODE((world.work / "all/program").stat().st_mode) == 0o755


def test_a_socket_in_the_tree_does_not_undo_a_new_sandbox(world):
    (world.work / "note").write_text("kept")
    os.mknod(world.work / "monitor.ipc", stat.S_IFSOCK | 0o600)
    assert "monitor.ipc" in world.easel("new", "box", "--copy", ".").stderr
    assert world.easel("exec", "box", "--", "cat", "note").stdout == "kept"
    world.easel("cp", "monitor.ipc", "box:", status=1)


def test_without_the_guest_the_cap_is_exact(world, service, box):
    service.configure(guest="off")
    blob = random.Random(4).randbytes(32 * MIB)
    (world.work / "most").write_bytes(blob)
    world.easel("cp", "most", "box:file")
    world.easel("cp", "box:file", "back")
    assert (world.work / "back").read_bytes() == blob

    (world.work / "over").write_bytes(blob + b"!")
    (box / "over").write_bytes(blob + b"!")
    service.forget()
    assert "32 MiB" in world.easel("cp", "over", "box:file", status=1).stderr
    assert "32 MiB" in world.easel("cp", "box:over", "back", status=1).stderr
    assert service.count("read write") == 0
    assert (box / "file").stat().st_size == (world.work / "back").stat().st_size == 32 * MIB


def test_with_the_guest_a_larger_file_travels_in_parts(world, service, box):
    world.easel("exec", "box", "--", "true")
    service.forget()
    blob = random.Random(5).randbytes(40 * MIB)
    (world.work / "large").write_bytes(blob)
    world.easel("cp", "large", "box:")
    world.easel("cp", "box:large", "back")
    assert (world.work / "back").read_bytes() == blob
    assert (service.count("write"), service.count("read")) == (2, 3)


def test_where_the_endpoints_refuse_the_link_carries_it(world, service, box):
    world.easel("exec", "box", "--", "true")
    service.inject("read write", faults.error(400, "Refused"), times=None)
    blob = random.Random(6).randbytes(3 * MIB)
    (world.work / "large").write_bytes(blob)
    world.easel("cp", "large", "box:")
    world.easel("cp", "box:large", "back")
    assert (world.work / "back").read_bytes() == blob


def test_a_failed_copy_leaves_no_fragment(world, service, box, mode):
    service.configure(timeout=SHORT_TIMEOUT)
    (box / "there").write_bytes(bytes(2 * MIB))
    (world.work / "here").write_bytes(b"\1" * 2 * MIB)
    world.easel("exec", "box", "--", "true")

    def cutting(cut):
        async def fault(call):
            service.inject("*", faults.cut(), times=None)
            await asyncio.to_thread(service.cut_streams)
            return await cut(call)
        return fault

    for verb, cut, arguments in [("write", faults.cut_upload(), ("here", "box:there")),
                                 ("read", faults.cut_reply(), ("box:there", "here"))]:
        service.heal()
        service.inject(verb, cutting(cut))
        world.easel("cp", *arguments, status=1)
        assert (box / "there").read_bytes() == bytes(2 * MIB)
        assert (world.work / "here").read_bytes() == b"\1" * 2 * MIB
    assert [path.name for path in world.work.iterdir()] == ["here"]


@pytest.mark.parametrize("arguments, status, words", [
    ("a b", 2, "NAME:PATH"),
    ("box:a box:b", 1, "no file a"),
    ("missing box:", 1, "missing"),
    ("box:missing .", 1, "missing"),
    (". box:", 1, "-r"),
    ("box: here", 1, "-r"),
    ("box:/etc/passwd .", 1, "/workspace"),
    ("box:../x .", 1, ".."),
    ("box:outward .", 1, "out of the root"),
])
def test_a_mistake_gets_one_line(world, service, box, arguments, status, words):
    service.configure(guest="off")
    (box / "outward").symlink_to("/etc/passwd")
    assert words in world.easel("cp", *arguments.split(), status=status).stderr.splitlines()[0]


def test_progress_shows_on_a_terminal(world, service, box):
    (box / "large").write_bytes(bytes(2 * MIB))
    (box / "small").write_bytes(bytes(MIB // 2))
    release = threading.Event()
    service.inject("read", faults.hold(release))
    ours, theirs = os.openpty()
    with open(ours, "rb", buffering=0) as terminal, open(theirs, "wb"):
        os.set_blocking(ours, False)
        process = world.start("setsid", "--ctty", "easel", "cp", "-r", "box:", ".",
                              stdin=theirs, stderr=theirs)
        wait_for(lambda: b"0.5 MiB of 2.5" in (terminal.read() or b""), "progress")
        release.set()
        assert process.wait(20) == 0


def test_the_services_reason_for_refusing_an_upload_is_shown(world, service, box):
    service.configure(guest="off")
    (world.work / "a").write_text("a")
    service.inject("write", faults.error(400, "BlockedByPolicy"))
    assert "BlockedByPolicy" in world.easel("cp", "a", "box:", status=1).stderr
