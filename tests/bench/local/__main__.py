"""Prints a table, and exits with 1 if a target is missed."""
import contextlib
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from support import oci
from support.internet import Internet
from support.local_host import LocalHost
from support.wait import wait_for
from support.world import World

RUNS, MEBIBYTES = 3, 200
# Each tick is the time at which the server sent it, on the clock that the sandbox shares.
LATENCY = """python3 -c 'import statistics, time, urllib.request as r
ticks = r.urlopen("https://{host}/ticks")
print(1000 * statistics.median(time.monotonic() - float(tick) for tick in ticks))'"""
SPEED = "curl -s -o /dev/null -w %{{speed_download}} https://{host}/mebibytes/" + str(MEBIBYTES)
STREAMS = "curl -sN --parallel --parallel-immediate --parallel-max 100 'https://{}/events?[1-100]'"
HOSTS = {"with a key": "api.test", "tunnelled": "plain.test"}

Row = tuple[str, float, str, str, bool]


def milliseconds(work: Callable[[], Any]) -> float:
    began = time.monotonic()
    work()
    return 1000 * (time.monotonic() - began)


def processor_seconds(host: LocalHost) -> float:
    fields = Path(f"/proc/{host.pid}/stat").read_text().split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def starts(world: World) -> list[Row]:
    image = oci.write_layout(world.work / "debian", [oci.debian_layer()])
    world.easel("new", "first", "--image", image, "--egress", "deny", timeout=600)

    def start(*options: str) -> float:
        took = milliseconds(lambda: world.easel("new", "timed", *options))
        world.easel("rm", "timed", "--yes")
        return took

    times = [(start("--image", image), start()) for _ in range(9)]
    own, peer = (statistics.median(each) for each in zip(*times))
    return [("`easel new` from an unpacked image, ms", own, f"{peer:.0f} with no image", "300",
             own <= 300)]


def traffic(world: World, host: LocalHost, internet: Internet) -> list[Row]:
    def both(line: str, best: Callable[[list[float]], float]) -> tuple[float, float]:
        direct = {"SSL_CERT_FILE": str(internet.ca_file), "CURL_CA_BUNDLE": str(internet.ca_file)}
        runs = [(float(host.shell("box", line)),
                 float(world.run("sh", "-c", line, env=direct).stdout)) for _ in range(RUNS)]
        return best([run[0] for run in runs]), best([run[1] for run in runs])

    rows: list[Row] = []
    for kind, name in HOSTS.items():
        own, peer = both(LATENCY.format(host=name), min)
        rows.append((f"A streamed event, {kind}, ms", own, f"{peer:.2f} direct", "2 more",
                     own - peer < 2))
        used = processor_seconds(host)
        own, peer = both(SPEED.format(host=name), max)
        used = processor_seconds(host) - used
        rows.append((f"A download, {kind}, MB/s", own / 1e6, f"{peer / 1e6:.0f} direct", "200",
                     own >= 200e6))
        rate = RUNS * MEBIBYTES * 2**20 / 1e6 / used
        rows.append(("The same, for each second of the host's processor time", rate, "", "200",
                     rate >= 200))
    return rows


def memory(host: LocalHost, internet: Internet) -> list[Row]:
    def resident() -> float:
        status = Path(f"/proc/{host.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) * 1024 / 1e6

    before, seen = resident(), len(internet.requests)
    host.shell("box", STREAMS.format(HOSTS["with a key"]) + " >/dev/null 2>&1 &")
    wait_for(lambda: len(internet.requests) == seen + 100, "100 streams")
    held = resident()
    return [("The whole host with 100 streams that get a key, MB", held, f"{before:.1f} before",
             "30", held < 30)]


def main() -> int:
    with contextlib.closing(World()) as world, contextlib.closing(Internet(world.work)) as internet:
        internet.connect(world)
        host = LocalHost([world.build / "easel-local"], world.env)
        world.easel("secret", "set", "key", input="value")
        world.easel("new", "box", "--egress", "plain.test", "--inject", "key:api.test:x-key")
        rows = traffic(world, host, internet) + memory(host, internet) + starts(world)
    print("| Work | easel | Beside it | Target | Met |\n|---|---|---|---|---|")
    for work, value, peer, target, met in rows:
        figure = f"{value:.0f}" if value >= 100 else f"{value:.3g}"
        print(f"| {work} | {figure} | {peer} | {target} | {'yes' if met else 'NO'} |")
    return 0 if all(row[4] for row in rows) else 1


sys.exit(main())
