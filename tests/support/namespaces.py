"""Changing a local sandbox from outside, to give it a small disk or a low limit."""
import os
from pathlib import Path


def enter_sandbox(box, namespaces, line):
    """Runs a line with full rights over the sandbox's namespaces. Returns a path to its root."""
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            inside = Path(f"/proc/{pid}/root/workspace").samefile(box.there)
        except OSError:
            continue
        if inside:
            box.world.run("nsenter", "-t", pid, "--preserve-credentials", *namespaces,
                          "sh", "-ec", line)
            return Path(f"/proc/{pid}/root")
    raise AssertionError("the sandbox has no process")
