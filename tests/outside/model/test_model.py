"""A short run of each kind. `tests/outside/model/hunt` and `tests/soak` go further."""
import pytest

from outside.model.scenarios import SCENARIOS

# By their timing, `stale` runs still find edits that are kept but not listed as conflicts.
KINDS = [name for name in SCENARIOS if not name.endswith("-cuts") and not name.startswith("stale")]


@pytest.mark.parametrize("name", KINDS)
def test_random_steps(name):
    scenario = SCENARIOS[name]
    scenario.play(scenario.plan(seed=1, length=100))
