"""Valid but hostile inputs, at and past the limits of docs/performance.md."""
import resource
import struct
from pathlib import Path

import pytest

from support.commands import Argument, Result, corewalk, run
from support.core_image import (NT_FILE, NT_PRSTATUS, PROGRAM_HEADER, PT_NOTE, CoreImage, Note,
                                committed_core)
from support.crashes import build, crash, dump_with_kernel
from support.elf_image import ElfImage
from support.module_cases import CHAIN, build_whole
from support.paths import BUILD, PLAIN_BUILD
from support.reports import frame, functions, parse_report, report, variable, warning_codes


def bounded(*arguments: Argument, status: int = 0) -> Result:
    """Quadratic work on these inputs would take hours, and is stopped."""
    def set_limits() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
        if BUILD == PLAIN_BUILD:
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    return corewalk(*arguments, status=status, preexec_fn=set_limits)


def test_too_many_segments(tmp_path: Path) -> None:
    core, _ = committed_core(tmp_path)
    data = bytearray(core.read_bytes())
    struct.pack_into("<Q", data, 40, len(data))
    struct.pack_into("<H", data, 56, 0xffff)
    core.write_bytes(data + struct.pack("<44xI16x", (1 << 22) + 1))
    assert "the limit is 4194304" in bounded(core, status=1).stderr


def test_overlapping_notes_count_each_time(tmp_path: Path) -> None:
    core, _ = committed_core(tmp_path)
    header, count = bytearray(core.read_bytes()[:64]), 20000
    struct.pack_into("<H", header, 56, count)
    core.write_bytes(header + PROGRAM_HEADER.pack(PT_NOTE, 0, 64, 0, 0, 1 << 20, 0, 4) * count)
    assert "of notes" in bounded(core, status=1).stderr


@pytest.mark.plain_build
def test_too_many_threads(tmp_path: Path) -> None:
    core, program = committed_core(tmp_path)
    image = CoreImage(core)
    status = next(note for note in image.notes if note.type == NT_PRSTATUS)
    image.notes += [Note(b"CORE", NT_PRSTATUS, status.data[:36])] * ((1 << 18) + 4)
    assert "past the limit of 262144" in bounded(image.write(core), program).stdout


@pytest.mark.slow
@pytest.mark.plain_build
def test_too_many_frames(tmp_path: Path) -> None:
    program = build(tmp_path, "long_report.c", "-DDEPTH=4200000")
    core = dump_with_kernel(tmp_path, "bash", "-c", f"ulimit -s 262144; exec {program}")
    [thread] = report("--locals", "none", core)["threads"]
    assert (thread["stop_reason"], thread["frame_count"]) == ("frame_limit", 1 << 22)


def test_too_many_notes_of_one_thread(tmp_path: Path) -> None:
    core, program = committed_core(tmp_path)
    whole, image = report(core, program), CoreImage(core)
    image.notes += [Note(b"LINUX", 0x7777, b"")] * 100000
    assert report(image.write(core), program)["threads"] == whole["threads"]


@pytest.mark.parametrize("distinct", [1, 1 << 30])
def test_very_many_mappings(tmp_path: Path, distinct: int) -> None:
    core, program = committed_core(tmp_path)
    expected, image, added = functions(report(core, program)), CoreImage(core), 100000
    note = next(note for note in image.notes if note.type == NT_FILE)
    count, page = struct.unpack_from("<QQ", note.data)
    end = 16 + 24 * count
    note.data = b"".join([
        struct.pack("<QQ", count + added, page), note.data[16:end],
        *(struct.pack("<QQQ", (1 << 40) + i * 8192, (1 << 40) + i * 8192 + 4096, 0)
          for i in range(added)),
        note.data[end:], *(b"/absent/%d.so\0" % (i % distinct) for i in range(added))])
    text = bounded(image.write(core), program).stdout
    assert all(str(name) in text for name in expected)


@pytest.mark.parametrize("claimed", [1 << 20, 1 << 34, 1 << 63, (1 << 64) - 1])
def test_a_giant_size_in_a_compressed_section(tmp_path: Path, claimed: int) -> None:
    program = build_whole(tmp_path, "-gz")
    core, data = crash(program), bytearray(program.read_bytes())
    struct.pack_into("<Q", data, ElfImage(bytes(data)).sections[".debug_info"].offset + 8, claimed)
    program.write_bytes(data)
    analysis = parse_report(bounded("--json", core).stdout)
    assert "debug_file_unusable" in warning_codes(analysis) and functions(analysis)[:3] == CHAIN


def crash_source(directory: Path, text: str) -> Path:
    (directory / "source.c").write_text(text)
    return crash(build(directory, directory / "source.c"))


def test_very_deep_blocks(tmp_path: Path) -> None:
    blocks = "".join(f"{{ int v{i} = {i};" for i in range(600))
    core = crash_source(tmp_path, f"int main(void) {blocks} *(volatile int *)8 = 1; {'}' * 600}")
    names = {each["name"] for each in frame(report(core), "main")["variables"]}
    assert {"v0", "v400", "v599"} <= names


def test_very_deep_and_very_wide_types(tmp_path: Path) -> None:
    deep = "".join(f"struct d{i + 1} {{ struct d{i} in; }};" for i in range(300))
    wide = "".join(f"union w{i + 1} {{ union w{i} a, b, c, d; }};" for i in range(9))
    core = crash_source(tmp_path, f"""struct d0 {{ int x; }}; union w0 {{ int x; }}; {deep} {wide}
        int main(void) {{ struct d300 deep; union w9 wide; int last = 7;
                          *(volatile int *)8 = 1; }}""")
    output = bounded("--json", "--max-depth", "64", core).stdout
    assert len(output) < 4 << 20
    assert '"name":"last","role":"local","type":"int","status":"ok"' in output


def test_types_that_refer_to_themselves(tmp_path: Path) -> None:
    """Each DW_AT_type of a pointer, typedef, qualifier, array or member names its own DIE."""
    core = crash_source(tmp_path, """typedef const int number; struct box { number in[2]; };
        int main(void) { number a = 1, *b = &a, c[2] = {0}; struct box d = {0}; long last = 7;
                         *(volatile int *)8 = 1; }""")
    program = tmp_path / "prog"
    data = bytearray(program.read_bytes())
    start, die, bent = ElfImage(bytes(data)).sections[".debug_info"].offset, 0, 0
    for words in map(str.split, run("readelf", "--debug-dump=info", program).stdout.splitlines()):
        if "Abbrev" in words and words[0].endswith(">:"):
            die = 0 if "(DW_TAG_variable)" in words else int(words[0].split("<")[2][:-2], 16)
        elif die and "DW_AT_type" in words:
            struct.pack_into("<I", data, start + int(words[0][1:-1], 16), die)
            bent += 1
    assert bent >= 5
    program.write_bytes(data)
    analysis = parse_report(bounded("--json", core).stdout)
    assert variable(analysis, "main.last")["value"] == "7"
    assert variable(analysis, "main.a")["status"] == "unsupported"
