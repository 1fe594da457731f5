import pytest

from support.exec_client import ExecClient
from support.internet import Internet


@pytest.fixture
def host(local_host):
    """A host with the running sandbox "box"."""
    local_host.create("box")
    return local_host


@pytest.fixture
def connect(host):
    """Opens exec streams to "box"."""
    opened = []

    def open_stream():
        opened.append(ExecClient(host.port, host.token, host.id("box")))
        return opened[-1]

    yield open_stream
    for stream in opened:
        stream.close()


@pytest.fixture
def internet(world):
    made = Internet(world.work)
    made.connect(world)
    yield made
    made.close()
