import pytest

from support.mounted import Mounted


@pytest.fixture(params=["guest", "endpoints"])
def box(request, world, service):
    """A trusted sandbox that is not mounted yet, in each mode."""
    return Mounted(world, service, guest=request.param == "guest")


@pytest.fixture
def live(world, service):
    return Mounted(world, service, guest=True)


@pytest.fixture
def plain(world, service):
    return Mounted(world, service, guest=False)
