"""Loading cores: process facts, wrong files, damage and size."""
import os
import struct
from pathlib import Path

import pytest

from support.commands import corewalk, run
from support.core_image import (NT_FILE, NT_PRSTATUS, PT_LOAD, CoreImage, Note, ProgramHeader,
                                committed_core)
from support.crashes import build, crash, dump_with_kernel
from support.paths import COREWALK
from support.reports import functions, own_functions, report, warning_codes

DEMO_FRAMES = ["discount", "order_total", "checkout", "main"]


def refusal(path: Path) -> str:
    result = corewalk(path, status=1)
    assert result.stdout == "" and result.stderr.count("\n") == 1 and path.name in result.stderr
    return result.stderr


@pytest.mark.parametrize("target, stack_pointer, float_register", [
    ("x86_64", "rsp", "xmm0"), ("aarch64", "sp", "v0"), ("s390x", "r15", "f0"),
    ("s390", "r15", "f0")])
def test_process_facts(tmp_path: Path, target: str, stack_pointer: str,
                       float_register: str) -> None:
    analysis = report(*committed_core(tmp_path, target))
    process, thread = analysis["process"], analysis["threads"][0]
    assert (process["arch"], process["name"], process["uid"]) == (target, "demo", 0)
    assert process["executable"] == f"/opt/corpus/{target}/none/demo"
    assert process["pid"] == thread["tid"] == analysis["crash"]["tid"] > 1
    assert (analysis["crash"]["signal"], analysis["crash"]["code"]) == ("SIGSEGV", "SEGV_MAPERR")
    assert {stack_pointer, float_register} <= set(thread["registers"])


@pytest.mark.parametrize("content, words", [
    (b"", "is empty"),
    (b"hello\n", "not an ELF core"),
    (b"MDMP\x93\xa7\0\0" + bytes(100), "minidump"),
    (b"KDUMP   " + bytes(100), "kernel vmcore"),
    (b"makedumpfile\0\0\0\0", "kernel vmcore"),
    (b"ProblemType: Crash\n", "apport-unpack"),
    (b"\x7fELF\2\1\1", "truncated inside its ELF header"),
    (b"\x7fELF\7" + bytes(100), "no valid class"),
])
def test_other_files_are_named(tmp_path: Path, content: bytes, words: str) -> None:
    (tmp_path / "thing").write_bytes(content)
    assert words in refusal(tmp_path / "thing")


def test_missing_file_folder_and_executable(tmp_path: Path) -> None:
    assert "No such file" in refusal(tmp_path / "absent")
    assert "directory" in refusal(tmp_path)
    assert "an executable" in refusal(COREWALK)


def test_unreadable_file(tmp_path: Path) -> None:
    core, _ = committed_core(tmp_path)
    core.chmod(0)
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    result = run(*as_user, COREWALK, core, status=1)
    assert result.stderr == f"corewalk: cannot open {core}: Permission denied\n"


def test_an_elf_vmcore_is_named(tmp_path: Path) -> None:
    image = CoreImage(committed_core(tmp_path)[0])
    image.notes.append(Note(b"VMCOREINFO", 0, b"OSRELEASE=6.1.0\n"))
    assert "kernel vmcore" in refusal(image.write(tmp_path / "vmcore"))


@pytest.mark.parametrize("machine, name", [(8, "mips"), (43, "sparc64"), (258, "loongarch")])
def test_another_architecture_is_named(tmp_path: Path, machine: int, name: str) -> None:
    image = CoreImage(committed_core(tmp_path)[0])
    struct.pack_into("<H", image.header, 18, machine)
    assert name in refusal(image.write(tmp_path / "foreign")).lower()


def test_a_core_without_threads(tmp_path: Path) -> None:
    image = CoreImage(committed_core(tmp_path)[0])
    image.notes = [note for note in image.notes if note.type != NT_PRSTATUS]
    assert "no thread's registers" in refusal(image.write(tmp_path / "threadless"))


@pytest.mark.parametrize("lose_the_count", [False, True])
def test_more_than_65534_segments(tmp_path: Path, lose_the_count: bool) -> None:
    core, program = committed_core(tmp_path)
    image = CoreImage(core)
    image.loads[:0] = [(ProgramHeader(PT_LOAD, 0, 0, (1 << 40) + i * 8192, 0, 0, 4096, 4096), b"")
                       for i in range(70000)]
    image.write(core)
    if lose_the_count:
        os.truncate(core, core.stat().st_size - 64)
    analysis = report(core, program)
    assert own_functions(analysis)[:4] == DEMO_FRAMES and warning_codes(analysis) == []


def test_a_damaged_file_list_leaves_a_partial_report(tmp_path: Path) -> None:
    core, program = committed_core(tmp_path)
    image = CoreImage(core)
    files = next(note for note in image.notes if note.type == NT_FILE)
    files.data = b"\xff" * 8 + files.data[8:]
    analysis = report(image.write(core), program)
    assert "core_damaged" in warning_codes(analysis) and functions(analysis)[:4] == DEMO_FRAMES


def test_every_cut_gives_a_report_or_says_truncated(tmp_path: Path) -> None:
    core, program = committed_core(tmp_path)
    whole = core.stat().st_size
    for size in (whole - 1, whole // 2, 1500):
        os.truncate(core, size)
        analysis = report(core, program)
        assert "core_truncated" in warning_codes(analysis)
        assert analysis["core"]["lost_bytes"] == whole - size
        assert analysis["crash"]["signal"] == "SIGSEGV"
    for size in (600, 100):
        os.truncate(core, size)
        assert "truncated" in refusal(core)


def test_a_size_limit_is_named_as_the_likely_reason(tmp_path: Path) -> None:
    program = build(tmp_path, "report_shapes.c", "-pthread")
    analysis = report(dump_with_kernel(tmp_path, program, "recurse", "3", limit="40"))
    message = next(w["message"] for w in analysis["warnings"] if w["code"] == "core_truncated")
    assert "ulimit -c" in message and "are lost" in message
    assert functions(analysis) == ["descend"]
    assert analysis["threads"][0]["stop_reason"] == "memory_missing"


def test_a_long_command_line_is_whole(tmp_path: Path) -> None:
    program = build(tmp_path, "report_shapes.c", "-pthread")
    arguments = ["recurse", "1", *(f"--flag-{i}=some value" for i in range(20))]
    analysis = report(crash(program, *arguments))
    assert analysis["process"]["command_line"] == " ".join([str(program), *arguments])
