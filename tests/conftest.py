import pytest

from support.world import World


@pytest.fixture
def world():
    made = World()
    yield made
    made.close()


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
