"""corewalk cfi, against readelf and on call frame information that is rare or damaged."""
import json
import random
import re
import struct
from pathlib import Path
from typing import Any

import pytest

from support.commands import corewalk, need, run
from support.crashes import build
from support.toolchains import ALL_TOOLCHAINS, TOOLCHAINS, with_marks

Entry = dict[str, Any]
X86 = TOOLCHAINS["x86_64"]
ENTRY = re.compile(r"(\w+) (\w+) \w+ (?:CIE|FDE cie=(\w+) pc=(\w+)\.\.(\w+))")


def entries_of(path: Path, *options: str | Path) -> list[Entry]:
    entries: list[Entry] = json.loads(corewalk("cfi", "--json", *options, path).stdout)["entries"]
    return entries


def listing_of_readelf(path: Path) -> list[tuple[object, ...]]:
    """Each entry's header, and each instruction's name with the numbers or operations in it."""
    need("readelf")
    listing: list[tuple[object, ...]] = []
    for line in run("readelf", "--debug-dump=frames,no-follow-links", path).stdout.splitlines():
        if header := ENTRY.match(line):
            listing.append(tuple(int(number, 16) for number in header.groups() if number))
        elif line.startswith("  DW_CFA_"):
            line = line.replace("GNU_window_save", "AARCH64_negate_ra_state")
            plain, _, expression = line.partition("(DW_OP_")
            plain, _, location = re.sub(r"\(\w+\)", "", plain).partition(" to ")
            name, *operands = plain.replace(":", " ").split()
            listing.append((name, *map(int, re.findall(r"-?\d+", " ".join(operands))),
                            *([int(location, 16)] if location else []),
                            *re.findall(r"(?:^|DW_OP_)(\w+)", expression)))
    return listing


def listing_of_corewalk(path: Path) -> list[tuple[object, ...]]:
    numbers = ("register_number", "source_number", "offset", "delta", "size")
    listing: list[tuple[object, ...]] = []
    for entry in entries_of(path):
        assert "error" not in entry
        listing.append((entry["offset"], entry["length"]))
        if entry["kind"] == "fde":
            listing[-1] += (entry["cie"], int(entry["start"], 16), int(entry["end"], 16))
        listing += [(step["op"], *(step[key] for key in numbers if key in step),
                     *([int(step["location"], 16)] if "location" in step else []),
                     *re.findall(r"DW_OP_(\w+)", step.get("expression", "")))
                    for step in entry["instructions"]]
    return listing


def assert_same_as_readelf(path: Path, at_least: int) -> None:
    ours, theirs = listing_of_corewalk(path), listing_of_readelf(path)
    assert next((pair for pair in zip(ours, theirs) if pair[0] != pair[1]), None) is None
    assert len(ours) == len(theirs) >= at_least


@pytest.mark.parametrize("arch", with_marks(*TOOLCHAINS, "i386", "ppc64le", "riscv64"))
def test_the_c_library_reads_as_in_readelf(arch: str) -> None:
    assert_same_as_readelf(ALL_TOOLCHAINS[arch].library("libc.so.6"), 5000)


@pytest.mark.slow
def test_arm_tables_read_as_in_readelf() -> None:
    library = ALL_TOOLCHAINS["arm"].library("libc.so.6")
    ours, theirs = entries_of(library), run("readelf", "-u", library).stdout.split("\n\n")[1:]
    ours = [entry for entry in ours if entry["kind"] == "index"]
    assert len(ours) == len([text for text in theirs if text.strip()]) > 500
    for entry, text in zip(ours, theirs):
        assert re.split("[ :]", text)[0] == entry["start"] and "error" not in entry
        assert ("cantunwind" in text) == ("cannot_unwind" in entry)
        if "Personality routine" not in text:  # which readelf decodes only if it has a name
            assert [each["op"].lower() for each in entry["instructions"]] == re.findall(
                r"^  (?:0x\w\w +)+(.*)", text.lower(), re.M)


@pytest.mark.parametrize("flags", ["", "-fno-asynchronous-unwind-tables -fno-unwind-tables -gz"])
@pytest.mark.parametrize("arch", with_marks(*TOOLCHAINS, "i386", "ppc64le"))
def test_a_relocatable_file_reads_as_if_linked(tmp_path: Path, arch: str, flags: str) -> None:
    toolchain = ALL_TOOLCHAINS[arch]
    path = build(tmp_path, "frame_shapes.c", "-c", "-fno-pic", *toolchain.flags, *flags.split(),
                 compiler=toolchain.tool("gcc"))
    assert_same_as_readelf(path, 100)
    fde = next(entry for entry in entries_of(path) if entry.get("symbol") == "frame_of_5000")
    middle = (int(fde["start"], 16) + int(fde["end"], 16)) // 2
    row = json.loads(corewalk("cfi", "--json", path, hex(middle)).stdout)
    assert row["section"] == (".debug_frame" if flags else ".eh_frame")
    assert row["cfa"]["offset"] > 5000 or row["cfa"]["register"] in ("rbp", "ebp")


def test_an_address_is_refused_where_sections_overlap(tmp_path: Path) -> None:
    path = build(tmp_path, "frame_shapes.c", "-c", "-ffunction-sections")
    assert "link it first" in corewalk("cfi", path, "0x10", status=1).stderr
    assert not any("symbol" in entry for entry in entries_of(path))


@pytest.fixture
def rare_forms(tmp_path: Path) -> Path:
    return build(tmp_path, "cfi_forms.s", "-g0", "-static", "-nostdlib",
                 "-Wl,-Ttext=0x10000,-e,wide", compiler=X86.tool("gcc"))


def test_dwarf64_and_rare_instructions(rare_forms: Path) -> None:
    text = corewalk("cfi", rare_forms).stdout.replace("  DW_CFA_nop\n", "")
    assert "CIE 0x0, length 20, DWARF64, version 4" in text
    assert text.split("0x10040..0x30040 in odd\n")[1].split("\n")[:-1] == [
        f"  DW_CFA_{line}" for line in (
            "advance_loc1 6 to 0x10046", "advance_loc2 512 to 0x10246",
            "advance_loc4 65536 to 0x20246", "set_loc to 0x28040", "offset_extended reg99 cfa-16",
            "restore_extended reg99", "undefined rbx", "same_value rbx",
            "offset_extended_sf rbx cfa+16", "def_cfa_sf rbp+16", "def_cfa_offset_sf 32",
            "val_offset_sf rbx cfa+8", "GNU_args_size 16",
            "GNU_negative_offset_extended rbx cfa+16",
            "expression rbx (DW_OP_breg6 rbp-8; DW_OP_const1s -16)",
            "val_expression rbx (DW_OP_bregx xmm0+8; DW_OP_deref_size 4; DW_OP_plus_uconst 5)")]
    assert all(entry["dwarf64"] for entry in entries_of(rare_forms))


def test_the_row_at_an_address(rare_forms: Path) -> None:
    assert corewalk("cfi", rare_forms, "0x10004").stdout.splitlines() == [
        "0x10004 in wide, from .debug_frame",
        "  cfa             is rsp+32",
        "  return address  saved at cfa-8",
        "  rbx             saved at cfa-16",
        "  rbp             is cfa-24",
        "  rsp             is cfa+0",
        "  r12             is rax",
        "  unchanged       r13 r14 r15"]
    before = json.loads(corewalk("cfi", "--json", rare_forms, "0x10003").stdout)
    assert before["cfa"] == {"rule": "register", "register": "rsp", "register_number": 7,
                             "offset": 8}
    assert before["registers"]["rbx"] == {"rule": "same_value"}
    assert "no usable call frame" in corewalk("cfi", rare_forms, "0x10", status=1).stderr
    assert "not an address" in corewalk("cfi", rare_forms, "main", status=2).stderr


def test_debug_frame_in_a_separate_file(tmp_path: Path) -> None:
    path = build(tmp_path, "frame_shapes.c", "-shared", "-fPIC", "-nostdlib",
                 "-fno-asynchronous-unwind-tables", compiler=X86.tool("gcc"))
    objcopy = X86.tool("objcopy")
    before = [entry for entry in entries_of(path) if entry["section"] == ".debug_frame"]
    run(objcopy, "--only-keep-debug", "--compress-debug-sections", path, tmp_path / "a.debug")
    run(objcopy, "--strip-debug", "--remove-section=.eh_frame*",
        f"--add-gnu-debuglink={tmp_path / 'a.debug'}", path)
    assert entries_of(path) == before != []
    (tmp_path / "a.debug").unlink()
    assert "has no .eh_frame or .debug_frame" in corewalk("cfi", path).stderr


def test_aarch64_return_address_signing(tmp_path: Path) -> None:
    path = build(tmp_path, "frame_shapes.c", "-c", "-mbranch-protection=pac-ret+b-key",
                 compiler=TOOLCHAINS["aarch64"].tool("gcc"))
    assert_same_as_readelf(path, 100)
    text = corewalk("cfi", path).stdout
    assert '"zRB", signed with key B' in text and "DW_CFA_AARCH64_negate_ra_state\n" in text


def test_personality_and_lsda(tmp_path: Path) -> None:
    source = tmp_path / "catches.cc"
    source.write_text("void f(); int g() { try { f(); } catch (...) { return 1; } return 0; }\n")
    path = build(tmp_path, source, "-shared", "-fPIC")
    need("nm", "readelf")
    slot = re.search(r"(\w+) . DW.ref.__gxx_personality_v0", run("nm", path).stdout)
    table = re.search(r"gcc_except_table +\w+ +(\w+)", run("readelf", "-SW", path).stdout)
    assert slot and table
    entries = entries_of(path)
    cie = next(entry for entry in entries if entry.get("augmentation") == "zPLR")
    assert cie["personality"] == hex(int(slot[1], 16))
    assert cie["personality_encoding"] == "indirect pcrel sdata4"
    assert [entry["lsda"] for entry in entries if "lsda" in entry] == [hex(int(table[1], 16))]


class Damageable:
    """A library whose .eh_frame can be overwritten."""

    def __init__(self, directory: Path) -> None:
        self.path = build(directory, "frame_shapes.c", "-shared", "-fPIC", "-nostdlib",
                          compiler=X86.tool("gcc"))
        self.image = self.path.read_bytes()
        self.entries = entries_of(self.path)
        found = re.search(r"\.eh_frame +\w+ +\w+ (\w+) (\w+)",
                          run("readelf", "-SW", self.path).stdout)
        assert found
        self.start, self.size = int(found[1], 16), int(found[2], 16)

    def damage(self, changes: dict[int, bytes]) -> None:
        image = bytearray(self.image)
        for offset, data in changes.items():
            image[self.start + offset:self.start + offset + len(data)] = data
        self.path.write_bytes(image)


@pytest.fixture(scope="module")
def library(tmp_path_factory: pytest.TempPathFactory) -> Damageable:
    return Damageable(tmp_path_factory.mktemp("cfi"))


@pytest.mark.xdist_group("cfi")
@pytest.mark.parametrize("at, data, problem", [
    (0, struct.pack("<I", 0x7fffffff), "runs past the end of the section"),
    (0, struct.pack("<I", 0xffffffff), "runs past the end of the section"),
    (0, struct.pack("<I", 0), "too short"),
    (0, struct.pack("<I", 6), "cut short"),
    (4, struct.pack("<I", 0x12345678), "leads to no CIE"),
    (16, b"\x7f", "cut short"),
    (17, b"\x3f", "instruction 0x3f at"),
    (17, b"\x0f\x7f", "runs past the end of the entry"),
    (17, b"\x0f\x01\x01", "expression that cannot be read")])
def test_a_malformed_entry_is_reported_and_the_rest_printed(library: Damageable, at: int,
                                                            data: bytes, problem: str) -> None:
    offset = library.entries[3]["offset"]
    library.damage({offset + at: data})
    found = entries_of(library.path)
    assert found[3]["offset"] == offset and problem in found[3]["error"]
    assert found[:3] + found[4:] == library.entries[:3] + library.entries[4:]
    result = corewalk("cfi", library.path)
    assert f"malformed entry at {offset:#x}: " in result.stdout
    assert "1 malformed entry" in result.stderr


@pytest.mark.xdist_group("cfi")
def test_entries_inside_an_overlong_one_are_found(library: Damageable) -> None:
    entry = library.entries[3]
    library.damage({entry["offset"]: struct.pack("<I", entry["length"] + 44)})
    found = entries_of(library.path)
    assert [each for each in found[4:] if "error" not in each] == library.entries[4:]


@pytest.mark.xdist_group("cfi")
def test_random_damage_always_gives_a_listing(library: Damageable) -> None:
    generator = random.Random(4)
    malformed = 0
    for _ in range(60):
        library.damage({generator.randrange(library.size): generator.randbytes(1)
                        for _ in range(generator.randint(1, 30))})
        malformed += sum("error" in entry for entry in entries_of(library.path))
        assert corewalk("cfi", library.path).stdout.replace("\n", "").isprintable()
    assert malformed > 60
