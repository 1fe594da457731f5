"""Takes each agent through some turns, and says what easel made of them."""
import contextlib
import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.mux import typist
from support.images import screenshot
from support.local_host import LocalHost
from support.screen import Screen
from support.wait import wait_for
from support.world import World

from .cast import AGENTS, INSIDE
from .model import PLAN

PATIENCE = 120
IDLE_SECONDS = 10
NOTES = "/workspace/notes.txt"


class Trial:
    def __init__(self, world, modules, name):
        self.world, self.name, self.agent = world, name, AGENTS[name]
        self.host = LocalHost([world.build / "easel-local"], world.env)
        self.faults = []
        world.easel("new", name, "--egress", "deny")
        devices = self.shell("cat /proc/net/dev").stdout
        assert devices.count(":") == 1, f"the sandbox has a network:\n{devices}"
        with subprocess.Popen(["tar", "c", "-C", modules / self.agent.folder, ".",
                               "-C", Path(__file__).parent, "model.py"],
                              stdout=subprocess.PIPE) as tar:
            unpack = f"mkdir -p {INSIDE}/{name} && tar x --no-same-owner -C {INSIDE}/{name}"
            assert world.start("easel", "exec", name, "--", "sh", "-c", unpack,
                               stdin=tar.stdout).wait() == 0
        for path, text in self.agent.files.items():
            self.shell(f"mkdir -p $(dirname ~/{path}) && cat >~/{path}", input=text)
        self.shell(f"git init -q; setsid python3 {INSIDE}/{name}/model.py >/tmp/model.log 2>&1 &")

    def shell(self, line, **options):
        return self.world.easel("exec", self.name, "--", "sh", "-c", line, **options)

    def term(self, verb, *arguments, **options):
        return self.world.easel("term", verb, f"{self.name}:t", *arguments,
                                timeout=2 * PATIENCE, **options)

    def await_(self, *condition):
        """Returns when it held."""
        if self.term("wait", *condition, "--timeout", str(PATIENCE), status=None).returncode:
            sys.exit(f"{self.name}: waited in vain for {condition}, as {self.entry()} on\n"
                     + self.term("capture").stdout)
        return time.monotonic()

    def entry(self):
        return self.world.easel_json("term", "ls", self.name)[0]

    def check(self, holds, finding):
        print(f"  {'ok  ' if holds else 'FAIL'} {finding}", flush=True)
        if not holds:
            self.faults.append(finding)

    def start(self):
        self.term("kill", status=None)
        variables = [f"{name}={value}" for name, value in self.agent.variables.items()]
        self.term("new", "--", "env", *variables, *self.agent.command)
        self.await_("--for", self.agent.ready)
        self.await_("--idle")
        self.check(self.entry()["activity"] != "waiting", "not waiting at its start")

    def write_prompt(self, text):
        """On a busy machine an agent may take an Enter right behind a paste for a part of it."""
        self.term("send", text)
        self.await_("--for", text)
        self.await_("--idle")

    def ask(self):
        self.write_prompt("RUNIT please")
        with ThreadPoolExecutor() as pool:
            shown = pool.submit(self.await_, "--for", self.agent.question)
            judged = pool.submit(self.await_, "--status", "blocked,done,error")
            self.term("send", "--key", "Enter")
            self.await_("--status", "working")
            lag = judged.result() - shown.result()
        self.await_("--idle")
        entry = self.entry()
        self.check(abs(lag) < 1 and (entry["status"], entry["activity"]) == ("blocked", "waiting"),
                   f"{entry['status']}, and not before, {lag:+.2f} s from its prompt: "
                   f"{entry['message']!r}, titled {entry['title']!r}")

    def answer(self):
        self.term("send", "--key", "Enter")
        self.await_("--for", "ANSWERED")
        self.await_("--status", "done,idle")
        status = self.entry()["status"]
        self.check(status == "done", f"then {status}")

    def sleep(self):
        """A mount watches, as the service alone would freeze a working agent too."""
        def set_policy(enabled):
            policy = {"enabled": enabled, "interval": IDLE_SECONDS, "mode": "Memory"}
            self.host.on(self.name, "POST", "/lifecycle", {"autoSuspendPolicy": policy}).checked()

        set_policy(True)
        self.world.easel("mount")
        began = time.monotonic()
        wait_for(lambda: self.host.state(self.name) == "Stopped", "the suspend", PATIENCE)
        listed = [entry["status"] for entry in self.world.easel_json("inbox")]
        self.check(listed == ["blocked"], f"asleep after {time.monotonic() - began:.0f} s with an "
                   f"idle time of {IDLE_SECONDS} s, and in the inbox as {listed}")
        self.world.easel("unmount")
        self.answer()
        set_policy(False)

    def drop_image(self, screen):
        path = self.world.home / "Screen shot.png"
        path.write_bytes(screenshot())
        screen.type(f"\033[200~'{path}' \033[201~")
        self.await_("--for", r"\[Image")
        self.term("send", "--enter", "What is this")
        self.await_("--status", "working")
        self.await_("--status", "done")
        seen = self.shell("test -e /tmp/model-saw-image", status=None).returncode == 0
        self.check(seen, "a dropped screenshot reached the model as an image")

    def play(self, *plan, meanwhile):
        """One turn, in which all is allowed. `meanwhile` is called at each question."""
        self.shell(f"cat >{PLAN}", input=json.dumps(plan))
        self.write_prompt("Follow the plan")
        self.term("send", "--key", "Enter")
        self.await_("--status", "working")
        while self.await_("--status", "blocked,done") and self.entry()["status"] == "blocked":
            meanwhile()
            self.await_("--idle")
            self.term("send", "--key", "Enter")
            self.await_("--status", "working,done")

    def review(self):
        self.shell(f"seq -f 'line %g' 9 >{NOTES}; touch old.txt")
        self.world.easel("mount")
        notes = self.world.home / "easel" / self.name / "notes.txt"

        def save():
            notes.write_text(notes.read_text().replace("line 9", "mine"))
            self.world.easel("sync")

        self.play(["run", "touch first.txt"], ["read", NOTES], ["edit", NOTES, "line 1", "theirs"],
                  ["run", "sleep 4; mv old.txt new.txt"], meanwhile=save)
        turns = [step["files"] for step in self.world.easel_json("log", self.name)
                 if step["by"] == "agent"]
        self.check(turns == [["first.txt", "new.txt", "notes.txt", "old.txt"]], f"log: {turns}")
        patch = self.world.easel("diff", self.name, "--", "notes.txt").stdout
        changed = re.findall(r"^[-+]\w.*", patch, re.MULTILINE)
        self.check(changed == ["-line 1", "+theirs"], f"diff: {changed}")
        self.world.easel("undo", self.name)
        left = self.shell(f"ls; sed -n '1p;$p' {NOTES}").stdout.splitlines()
        self.check(left == ["notes.txt", "old.txt", "line 1", "mine"], f"after undo: {left}")
        self.world.easel("unmount")

    def type(self):
        self.start()
        for figure in typist.compare(self.world, self.host, f"{self.name}:t", self.name):
            self.check(figure.met, figure.row())

    def run(self):
        print(" review")
        self.start()
        self.review()
        print(" detached")
        self.start()
        self.ask()
        self.sleep()
        print(" attached")
        self.start()
        with Screen(self.world, "easel", "attach", f"{self.name}:t", columns=120,
                    rows=40) as screen:
            screen.wait_for(self.agent.ready)
            self.ask()
            self.check("blocked" in screen.lines()[-1], f"the bar: {screen.lines()[-1].split()}")
            self.answer()
            if self.agent.takes_images:
                self.drop_image(screen)


def main(folder, *names):
    modules = Path(folder) / "node_modules"
    faults = []
    for name in [name for name in names if name != "--typing"] or AGENTS:
        package = json.loads((modules / AGENTS[name].package / "package.json").read_text())
        print(name, package["version"], flush=True)
        with contextlib.closing(World()) as world:
            trial = Trial(world, modules, name)
            trial.type() if "--typing" in names else trial.run()
            faults += trial.faults
    return 1 if faults else 0


sys.exit(main(*sys.argv[1:]))
