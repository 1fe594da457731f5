"""A short run of each kind. `tests/outside/model/hunt` and `tests/soak` go further."""
import pytest

from outside.model.scenarios import SCENARIOS


@pytest.mark.parametrize("name", [name for name in SCENARIOS if not name.endswith("-cuts")])
def test_random_steps(name):
    scenario = SCENARIOS[name]
    scenario.play(scenario.plan(seed=1, length=100))
