"""Settings for every test, and the closing line of a run."""
import collections
import itertools
import os
import signal
from collections.abc import Iterator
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


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--every", type=int, default=1, metavar="N",
                     help="run only the first of every N cases of each test")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """The longest tests start first, and the short ones fill in around them."""
    cases: dict[str, Iterator[int]] = collections.defaultdict(itertools.count)
    items[:] = [item for item in items
                if next(cases[item.nodeid.split("[")[0]]) % config.getoption("every") == 0]
    items.sort(key=lambda item: [item.get_closest_marker(name) is None
                                 for name in ("package", "guest", "slow")])


def pytest_unconfigure(config: Any) -> None:
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and not hasattr(config, "workerinput"):
        passed, failed, errors, skipped = (
            len(reporter.stats.get(key, [])) for key in ("passed", "failed", "error", "skipped"))
        print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
