"""A seeded sample of the simulator's runs. `tests/sim/run` goes further."""

import os
import subprocess

import pytest

from support.build import BUILD, SANITIZER_OPTIONS

RUNS = 250


def simulate(*arguments):
    return subprocess.run([BUILD / "tests/sim/simulate", *map(str, arguments)], text=True,
                          env={**os.environ, **SANITIZER_OPTIONS}, capture_output=True)


@pytest.mark.parametrize("first", range(1, 4 * RUNS, RUNS))
def test_no_run_breaks_an_invariant(first):
    done = simulate(first, RUNS)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert done.stdout.startswith(f"{RUNS} runs of 200 steps")
