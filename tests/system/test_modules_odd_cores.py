"""What other linkers and dumpers do must not make a right file, or a sound pointer, look wrong."""
import struct
from pathlib import Path

import pytest

from support.commands import corewalk
from support.crashes import build, crash, dump_with_gdb, need_kernel_cores
from support.module_cases import (NT_FILE, assert_complete, build_id, build_whole,
                                  build_with_library, module, place)
from support.reports import report, variable

PAGE, PT_LOAD, PT_NOTE = 4096, 1, 4


def lay_out_as_go_does(program: Path) -> None:
    """The section table goes into the first load's page, and no PT_NOTE covers the build ID."""
    data = bytearray(program.read_bytes())
    headers, table = struct.unpack_from("<QQ", data, 32)
    header_count, _, section_count = struct.unpack_from("<HHH", data, 56)
    types = {at: struct.unpack_from("<I", data, at)[0]
             for at in range(headers, headers + 56 * header_count, 56)}
    for at in (at for at in types if types[at] == PT_NOTE):
        struct.pack_into("<I", data, at, 0)
    load = min(at for at in types if types[at] == PT_LOAD)
    start = PAGE - 64 * section_count
    assert struct.unpack_from("<Q", data, load + 32)[0] <= start and not any(data[start:PAGE])
    data[start:PAGE] = data[table:table + 64 * section_count]
    struct.pack_into("<Q", data, 40, start)
    struct.pack_into("<QQ", data, load + 32, PAGE, PAGE)
    program.write_bytes(data)


@pytest.mark.parametrize("identity", ["none", "sha1"])
def test_a_section_table_in_the_first_page(tmp_path: Path, identity: str) -> None:
    program = build_whole(tmp_path / "bin", "-gz", "-no-pie", f"-Wl,--build-id={identity}")
    digits = build_id(program) if identity != "none" else None
    lay_out_as_go_does(program)
    core = crash(program)
    assert_complete(analysis := report(core))
    assert (module(analysis, "prog")["status"], analysis["warnings"]) == ("matched", [])
    program.rename(place(tmp_path / "kept/old"))
    assert module(report(core), "prog").get("build_id") == digits


@pytest.mark.parametrize("factor", [PAGE, 3], ids=["in bytes", "wrong"])
def test_odd_offsets_in_the_list_of_files(tmp_path: Path, factor: int) -> None:
    need_kernel_cores()
    core = crash(build_with_library(tmp_path))
    expected = report(core)
    data = bytearray(core.read_bytes())
    note = data.index(struct.pack("<I", NT_FILE) + b"CORE\0") + 12
    for index in range(struct.unpack_from("<Q", data, note)[0]):
        at = note + 16 + 24 * index + 16
        struct.pack_into("<Q", data, at, struct.unpack_from("<Q", data, at)[0] * factor)
    core.write_bytes(data)
    assert_complete(analysis := report(core))
    assert analysis == expected


def test_gcore_leaves_out_memory_that_pointers_may_use(tmp_path: Path) -> None:
    core = dump_with_gdb(build(tmp_path, "modules_memory.c"))
    analysis = report(core)
    assert [name for name in ("secret", "freed", "small", "wild")
            if "bad_pointer" in variable(analysis, f"main.{name}")] == ["freed", "small", "wild"]
    addresses = [variable(analysis, f"main.{name}")["value"] for name in ("secret", "freed")]
    secret, freed = corewalk("explain", core, *addresses).stdout.splitlines()
    assert ("MADV_DONTDUMP" in secret, "MADV_DONTDUMP" in freed) == (True, False)
