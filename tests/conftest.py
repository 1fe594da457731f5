import contextlib

import pytest

from support.local_host import LocalHost
from support.world import World


@pytest.fixture
def world():
    made = World()
    yield made
    made.close()


@pytest.fixture
def local_host(world):
    """The host of the world's `local` provider. It starts at its first use."""
    return LocalHost([world.build / "easel-local"], world.env)


@pytest.fixture
def service(world):
    """The world's provider `work`. Its sandboxes belong to another world."""
    from support.service import Service  # Slow to import, and many runs do not need it.

    with contextlib.closing(World()) as cloud:
        host = LocalHost([cloud.build / "easel-local"], cloud.env)
        with contextlib.closing(Service(host, cloud.work, world.config / "easel/config")) as made:
            made.configure()
            yield made


def pytest_collection_modifyitems(items):
    """The tests with a time limit of their own are the long ones, so they start first."""
    items.sort(key=lambda item: item.get_closest_marker("timeout") is None)


def pytest_unconfigure(config):
    """Ends the output with one line of totals. A test that was skipped counts as failed."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        def tests(*outcomes):
            return {report.nodeid for name in outcomes for report in reporter.stats.get(name, [])}
        failed = tests("failed", "error", "skipped")
        print(f"{len(tests('passed') - failed)} passed, {len(failed)} failed")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
