"""Freezing and thawing, by request and when idle."""
import time

from support.wait import wait_for

TICKER = "setsid sh -c 'while :; do echo >>ticks; sleep 0.01; done' >/dev/null 2>&1 &"


def idle_after(seconds, mode="Memory"):
    return {"autoSuspendPolicy": {"enabled": True, "interval": seconds, "mode": mode}}


def is_ticking(host, seconds):
    ticks = host.path("box") / "ticks"
    before, deadline = wait_for(lambda: ticks.exists() and ticks.stat().st_size), time.monotonic()
    wait_for(lambda: ticks.stat().st_size > before or time.monotonic() > deadline + seconds)
    return ticks.stat().st_size > before


def test_a_stop_freezes_and_a_resume_continues(host):
    host.shell("box", TICKER)
    assert is_ticking(host, 20)
    host.stop("box")
    assert not is_ticking(host, 0.3)
    host.resume("box")
    assert is_ticking(host, 20)


def test_shells_notice_nothing_and_stopped_jobs_stay_stopped(host):
    host.shell("box", """tmux new -d 'bash --norc'
        tmux send 'tail -f /dev/null & kill -STOP $!; bash --norc' Enter 'cat' Enter""")
    wait_for(lambda: "cat" in host.shell("box", "ps -eo comm="))
    screen = host.shell("box", "tmux capture-pane -p")
    for _ in range(10):
        host.stop("box")
        host.resume("box")
    assert host.shell("box", "tmux capture-pane -p").count("Stopped") == screen.count("Stopped")
    assert host.shell("box", "ps -C cat -o stat=").strip().endswith("+"), "still in front"
    assert host.shell("box", "ps -eo stat=").count("T") == 1


def test_disk_mode_keeps_files_only(host):
    host.on("box", "POST", "/lifecycle", idle_after(300, "Disk")).checked()
    host.shell("box", f"touch kept; {TICKER}")
    host.stop("box")
    host.resume("box")
    assert host.shell("box", "test -e kept && exec ps -eo comm=").split() == ["easel-local", "ps"]


def test_inner_work_polling_and_a_silent_stream_are_no_activity(host, connect):
    host.shell("box", TICKER)
    stream = connect().start("sh", "-c", "echo ready; exec cat")
    stream.expect(b"ready")
    assert is_ticking(host, 20)
    host.on("box", "POST", "/lifecycle", idle_after(1)).checked()
    wait_for(lambda: host.state("box") == "Stopped")
    assert host.get("box")["stateDetails"]["stoppedReason"] == "Idle"
    assert not is_ticking(host, 0.2)
    assert stream.finish() is None


def test_calls_and_stream_traffic_are_activity(host, connect):
    host.on("box", "POST", "/lifecycle", idle_after(2)).checked()
    host.shell("box", "sleep 2.5")
    assert connect().start("sh", "-c", "for n in 1 2 3 4 5; do echo; sleep 0.5; done").finish() == 0
    assert "stateDetails" not in host.get("box")


def test_a_new_policy_replaces_the_whole_old_one(host):
    assert host.get("box")["lifecycle"] == idle_after(300)
    policy = {"autoDeletePolicy": {"enabled": False}}
    assert host.on("box", "POST", "/lifecycle", policy).json["lifecycle"] == policy
