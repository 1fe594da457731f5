import pytest

from support.recorded import Recorded


@pytest.fixture
def box(world, service):
    return Recorded(world, service)
