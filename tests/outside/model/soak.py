"""Rounds of the model on long-lived mounts: nothing may be lost, and no process may grow."""
import argparse
import collections
import contextlib
import os
import random
import re
import shutil
import signal
import statistics
import sys
import termios
import threading
import time
from pathlib import Path

from outside.model.rig import Rig
from outside.model.scenarios import SCENARIOS, STEPS

SLACK_KIB, SLACK_SHARE, SLACK_DESCRIPTORS = 1024, 0.15, 4


class Lane:
    """One rig, and the memory and descriptors of its programs after each round."""

    def __init__(self, name, rig, kinds):
        self.name, self.rig, self.kinds = name, rig, kinds
        self.samples = collections.defaultdict(list)
        self.rounds = self.failures = 0

    def play(self, seed):
        kind, folder = self.kinds[self.rounds % len(self.kinds)], f"round{seed}"
        scenario, had_guest = SCENARIOS[kind], self.rig.guest
        try:
            scenario.model.Run(self.rig, folder).play(scenario.plan(seed, STEPS))
        except (AssertionError, OSError) as error:
            self.failures += 1
            print(f"{kind} --seed {seed}, guest {had_guest}: {error}\n"
                  f"The mount said:\n{self.rig.box.log()[-1500:]}", flush=True)
            self.rig.heal()
            self.rig.box.sync("--give-up", status=None)
        self.rounds += 1
        self._clear(folder)
        self._sample()

    def _clear(self, folder):
        box, world = self.rig.box, self.rig.world
        shutil.rmtree(box.here / folder)
        box.sync()
        for conflict in world.easel_json("conflicts"):
            world.easel("conflicts", "drop", conflict["id"])
        for kept in (self.rig.store() / "kept-1").glob("*"):
            kept.unlink()
        os.truncate(world.work / "mount.log", 0)
        self.rig.service.heal()
        self.rig.service.forget()

    def _sample(self):
        totals = collections.defaultdict(lambda: [0, 0])
        for pid, program in self.rig.programs().items():
            with contextlib.suppress(OSError, TypeError):
                status = Path(f"/proc/{pid}/status").read_text()
                totals[program][0] += int(re.search(r"RssAnon:\s*(\d+)", status)[1])
                totals[program][1] += len(os.listdir(f"/proc/{pid}/fd"))
        for program, total in totals.items():
            self.samples[program].append(total)

    def report(self):
        """Compares the last quarter of the rounds with the second. Returns whether all is flat."""
        flat = True
        for program, samples in sorted(self.samples.items()):
            if (quarter := len(samples) // 4) == 0:
                continue
            (memory, descriptors), (later_memory, later_descriptors) = (
                [statistics.median_low(column) for column in zip(*part)]
                for part in (samples[quarter:2 * quarter], samples[-quarter:]))
            grew = (later_memory > memory * (1 + SLACK_SHARE) + SLACK_KIB or
                    later_descriptors > descriptors + SLACK_DESCRIPTORS)
            print(f"| {self.name} | {program} | {memory} to {later_memory} | "
                  f"{descriptors} to {later_descriptors} | {'NO' if grew else 'yes'} |")
            flat &= not grew
        return flat


def show_busy_terminal(rig):
    rig.world.easel("term", "new", "box:busy", "--", "sh", "-c", "while seq 1000; do sleep 1; done")
    outer, inner = os.openpty()
    termios.tcsetwinsize(inner, (24, 80))
    screen = rig.world.start("easel", "attach", "box:busy", stdin=inner, stdout=inner,
                             stderr=inner, start_new_session=True)

    def drain():
        while os.read(outer, 65536):
            pass
    threading.Thread(target=drain, daemon=True).start()
    return screen


def soak(minutes, seed):
    with contextlib.ExitStack() as stack:
        def lane(name, guest, suffix):
            rig = stack.enter_context(contextlib.closing(Rig(guest)))
            return Lane(name, rig, [f"turns-{suffix}", f"both-{suffix}"])
        steady = [lane("guest", True, "cuts"), lane("endpoints", False, "endpoints-cuts")]
        lanes = [*steady, lane("crashes", True, "faults")]
        screen = show_busy_terminal(steady[0].rig)
        end = time.monotonic() + minutes * 60
        while time.monotonic() < end:
            for each in lanes:
                print(f"{each.name}: seed {seed}", file=sys.stderr, flush=True)
                each.play(seed)
                seed += 1
        assert screen.poll() is None, "the screen has ended"
        failures = sum(each.failures for each in lanes)
        print(f"{failures} of {sum(each.rounds for each in lanes)} rounds failed.\n")
        print("| Mount | Program | Private KiB | Descriptors | Flat |\n|---|---|---|---|---|")
        return all([each.report() for each in steady]) and not failures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="tests/soak", description=__doc__)
    parser.add_argument("minutes", nargs="?", type=float, default=30)
    parser.add_argument("seed", nargs="?", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(not soak(options.minutes, options.seed))
