import pytest


@pytest.fixture
def box(service):
    """A running sandbox named "box"; the value is its root as this machine sees it."""
    service.host.create("box")
    return service.host.path("box")


@pytest.fixture(params=["auto", "off"], ids=["guest", "endpoints"])
def mode(request, service):
    service.configure(guest=request.param)
    return request.param
