"""A user of easel with a home and XDG folders of their own."""
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from support.build import BUILD, SANITIZER_OPTIONS
from support.wait import wait_for

XDG_FOLDERS = {
    "config": "XDG_CONFIG_HOME",
    "data": "XDG_DATA_HOME",
    "state": "XDG_STATE_HOME",
    "cache": "XDG_CACHE_HOME",
    "runtime": "XDG_RUNTIME_DIR",
}


def _is_hosts_bubblewrap(pid):
    """The local host ends it. Ended alone as it starts, it leaves a child that waits for ever."""
    try:
        name, rest = Path(f"/proc/{pid}/stat").read_text().split("(", 1)[1].rsplit(")", 1)
        parent = Path(f"/proc/{rest.split()[1]}/comm").read_text()
    except OSError:
        return False
    return (name, parent) == ("bwrap", "easel-local\n")


class World:
    # Folders under `top`.
    home: Path
    config: Path
    data: Path
    state: Path
    cache: Path
    runtime: Path
    work: Path
    reports: Path

    def __init__(self, build: Path = BUILD) -> None:
        self.build = Path(build)
        self.top = Path(tempfile.mkdtemp(prefix="easel-test-")).resolve()
        self.env = {
            "PATH": f"{self.build}:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
            "HOME": str(self.top / "home"),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "TMPDIR": str(self.top / "work"),
        }
        for name in ["home", "work", "reports", *XDG_FOLDERS]:
            setattr(self, name, self.top / name)
            (self.top / name).mkdir(mode=0o700)
        for name, variable in XDG_FOLDERS.items():
            self.env[variable] = str(self.top / name)
        for variable, options in SANITIZER_OPTIONS.items():
            self.env[variable] = f"{options}:log_path={self.reports}/report"
        self._started: list[subprocess.Popen[Any]] = []

    def write_settings(self, text: str) -> Path:
        path = self.config / "easel/config"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    def run(self, *argv: str | Path, status: int | None = 0, input: str | bytes | None = None,
            text: bool = True, timeout: float = 60, env: dict[str, str] | None = None,
            cwd: str | Path | None = None) -> subprocess.CompletedProcess[Any]:
        """Runs a program as this user. It must exit with `status`, unless that is None."""
        done = subprocess.run(
            argv, env={**self.env, **(env or {})}, cwd=cwd or self.work, timeout=timeout,
            capture_output=True, errors="surrogateescape" if text else None,
            **({"stdin": subprocess.DEVNULL} if input is None else {"input": input}))
        assert status in (None, done.returncode), (
            f"{argv} exited with {done.returncode}\n{done.stdout[-2000:]}\n{done.stderr[-4000:]}")
        return done

    def easel(self, *arguments: str | Path, **options: Any) -> subprocess.CompletedProcess[Any]:
        return self.run(self.build / "easel", *arguments, **options)

    def easel_json(self, *arguments: str) -> Any:
        return json.loads(self.easel(*arguments, "--json").stdout)

    def states(self) -> dict[str, str]:
        """Each sandbox's state, by its name."""
        return {entry["name"]: entry["state"] for entry in self.easel_json("ls")}

    def start(self, *argv: str | Path, env: dict[str, str] | None = None,
              **options: Any) -> subprocess.Popen[Any]:
        """Starts a program that is ended, at the latest, with the world."""
        options = {"cwd": self.work, "stdin": subprocess.DEVNULL, **options}
        process = subprocess.Popen(argv, env={**self.env, **(env or {})}, **options)
        self._started.append(process)
        return process

    def processes(self) -> list[int]:
        """The ids of the living processes that descend from this world, daemons included."""
        mark = f"XDG_RUNTIME_DIR={self.runtime}".encode()
        found = []
        for entry in filter(str.isdigit, os.listdir("/proc")):
            try:
                if mark in Path(f"/proc/{entry}/environ").read_bytes().split(b"\0"):
                    found.append(int(entry))
            except OSError:
                pass
        return [pid for pid in found if pid != os.getpid()]

    def sharers(self) -> list[int]:
        """The processes that hold shared connections."""
        found = []
        for pid in self.processes():
            with contextlib.suppress(OSError):
                if Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0")[1:2] == [b"share-links"]:
                    found.append(pid)
        return found

    def hang_up(self, number: int = signal.SIGTERM) -> None:
        """Ends the shared connections, so that the next command has to dial."""
        ended = {*self.sharers()}
        for pid in ended:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
        wait_for(lambda: not ended & {*self.sharers()}, "the shared connections to end")

    def mounts(self) -> list[str]:
        points = [line.split()[4] for line in Path("/proc/self/mountinfo").read_text().splitlines()]
        points = [re.sub(r"\\(\d{3})", lambda code: chr(int(code[1], 8)), p) for p in points]
        return [point for point in points if point.startswith(f"{self.top}/")]

    def _end_processes(self, number):
        """A mount that is ending may yet start the local service again."""
        told = set()

        def are_gone():
            living = {*self.processes()}
            for pid in sorted(living - told):
                if number == signal.SIGTERM and _is_hosts_bubblewrap(pid):
                    continue
                with contextlib.suppress(ProcessLookupError):
                    # The other way round, it could undo the stop of LeakSanitizer's exit check.
                    os.kill(pid, signal.SIGCONT)
                    os.kill(pid, number)
            told.update(living)
            return not living
        wait_for(are_gone, "the world's processes to end", timeout=15)

    def _sanitizer_reports(self):
        """A guest writes its reports to its sandbox's /tmp."""
        inside = self.data.glob("easel/local/sandboxes/*/root/tmp/easel-sanitizer.*")
        reports = [path.read_text(errors="replace") for path in [*self.reports.iterdir(), *inside]]
        return "\n".join(text for text in reports if re.search("ERROR: |runtime error", text))

    def close(self) -> None:
        """Leaves nothing behind, and fails if a sanitizer reported anything."""
        try:
            self._end_processes(signal.SIGTERM)
        finally:
            self._end_processes(signal.SIGKILL)
            for process in self._started:
                process.kill()
                process.wait()
            for point in reversed(self.mounts()):
                subprocess.run(["fusermount3", "-uz", point], check=True)
            reports = self._sanitizer_reports()
            subprocess.run(["chmod", "-Rf", "u+rwX", self.top])
            shutil.rmtree(self.top, ignore_errors=True)
        assert not reports, reports
