"""Prologue analysis against compilers' own CFI, and the instruction decoders against objdump."""
import json
import re
from pathlib import Path

import pytest

from support.commands import run
from support.crashes import build
from support.paths import BUILD
from support.toolchains import LATER_TOOLCHAINS, TOOLCHAINS, with_marks

CHECK = BUILD / "tools" / "prologue_check"
HARDENED = "-O2 -fstack-clash-protection -fstack-protector-strong"
Counts = dict[str, dict[str, int]]


def compare_with_cfi(library: Path, *options: str) -> Counts:
    counts: Counts = json.loads(run(CHECK, *options, library).stdout)
    return counts


def share(counts: dict[str, int], *outcomes: str) -> float:
    return sum(counts[outcome] for outcome in outcomes) / sum(counts.values())


@pytest.mark.parametrize("name", ["libc.so.6", "libstdc++.so.6"])
@pytest.mark.parametrize("arch", TOOLCHAINS)
def test_agrees_with_the_cfi_of_a_library(arch: str, name: str) -> None:
    counts = compare_with_cfi(TOOLCHAINS[arch].library(name))
    calls, instructions = counts["calls"], counts["instructions"]
    assert calls["agree"] > 3000
    # s390x's _mcount returns through r0, which its CFI does not say.
    assert calls["disagree"] <= (1 if (arch, name) == ("s390x", "libc.so.6") else 0)
    assert share(calls, "unknown", "partial") < 0.002
    # Hand-written CFI is not right at every instruction: see tests/tools/prologue_check.c.
    assert share(instructions, "disagree") < 0.001
    assert share(instructions, "unknown", "partial") < 0.003
    assert share(counts["calls_with_landing_pads"], "disagree") < 0.001


def test_agrees_with_the_cfi_of_a_library_built_by_clang() -> None:
    counts = compare_with_cfi(TOOLCHAINS["x86_64"].library("libc++.so.1"))
    assert counts["calls"]["agree"] > 1000
    assert share(counts["calls"], "agree") > 0.998
    assert counts["calls"]["disagree"] == counts["calls_with_landing_pads"]["disagree"] == 0


@pytest.mark.parametrize("arch", with_marks("i386", "ppc64le", "riscv64"))
def test_mostly_agrees_on_the_later_targets(arch: str) -> None:
    calls = compare_with_cfi(LATER_TOOLCHAINS[arch].library("libc.so.6"))["calls"]
    assert calls["agree"] > 3000
    assert share(calls, "disagree") < 0.004 and share(calls, "agree") > 0.97


def build_shapes(directory: Path, compiler: str, *flags: str) -> Path:
    """The code is that of a build with no unwind tables; -g adds .debug_frame to check it by."""
    return build(directory, "frame_shapes.c", *flags, "-fno-asynchronous-unwind-tables",
                 "-fno-unwind-tables", "-shared", "-fPIC", "-nostdlib", compiler=compiler)


@pytest.mark.parametrize("level", ["-O0", "-Os", HARDENED])
@pytest.mark.parametrize("arch", TOOLCHAINS)
def test_every_shape_of_frame_from_gcc(tmp_path: Path, arch: str, level: str) -> None:
    toolchain = TOOLCHAINS[arch]
    extra = ["-mbranch-protection=standard"] if (arch, level) == ("aarch64", HARDENED) else []
    counts = compare_with_cfi(build_shapes(tmp_path, toolchain.tool("gcc"), *toolchain.flags,
                                           *level.split(), *extra))
    assert counts["calls"]["agree"] == sum(counts["calls"].values()) > 30
    assert counts["instructions"]["disagree"] == 0
    assert share(counts["instructions"], "agree") > 0.97


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("arch", with_marks(*LATER_TOOLCHAINS))
def test_every_shape_of_frame_on_the_later_targets(tmp_path: Path, arch: str, level: str) -> None:
    """Calls alone: gcc's CFI lags in ARM's epilogues, and covers PowerPC's traceback tables."""
    library = build_shapes(tmp_path, LATER_TOOLCHAINS[arch].tool("gcc"), level)
    calls = compare_with_cfi(library)["calls"]
    assert calls["agree"] > 30 and calls["disagree"] == 0 and calls["unknown"] <= 3


@pytest.mark.parametrize("level", ["-O0", HARDENED])
@pytest.mark.parametrize("arch", ["x86_64", "aarch64", "s390x"])
def test_every_shape_of_frame_from_clang(tmp_path: Path, arch: str, level: str) -> None:
    """Calls alone: on aarch64 and s390x, clang's CFI skips prologues or epilogues."""
    target = f"--target={TOOLCHAINS[arch].triple}"
    calls = compare_with_cfi(build_shapes(tmp_path, "clang", target, *level.split()))["calls"]
    assert calls["agree"] > 30
    assert calls["disagree"] == calls["partial"] == 0
    assert calls["unknown"] <= 1  # of two cases in a row that never return, the second


def disassemble(arch: str, library: Path) -> dict[int, tuple[int, str]]:
    text = run(TOOLCHAINS[arch].tool("objdump"), "-dwz", "-j", ".text", library).stdout
    return {int(address, 16): (len(code.replace(" ", "")) // 2, words) for address, code, words
            in re.findall(r"^ *(\w+):\t([0-9a-f ]+)\t(.*)", text, re.MULTILINE)}


def decode(library: Path) -> list[tuple[int, int, str]]:
    lines = map(str.split, run(CHECK, "-l", library).stdout.splitlines())
    return [(int(address, 16), int(length), access) for address, length, access in lines]


# Instructions that surely write memory, and those that surely only read it.
WRITES = {"x86_64": r"(v?mov|add|and|or|sub|xor)\w* +[%$][^,(]+,[^,]*\(",
          "aarch64": r"st[rpu1-4lx]", "s390x": r"(st[gmdchye]*|mv[gh]*i)\t"}
READS = {"x86_64": r"(v?mov|v?pcmp|add|and|or|sub|xor)\w* +[^%$]*\([^)]*\),%\w+|(cmp|test)\w? .*\(",
         "aarch64": r"ld[rpu1-4x]", "s390x": r"(l[gmdhyet]*f?|c[lg]*i?|tm)\t"}


@pytest.mark.parametrize("arch, name", [
    ("x86_64", "libc.so.6"), ("aarch64", "libm.so.6"), ("s390x", "libm.so.6"),
    pytest.param("x86_64", "libmvec.so.1", marks=pytest.mark.slow),
    pytest.param("x86_64", "libm.so.6", marks=pytest.mark.slow),
    pytest.param("aarch64", "libc.so.6", marks=pytest.mark.slow),
    pytest.param("s390x", "libc.so.6", marks=pytest.mark.slow)])
@pytest.mark.plain_build
def test_lengths_and_directions_are_objdumps(arch: str, name: str) -> None:
    library = TOOLCHAINS[arch].library(name)
    theirs, ours = disassemble(arch, library), decode(library)
    writes, reads = re.compile(WRITES[arch]), re.compile(READS[arch])
    assert len(ours) > 20000
    wrong = []
    for address, length, access in ours:
        # objdump shows fwait and the x87 instruction after it as one, and data as words.
        size, words = theirs.get(address, (length, ""))
        joined = length == 1 and words.startswith("f") or words.startswith(".")
        expected = "w" if writes.match(words) else "r" if reads.match(words) else access
        if (size != length and not joined) or access != expected:
            wrong.append(f"{address:x}: {words}: {length} {access}")
    assert wrong[:20] == []
    assert sum(address not in theirs for address, _, _ in ours) < len(ours) / 500
