"""Sleeping, waking and outages."""
import errno
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.mounted import fails_with
from support.service import faults
from support.wait import SHORT_TIMEOUT, wait_for


def test_twenty_reads_share_one_resume_and_looking_sends_none(box, world):
    box.remote("for i in $(seq 20); do echo $i >$i; done")
    box.mount().sh("cat 1")
    world.easel("suspend", "box")
    box.sync()
    world.run("ls", "-l", box.point, box.here)
    world.easel("ls")
    world.easel("conflicts", "--all")
    assert box.status()["state"] == "suspended" and box.service.count("resume") == 0

    with ThreadPoolExecutor(20) as pool:
        texts = list(pool.map(Path.read_text, [box.here / str(i) for i in range(1, 21)]))
    assert texts == [f"{i}\n" for i in range(1, 21)] and box.service.count("resume") == 1


def test_opening_a_cached_file_wakes_and_finds_what_changed(box, world):
    box.remote("echo old >f")
    box.mount().sh("cat f")
    world.easel("suspend", "box")
    (box.there / "f").write_text("changed in its sleep")
    assert box.sh("cat f") == "changed in its sleep"
    status = box.status()
    assert (status["state"], status["woken_by"]) == ("running", "cat")


def test_with_wake_on_miss_only_a_miss_or_a_write_wakes(box, world):
    box.service.configure(wake="miss")
    box.remote("echo a >cached; echo b >other; touch -d 2020-01-01 cached")
    box.mount().sh("cat cached")
    world.easel("suspend", "box")
    assert box.sh("cat cached; ls; ! test -e missing") == "a\ncached\nother\n"
    assert box.service.count("resume") == 0
    assert box.sh("cat other") == "b\n" and box.service.count("resume") == 1
    world.easel("suspend", "box")
    box.sh("echo c >new; sync new")
    assert box.service.count("resume") == 2


def test_offline_the_cache_is_read_writes_queue_and_misses_fail(box):
    box.service.configure(timeout=SHORT_TIMEOUT)
    box.remote("echo a >cached; echo b >other; mkdir d")
    box.mount().sh("cat cached")
    box.service.offline()
    fails_with(errno.EIO, (box.here / "other").read_text)
    wait_for(lambda: box.status()["link"] == "offline" and box.status()["error"])
    box.sh("cat cached; echo more >>cached; echo c >new")
    fails_with(errno.EAGAIN, open, box.here / "index.lock", "x")
    box.sh("sync new", status=1)
    box.remote("echo meanwhile >d/f")

    box.service.online()
    wait_for(lambda: box.status()["pending"] == 0)
    box.await_same_trees()
    assert box.remote("cat cached new; ls") == "a\nmore\nc\ncached\nd\nnew\nother\n"
    assert box.status()["error"] is None


def test_a_silent_service_fails_a_read_within_its_deadline(box):
    box.service.configure(timeout=SHORT_TIMEOUT)
    box.remote("echo a >f")
    box.mount().sh("ls")
    box.service.offline(silent=True)
    assert "Input/output error" in box.world.run("cat", box.here / "f", status=1, timeout=25).stderr


def test_a_wait_ends_on_ctrl_c_but_not_on_other_signals(plain):
    plain.remote("echo a >f")
    plain.mount().sh("ls")
    plain.service.inject("read", faults.silence(), times=None)
    reader = plain.start(f"""exec {sys.executable} -c 'if True:
        import ctypes, signal
        for number in signal.SIGCHLD, signal.SIGWINCH, signal.SIGINT:
            signal.signal(number, lambda *_: None)
        c = ctypes.CDLL(None, use_errno=True)
        print(c.open(b"f", 0), ctypes.get_errno())'""")
    victim = plain.start("exec cat f")
    wait_for(lambda: all("request_wait" in Path(f"/proc/{p.pid}/wchan").read_text() and
                         plain.service.count("read") for p in (reader, victim)))
    began = time.monotonic()
    while time.monotonic() < began + 0.5:
        reader.send_signal(signal.SIGCHLD)
        reader.send_signal(signal.SIGWINCH)
        assert reader.poll() is None
    reader.send_signal(signal.SIGINT)
    victim.terminate()
    assert reader.communicate(timeout=10)[0] == f"-1 {errno.EINTR}\n"
    assert victim.wait(10) == -signal.SIGTERM


def test_a_lock_whose_maker_gave_up_does_not_stay_behind(plain):
    plain.mount().sh("touch warm; sync warm")
    plain.service.inject("exec", faults.silence(after_effect=True))
    maker = plain.start("set -C; : >x.lock")
    wait_for((plain.there / "x.lock").exists)
    plain.kill()
    maker.wait()
    plain.mount().sync()
    assert os.listdir(plain.there) == ["warm"]


def test_a_slow_sandbox_stalls_no_other(box):
    slow = box.service.host.create("slow")
    box.service.inject("*", faults.silence(), times=None, when=lambda request: request.id == slow)
    box.mount()
    waiters = [box.start(f"exec ls ../slow/{i}") for i in range(20)]
    wait_for(lambda: any(request.id == slow for request in box.service.seen()))
    assert box.sh("echo a >f; sync f; ls ..", timeout=15) == "box\nslow\n"
    assert all(waiter.poll() is None for waiter in waiters)


def test_the_cache_survives_a_remount_and_is_revalidated(box):
    box.remote("mkdir d; head -c 300000 /dev/urandom >d/same; echo old >d/f; echo x >d/removed; "
               "touch -d 2020-01-01 d/*")
    box.mount().sh("cat d/* >/dev/null")
    box.unmount()
    box.remote("echo newer >d/f; rm d/removed; echo made >d/added")
    [cached] = [p for p in box.world.cache.glob("easel/content-1/*/*/*") if p.stat().st_size > 999]
    stored = cached.stat().st_mtime_ns
    box.mount()
    assert box.sh("ls d; cat d/f d/added") == "added\nf\nsame\nnewer\nmade\n"
    assert (box.here / "d/same").read_bytes() == (box.there / "d/same").read_bytes()
    assert cached.stat().st_mtime_ns == stored

    box.unmount()
    box.service.configure(timeout=1)
    box.service.offline()
    assert (box.mount().here / "d/same").read_bytes() == (box.there / "d/same").read_bytes()


def test_what_another_command_does_after_waking_it_is_seen(live, world):
    live.mount().sh("ls")
    for name in "abc":
        world.easel("suspend", "box")
        live.sh("ls")
        world.easel("exec", "box", "--", "touch", name)
        wait_for(lambda: name in os.listdir(live.here), timeout=5)


def test_suspend_sticks_although_writes_were_on_their_way(box, world):
    box.mount().sh("for i in $(seq 50); do echo $i >$i; done; easel suspend box")
    assert len(os.listdir(box.there)) == 50
    assert box.status()["state"] == "suspended" and box.service.count("resume") == 0


def test_the_end_of_an_outage_is_noticed_without_any_request(box):
    box.remote("echo a >f")
    box.mount().sh("ls")
    box.service.offline()
    fails_with(errno.EIO, (box.here / "f").read_text)
    wait_for(lambda: box.status()["link"] == "offline")
    box.service.online()
    wait_for(lambda: box.status()["link"] != "offline")
    open(box.here / "x.lock", "x").close()
