"""Real kernels' cores of all targets, whole and slim, against corpus/cases.ini."""
from pathlib import Path
from typing import Any

import pytest

from support import corpus
from support.commands import Argument, corewalk, need, run
from support.corpus import Case
from support.guest import TARGETS, architecture_of
from support.paths import ROOT
from support.reports import frames, report
from support.slim import findings, slim

COMMITTED = [case for case in corpus.cases() if case.libc == "none"]
GENERATED = [case for case in corpus.cases() if case.libc != "none"]


def check_whole_and_slim(case: Case, core: Path, scratch: Path, *options: Argument) -> None:
    whole = report(core, *options)
    corpus.check(whole, case)
    assert findings(report(slim(core, scratch / "slim"), *options)) == findings(whole)


def in_its_guests_group(case: Case) -> Any:
    group = pytest.mark.xdist_group(f"corpus-{architecture_of(case.target)}")
    return pytest.param(case, marks=group)


@pytest.mark.parametrize("case", COMMITTED, ids=str)
def test_committed_core(case: Case, tmp_path: Path) -> None:
    core, program = corpus.committed(case.target, case.name)
    check_whole_and_slim(case, core, tmp_path, "--exe", program)


@pytest.mark.guest
@pytest.mark.sampled
@pytest.mark.parametrize("case", map(in_its_guests_group, GENERATED), ids=str)
def test_guest_core(case: Case, tmp_path: Path) -> None:
    folder = corpus.generated(architecture_of(case.target))
    core = folder / "cores" / case.target / case.libc / f"{case.name}.core"
    check_whole_and_slim(case, core, tmp_path, "--sysroot", folder / "root")


@pytest.mark.parametrize("target", TARGETS)
def test_demo_still_matches_its_source(target: str) -> None:
    """If this fails after demo.c was edited, run `make corpus`."""
    files = corpus.committed(target, "demo")
    inlined, caller = frames(report(*files))[:2]
    source = (ROOT / "corpus/programs/demo.c").read_text().splitlines()
    assert inlined["kind"] == "inline"
    assert "coupon->percent_off" in source[inlined["line"] - 1]
    assert "discount(" in source[caller["line"] - 1]
    assert source[inlined["line"] - 1].strip() in corewalk(*files, cwd=ROOT).stdout


def test_committed_files_are_the_listed_ones_and_hold_nothing_foreign(tmp_path: Path) -> None:
    need("zstd")
    pairs = [corpus.committed(case.target, case.name) for case in COMMITTED]
    assert set((corpus.CORPUS / "cores").glob("*/*")) == {path for pair in pairs for path in pair}
    for core, program in pairs:
        run("zstd", "-qdf", core, "-o", tmp_path / "core")
        assert b"LINUX_2.6" not in (tmp_path / "core").read_bytes(), "the vDSO's symbol version"
        assert b"GLIBC" not in program.read_bytes()
        assert b"/corpus/programs" not in program.read_bytes(), "a path of the building machine"
