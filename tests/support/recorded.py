"""A sandbox whose history is recorded, with stand-ins for agents."""
import itertools
import shutil

from support.mounted import Mounted, snapshot
from support.wait import wait_for

# `say STATE` reports a status. A real agent thinks before its first edit; this one waits for the
# answer to a query, by which time its status has been read.
SAY = r"""think() { stty -icanon; printf '\033[5n'; head -c 4 >/dev/null; stty icanon; }
say() { printf '\033]7501;state=%s\033\\' "$1"; [ "$1" != working ] || think; }
"""
# Runs each line that it is sent, and then prints the line's number.
AGENT = SAY + """stty -echo
while read -r number line; do eval "$line"; echo "ran $number."; done"""
EACH_RECORDER = ("for p in /proc/[0-9]*; do if grep -qszx history $p/cmdline && "
                 "grep -qs ^easel-guest $p/comm; then %s; fi; done")


class Recorded(Mounted):
    def __init__(self, world, service):
        super().__init__(world, service, guest=True)
        self._numbers = itertools.count()
        self._agents = set()

    def easel(self, command, *arguments, **options):
        return self.world.easel(command, self.name, *arguments, **options)

    def steps(self, *arguments):
        return self.world.easel_json("log", self.name, *arguments)

    def outline(self):
        return [(step["by"], step["files"]) for step in self.steps()]

    def begin(self, line=""):
        """Takes the baseline, after running a shell line."""
        self.remote(line or ":")
        assert self.steps() == []
        return self

    def act(self, line, agent="t"):
        """The agent runs a shell line, in which `say STATE` reports its status."""
        target, number = f"{self.name}:{agent}", next(self._numbers)
        if agent not in self._agents:
            self._agents.add(agent)
            self.world.easel("term", "new", target, "--", "sh", "-c", AGENT)
        self.world.easel("term", "send", target, "--enter", f"{number} {line}")
        self.world.easel("term", "wait", target, "--for", f"ran {number}[.]", "--timeout", "60")

    def turn(self, line, agent="t"):
        self.act(f"say working; {line}; say done", agent)

    def step(self, line):
        """Runs a shell line as a step of the sandbox's, and returns that."""
        self.remote(line)
        return self.steps()[0]

    def text(self, path):
        return (self.there / path).read_text()

    def tree(self):
        return snapshot(self.there)

    def copy(self, name):
        return shutil.copytree(self.there, self.world.work / name, symlinks=True)

    @property
    def store(self):
        home = self.remote("echo $HOME").strip()
        return self.service.host.path(self.name, f"{home}/.local/state/easel")

    def recorders(self):
        """As the sandbox numbers them."""
        return self.remote(EACH_RECORDER % "echo ${p#/proc/}").split()

    def signal_recorder(self, name):
        self.remote(EACH_RECORDER % f"kill -s {name} ${{p#/proc/}} || [ ! -e $p ]")
        if name == "KILL":
            wait_for(lambda: not self.recorders(), "the recorder to end")
