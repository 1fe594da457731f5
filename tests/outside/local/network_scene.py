"""Runs in network and mount namespaces of its own, where it plays the laptop and the internet.

Prints which of its addresses a sandbox reaches under each egress policy.
"""
import json
import os
import socket
import subprocess
import sys
import threading
from pathlib import Path

from support.local_host import LocalHost

OUTSIDE = "192.0.2.1"
RESOLVER = "127.0.0.53"
# slirp4netns would map the last two to the laptop's loopback.
TARGETS = [OUTSIDE, "outside.test", "127.0.0.1", "10.0.2.2", "10.0.2.3"]
PORT = 8000
PROBE = f"""
import socket
for target in {json.dumps(TARGETS)}:
    try:
        socket.create_connection((target, {PORT}), 2 if target.startswith("10.") else 20)
        print(target)
    except OSError:
        pass
"""


def answer_every_name(resolver):
    record = bytes.fromhex("c00c 0001 0001 00000001 0004") + socket.inet_aton(OUTSIDE)
    while True:
        query, asker = resolver.recvfrom(512)
        wants_address = query.endswith(b"\0\1\0\1")
        counts = bytes([0, 1, 0, wants_address, 0, 0, 0, 0])
        header = query[:2] + b"\x81\x80" + counts
        resolver.sendto(header + query[12:] + record * wants_address, asker)


def build_network():
    Path("resolv.conf").write_text(f"nameserver {RESOLVER}\n")
    subprocess.run(f"ip link set lo up && ip address add {OUTSIDE} dev lo && "
                   "mount --bind resolv.conf /etc/resolv.conf", shell=True, check=True)
    resolver = socket.socket(type=socket.SOCK_DGRAM)
    resolver.bind((RESOLVER, 53))
    threading.Thread(target=answer_every_name, args=(resolver,), daemon=True).start()
    return [socket.create_server((address, PORT)) for address in (OUTSIDE, "127.0.0.1", RESOLVER)]


def observe(host):
    def reached(name):
        return host.shell(name, f"python3 -c '{PROBE}'").split()

    notice = host.store / host.create("open") / "notice"
    host.create("closed", egressPolicy={"defaultAction": "Deny"})
    seen = {"open": reached("open"), "denied": reached("closed")}
    seen["notice"] = notice.read_text() if notice.exists() else ""
    host.end()
    host.resume("closed")
    seen["denied after a restart"] = reached("closed")
    for key, action in [("allowed later", "Allow"), ("denied later", "Deny")]:
        host.on("closed", "POST", "/egresspolicy", {"defaultAction": action}).checked()
        seen[key] = reached("closed")
    return seen


if __name__ == "__main__":
    listeners = build_network()
    as_user = ["unshare", "--map-user=1000", "--map-group=1000"]
    print(json.dumps(observe(LocalHost([*as_user, sys.argv[1]], os.environ))))
