"""Real kernels' cores of all targets, whole and slim, against corpus/cases.ini."""
import re
from pathlib import Path
from typing import Any

import pytest

from support import corpus
from support.commands import Argument, corewalk, need, run
from support.corpus import Case
from support.crashes import build, crash_emulated
from support.guest import TARGETS, architecture_of
from support.paths import ROOT
from support.reports import frames, parse_report, report
from support.slim import findings, slim
from support.toolchains import ALL_TOOLCHAINS, with_marks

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


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
def test_gdb_reads_a_slim_core_as_the_whole_one(target: str, tmp_path: Path) -> None:
    need("gdb-multiarch", "zstd")
    core, program = corpus.committed(target, "values")
    run("zstd", "-qd", core, "-o", tmp_path / "whole")
    whole, small = (run("gdb-multiarch", "-nx", "-batch", "-ex", "bt full", program, each).stdout
                    for each in (tmp_path / "whole", slim(core, tmp_path / "slim")))
    assert small == whole and "#3 " in small and "shop.conf" in small


# QEMU 7.2 writes no core for riscv64, and runs no 31-bit program.
@pytest.mark.parametrize("name", ["nested", "null_call_caught"])
@pytest.mark.parametrize("target", with_marks("x86_64", "aarch64", "s390x", "i386", "arm",
                                              "ppc64le"))
def test_qemu_user_core(target: str, name: str, tmp_path: Path) -> None:
    """It has no siginfo, no list of files and no floating-point registers."""
    check_emulated(target, name, tmp_path, ALL_TOOLCHAINS[target].tool("gcc"))


@pytest.mark.slow
def test_a_handler_that_never_saves_its_return_address(tmp_path: Path) -> None:
    check_emulated("arm", "first_instruction_caught", tmp_path, "clang",
                   f"--target={ALL_TOOLCHAINS['arm'].triple}")


def check_emulated(target: str, name: str, folder: Path, compiler: str, *options: str) -> None:
    case = next(each for each in corpus.cases(thorough=True)
                if (each.target, each.libc, each.name) == (target, "glibc", name))
    source, *flags = case.expected["build"].split()
    program = build(folder, corpus.CORPUS / "programs" / source, *flags, *options, "-O2", "-static",
                    "-D_GNU_SOURCE", "-fno-optimize-sibling-calls", compiler=compiler)
    corpus.check(report(crash_emulated(target, program, stack="256K"), program), case)


@pytest.mark.parametrize("target", TARGETS)
def test_the_trace_has_every_frame_and_changes_nothing(target: str) -> None:
    arguments = "--json", *corpus.committed(target, "values")
    quiet, traced = corewalk(*arguments), corewalk("--trace-unwind", *arguments)
    assert (traced.stdout, quiet.stderr) == (quiet.stdout, "")
    pcs = [each["pc"] for each in frames(parse_report(quiet.stdout)) if each["kind"] == "normal"]
    assert re.findall(r"^thread \d+ #\d+ (\w+)", traced.stderr, re.M) == pcs
    assert len(re.findall(r"^ +taken .*: rule_applies", traced.stderr, re.M)) == len(pcs) - 1
    assert traced.stderr.endswith("ends: outermost\n")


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
