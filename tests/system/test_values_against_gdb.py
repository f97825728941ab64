"""Our values beside gdb's. Run with -rP for the counts."""
import pytest

from support.crashes import shared_core
from support.gdb_values import Tally, compare, true_value
from support.reports import frames, report
from support.shared import saved
from support.value_programs import core_of, generate_chain


def check(tally: Tally, least: int) -> None:
    print(tally)
    assert tally.is_good(least)


C_BUILDS = ("gcc -O0", "gcc -O2", "gcc -O2 -flto", "clang -O0", "clang -O2",
            "clang -O2 -flto -fuse-ld=lld")
WITHOUT_LIBC = ("-iex", "set debug-file-directory")  # gdb then starts ten times sooner


@pytest.mark.parametrize("command", [
    *C_BUILDS, "g++ -O0",
    *(pytest.param(command, marks=pytest.mark.slow) for command in (
        "g++ -O2 -fdebug-types-section", "g++ -O2 -flto", "clang++ -O0",
        "clang++ -O2 -flto -fuse-ld=lld"))])
def test_programs(command: str) -> None:
    check(compare(core_of(command), *WITHOUT_LIBC), 80)


@pytest.mark.parametrize("command", C_BUILDS)
def test_generated_call_chains(command: str) -> None:
    compiler, *flags = command.split()
    core = shared_core(saved("chain.c", generate_chain(seed=1, length=60)), *flags,
                       compiler=compiler)
    tally = compare(core, *WITHOUT_LIBC)
    check(tally, 150)
    assert not tally.compiler_wrong and (compiler == "clang" or not tally.gdb_lucky)
    for frame in frames(report(core)):  # including those that gdb does not show
        for node in frame.get("variables", []):
            truth = true_value(frame["function"], node["name"])
            shown = {each["value"] for each in node.get("children", [node]) if "value" in each}
            assert truth is None or shown <= {str(truth)}, (frame["function"], node)
