"""The rules that keep a run of the tests from passing without running them."""
import re
import sys
from pathlib import Path

import pytest

from support.commands import run
from support.paths import ROOT

SKIPPERS = """
import pytest
from support.commands import need
from support.guest import Guest
from support.registry import environment
from support.skips import Unavoidable, skip_unavoidably

@pytest.fixture(scope="module")
def absent(): need("no-such-program")

def test_tool(): need("no-such-program")
def test_fixture(absent): pass
@pytest.mark.skipif(True, reason="not today")
def test_marked(): pass
@pytest.mark.xfail
def test_expected(): assert False
def test_kernel(): skip_unavoidably(Unavoidable.NO_NAMESPACES)
def test_unmarked_guest(tmp_path): Guest("x86_64", tmp_path)
def test_unmarked_registry(): environment("elfutils")
"""
UNMARKED = {"test_unmarked_guest", "test_unmarked_registry"}


@pytest.mark.plain_build
@pytest.mark.parametrize("ci, failures", [
    ("", UNMARKED),
    ("true", {"test_tool", "test_fixture", "test_marked", "test_expected", "test_module.py",
              *UNMARKED})])
def test_what_fails_in_ci_and_outside(tmp_path: Path, ci: str, failures: set[str]) -> None:
    (tmp_path / "test_skippers.py").write_text(SKIPPERS)
    (tmp_path / "test_module.py").write_text("import pytest\npytest.importorskip('absent')\n")
    output = run(sys.executable, "-m", "pytest", "-p", "conftest", "-rfE", "--tb=short",
                 "--continue-on-collection-errors", cwd=tmp_path, status=1,
                 env={"CI": ci, "PYTHONPATH": str(ROOT / "tests")}).stdout
    assert set(re.findall(r"^(?:FAILED|ERROR) (?:\S+::)?(\S+)", output, re.MULTILINE)) == failures
    assert "needs @pytest.mark.guest" in output and "needs @pytest.mark.registry" in output
    assert output.splitlines()[-1].startswith(f"0 passed, {len(failures)} failed")
