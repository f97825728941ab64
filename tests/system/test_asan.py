"""Cores of ASan, LSan and UBSan, from gcc and clang."""
import functools
import re
from collections.abc import Callable
from pathlib import Path

import pytest

from support.addresses import assert_has, explain
from support.commands import corewalk, run
from support.crashes import build, dump_with_kernel
from support.reports import Json, frames, report
from support.slim import slim

pytestmark = pytest.mark.xdist_group("asan")

OPTIONS = "abort_on_error=1:disable_coredump=0:symbolize=0"
FAKE_STACKS, REAL_STACKS = (f"detect_stack_use_after_return={on}" for on in (1, 0))
QUICK = ["gcc -O0", "clang -O2"]
SLOW = ["gcc -O1", "gcc -O2", "clang -O0", "clang -O1"]
Builder = Callable[[str], Path]

# The arguments, then: kind, access, blamed function, region, object, offset, size.
ERRORS = {
    "global_array 10": ("global-buffer-overflow", "write", "global_array", "global", "table", 40,
                        40),
    "global_odd 13": ("global-buffer-overflow", "read", "global_odd", "global", "odd", 13, 13),
    "stack_array 8": ("stack-buffer-overflow", "write", "stack_array", "stack", "counts", 32, 32),
    "stack_odd 13": ("stack-buffer-overflow", "write", "poke", "stack", "name", 13, 13),
    "stack_odd -1": ("stack-buffer-", "write", "poke", "stack", "name", -1, 13),
    "in_thread 32": ("stack-buffer-overflow", "write", "poke", "stack", "shared", 32, 32),
    "after_scope 1": ("stack-use-after-scope", "read", "after_scope", "stack", "inner", 1, 24),
    "copy_bytes 40": ("stack-buffer-overflow", "write", "copy_bytes", "stack", "name", 13, 13),
    "copy_string 0": ("global-buffer-overflow", "write", "copy_string", "global", "odd", 13, 13),
    "heap_block 20": ("heap-buffer-overflow", "write", "poke", "heap", None, 20, 20),
    "after_free 3": ("heap-use-after-free", "read", "after_free", "heap", None, 3, 24),
    "print_freed 0": ("heap-use-after-free", "read", "print_freed", "heap", None, 0, 5),
    "compare_freed 0": ("heap-use-after-free", "read", "compare_freed", "heap", None, 0, 5),
    "double_free 0": ("double-free", None, "double_free", "heap", None, 0, 24),
}


@pytest.fixture(scope="module")
def program(tmp_path_factory: pytest.TempPathFactory) -> Builder:
    @functools.cache
    def built(toolchain: str) -> Path:
        compiler, *flags = toolchain.split()
        return build(tmp_path_factory.mktemp("asan"), "sanitized.c", "-w", "-pthread",
                     "-fsanitize=address", *flags, compiler=compiler)
    return built


def dump(program: Path, arguments: str, options: str = REAL_STACKS) -> Path:
    """gdb would write out the terabytes of shadow memory, so only the kernel will do."""
    return dump_with_kernel(program.parent, program, *arguments.split(),
                            env={"ASAN_OPTIONS": f"{OPTIONS}:{options}", "UBSAN_OPTIONS": OPTIONS})


def blamed(analysis: Json) -> Json:
    return frames(analysis)[analysis["crash"]["frame"]]


def check_error(core: Path, arguments: str) -> Json:
    kind, access, function, region, name, offset, size = ERRORS[arguments]
    analysis = report(core)
    crash = analysis["crash"]
    assert_has(crash, cause="sanitizer_report", access=access)
    assert crash["sanitizer"]["kind"].startswith(kind)
    assert kind in crash["message"] and crash["sanitizer"]["address"][2:] in crash["message"]
    assert "\nSUMMARY: AddressSanitizer" in crash["sanitizer"]["report"]
    assert blamed(analysis)["function"] == crash["signature_frames"][0] == function
    assert_has(crash["location"], region=region, object=name, offset=offset, size=size)
    assert report(slim(core, core.with_name("slim")))["crash"] == crash
    return crash


@pytest.mark.parametrize("toolchains", [
    pytest.param(QUICK, id="quick"),
    pytest.param(SLOW, id="slow", marks=[pytest.mark.slow, pytest.mark.plain_build])])
@pytest.mark.parametrize("arguments", ERRORS)
def test_error(program: Builder, arguments: str, toolchains: list[str]) -> None:
    crashes = [check_error(dump(program(each), arguments), arguments) for each in toolchains]
    assert len({(each["signature"], each["sanitizer"]["kind"]) for each in crashes}) == \
        len({each["sanitizer"]["kind"] for each in crashes})


@pytest.mark.parametrize("toolchain", ["gcc -O0", "clang -O0"])
def test_fake_stacks(program: Builder, toolchain: str) -> None:
    crash = report(dump(program(toolchain), "after_return 2", FAKE_STACKS))["crash"]
    assert crash["sanitizer"]["kind"] == "stack-use-after-return"
    assert_has(crash["location"], object="gone", offset=2, function="leave_pointer", frame=None)
    assert crash["location"]["description"].endswith("that has returned")
    crash = check_error(dump(program(toolchain), "stack_odd 13", FAKE_STACKS), "stack_odd 13")
    assert_has(crash["location"], function="stack_odd", frame=crash["frame"] + 1)


@pytest.mark.parametrize("toolchain", QUICK)
def test_other_addresses(program: Builder, toolchain: str) -> None:
    core = dump(program(toolchain), "global_odd 13")
    end = int(report(core)["crash"]["sanitizer"]["address"], 16)
    last, granule, redzone, before = explain(core, [end - 1, end + 2, end + 5, end - 14])
    assert_has(last, object="odd", member="[12]")
    assert "redzone" not in last["description"]
    for outside, offset in ((granule, 15), (redzone, 18)):
        assert_has(outside, object="odd", offset=offset)
        assert outside["description"].endswith("in its redzone")
    assert_has(before, object="odd", offset=-1)

    core = dump(program(toolchain), "stack_odd 13")
    text = report(core)["crash"]["sanitizer"]["report"]
    address, offset = re.findall(r"Address (\w+) is located in stack .* at offset (\d+)", text)[0]
    counts = int(address, 16) - int(offset) + int(re.findall(r"\[(\d+), \d+\) 'counts'", text)[0])
    assert [(each["object"], each["offset"]) for each in explain(core, [counts - 2, counts + 33])] \
        == [("counts", -2), ("counts", 33)]

    # The block in the slot before the reported one is a node of 24 bytes.
    core = dump(program(toolchain), "heap_block 20")
    node = int(report(core)["crash"]["sanitizer"]["address"], 16) - 20 - 48
    inside, after = explain(core, [node + 4, node + 25])
    assert_has(inside, region="heap", offset=4, size=24)
    assert_has(after, region="heap", offset=25, size=24)


@pytest.mark.parametrize("toolchain", QUICK)
def test_fault_keeps_its_cause(program: Builder, toolchain: str) -> None:
    analysis = report(dump(program(toolchain), "wild 8"))
    assert_has(analysis["crash"], cause="null_dereference", access="write")
    assert analysis["crash"]["message"].startswith("AddressSanitizer: SEGV on unknown address")
    assert blamed(analysis)["function"] == "wild"


@pytest.mark.parametrize("toolchain", QUICK)
def test_assertion_keeps_its_cause(program: Builder, toolchain: str) -> None:
    crash = report(dump(program(toolchain), "check_index 1", "handle_abort=1"))["crash"]
    assert_has(crash, cause="assertion_failed", summary="assertion failed in check_index: at < 0")
    assert "location" not in crash
    assert_has(crash["sanitizer"], kind="ABRT", address=None)


@pytest.mark.parametrize("toolchain", QUICK)
def test_leak(program: Builder, toolchain: str) -> None:
    core = dump(program(toolchain), "leak 0")
    crash = report(core)["crash"]
    assert_has(crash, cause="sanitizer_report", summary="LeakSanitizer: memory-leak in leak")
    assert report(slim(core, core.with_name("slim")))["crash"] == crash


@pytest.mark.parametrize("toolchain", ["gcc -O1 -static-libasan -fsanitize-recover=address",
                                       "clang -O1 -fsanitize-recover=address"])
def test_stripped_static_runtime_and_recovery(program: Builder, toolchain: str) -> None:
    built = program(toolchain)
    whole = report(dump(built, "global_array 10"))
    for strip in (False, True):
        if strip:
            run("strip", built)
        crash = report(dump(built, "recovered 10", "halt_on_error=0"))["crash"]
        assert_has(crash, cause="abort", sanitizer=None, message=None)
    stripped = report(dump(built, "global_array 10"))
    assert stripped["crash"]["sanitizer"]["kind"] == "global-buffer-overflow"
    assert blamed(stripped)["module_offset"] == blamed(whole)["module_offset"]
    assert_has(stripped["crash"]["location"], object="table", offset=40, size=40)


def test_stripped_shared_runtime(tmp_path: Path) -> None:
    built = build(tmp_path, "sanitized.c", "-w", "-pthread", "-fsanitize=address",
                  f"-Wl,-rpath,{tmp_path}")
    name = re.findall(r"\[(libasan\.so.*)\]", run("readelf", "-d", built).stdout)[0]
    run("strip", "-o", tmp_path / name, run("gcc", f"-print-file-name={name}").stdout.strip())
    check_error(dump(built, "copy_bytes 40"), "copy_bytes 40")
    assert report(dump(built, "leak 0"))["crash"]["sanitizer"]["kind"] == "memory-leak"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_undefined_behaviour(tmp_path: Path, compiler: str) -> None:
    built = build(tmp_path, "sanitized.c", "-w", "-pthread", "-fsanitize=signed-integer-overflow",
                  "-fno-sanitize-recover=all", compiler=compiler)
    assert_has(report(dump(built, "overflow_int 1"))["crash"], cause="sanitizer_report",
               summary="UndefinedBehaviorSanitizer: add_overflow in overflow_int")


def test_text_report(program: Builder) -> None:
    text = corewalk(dump(program("gcc -O0"), "global_array 10", "color=always")).stdout
    assert text.startswith("AddressSanitizer: global-buffer-overflow in global_array\n")
    assert "0 bytes after `table` (40 bytes, declared at sanitized.c:17)" in text
    assert "  WRITE of size 4 at 0x" in text and "[1m" not in text
