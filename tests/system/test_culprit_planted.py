"""Random planted bugs: how often the culprit is right, and that it is never wrong.

With -s, and COREWALK_THOROUGH=1, this prints the figures of docs/causes.md.
"""
import os
from collections import Counter
from pathlib import Path

import pytest

from support.commands import need, run
from support.crashes import crash, crash_emulated
from support.goals import sample_size
from support.planted import Planted, judge, plant
from support.reports import Json, report
from support.toolchains import ALL_TOOLCHAINS, with_marks

SEED = os.environ.get("COREWALK_SEED", "1")
FOREMOST = ("x86_64", "aarch64", "s390x")
FEW = 6
NARROW = ("i386", "arm")
LEAST_RIGHT = {"-O0": .9, "-O1": .75, "-O2": .75}
BUILDS = [(compiler, level) for compiler in ("gcc", "clang") for level in LEAST_RIGHT]


def compile_for(target: str, compiler: str, level: str, source: Path) -> Path:
    toolchain = ALL_TOOLCHAINS[target]
    need(compiler)
    gcc = toolchain.tool("gcc")
    command = [gcc] if compiler == "gcc" else ["clang", f"--target={toolchain.triple}"]
    # s390x's own instruction for strlen takes a null pointer for an empty string.
    run(*command, "-g", level, "-w", "-fno-exceptions", "-fno-builtin-strlen",
        *["-static"] * (target != "x86_64"), "-o", source.with_name("prog"), source)
    return source.with_name("prog")


def crash_of(target: str, program: Path, truth: Planted) -> Json:
    core = (crash(program, str(truth.number)) if target == "x86_64"
            else crash_emulated(target, program, str(truth.number), stack="128K"))
    return report("--locals", "none", core, program)["crash"]


def measure(target: str, compiler: str, level: str, count: int, folder: Path) -> Counter[str]:
    """Debian's cross compilers come without C++, which clang does not need."""
    verdicts: Counter[str] = Counter()
    has_cxx = count > FEW and (compiler == "clang" or target == "x86_64")
    for is_cxx, share in [(False, count - count // 4), (True, count // 4)] if has_cxx else [
            (False, count)]:
        text, programs = plant(f"{SEED} {target} {compiler} {level} {is_cxx}", share, is_cxx,
                               divides=target in ("x86_64", "s390x", "i386"))
        source = folder / f"{compiler}{level}-{is_cxx}" / ("prog.cc" if is_cxx else "prog.c")
        source.parent.mkdir()
        source.write_text(text)
        program = compile_for(target, compiler, level, source)
        for truth in programs:
            found = crash_of(target, program, truth)
            verdict = judge(truth, found, 2**(32 if target in NARROW else 64) - 1)
            verdicts[verdict] += 1
            if verdict in ("wrong", "silent"):
                print(f"{verdict}: {program} {truth.number}: {truth.expression} in",
                      f"{truth.function}, {truth.look}: {found['summary']}", found.get("culprit"))
    return verdicts


@pytest.mark.sampled
@pytest.mark.plain_build
@pytest.mark.parametrize("target", with_marks(*FOREMOST, *NARROW, "ppc64le"))
def test_planted_bugs_are_named_and_never_wrongly(target: str, tmp_path: Path) -> None:
    """qemu-user writes no cores for riscv64, which the corpus covers."""
    count = sample_size(FEW, 60)
    by_level = {level: Counter[str]() for level in LEAST_RIGHT}
    few = [("gcc", "-O2")] + [("clang", "-O0"), ("clang", "-O2")] * (target in FOREMOST)
    for compiler, level in BUILDS if count > FEW else few:
        verdicts = measure(target, compiler, level, count, tmp_path)
        print(f"{target} {compiler} {level}:", dict(sorted(verdicts.items())))
        by_level[level] += verdicts
    for level, verdicts in by_level.items():
        assert not verdicts["wrong"]
        least = LEAST_RIGHT[level] if target in FOREMOST else .5
        assert verdicts["exact"] + verdicts["right"] >= int(least * verdicts.total())
