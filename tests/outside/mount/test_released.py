"""What release 0.1.0 stored opens whole."""
import fcntl
import json
import socketserver
import threading

from outside.mount import released
from support.mounted import snapshot

TREE = {
    "a": b"b\n", "b": b"a\n", "clashed": b"mine\n", "will clash": b"mine\n", "empty": b"",
    "replaced": b"newer\n", "unfinished": b"first\n",
    "d": None, "d/a": b"two\n", "d/twin": b"two\n", "d/b": b"one\n", "d/l": "b",
}
CONFLICTS = {"clashed": [b"theirs\n"], "will clash": [b"theirs\n"], "unfinished": [b"flushed"]}


def contents(top):
    return {path: what for path, (_, what) in snapshot(top).items()}


def test_its_unsent_work_is_sent_once(box):
    released.install(box)
    assert "easel mount" in box.sync(status=1).stderr
    assert contents(box.mount().here) == TREE
    box.sync()
    assert contents(box.there) == TREE
    assert box.remote("stat -c '%a %Y' d/b; stat -c %h d/a") == "700 1000000000\n2\n"
    assert box.conflicts() == CONFLICTS

    box.sh("echo later >d/b")
    box.unmount()
    box.mount().sync()
    assert contents(box.there) == {**TREE, "d/b": b"later\n"}


def test_its_conflicts_and_kept_versions_can_be_used(box, world):
    released.install(box)
    assert box.kinds() == {"clashed": ["displaced"], "unfinished": ["unfinished"]}
    assert box.conflicts("--all")["replaced"] == [b"seen\n"]
    assert "-theirs\n+mine\n" in world.easel("conflicts", "diff", "clashed").stdout
    world.easel("conflicts", "merge", "clashed")
    assert "mine\n=======\ntheirs\n" in box.remote("cat clashed")
    world.easel("conflicts", "drop", "clashed")
    assert list(box.kinds()) == ["unfinished"]


def test_its_journal_is_salvaged_if_the_sandbox_is_gone(live):
    released.install(live)
    live.service.host.delete("box")
    found = live.conflicts()
    assert [found.get(path) for path in ("d/a", "d/b", "will clash", "replaced")] == [
        [b"two\n"], [b"one\n"], [b"mine\n"], [b"newer\n"]]


class ReleasedMount(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.recv(4096)
        entries = [{"mount": "/old", "sandbox": name, "pending": 0} for name in ("box", "other")]
        self.request.sendall(json.dumps({"mount": "/old", "sandboxes": entries}).encode() + b"\0")


def test_a_mount_of_its_that_still_runs_is_pointed_out(live, world):
    def warnings():
        return [world.easel(*command, status=None).stderr.count("mounted by an older easel")
                for command in (["status"], ["doctor"], ["undo", "box"])]

    live.mount()
    assert warnings() == [0, 0, 0]
    address = world.runtime / "easel/mounts/old"
    with (open(f"{address}.lock", "w") as lock,
          socketserver.UnixStreamServer(f"{address}.socket", ReleasedMount) as server):
        fcntl.flock(lock, fcntl.LOCK_EX)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        counts = warnings()
        server.shutdown()
    assert counts == [1, 1, 1]
