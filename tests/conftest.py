"""Settings for every test, and the closing line of a run."""
import os
import signal
from pathlib import Path
from typing import Any

import pytest

pytest.register_assert_rewrite("support")
pytest_plugins = ("support.goals", "support.skips")


@pytest.fixture(autouse=True, scope="session")
def private_environment(tmp_path_factory: pytest.TempPathFactory) -> None:
    """No test reaches a symbol server or the user's own cache."""
    cache: Path = tmp_path_factory.mktemp("cache")
    os.environ.update(DEBUGINFOD_URLS="", XDG_CACHE_HOME=str(cache))


def pytest_configure(config: Any) -> None:
    """A shell's background job ignores these signals, as would programs that must die of them."""
    if not hasattr(config, "workerinput"):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGQUIT, signal.SIG_DFL)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """The longest tests start first, and the short ones fill in around them."""
    items.sort(key=lambda item: [item.get_closest_marker(name) is None
                                 for name in ("package", "guest", "slow")])


def pytest_unconfigure(config: Any) -> None:
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(key, [])) for key in ("passed", "failed", "error", "skipped"))
        print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
