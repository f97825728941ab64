"""Runs each cmocka program of tests/unit."""
import pytest

from support.commands import run
from support.paths import BUILD, ROOT

NAMES = sorted(path.stem for path in (ROOT / "tests" / "unit").glob("test_*.c"))


@pytest.mark.parametrize("name", NAMES)
def test_unit(name: str) -> None:
    result = run(BUILD / "unit" / name, cwd=ROOT, status=None)
    assert result.returncode == 0 and "[  PASSED  ]" in result.stderr, result.stdout + result.stderr
