"""Random programs, each with one core that is read again with less and less of its files.

The stack that CFI gives is the truth. No other method may report a frame that is not in it, or
leave one out without saying that it scanned.
"""
import os
import random
import re
from pathlib import Path

import pytest

from support.commands import need, run
from support.crashes import build
from support.paths import PROGRAMS
from support.reports import Json, frames, report
from support.stacks import core_of, need_x86_64
from support.toolchains import ALL_TOOLCHAINS, with_marks

CALLS = ["{callee}(n)", "{callee}(n)", "{callee}_pointer(n)", "{callee}_by_jump(n)"]
NOISE = ["", "n += dead_outer(n);", 'n += snprintf(text, sizeof text, "%d %f", n, 0.5);']
FRAMES = ["volatile char pad[{size}];", "volatile char *pad = __builtin_alloca({size} + (n & 8));",
          "volatile char pad[{size}] __attribute__((aligned(64)));"]


def random_program(chance: random.Random) -> str:
    lines = ['#include "unwind_common.h"', "#include <stdio.h>", "static char text[64];"]
    callee = "fault"
    for index in range(12):
        frame = chance.choices(FRAMES, [6, 1, 1])[0].format(size=chance.choice([1, 40, 300, 3000]))
        call = chance.choice(CALLS).format(callee=callee)
        lines += [f"int (*volatile {callee}_pointer)(int) = {callee};",
                  f"OPAQUE int {callee}_by_jump(int n) {{ return {callee}(n + 1); }}",
                  f"OPAQUE int f{index}(int n)",
                  f"{{ {frame} pad[0] = 1; {chance.choice(NOISE)} return {call} + pad[0] + n; }}"]
        callee = f"f{index}"
    return "\n".join([*lines, f"int main(int n, char **v) {{ return {callee}(n) + !v; }}", ""])


def machine_frames(analysis: Json) -> list[Json]:
    return [each for each in frames(analysis) if each["kind"] in ("normal", "signal")]


def check_against(truth: list[str], found: list[Json]) -> None:
    assert [each["pc"] for each in found if each["pc"] not in truth] == []
    positions = [truth.index(each["pc"]) for each in found]
    for before, position, each in zip(positions, positions[1:], found[1:]):
        assert position == before + 1 or (position > before and each["trust"] == "scan"), each


def functions_with_cfa_in_memory(program: Path) -> set[str]:
    """gcc for x86 may realign the stack before it saves anything, and then store the CFA in the
    frame. Prologue analysis knows a CFA only as a register plus an offset, so it gives up there."""
    entries = run("readelf", "--debug-dump=frames,no-follow-links", program).stdout.split("\n\n")
    starts = {start for entry in entries if re.search(r"def_cfa_expression.*DW_OP_deref", entry)
              for start in re.findall(r" pc=(\w+)", entry)}
    symbols = re.findall(r": (\w+) .* FUNC .* (\S+)\n", run("readelf", "-sW", program).stdout)
    return {name for address, name in symbols if address in starts}


TARGETS = ["x86_64", "musl", "aarch64", "s390x", "i386", "arm", "ppc64le"]
# Stacks whose leftovers once passed for frames.
HARD_SEEDS = [("x86_64", 113), ("x86_64", 404), ("musl", 112), ("musl", 273), ("s390x", 31)]
SEEDS = range(int(os.environ.get("COREWALK_UNWIND_SEEDS", "3")))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("target", with_marks(*TARGETS))
def test_less_information_never_gives_a_false_frame(tmp_path: Path, target: str, seed: int) -> None:
    check_with_less_and_less(tmp_path, target, seed)


@pytest.mark.parametrize("target, seed", HARD_SEEDS)
def test_convincing_leftovers(tmp_path: Path, target: str, seed: int) -> None:
    check_with_less_and_less(tmp_path, target, seed)


def test_a_stack_realigned_before_the_first_save(tmp_path: Path) -> None:
    check_with_less_and_less(tmp_path, "x86_64", 1003)


def check_with_less_and_less(tmp_path: Path, target: str, seed: int) -> None:
    chance = random.Random(f"{target} {seed}")
    native = target in ("x86_64", "musl")
    if native:
        need_x86_64()
    prefix = "" if native else f"{ALL_TOOLCHAINS[target].triple}-"
    need(f"{prefix}objcopy")
    (tmp_path / "prog.c").write_text(random_program(chance))
    chain = "-mbackchain" if target == "s390x" else "-fno-omit-frame-pointer"
    flags = [chance.choice(["-O0", "-O2", "-O2", "-Os"]),
             chance.choice([chain, "-fomit-frame-pointer"]), *([] if native else ["-static"])]
    program = build(tmp_path, tmp_path / "prog.c", f"-I{PROGRAMS}", "-Wl,--build-id", *flags,
                    compiler="musl-gcc" if target == "musl" else f"{prefix}gcc")
    core = core_of(target, program)

    def read() -> list[Json]:
        return machine_frames(report("--locals", "none", core, *[program] * program.exists()))

    complete = read()
    truth = [each["pc"] for each in complete]
    up_to_main = [each.get("function") for each in complete].index("main") + 1
    assert up_to_main >= 14
    realigning = functions_with_cfa_in_memory(program)

    run(f"{prefix}objcopy", "--strip-debug", "--rename-section=.eh_frame=.gone", "-R",
        ".eh_frame_hdr", program)
    by_prologue = read()
    check_against(truth, by_prologue)
    assert [each["pc"] for each in by_prologue[:up_to_main]] == truth[:up_to_main]
    for callee, caller in zip(by_prologue, by_prologue[1:up_to_main]):
        assert caller["trust"] != "scan" or callee["function"] in realigning, caller

    run(f"{prefix}objcopy", "--strip-all", program)
    check_against(truth, read())
    if native:
        program.unlink()
        check_against(truth, read())


@pytest.mark.parametrize("target", ["x86_64", "aarch64", "s390x"])
def test_a_shuffled_stack_still_gives_a_report(tmp_path: Path, target: str) -> None:
    """Words of the live stack are copied over one another, which makes plausible nonsense."""
    chance = random.Random(target)
    if target == "x86_64":
        need_x86_64()
    (tmp_path / "prog.c").write_text(random_program(chance))
    program = build(tmp_path, tmp_path / "prog.c", f"-I{PROGRAMS}", "-O0", "-static",
                    compiler=f"{target}-linux-gnu-gcc")
    core = core_of(target, program)
    truth = machine_frames(report("--locals", "none", core, program))
    original = core.read_bytes()
    pcs = [int(each["pc"], 16) for each in (truth[2], truth[-2])]
    inner, outer = (pc.to_bytes(8, "big" if target == "s390x" else "little") for pc in pcs)
    start, end = original.rindex(inner), original.rindex(outer)
    slots = [at for at in range(start, end + 8, 8) if any(original[at:at + 8])]
    changed = 0
    for _ in range(4 * len(SEEDS)):
        data = bytearray(original)
        # Few of the slots are return addresses, so chance alone may never hit one.
        victims = [chance.choice([start, end]), *chance.sample(slots, 11)]
        for source, to in zip(chance.sample(slots, 12), victims):
            data[to:to + 8] = original[source:source + 8]
        core.write_bytes(data)
        found = machine_frames(report(core, program))
        assert found[0]["pc"] == truth[0]["pc"]
        changed += [each["pc"] for each in found] != [each["pc"] for each in truth]
    assert changed
