"""The kinds of run. A kind and a seed fix the steps, though not their timing."""
import contextlib
import random
import re
from dataclasses import dataclass, field
from types import ModuleType

from outside.model import one_writer, stale_buffers, two_writers
from outside.model.rig import LINK_FAULTS, RESTARTS, Rig

ALL_FAULTS = (*LINK_FAULTS, *RESTARTS)
# Without the guest a new mount knows of no hard link.
FAULTS_FOR_LINKS = tuple(fault for fault in ALL_FAULTS if fault != "change_mode")
STEPS = 250


@dataclass
class Scenario:
    model: ModuleType
    guest: bool
    options: dict = field(default_factory=dict)

    def plan(self, seed, length):
        return self.model.plan(random.Random(seed), length, **self.options)

    def play(self, steps):
        with contextlib.closing(Rig(self.guest)) as rig:
            try:
                self.model.Run(rig, "run").play(steps)
            except AssertionError as error:
                said = re.sub(r".*: conflict \w+ on .*\n", "", rig.box.log())[-1500:]
                raise AssertionError(f"{error}\nThe mount said:\n{said}") from error


SCENARIOS = {
    "alone": Scenario(one_writer, True, {"links": True}),
    "alone-endpoints": Scenario(one_writer, False, {"links": True}),
    "alone-faults": Scenario(one_writer, True, {"faults": ALL_FAULTS}),
    "alone-links-faults": Scenario(one_writer, True, {"links": True, "faults": FAULTS_FOR_LINKS}),
    "turns": Scenario(one_writer, True, {"turns": True, "links": True}),
    "turns-endpoints": Scenario(one_writer, False, {"turns": True}),
    "turns-faults": Scenario(one_writer, True, {"turns": True, "faults": ALL_FAULTS}),
    "both": Scenario(two_writers, True),
    "both-endpoints": Scenario(two_writers, False),
    "both-faults": Scenario(two_writers, True, {"faults": ALL_FAULTS}),
    "stale": Scenario(stale_buffers, True),
    "stale-endpoints": Scenario(stale_buffers, False),
    "stale-faults": Scenario(stale_buffers, True, {"faults": ALL_FAULTS}),
    "alone-endpoints-cuts": Scenario(one_writer, False, {"links": True, "faults": LINK_FAULTS}),
    "turns-cuts": Scenario(one_writer, True, {"turns": True, "links": True, "faults": LINK_FAULTS}),
    "turns-endpoints-cuts": Scenario(one_writer, False, {"turns": True, "faults": LINK_FAULTS}),
    "both-cuts": Scenario(two_writers, True, {"faults": LINK_FAULTS}),
    "both-endpoints-cuts": Scenario(two_writers, False, {"faults": LINK_FAULTS}),
}
