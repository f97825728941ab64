""".gdb_index and .debug_names spare a search some units, and change no answer."""
import random
import struct
from pathlib import Path

import pytest

from support.commands import corewalk, run
from support.elf_image import ElfImage
from support.indexed import TOOLCHAINS, indexed_core, indexed_program
from support.module_cases import build_id

pytestmark = pytest.mark.xdist_group("modules_indexes")

LISTED = {"Total": "41", "::shop::count": "6", "sizeof(shop::Cart)": "48"}
# An earlier unit declares these, and gdb 13 lists only that one.
DECLARED = {"shop::declared": "5", "table[2]": "3"}
OTHERS = ("late", "shop::GREEN", "shop::Cart::LIMIT", "sizeof(shop::Cart::Line)", "twice", "table",
          "overloaded", "*own", "shop::hidden->secret", "total", "count", "missing")


def answers(name: str, program: Path) -> tuple[str, str]:
    result = corewalk("print", indexed_core(name), "--exe", program,
                      *LISTED, *DECLARED, *OTHERS, status=1)
    return result.stdout, result.stderr.replace(str(program), "prog")


def reads_the_filler(name: str, program: Path, cache: Path) -> bool:
    asked = LISTED if name.startswith("gdb") else LISTED | DECLARED
    printed = corewalk("print", indexed_core(name), "--exe", program, "--cache-dir", cache, *asked)
    assert printed.stdout.splitlines() == [f"{text} = {value}" for text, value in asked.items()]
    return (cache / f"{build_id(program)}.names.findings").exists()


def section_of(name: str) -> bytes:
    image = ElfImage(indexed_program(name).read_bytes())
    return image.bytes_of(image.sections[TOOLCHAINS[name].section])


def with_section(name: str, contents: bytes, path: Path) -> Path:
    path.with_suffix(".section").write_bytes(contents)
    run("objcopy", f"--update-section={TOOLCHAINS[name].section}={path.with_suffix('.section')}",
        indexed_program(name), path)
    return path


@pytest.mark.parametrize("name", [
    pytest.param(name, marks=() if name == "clang-compressed" else pytest.mark.plain_build)
    for name in TOOLCHAINS])
def test_an_index_is_used_and_changes_no_answer(name: str, tmp_path: Path) -> None:
    program, plain = indexed_program(name), tmp_path / "plain"
    run("objcopy", f"--remove-section={TOOLCHAINS[name].section}", program, plain)
    assert not reads_the_filler(name, program, tmp_path / "with")
    assert reads_the_filler(name, plain, tmp_path / "without")
    expected = answers(name, plain)
    assert "late = 8" in expected[0] and "secret = 77" in expected[0]
    assert answers(name, program) == expected


def test_a_compressed_index_is_expanded_only_for_a_search(tmp_path: Path) -> None:
    """It is padded to the size at which the cache keeps it, which shows that it was expanded."""
    program = with_section("clang", section_of("clang") + bytes(300_000), tmp_path / "prog")
    run("objcopy", "--compress-debug-sections", program)
    kept = tmp_path / f"{build_id(program)}.debug_names.findings"
    corewalk(indexed_core("clang"), "--exe", program, "--locals", "none", "--cache-dir", tmp_path)
    assert not kept.exists()
    for _ in ("fills the cache", "reads it"):
        assert not reads_the_filler("clang", program, tmp_path)
        assert kept.exists()


@pytest.mark.plain_build
def test_version_9_of_gdb_index(tmp_path: Path) -> None:
    """It adds a table of shortcuts before the constant pool."""
    old = section_of("gdb")
    version, *starts, pool = struct.unpack_from("<6I", old)
    assert version == 8
    header = struct.pack("<7I", 9, *(start + 4 for start in starts), pool + 4, pool + 12)
    program = with_section("gdb", header + old[24:pool] + bytes(8) + old[pool:], tmp_path / "prog")
    assert not reads_the_filler("gdb", program, tmp_path / "cache")


@pytest.mark.plain_build
def test_debug_names_without_a_hash_table(tmp_path: Path) -> None:
    old = section_of("gdb-dwarf-5")
    header = struct.Struct("=I2H7I")
    length, *before, buckets, names, abbreviations, augmentation = header.unpack_from(old)
    start, size = header.size + augmentation + 4 * sum(before[2:]), 4 * (buckets + names)
    new = (header.pack(length - size, *before, 0, names, abbreviations, augmentation)
           + old[header.size:start] + old[start + size:])
    program = with_section("gdb-dwarf-5", new, tmp_path / "prog")
    assert not reads_the_filler("gdb-dwarf-5", program, tmp_path / "cache")


@pytest.mark.plain_build
@pytest.mark.parametrize("name, other", [("lld", "gold"), ("clang", "gdb-dwarf-5"),
                                         ("clang-compressed", "clang-compressed")])
def test_a_stale_or_damaged_index_changes_no_answer(name: str, other: str, tmp_path: Path) -> None:
    expected = answers(name, indexed_program(name))
    generator, intact = random.Random(1), section_of(name)
    damaged = bytes(generator.randrange(256) if generator.random() < 0.02 and at > 24 else byte
                    for at, byte in enumerate(intact))
    for contents in section_of(other)[:-9 if name == other else None], damaged:
        program = with_section(name, contents, tmp_path / "prog")
        assert answers(name, program) == expected
