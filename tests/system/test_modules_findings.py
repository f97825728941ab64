"""What the cache keeps of searches is used again, and changes no answer."""
import random
import shutil
from pathlib import Path

import pytest

from support.commands import Argument, corewalk, need, run
from support.crashes import build, crash
from support.module_cases import build_id
from support.shared import made_once

pytestmark = pytest.mark.xdist_group("modules_findings")

# Nothing is kept unless it took 256 KiB of DWARF to find. Long names make that quick to compile.
STEM, COUNT, UNITS = "n" * 3000, 100, 3
UNIT = """
namespace part{unit} {{
enum {{ {enumerators} }} kept;
int {variables};
struct Item {{ int id; }};
Item *current;
__attribute__((noinline)) int read(Item *item) {{ return current->id + !item; }}
__attribute__((noinline)) int pass(int seed) {{
    struct Padding {{ int {members}; }};
    static Padding *volatile padding;
    asm volatile(".rept 16000\\n.loc 1 1\\nnop\\n.loc 1 9000\\nnop\\n.endr");
    return read((Item *)padding) + seed;
}}
}}
int enter{unit}(int seed) {{ return part{unit}::pass(seed + {unit}) + 1; }}
"""
MAIN = """
int enter0(int), enter1(int), enter2(int);
int main(int count, char **) { return (count == 1 ? enter0 : count == 2 ? enter1 : enter2)(7) + 1; }
"""


class Case:
    """A program with a core for each of its large units."""

    def __init__(self) -> None:
        directory = made_once(self.make)
        self.program = directory / "prog"
        self.cores = [directory / f"{unit}.core" for unit in range(UNITS)]
        self.reports = [report(core, "--no-cache") for core in self.cores]

    @staticmethod
    def make(directory: Path) -> None:
        for unit in range(UNITS):
            (directory / f"{unit}.cc").write_text(UNIT.format(
                unit=unit,
                enumerators=", ".join(f"{STEM}{unit}_{i} = {unit * COUNT + i}"
                                      for i in range(COUNT)),
                variables=", ".join(f"v{i}" for i in range(4600)),
                members=", ".join(f"{STEM}{i}" for i in range(COUNT))))
        (directory / "main.cc").write_text(MAIN)
        program = build(directory, directory / "main.cc", *sorted(directory.glob("?.cc")), "-O1",
                        "-fno-merge-debug-strings", "-gno-variable-location-views")
        for unit in range(UNITS):
            crash(program, *["x"] * unit).rename(directory / f"{unit}.core")


@pytest.fixture(scope="module")
def case() -> Case:
    return Case()


def report(core: Path, *options: Argument) -> str:
    return corewalk("--json", "--locals", "all", core, *options).stdout


def entries(cache: Path, program: Path) -> dict[str, Path]:
    return {path.suffixes[0][1:]: path for path in cache.glob(f"{build_id(program)}.*.findings")}


def inodes(cache: Path, program: Path) -> dict[str, int]:
    """A finding that is not recalled is found again, and then its entry is replaced."""
    return {topic: path.stat().st_ino for topic, path in entries(cache, program).items()}


def check_enumerators(case: Case, cache: Path, chosen: list[tuple[int, int]]) -> None:
    asked = [f"part{unit}::{STEM}{unit}_{i} + 0" for unit, i in chosen]
    assert corewalk("print", case.cores[0], "--cache-dir", cache, *asked).stdout.splitlines() == [
        f"{text} = {unit * COUNT + i}" for text, (unit, i) in zip(asked, chosen)]


def test_the_findings_of_other_cores_are_added_to_and_used_again(case: Case,
                                                                 tmp_path: Path) -> None:
    for unit in (2, 0, 1):
        assert f"part{unit}::read" in case.reports[unit]
        assert report(case.cores[unit], "--cache-dir", tmp_path) == case.reports[unit]
    kept = inodes(tmp_path, case.program)
    assert set(kept) >= {"functions", "children", "calls", "lines", "globals"}
    for core, expected in zip(case.cores, case.reports):
        assert report(core, "--cache-dir", tmp_path) == expected
        assert inodes(tmp_path, case.program) == kept


@pytest.mark.plain_build
def test_names_are_kept(case: Case, tmp_path: Path) -> None:
    generator = random.Random(1)
    check_enumerators(case, tmp_path, [(UNITS - 1, 0)])
    kept = inodes(tmp_path, case.program)["names"]
    check_enumerators(case, tmp_path, [(generator.randrange(UNITS), generator.randrange(COUNT))
                                       for _ in range(20)])
    assert inodes(tmp_path, case.program)["names"] == kept


@pytest.mark.plain_build
def test_damaged_and_foreign_entries_are_replaced(case: Case, tmp_path: Path) -> None:
    def check() -> None:
        assert report(case.cores[1], "--cache-dir", tmp_path) == case.reports[1]
        check_enumerators(case, tmp_path, [(UNITS - 1, 5)])

    check()
    paths = list(entries(tmp_path, case.program).values())
    sizes = [path.stat().st_size for path in paths]
    generator = random.Random(1)
    for attempt in range(3):
        contents = [path.read_bytes() for path in paths]
        for path, own, other in zip(paths, contents, contents[1:] + contents):
            position = generator.randrange(len(own) - 100)
            flipped = own[:position] + bytes([own[position] ^ 4]) + own[position + 1:]
            path.write_bytes((flipped, own[:position], other)[attempt])
        before = inodes(tmp_path, case.program)
        for path in paths:  # so that no new entry gets an old one's inode
            path.with_suffix(f".old{attempt}").hardlink_to(path)
        check()
        assert not before.items() & inodes(tmp_path, case.program).items()
        assert [path.stat().st_size for path in paths] == sizes


@pytest.mark.plain_build
def test_findings_are_not_used_for_a_file_that_dwz_has_rewritten(case: Case,
                                                                 tmp_path: Path) -> None:
    need("dwz")
    program, twin = (shutil.copy(case.program, tmp_path / name) for name in ("prog", "twin"))
    options = ("--exe", program, "--cache-dir", tmp_path / "cache")
    asked = ("print", case.cores[0], f"part2::{STEM}2_9 + 0", "sizeof(part1::Item)", *options)
    answers = corewalk(*asked).stdout
    report(case.cores[2], *options)
    run("dwz", "-m", tmp_path / "shared", program, twin)
    expected = report(case.cores[2], *options, "--no-cache")
    for _ in range(2):
        assert report(case.cores[2], *options) == expected
        assert corewalk(*asked).stdout == answers


@pytest.mark.plain_build
def test_the_units_that_aranges_lacks_are_kept(tmp_path: Path) -> None:
    (tmp_path / "filler.c").write_text(
        f"__attribute__((used)) static int {'n' * 4000}(void) {{ return 1; }}")
    filler = build(tmp_path, tmp_path / "filler.c", "-c", "-fno-merge-debug-strings", name="f.o")
    (tmp_path / "main.c").write_text("int main(void) { return *(volatile int *)0; }")
    program = build(tmp_path, tmp_path / "main.c", *[filler] * 80)
    run("objcopy", "--remove-section=.debug_aranges", program)
    core, cache = crash(program), tmp_path / "cache"
    expected = report(core, "--no-cache")
    assert "main.c" in expected and report(core, "--cache-dir", cache) == expected
    kept = inodes(cache, program)["units"]
    assert report(core, "--cache-dir", cache) == expected
    assert inodes(cache, program)["units"] == kept
