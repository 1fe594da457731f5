"""Single calls behave as on a local disk, and the sandbox sees whole versions."""
import errno
import os
import random

from support.mounted import fails_with, read_or_none
from support.service import faults
from support.wait import wait_for

CAP = 32 << 20


def test_errors_are_those_of_a_local_disk(box):
    box.remote("mkdir full empty; touch full/f file; mkfifo fifo")
    box.service.host.create("other")
    at = box.mount().here
    fails_with(errno.ENOENT, os.stat, at / "missing")
    fails_with(errno.EEXIST, os.mkdir, at / "file")
    fails_with(errno.EEXIST, os.open, at / "file", os.O_CREAT | os.O_EXCL)
    fails_with(errno.ENOTEMPTY, os.rmdir, at / "full")
    fails_with(errno.ENOTEMPTY, os.rename, at / "empty", at / "full")
    fails_with(errno.EISDIR, os.rename, at / "file", at / "empty")
    fails_with(errno.EISDIR, os.unlink, at / "empty")
    fails_with(errno.ENOTDIR, os.rmdir, at / "file")
    fails_with(errno.EINVAL, os.rename, at / "full", at / "full/inside")
    fails_with(errno.ENAMETOOLONG, os.mkdir, at / ("n" * 256))
    fails_with(errno.EPERM, os.mkfifo, at / "pipe")
    fails_with(errno.EPERM, os.mkdir, box.point / "third")
    fails_with(errno.EXDEV, os.rename, at / "file", box.point / "other/file")
    fails_with(errno.EXDEV, os.link, at / "file", box.point / "other/file")
    box.sh("cat fifo", status=int(box.guest), timeout=10)
    assert box.service.count("read") == 0


def test_an_open_file_outlives_its_name(box):
    large = random.Random(1).randbytes(3 << 20)
    (box.there / "large").write_bytes(large)
    box.remote("echo old >replaced")
    at = box.mount().here
    with open(at / "large", "rb") as one, open(at / "replaced", "r+b") as two, \
            open(at / "scratch", "w+b", buffering=0) as three:
        box.sh("rm large scratch; echo new >next; mv next replaced")
        box.sync()
        three.write(b"private")
        three.seek(0)
        assert (one.read(), two.read(), three.read()) == (large, b"old\n", b"private")
        assert os.fstat(one.fileno()).st_nlink == 0
    box.sync()
    assert os.listdir(box.there) == ["replaced"]


def test_inode_numbers_and_times_stay_after_an_upload(box):
    box.mount().sh("mkdir d; echo text >d/f; ln -s f d/l; chmod 600 d/f")

    def facts():
        return [(s.st_ino, s.st_mtime_ns, s.st_ctime_ns, s.st_mode, s.st_size)
                for s in map(os.lstat, (box.here / "d", box.here / "d/f", box.here / "d/l"))][1:]

    before = facts()
    box.sync()
    box.remote("touch d/marker")
    wait_for((box.here / "d/marker").exists)
    assert facts() == before
    assert (box.there / "d/f").stat().st_mtime_ns == before[0][1]


def test_a_save_leaves_the_time_of_its_directory_alone(box):
    box.remote("mkdir d; echo old >d/f; touch -d @1000 d")
    assert box.mount().sh("echo new >d/f; easel sync; stat -c %Y d") == "1000\n"


def test_a_file_is_published_by_fsync_or_its_last_close_and_not_before(box):
    box.remote("echo old >f")
    box.mount()
    with open(box.here / "f", "wb", buffering=0) as file:
        file.write(b"first")
        os.close(os.dup(file.fileno()))
        box.sync()
        assert (box.there / "f").read_bytes() == b"old\n"
        os.fsync(file.fileno())
        assert (box.there / "f").read_bytes() == b"first"
        file.write(b" second")
    box.sync()
    assert (box.there / "f").read_bytes() == b"first second"


def test_a_file_renamed_while_it_is_open_arrives_whole(box):
    box.remote("echo old >f")
    box.mount()
    with open(box.here / "f.lock", "xb", buffering=0) as file:
        file.write(b"half")
        os.rename(box.here / "f.lock", box.here / "f")
        box.sync()
        assert (box.there / "f").read_bytes() == b"old\n"
        file.write(b" and half")
    box.sync()
    assert [(p.name, p.read_bytes()) for p in box.there.iterdir()] == [("f", b"half and half")]
    assert box.conflicts() == {}


def test_a_log_that_stays_open_is_published_when_it_is_quiet(box):
    box.remote("echo one >log")
    with open(box.mount().here / "log", "ab", buffering=0) as log:
        log.write(b"two\n")
        wait_for(lambda: read_or_none(box.there / "log") == b"one\ntwo\n")
        log.write(b"three\n")
    box.sync()
    assert (box.there / "log").read_bytes() == b"one\ntwo\nthree\n"


def test_a_reader_in_the_sandbox_never_sees_half_a_save(box):
    versions = [letter * 300000 for letter in (b"a", b"b")]
    (box.there / "f").write_bytes(versions[0])
    box.mount()
    saver = box.start("for i in 1 2 3 4 5; do for c in b a; do "
                      "head -c 300000 /dev/zero | tr '\\0' $c | dd of=f conv=fsync status=none; "
                      "done; done")
    seen = set()
    while saver.poll() is None:
        seen.add((box.there / "f").read_bytes())
    assert saver.returncode == 0 and seen == set(versions)


def test_hard_links_share_their_content(box):
    box.mount().sh("echo one >a; ln a b; echo two >>b")
    assert box.sh("cat a; stat -c %h a") == "one\ntwo\n2\n"
    box.sync()
    assert box.remote("cat a; test a -ef b") == "one\ntwo\n"
    box.sh("rm a; echo three >>b")
    box.sync()
    assert box.remote("ls; cat b") == "b\none\ntwo\nthree\n"
    assert box.conflicts() == {}


def test_size_and_content_change_together(box):
    box.remote("echo 1 >log")
    box.mount()
    text = "1\n"
    for line in ("22\n", "333\n"):
        before, text = text, text + line
        assert (box.here / "log").read_text() == before
        (box.there / "next").write_text(text)
        os.rename(box.there / "next", box.there / "log")

        def is_new():
            with open(box.here / "log") as log:
                size, content = os.fstat(log.fileno()).st_size, log.read()
            assert content in (before, text) and size <= len(content)
            return content == text and size == len(text)

        wait_for(is_new)


def test_without_the_guest_the_cap_is_exactly_32_mib(plain):
    data = random.Random(2).randbytes(CAP)
    (plain.there / "down").write_bytes(data)
    (plain.there / "over").write_bytes(data + b"!")
    plain.remote("echo old >kept")
    at = plain.mount().here
    assert (at / "down").read_bytes() == data
    (at / "up").write_bytes(data)
    assert (at / "over").stat().st_size == CAP + 1
    fails_with(errno.EFBIG, (at / "over").read_bytes)
    for name in ("kept", "new"):
        fails_with(errno.EFBIG, (at / name).write_bytes, data + b"!")
    plain.sync()
    assert (plain.there / "up").read_bytes() == data
    for top in (at, plain.there):
        assert (read_or_none(top / "kept"), read_or_none(top / "new")) == (b"old\n", None)
    assert max(request.size for request in plain.service.seen()) == CAP


def test_without_the_guest_a_change_within_a_second_is_not_missed(plain):
    plain.mount()
    (plain.there / "f").write_text("aaa")
    status = (plain.there / "f").stat()
    assert (plain.here / "f").read_text() == "aaa"
    (plain.there / "f").write_text("bbb")
    os.utime(plain.there / "f", ns=(status.st_atime_ns, status.st_mtime_ns))
    plain.await_text("f", "bbb")


def test_a_read_only_mount_changes_nothing(box):
    box.remote("echo text >f")
    at = box.mount("--read-only").here
    assert (at / "f").read_text() == "text\n"
    fails_with(errno.EROFS, (at / "f").write_text, "other")
    fails_with(errno.EROFS, os.mkdir, at / "d")
    box.remote("echo later >g")
    box.await_text("g", "later\n")


def test_a_directory_that_was_made_again_stays_usable_from_inside(box):
    box.remote("mkdir build; touch build/old")
    box.mount().sh("ls build; for i in 1 2 3 4 5; do rm -r build; mkdir build; cd build; "
                   "easel sync; ls; echo $i >f; /bin/pwd; cd ..; done")
    box.sync()
    assert box.remote("ls build; cat build/f") == "f\n5\n"


def test_after_sync_the_mount_shows_all_that_the_sandbox_did(box):
    box.mount()
    for text in ("a", "bb", "c"):
        (box.there / "f").write_text(text)
        box.sync()
        assert (box.here / "f").read_text() == text


def test_random_reads_writes_and_cuts_of_one_file_match_a_local_one(box):
    generator = random.Random(6)
    model = bytearray(generator.randbytes(1500000))
    (box.there / "f").write_bytes(model)
    fd = os.open(box.mount().here / "f", os.O_RDWR)
    for _ in range(200):
        at, size = generator.randrange(2600000), generator.randrange(1, 150000)
        action = generator.choices(["read", "write", "cut", "reopen", "fsync"], [9, 6, 2, 2, .3])[0]
        if action == "read":
            assert os.pread(fd, size, at) == model[at:at + size]
        elif action == "write":
            model += bytes(max(0, at - len(model)))
            model[at:at + size] = generator.randbytes(size)
            os.pwrite(fd, model[at:at + size], at)
        elif action == "cut":
            model = model[:at].ljust(at, b"\0")
            os.ftruncate(fd, at)
        elif action == "fsync":
            os.fsync(fd)
            assert (box.there / "f").read_bytes() == model
        else:
            os.posix_fadvise(fd, 0, 0, os.POSIX_FADV_DONTNEED)
            os.close(fd)
            fd = os.open(box.here / "f", os.O_RDWR)
        assert os.fstat(fd).st_size == len(model)
    os.close(fd)
    box.sync()
    assert (box.there / "f").read_bytes() == model and box.conflicts() == {}


def test_without_a_guest_or_a_shell_files_can_only_be_read(plain):
    plain.remote("echo text >f")
    no_shell = {"exitCode": 127, "stdout": "", "stderr": "/bin/sh: not found"}
    plain.service.inject("exec", faults.reply(200, no_shell), times=None)
    at = plain.mount().here
    assert (at / "f").read_text() == "text\n"
    fails_with(errno.ENOTSUP, os.rename, at / "f", at / "g")
    fails_with(errno.ENOTSUP, os.chmod, at / "f", 0o755)
    assert plain.status()["pending"] == 0
