"""A pytest plugin that keeps guests and registries out of `make test`, which must need neither."""
import pytest

_running: list[pytest.Item] = []


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    _running[:] = [item]


def require_marker(name: str) -> None:
    """For the helpers that boot or download. Outside pytest, as in a benchmark, all is allowed."""
    for item in _running:
        if not item.get_closest_marker(name):
            pytest.fail(f"{item.name} needs @pytest.mark.{name}")
