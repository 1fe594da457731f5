"""Short runs that once went wrong."""
import pytest

from outside.model.scenarios import SCENARIOS

RUNS = {
    "our own change of a time is no write by the sandbox": ("alone", [
        ("save", "a", (1, 100)), ("kill_mount", 0), ("set_time", "a", 10**18), ("compare_trees",),
        ("save", "a", (2, 100))]),
    "a symlink replaces its own target": ("alone-endpoints", [
        ("save", "b", (1, 100)), ("symlink", "b", "a"), ("rename", "a", "b")]),
}


@pytest.mark.parametrize("name", RUNS)
def test_steps(name):
    scenario, steps = RUNS[name]
    SCENARIOS[scenario].play(steps)
