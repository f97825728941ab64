"""Misuses of glibc's heap, the census of it, and heaps with nothing wrong."""
import json
import random
import re
from pathlib import Path

import pytest

from support.causes import Programs
from support.commands import Argument, corewalk, need, run
from support.core_image import CoreImage
from support.crashes import crash, crash_emulated, dump_with_gdb, need_kernel_cores
from support.goals import sample_size
from support.newest import flags_for_glibc
from support.reports import Json, report, variable
from support.slim import slim
from support.toolchains import ALL_TOOLCHAINS, with_marks

FINDINGS = {"twice": "double_free", "free": "invalid_free", "over": "overflow",
            "stale": "use_after_free"}
GUILTY = """twice_small twice_fast twice_large twice_at_top twice_merged free_global free_local
    free_inside free_unaligned free_inside_mapped over_by_text over_by_zeros over_then_own
    over_by_nul over_by_letter over_top over_the_end over_a_pointer stale_read stale_call
    stale_write""".split()
INNOCENT = ["under", "under_by_ints", "stale_but_innocent", "wild_but_innocent"]
TYPICAL = ["twice_small", "twice_large", "free_inside", "over_by_text", "stale_read"]
# A tail call of free, or a load that is moved into the caller, leaves no trace of the pointer.
KEEPS_POINTERS = ("-O2", "-fno-optimize-sibling-calls", "-fno-ipa-sra")
OTHER_GLIBCS = [pytest.param(suite, marks=pytest.mark.guest) for suite in ("bullseye", "forky")]


@pytest.fixture(scope="module")
def programs(tmp_path_factory: pytest.TempPathFactory) -> Programs:
    return Programs(tmp_path_factory)


def bugs(programs: Programs, *flags: str, compiler: str = "") -> Path:
    return programs.get("heap_bugs.c", "-pthread", *flags, compiler=compiler)


def tenant(programs: Programs, *flags: str) -> Path:
    return programs.get("heap_census.cc", "-O1", "-pthread", *flags)


def crash_saying(program: Path, *arguments: str, **options: Json) -> tuple[Path, str]:
    """The core, and what the program wrote to its standard output."""
    need_kernel_cores()
    said = program.with_name("said")
    wrapper = program.with_name("wrapper")
    wrapper.write_text(f'#!/bin/sh\nexec {program} "$@" >{said}\n')
    wrapper.chmod(0o755)
    return crash(wrapper, *arguments, **options), said.read_text().strip()


def census(*arguments: Argument) -> Json:
    return json.loads(corewalk("heap", "--json", *arguments).stdout)


def judge(case: str, heap: Json, block: str | None = None) -> str:
    if heap is None:
        return "silent"
    is_right = case not in INNOCENT and heap["finding"] == FINDINGS[case.split("_")[0]]
    if block and "block" in heap:
        is_right &= heap["block"]["address"] == block
    return "right" if is_right else f"wrong: {heap}"


def verdicts(programs: Programs, program: Path, cases: list[str], *more: str) -> dict[str, str]:
    """Made without libc's debug file."""
    found = {}
    for case in cases:
        core, block = crash_saying(program, case, *more)
        analysis = report("--locals", "none", *programs.without_debug_files(program), core)
        found[case] = judge(case, analysis["crash"].get("heap"), block)
    return found


def expected(cases: list[str]) -> dict[str, str]:
    return {case: "silent" if case in INNOCENT else "right" for case in cases}


def test_each_misuse_is_found_and_nothing_else(programs: Programs) -> None:
    assert verdicts(programs, bugs(programs), GUILTY + INNOCENT) == expected(GUILTY + INNOCENT)


@pytest.mark.parametrize("flags, more", [
    ((), ("thread",)), (("-static",), ()), (KEEPS_POINTERS, ())])
def test_other_arenas_and_builds(programs: Programs, flags: tuple[str, ...],
                                 more: tuple[str, ...]) -> None:
    assert verdicts(programs, bugs(programs, *flags), TYPICAL, *more) == expected(TYPICAL)


@pytest.mark.plain_build
@pytest.mark.parametrize("suite", OTHER_GLIBCS)
def test_the_oldest_and_the_newest_glibc(programs: Programs, suite: str) -> None:
    """Their tcaches differ, and 2.31 has no safe-linking."""
    program = bugs(programs, *flags_for_glibc(suite))
    assert verdicts(programs, program, TYPICAL + INNOCENT[:1]) == expected(TYPICAL + INNOCENT[:1])


@pytest.mark.plain_build
@pytest.mark.parametrize("target", with_marks("s390x", "arm"))
def test_big_endian_and_32_bit_heaps(programs: Programs, target: str) -> None:
    program = bugs(programs, "-static", compiler=ALL_TOOLCHAINS[target].tool("gcc"))
    cases = ["twice_small", "over_by_text", "over_by_zeros", "under"]
    found = {case: judge(case, report(crash_emulated(target, program, case, stack="200000"),
                                      program)["crash"].get("heap")) for case in cases}
    assert found == expected(cases)


def test_a_freed_block_has_its_type_and_referrers(programs: Programs) -> None:
    core, block = crash_saying(bugs(programs), "stale_read")
    analysis = report(core)
    heap = analysis["crash"]["heap"]
    assert heap["block"] == {"address": block, "size": 40, "state": "free",
                             "type": "struct session"}
    assert {(each.get("expression"), each.get("function")) for each in heap["referrers"]} == {
        ("current", None), ("session", "balance_of"), (None, None)}
    assert [each for each in heap["referrers"] if "block" in each and "expression" not in each]
    assert variable(analysis, "balance_of.session")["freed"]
    assert re.search(f"session = {block} .*freed", corewalk(core).stdout)
    assert json.loads(corewalk("print", "--json", core, "current").stdout)["freed"]
    assert "freed" not in json.loads(corewalk("print", "--json", core, "holder").stdout)
    assert "a freed block of 40 bytes" in corewalk("--format", "sentry", core).stdout
    assert "<code>current</code> points into it" in corewalk("--format", "html", core).stdout
    explained = corewalk("explain", core, hex(int(block, 16) + 8)).stdout
    assert re.search("8 bytes into .*free", explained)


def test_an_overflow_shows_what_spilled(programs: Programs) -> None:
    core, block = crash_saying(bugs(programs), "over_by_text")
    heap = report(core)["crash"]["heap"]
    assert (heap["block"]["address"], heap["block"]["state"]) == (block, "allocated")
    assert heap["spill"]["bytes"].replace(" ", "") == "78" * 20 + "00"
    assert "x" * 20 in corewalk(core).stdout
    core, block = crash_saying(bugs(programs), "over_a_pointer")
    assert census(core)["block"]["address"] == block


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_the_census_agrees_with_mallinfo(programs: Programs, flags: tuple[str, ...]) -> None:
    core, said = crash_saying(tenant(programs, *flags), "known")
    found = census(core)
    free, cached = found["free"], found["cached"]
    # mallinfo2 counts each chunk's size field, and takes what a tcache holds to be in use.
    in_bins = free["bytes"] - cached["bytes"] + 8 * (free["count"] - cached["count"])
    assert [found["system_bytes"], in_bins, found["mapped"]["count"]] == [*map(int, said.split())]
    assert found["allocator"] == "glibc" and "finding" not in found and cached["count"] > 0
    assert sum(row["bytes"] for row in found["sizes"]) == found["allocated"]["bytes"]


def test_the_census_names_types_and_leaks(programs: Programs) -> None:
    core, _ = crash_saying(tenant(programs), "known")
    found = census(core)
    counts = {row["name"]: row["count"] for row in found["types"]}
    assert [counts[name] for name in ("Shape", "Circle", "Node")] == [200, 100, 300]
    leaked = {row["size"]: row["leaked"]["count"] for row in found["sizes"] if "leaked" in row}
    # A word that a returned call left on a stack may keep the last block of a loop alive.
    assert leaked.keys() == {792, 24} and 48 <= leaked[792] <= 50 and 100 <= leaked[24] <= 101
    for rows in (found["types"], found["sizes"]):
        assert rows == sorted(rows, key=lambda row: -int(row["bytes"]))
    assert re.search(rf"(?m)^Leaked .* in {sum(leaked.values())} blocks",
                     corewalk("heap", core).stdout)


@pytest.mark.sampled
@pytest.mark.parametrize("threads", ["1", "4"])
def test_threads_stopped_inside_malloc_give_no_finding(programs: Programs, threads: str) -> None:
    for _ in range(sample_size(3, 200)):
        core, _ = crash_saying(tenant(programs), "churn", threads)
        found = census(core)
        assert "finding" not in found and (found["allocated"]["count"] or found["busy"])
        assert "heap" not in report("--locals", "none", core)["crash"]


@pytest.mark.slow
def test_a_real_program_has_a_healthy_heap(tmp_path: Path) -> None:
    need("perl")
    perl = tmp_path / "perl"
    perl.symlink_to("/usr/bin/perl")
    script = '$h{$_} = "x" x ($_ % 900) for 1..9000; delete $h{$_ * 3} for 1..3000; kill 6, $$'
    found = census(dump_with_gdb(perl, "-e", script))
    assert "finding" not in found and "unread_bytes" not in found
    assert found["allocated"]["count"] > 6000 and found["leaked"]["count"] < 50


@pytest.mark.sampled
def test_a_garbled_heap_gives_a_census(programs: Programs, tmp_path: Path) -> None:
    core, _ = crash_saying(tenant(programs), "known")
    example = int(census(core)["types"][0]["example"], 16)
    image = CoreImage(core)
    (index,) = (i for i, (header, _) in enumerate(image.loads)
                if 0 <= example - header.address < header.file_size)
    header, content = image.loads[index]
    used = [at for at in range(0, len(content), 8) if any(content[at:at + 8])]
    for seed in range(sample_size(6, 500)):
        generator, garbled = random.Random(seed), bytearray(content)
        for at in generator.sample(used, generator.choice((1, 10, 300))):
            other = generator.choice(used)
            garbled[at:at + 8] = generator.choice(
                (content[other:other + 8], generator.randbytes(8), bytes(8), b"\xff" * 8))
        image.loads[index] = header, bytes(garbled)
        image.write(tmp_path / "core")
        found = census(tmp_path / "core")
        assert found["allocated"]["bytes"] + found["free"]["bytes"] <= found["system_bytes"]


@pytest.mark.parametrize("name, library", [("jemalloc", "libjemalloc.so.2"),
                                           ("tcmalloc", "libtcmalloc_minimal.so.4"),
                                           ("mimalloc", "libmimalloc.so.2")])
def test_another_allocator_is_named_and_not_read(programs: Programs, name: str,
                                                 library: str) -> None:
    if run("gcc", f"-print-file-name={library}").stdout.strip() == library:
        pytest.skip(f"{library} is not installed")
    core, _ = crash_saying(bugs(programs, f"-l:{library}"), "wild_but_innocent")
    assert census(core) == {"allocator": name, "unread_allocator": name}
    assert f"{name}, whose heap is not read" in corewalk("heap", core).stdout


def test_musl_is_named_and_not_read(programs: Programs) -> None:
    core, _ = crash_saying(bugs(programs, compiler="musl-gcc"), "wild_but_innocent")
    assert census(core)["unread_allocator"] == "musl"


def test_a_slim_core_is_refused_a_census(programs: Programs, tmp_path: Path) -> None:
    core, _ = crash_saying(bugs(programs), "stale_read")
    result = corewalk("heap", slim(core, tmp_path / "slim"), status=1)
    assert "a slim core has no heap" in result.stderr
