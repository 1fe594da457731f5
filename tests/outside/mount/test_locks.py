"""fcntl and flock locks, between programs here and across the link."""
import contextlib
import errno
import fcntl
import select
import signal
import sqlite3
import struct
import subprocess
from pathlib import Path

import pytest

from support.mounted import fails_with
from support.wait import wait_for

KINDS = ["flock", "lockf"]
PROGRAM = """if True:
    import fcntl, sys
    file = open(sys.argv[1], sys.argv[2])
    for line in sys.stdin:
        try:
            print(eval(line, {**vars(fcntl), "file": file}), flush=True)
        except OSError as error:
            print(error.errno, flush=True)
    """


class Program:
    """Has a file open, and evaluates what it is told."""

    def __init__(self, world, path, mode="a+"):
        self.process = world.start("/usr/bin/python3", "-c", PROGRAM, path, mode, text=True,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def begin(self, line):
        print(line, file=self.process.stdin, flush=True)

    def answer(self):
        return self.process.stdout.readline().strip()

    def do(self, line):
        self.begin(line)
        return self.answer()

    def takes(self, kind, how="LOCK_EX"):
        answer = self.do(f"{kind}(file, {how} | LOCK_NB)")
        assert answer in ("None", str(errno.EAGAIN))
        return answer == "None"

    def waits(self, line):
        descriptor = hex(int(self.do("file.fileno()")))
        self.begin(line)
        call = Path(f"/proc/{self.process.pid}/syscall")
        wait_for(lambda: call.read_text().split()[1:2] == [descriptor], "it to wait for the lock")


def is_locked(path):
    with open(path) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_programs_here_exclude_each_other_as_on_a_disk(world, box):
    box.remote("echo text >f")
    one = Program(world, box.mount().here / "f")
    two = Program(world, box.here / "f")
    assert one.do("lockf(file, LOCK_EX, 10, 0)") == two.do("lockf(file, LOCK_SH, 10, 10)") == "None"
    assert one.takes("flock", "LOCK_SH") and two.takes("flock", "LOCK_SH")
    with open(box.here / "f") as reader:
        asked = struct.pack("hhqqi", fcntl.F_RDLCK, 0, 5, 0, 0)
        assert struct.unpack("hhqqi", fcntl.fcntl(reader, fcntl.F_GETLK, asked)) == (
            fcntl.F_WRLCK, 0, 0, 10, one.process.pid)
        fails_with(errno.EAGAIN, fcntl.flock, reader, fcntl.LOCK_EX | fcntl.LOCK_NB)
        fcntl.lockf(reader, fcntl.LOCK_SH, 10, 20)
    assert one.do("lockf(file, LOCK_EX | LOCK_NB, 10, 20)") == "None"

    one.begin("lockf(file, LOCK_EX, 10, 10)")
    two.begin("lockf(file, LOCK_EX, 10, 0)")
    [answering], _, _ = select.select([one.process.stdout, two.process.stdout], [], [], 20)
    loser, winner = (one, two) if answering is one.process.stdout else (two, one)
    assert loser.answer() == str(errno.EDEADLK)
    loser.do("open(file.name).close()")
    assert winner.answer() == "None"

    winner.waits("flock(file, LOCK_EX)")
    assert loser.do("file.close()") == winner.answer() == "None"


@pytest.mark.parametrize("kind", KINDS)
def test_a_lock_on_either_side_keeps_out_the_other_and_carries_the_content(world, live, kind):
    live.remote("echo 1 >f")
    here, there = Program(world, live.mount().here / "f", "r+"), Program(world, live.there / "f")
    assert here.do("file.read()[0]") == "1"
    assert there.takes(kind, "LOCK_SH") and not here.takes(kind, "LOCK_SH")
    here.waits(f"{kind}(file, LOCK_SH), file.read()")
    there.do(f"print(2, end='', file=file, flush=True), {kind}(file, LOCK_UN)")
    assert here.answer() == "(None, '2')"

    assert not any(there.takes(other, "LOCK_SH") for other in KINDS)
    there.waits(f"{kind}(file, LOCK_EX), file.seek(0), file.read()")
    here.do(f"print(3, end='', file=file, flush=True), {kind}(file, LOCK_UN)")
    assert there.answer() == r"(None, 0, '1\n23')"
    assert live.conflicts() == {}


def test_a_file_that_is_made_to_be_locked_is_locked_there_too(world, live):
    live.mount()
    for name, redirection in ("a", "9>a"), ("b", "9>>b"), ("a", "9>a"):
        holder = live.start(f"exec {redirection}; flock 9; echo held; read _",
                            stdin=subprocess.PIPE)
        assert holder.stdout.readline() == "held\n" and is_locked(live.there / name)
        holder.kill()
        wait_for(lambda: not is_locked(live.there / name))


def test_a_wait_ends_with_ctrl_c_or_an_alarm(world, live):
    live.remote(": >f")
    assert Program(world, live.mount().there / "f").takes("flock")
    waiter = Program(world, live.here / "f")
    # A run in the background hands SIGINT down as ignored.
    waiter.do(f"bool(__import__('signal').signal({signal.SIGINT:d}, __import__('signal').SIG_DFL))")
    waiter.waits("flock(file, LOCK_EX)")
    waiter.process.send_signal(signal.SIGINT)
    assert waiter.process.wait(20) == -signal.SIGINT
    live.sh("flock --timeout 0.3 --conflict-exit-code 7 f true", status=7)


def test_a_dead_mount_s_locks_end(world, live):
    live.remote(": >f")
    assert Program(world, live.mount().here / "f").takes("lockf") and is_locked(live.there / "f")
    live.kill()
    wait_for(lambda: not is_locked(live.there / "f"), timeout=40)


def test_offline_a_lock_is_local_and_what_was_written_is_not_applied_in_place(world, live):
    live.remote("printf abc >f")
    here, there = Program(world, live.mount().here / "f", "r+"), Program(world, live.there / "f")
    assert here.do("file.read()") == "abc" and there.takes("flock")
    live.service.offline()
    wait_for(lambda: live.status()["link"] == "offline")
    assert here.takes("flock") and is_locked(live.here / "f")
    here.do("file.seek(0), file.write('X'), file.flush(), flock(file, LOCK_UN), file.close()")
    there.do("file.write('d'), file.flush()")
    live.service.online()
    wait_for(live.conflicts)
    assert there.do("file.seek(0), file.read()") == "(0, 'abcd')"
    assert {*live.conflicts()["f"], (live.there / "f").read_bytes()} == {b"Xbc", b"abcd"}


def test_a_lock_from_an_outage_crosses_once_it_can(world, live):
    live.remote(": >f")
    here = Program(world, live.mount().here / "f")
    here.do("1")
    live.service.offline()
    assert here.takes("lockf") and not is_locked(live.there / "f")
    live.service.online()
    wait_for(lambda: is_locked(live.there / "f"))


def test_without_the_guest_locks_are_local(world, plain):
    plain.remote(": >f")
    assert Program(world, plain.mount().there / "f").takes("flock")
    assert Program(world, plain.here / "f").takes("flock")


def add_rows(database, count):
    for _ in range(count):
        database.execute("insert into t values (1)")


def count_rows(path):
    with contextlib.closing(sqlite3.connect(path, timeout=60)) as database:
        assert database.execute("pragma integrity_check").fetchall() == [("ok",)]
        return database.execute("select count(*) from t").fetchone()[0]


def test_looking_at_a_database_that_the_sandbox_has_open_loses_no_row(live):
    theirs = sqlite3.connect(live.there / "app.db", isolation_level=None)
    theirs.executescript("pragma journal_mode = wal; pragma synchronous = off; create table t (x)")
    add_rows(theirs, 50)
    with contextlib.closing(sqlite3.connect(live.mount().here / "app.db", timeout=0)) as ours:
        with pytest.raises(sqlite3.OperationalError, match="database is locked"):
            ours.execute("select count(*) from t")
    live.sync()
    add_rows(theirs, 50)
    theirs.close()
    assert count_rows(live.here / "app.db") == count_rows(live.there / "app.db") == 100


@pytest.mark.parametrize("mode", ["delete", "wal"])
def test_both_sides_add_to_one_database(world, live, mode):
    """In WAL mode a connection holds a lock for as long as it lasts."""
    with contextlib.closing(sqlite3.connect(live.mount().here / "app.db")) as made:
        made.executescript(f"pragma journal_mode = {mode}; create table t (x)")
    live.sync()
    ours = world.start("/usr/bin/python3", "-c", """if True:
        import sqlite3, sys
        for _ in range(5):
            database = sqlite3.connect(sys.argv[1], isolation_level=None, timeout=60)
            database.execute("pragma synchronous = off")
            for _ in range(3):
                database.execute("insert into t values (randomblob(2000))")
            database.close()
        """, live.here / "app.db")
    rows = [15]

    def add_one_of_theirs():
        with contextlib.closing(sqlite3.connect(live.there / "app.db", timeout=60)) as theirs:
            theirs.executescript("pragma synchronous = off; insert into t values (1)")
        rows.append(1)
        return ours.poll() is not None

    wait_for(add_one_of_theirs, timeout=100)
    assert ours.returncode == 0
    assert count_rows(live.here / "app.db") == count_rows(live.there / "app.db") == sum(rows)
    live.sync()
    assert live.conflicts() == {}
