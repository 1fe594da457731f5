"""A seeded sample of the simulator's runs. `tests/sim/run` goes further."""

import os
import subprocess

import pytest

from support.build import BUILD, SANITIZER_OPTIONS

RUNS = 250
# Each of these found a fault. They replay so only while the simulator draws the same steps.
FOUND = [182221, 190403, 264621, 280886, 284714, 309483, 358292, 364857, 377539, 486189, 532119,
         534186, 606109, 668574, 887876, 984387, 163689, 246442, 512820]


def simulate(*arguments):
    return subprocess.run([BUILD / "tests/sim/simulate", *map(str, arguments)], text=True,
                          env={**os.environ, **SANITIZER_OPTIONS}, capture_output=True)


@pytest.mark.parametrize("first", range(1, 4 * RUNS, RUNS))
def test_no_run_breaks_an_invariant(first):
    done = simulate(first, RUNS)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert done.stdout.startswith(f"{RUNS} runs of 200 steps")


def test_rare_faults_stay_fixed():
    failed = [done.stdout for seed in FOUND if (done := simulate(seed, 1)).returncode]
    assert not failed
