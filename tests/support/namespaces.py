"""Using namespaces to give a local sandbox or a mount a small disk or a low limit."""
import os
from pathlib import Path

from support.wait import wait_for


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


def shrink_disk(box):
    """Puts the sandbox's root and the guest's state on one empty disk of 4 MiB."""
    store = box.remote("echo $HOME/.local/state").strip()
    enter_sandbox(box, ["-U", "-m"], f"""
        mkdir -p /tmp/small {store}; mount -t tmpfs -o size=4m small /tmp/small
        mkdir /tmp/small/root /tmp/small/store
        mount --bind /tmp/small/root /workspace; mount --bind /tmp/small/store {store}""")


def mount_apart(box, user, first="true"):
    """Mounts as `user` of a namespace of its own, after running `first` there."""
    box.process = box.world.start(
        "unshare", f"--map-user={user}", f"--map-group={user}", "--mount", "--keep-caps",
        "sh", "-ec", f"{first}; exec easel mount --foreground")
    box.here = Path(f"/proc/{box.process.pid}/root{box.here}")
    wait_for(box.here.exists, "the mount")
    return box.here
