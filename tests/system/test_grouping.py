"""Thirty bugs in six builds: triage must make a group of each. With -s this prints the figures."""
import collections
import json
from pathlib import Path

import pytest

from support.causes import SMALL_STACK
from support.commands import corewalk
from support.crashes import build, dump_with_kernel

BUG_COUNT = 30
BUILDS = {"gcc-O0": ("g++", "-O0"), "gcc-O2": ("g++", "-O2"), "clang-O0": ("clang++", "-O0"),
          "clang-O2": ("clang++", "-O2"), "edited": ("g++", "-O2", "-DEDITED"),
          "symbols": ("g++", "-O2", "-g0")}
INPUTS = ["red", "/etc/shop.conf", "x", "colour", "7 days", "midnight"]


def crash_every_way(folder: Path) -> Path:
    cores = folder / "cores"
    cores.mkdir()
    for (name, (compiler, *flags)), text in zip(BUILDS.items(), INPUTS):
        program = build(folder / name, "many_bugs.cc", "-std=c++17", *flags, compiler=compiler)
        for bug in range(BUG_COUNT):
            core = dump_with_kernel(program.parent, *SMALL_STACK, program, str(bug), text)
            core.rename(cores / f"{bug}.{name}")
    return cores


def count_whole(bugs_by_group: list[list[str]]) -> int:
    """How many bugs have one group. No group may have two bugs."""
    assert [group for group in bugs_by_group if len(set(group)) > 1] == []
    return sum(len(group) == len(BUILDS) for group in bugs_by_group)


@pytest.mark.slow
@pytest.mark.plain_build
def test_one_group_for_each_bug(tmp_path: Path) -> None:
    cores, reports = crash_every_way(tmp_path), tmp_path / "reports.jsonl"
    output = corewalk("triage", "--json", "--locals", "none", "--reports", reports, cores).stdout
    groups = [json.loads(line) for line in output.splitlines()]
    members = [[Path(member).stem for member in group["members"]] for group in groups]
    by_signature = collections.defaultdict(list)
    for analysis in map(json.loads, reports.read_text().splitlines()):
        if analysis["modules"][0]["symbols"] == "dwarf":
            bug = analysis["process"]["command_line"].split()[1]
            by_signature[analysis["crash"]["signature"]].append(bug)
    assert all(len(set(bugs)) == 1 for bugs in by_signature.values())
    same = sum(len(bugs) == len(BUILDS) - 1 for bugs in by_signature.values())
    print(f"of {BUG_COUNT} bugs, {count_whole(members)} have one group, and {same} have one "
          "signature in all builds with debug information")
    assert count_whole(members) >= 0.95 * BUG_COUNT
    assert same >= 0.8 * BUG_COUNT
    assert all(not group["example"].endswith("symbols") for group in groups if group["count"] > 1)

    from_reports = corewalk("triage", "--json", reports).stdout.splitlines()
    assert [(each["signature"], each["count"]) for each in map(json.loads, from_reports)] == [
        (group["signature"], group["count"]) for group in groups]
