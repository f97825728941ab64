"""One bug has one signature, however it was built and reached, and another bug has another."""
from pathlib import Path

import pytest

from support.causes import Programs

pytestmark = pytest.mark.xdist_group("signature")

# The first two share their innermost function. The last is an endless mutual recursion.
BUGS = ["0", "1", "2", "3", "4"]


@pytest.fixture(scope="module")
def programs(tmp_path_factory: pytest.TempPathFactory) -> Programs:
    return Programs(tmp_path_factory)


def signature(programs: Programs, program: Path, bug: str, depth: str,
              debug_files: bool = False) -> str:
    crash = programs.analyze(program, bug, depth, debug_files=debug_files)["crash"]
    return str(crash["signature"])


def test_as_many_signatures_as_bugs(programs: Programs) -> None:
    builds = [programs.get("signatures.c", *flags, compiler=compiler) for compiler, *flags in (
        ("gcc", "-O0"), ("gcc", "-O2", "-DEDITED"), ("clang", "-O0", "-DEDITED"), ("clang", "-O2"),
        ("gcc", "-O2", "-static"))]
    groups = [{signature(programs, program, bug, depth, debug_files=depth == "4")
               for program in builds for depth in ("4", "41")} for bug in BUGS]
    assert [len(group) for group in groups] == [1] * len(BUGS)
    assert len(set.union(*groups)) == len(BUGS)


def test_each_version_is_fixed(programs: Programs) -> None:
    program = programs.get("signatures.c", "-O0", compiler="gcc")
    crash = programs.analyze(program, "0", "4")["crash"]
    assert crash["signature_frames"] == "load read_price dispatch visit_even visit_odd".split()
    assert (crash["signature_version"], crash["signature"]) == (2, "19b12adfe8242659")
    assert crash["previous_signatures"] == [{"version": 1, "signature": "038394caec3b6c15"}]


@pytest.mark.parametrize("linking", [(), ("-static",)], ids=["shared", "static"])
def test_without_symbols(programs: Programs, linking: tuple[str, ...]) -> None:
    program = programs.get("signatures.c", "-O0", "-s", *linking)
    groups = [{signature(programs, program, bug, depth) for depth in ("4", "41")} for bug in BUGS]
    assert [len(group) for group in groups] == [1] * len(BUGS)
    assert len(set.union(*groups)) == len(BUGS)
