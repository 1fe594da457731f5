"""How soon a remote write shows, and how fast a large file moves."""
import os
import select
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from support.local_host import GROUP, OLD_VERSION

from .subjects import ROUND_TRIP_MS, Easel, Subject, open_subject
from .timing import Verdict, best, seconds

WRITES = 100
BULK_BYTES, BULK_RUNS = 30 << 20, 3


def events() -> Iterator[Verdict]:
    """From a write in the sandbox until an inotify event here, after which the file reads so."""
    with open_subject("easel") as easel:
        (easel.there / "file").touch()
        easel.mount()
        (easel.here / "file").read_bytes()
        watcher = easel.world.start("inotifywait", "-m", "-e", "modify", easel.here,
                                    stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        assert watcher.stdout and watcher.stderr
        next(line for line in watcher.stderr if b"established" in line)
        output = watcher.stdout.fileno()

        def write_and_see(content: bytes) -> None:
            (easel.there / "file").write_bytes(content)
            while select.select([output], [], [], 10)[0] and os.read(output, 65536):
                if (easel.here / "file").read_bytes() == content:
                    return
            raise AssertionError("no event came for a write")

        times = []
        for _ in range(WRITES):
            times.append(seconds(lambda: write_and_see(os.urandom(2000))) * 1000)
            time.sleep(0.05)
        watcher.kill()
        watcher.wait()
    p95, most = statistics.quantiles(times, n=20)[-1], ROUND_TRIP_MS + 30
    yield Verdict("a remote write, until seen with its event", f"p95 {p95:.0f} ms", f"{most} ms",
                  p95 <= most)


def curl(easel: Subject, *options: str | Path) -> None:
    assert isinstance(easel, Easel)
    url = (f"{easel.url}{GROUP}/sandboxes/{easel.there.parents[1].name}/files"
           f"?api-version={OLD_VERSION}&path=/workspace/bulk")
    easel.world.run("curl", "-fsS", "-H", f"Authorization: Bearer {easel.host.token}",
                    "-H", "Expect:", "--cacert", easel.certificate, *options, url)


def bulk() -> Iterator[Verdict]:
    with open_subject("easel") as easel:
        local = easel.world.work / "bulk"

        def download(by_curl: bool) -> float:
            easel.make_cold()
            (easel.there / "bulk").write_bytes(os.urandom(BULK_BYTES))
            easel.mount()
            os.listdir(easel.here)
            return checked(seconds(lambda: curl(easel, "-o", local) if by_curl else
                                   easel.world.run("cp", easel.here / "bulk", local)))

        def upload(by_curl: bool) -> float:
            local.write_bytes(os.urandom(BULK_BYTES))
            (easel.here / "bulk").unlink()
            easel.world.easel("sync")
            taken = seconds(lambda: curl(easel, "-T", local) if by_curl else easel.world.run(
                "dd", f"if={local}", f"of={easel.here}/bulk", "bs=1M", "conv=fsync"))
            time.sleep(0.2)
            return checked(taken)

        def checked(taken: float) -> float:
            assert local.read_bytes() == (easel.there / "bulk").read_bytes()
            return taken

        for way, move in [("down", download), ("up", upload)]:
            plain = best(lambda: move(True), BULK_RUNS, 30)
            mounted = best(lambda: move(False), BULK_RUNS, 30)
            yield Verdict(f"30 MiB {way}",
                          f"{plain / mounted:.0%} of curl's speed ({mounted:.2f} s, {plain:.2f} s)",
                          "80%", plain / mounted >= 0.8)
