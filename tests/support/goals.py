"""A pytest plugin that holds tests to the markers by which make's goals choose them."""
import os

import pytest

_running: list[pytest.Item] = []


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    _running[:] = [item]


def require_marker(name: str) -> None:
    """For helpers that belong to one goal. Outside pytest, as in a benchmark, all is allowed."""
    for item in _running:
        if not item.get_closest_marker(name):
            pytest.fail(f"{item.name} needs @pytest.mark.{name}")


def sample_size(usual: int, thorough: int) -> int:
    """How many random rounds to play: the second number is for `make test-thorough`."""
    require_marker("sampled")
    return thorough if os.environ.get("COREWALK_THOROUGH") else usual
