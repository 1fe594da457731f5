import pytest

from support.mounted import Mounted
from support.shaper import Shaper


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


@pytest.fixture
def metered(live, world, service):
    """With the guest, across a `link` that counts the bytes."""
    with Shaper() as live.link:
        world.write_settings(
            service.section().replace(f":{service.port}", f":{live.link.tcp(service.port)}"))
        yield live
