"""Every cause on a real core, beside the near misses that must not get it."""
import os
from pathlib import Path

import pytest

from support.causes import Programs, blamed_function, emulate
from support.commands import corewalk, need, run
from support.crashes import dump_with_gdb, dump_with_kernel
from support.guest import Guest
from support.guest_cores import OTHER_TARGETS, guest_cores
from support.paths import PROGRAMS
from support.reports import Json, report
from support.skips import on_x86_64

pytestmark = pytest.mark.xdist_group("causes")

PLAIN = ("-O2", "-pthread", "-fno-stack-protector", "-fno-stack-clash-protection")
HARDENED = ("-O2", "-pthread", "-fstack-protector-strong", "-D_FORTIFY_SOURCE=2")


@pytest.fixture(scope="module")
def programs(tmp_path_factory: pytest.TempPathFactory) -> Programs:
    return Programs(tmp_path_factory)


@pytest.fixture(scope="module")
def plain(programs: Programs) -> Path:
    return programs.get("causes.c", *PLAIN)


def check(analysis: Json, cause: str, summary: str = "") -> None:
    assert analysis["crash"]["cause"] == cause, analysis["crash"]
    assert summary in analysis["crash"].get("title", analysis["crash"]["summary"])


@pytest.mark.parametrize("step, cause, summary", [
    ("null_read", "null_dereference", "null pointer dereference at 0x8 in null_read"),
    ("null_far", "null_dereference", "at 0x2334 in null_far"),
    ("null_in_libc", "null_dereference", "at 0x0 in null_in_libc"),
    ("wild_read", "invalid_address", "read from invalid address 0x7ead0010 in wild_read"),
    ("write_constant", "write_to_read_only", "in write_constant"),
    ("write_forbidden", "invalid_address", "write to protected address"),
    ("call_null", "bad_call", "call through a null pointer in call_null"),
    ("call_wild", "bad_call", "call to unmapped address 0x7ead0010 in call_wild"),
    ("call_data", "bad_call", "call to non-executable address"),
    ("recurse", "stack_overflow", "stack overflow in recurse"),
    ("recurse_in_thread", "stack_overflow", "stack overflow in recurse"),
    ("huge_frame", "stack_overflow", "in huge_frame: its frame takes 64"),
    ("large_frame_in_thread", "stack_overflow", "in large_frame: its frame takes 300"),
    ("negative_array", "stack_overflow", "in negative_array: its frame has a negative size"),
    ("below_stack", "invalid_address", "in below_stack"),
    ("free_wild", "heap_corruption", "in free_wild"),
    ("past_file_end", "bus_error", "offset 4100 is past the end of"),
    ("illegal", "illegal_instruction", "illegal instruction in illegal"),
    ("raise_trap", "trap", "SIGTRAP raised by the program in raise_trap"),
    ("raise_segv", "abort", "SIGSEGV raised by the program in raise_segv"),
    ("plain_abort", "abort", "abort in plain_abort"),
    ("stale_assert", "abort", "abort in stale_assert"),
])
def test_cause(programs: Programs, plain: Path, step: str, cause: str, summary: str) -> None:
    analysis = programs.analyze(plain, step)
    check(analysis, cause, summary)
    assert not {"original", "message"} & set(analysis["crash"])
    assert f" in {blamed_function(analysis)}" in analysis["crash"]["summary"]


@on_x86_64
@pytest.mark.parametrize("step, cause, summary", [
    ("wild_high", "invalid_address", "read from invalid address 0x4141414141414140"),
    ("wild_through_rbp", "invalid_address", "invalid address 0x4141414141414148"),
    ("call_high", "bad_call", "0x4141414141414140 in call_high"),
    ("smash", "stack_corruption", "in overrun: the return address is 0x4242424242424242"),
    ("smash_all", "stack_corruption", "in fill: the return address of overrun is 0x42424242"),
    ("smash_zeros", "stack_corruption", "the return address is 0x0"),
    ("smash_frame_pointer", "stack_corruption", "the frame pointer is outside all memory"),
    ("divide", "arithmetic", "integer division by zero or overflow in divide"),
    ("builtin_trap", "illegal_instruction", "in builtin_trap: a deliberate trap"),
    ("breakpoint", "trap", "in breakpoint"),
])
def test_x86_cause(programs: Programs, plain: Path, step: str, cause: str, summary: str) -> None:
    check(programs.analyze(plain, step), cause, summary)


def test_a_watchdogs_signal_in_malloc_is_no_corruption(programs: Programs, plain: Path) -> None:
    check(programs.analyze(plain, "watched_allocator", debug_files=True), "abort")


@on_x86_64
def test_scanned_runtime_frames_are_not_signed(programs: Programs, plain: Path) -> None:
    crash = programs.analyze(plain, "smash_to_main")["crash"]
    assert (crash["cause"], crash["signature_frames"]) == ("stack_corruption", [])


@on_x86_64
def test_a_frame_without_its_stack_pointer_is_still_live(programs: Programs, plain: Path) -> None:
    base = programs.analyze(plain, "negative_array")["threads"][0]["registers"]["rbp"]
    text = corewalk("explain", plain.parent / "core", base).stdout
    assert "stack of thread" in text and "returned" not in text


def test_another_threads_assertion_is_not_quoted(programs: Programs, plain: Path) -> None:
    analysis = programs.analyze(plain, "two_asserts")
    check(analysis, "assertion_failed", "in fail_assert")
    assert "length" not in analysis["crash"].get("message", "")


def test_bad_tail_call(programs: Programs, plain: Path) -> None:
    analysis = programs.analyze(plain, "tail_call_null")
    check(analysis, "bad_call", "in tail_call_null: by a tail call in or below forward_call")
    assert analysis["crash"]["signature_frames"] == ["forward_call", "tail_call_null"]
    assert "tail call" not in programs.analyze(plain, "call_null")["crash"]["summary"]


def test_a_static_c_library_is_not_blamed(programs: Programs) -> None:
    analysis = programs.analyze(programs.get("causes.c", *HARDENED, "-static"), "null_in_stdio")
    check(analysis, "null_dereference", "in null_in_stdio")


def test_a_literal_is_not_part_of_the_global_beside_it(programs: Programs, plain: Path) -> None:
    analysis = programs.analyze(plain, "write_literal")
    check(analysis, "write_to_read_only")
    assert "object" not in analysis["crash"]["location"]
    assert 'the text "a literal"' in analysis["crash"]["location"]["description"]


def test_only_the_kernel_tells_read_only_memory_from_a_guard(plain: Path) -> None:
    check(report(dump_with_gdb(plain, "write_forbidden")), "invalid_address", "write to protected")
    check(report(dump_with_kernel(plain.parent, plain, "write_sealed")), "write_to_read_only")


@pytest.mark.parametrize("step, access", [("null_read", "read"), ("null_write", "write")])
def test_access(programs: Programs, plain: Path, step: str, access: str) -> None:
    assert programs.analyze(plain, step)["crash"]["access"] == access


@pytest.mark.parametrize("step, signal", [("sent_segv", "SIGSEGV"), ("sent_abort", "SIGABRT")])
def test_killed(programs: Programs, plain: Path, step: str, signal: str) -> None:
    analysis = programs.analyze(plain, step)
    sender = (plain.parent / "sender").read_text()
    check(analysis, "killed", f"killed by {signal} from pid {sender} (uid {os.getuid()})")
    assert "address" not in analysis["crash"]


def test_overflow_leaves_no_room_for_a_handler(programs: Programs, plain: Path) -> None:
    check(programs.analyze(plain, "aborts", "recurse"), "stack_overflow", "in recurse")


def test_overflow_in_a_cut_core(plain: Path) -> None:
    check(report(dump_with_kernel(plain.parent, plain, "recurse", limit="64")), "stack_overflow")


@pytest.mark.parametrize("linking", [(), ("-static",), ("-static", "-s")], ids=" ".join)
@pytest.mark.parametrize("step, cause, message", [
    ("fail_assert", "assertion_failed", "Assertion `zero == 7 && \"free seats\"' failed."),
    ("double_free", "heap_corruption", "double free"),
    ("fortify", "buffer_overflow", "*** buffer overflow detected ***"),
    ("smash", "stack_corruption", "*** stack smashing detected ***"),
])
def test_glibc_last_words(programs: Programs, linking: tuple[str, ...], step: str, cause: str,
                          message: str) -> None:
    analysis = programs.analyze(programs.get("causes.c", *HARDENED, *linking), step)
    check(analysis, cause)
    assert message in analysis["crash"]["message"]
    if "-s" not in linking:
        assert blamed_function(analysis) == {"smash": "overrun"}.get(step, step)
    else:
        assert "+0x" not in analysis["crash"]["summary"]


@pytest.mark.parametrize("linking", [(), ("-static",)], ids=" ".join)
@pytest.mark.parametrize("step, cause", [
    ("fail_assert", "assertion_failed"), ("double_free", "heap_corruption"),
    ("smash", "stack_corruption"), ("plain_abort", "abort")])
def test_musl(programs: Programs, linking: tuple[str, ...], step: str, cause: str) -> None:
    program = programs.get("causes.c", *HARDENED, *linking, compiler="musl-gcc")
    analysis = programs.analyze(program, step, debug_files=True)
    check(analysis, cause, " in " + {"smash": "overrun"}.get(step, step))
    if step == "fail_assert" and os.uname().machine == "x86_64":
        assert analysis["crash"]["message"].startswith('Assertion failed: zero == 7 && "free')


@pytest.mark.parametrize("handler", [
    "aborts", "aborts+info", "aborts+info+altstack", "raises", "raises+info", "raises+nodefer",
    "raises+info+altstack", "faults", "faults+info"])
def test_fault_behind_a_handler(programs: Programs, plain: Path, handler: str) -> None:
    analysis = programs.analyze(plain, handler, "null_write")
    check(analysis, "null_dereference", "at 0x8 in null_write")
    original = analysis["crash"]["original"]
    assert (original["signal"], original["address"]) == ("SIGSEGV", "0x8")
    assert blamed_function(analysis) == "null_write"
    if handler in ("aborts+info", "raises+info"):
        assert original["code"] == "SEGV_MAPERR"


@pytest.mark.parametrize("handler, step, cause, signal", [
    ("aborts+altstack", "recurse", "stack_overflow", "SIGSEGV"),
    ("raises+info+altstack", "recurse", "stack_overflow", "SIGSEGV"),
    ("aborts", "call_null", "bad_call", "SIGSEGV"),
    ("aborts", "past_file_end", "bus_error", "SIGBUS"),
    ("aborts+info", "illegal", "illegal_instruction", "SIGILL"),
    ("raises+info+altstack", "illegal", "illegal_instruction", "SIGILL"),
    ("raises+nodefer", "fail_assert", "assertion_failed", "SIGABRT"),
    ("aborts+info", "sent_segv", "killed", "SIGSEGV"),
    ("raises+info", "sent_quit", "killed", "SIGQUIT"),
    pytest.param("aborts", "divide", "arithmetic", "SIGFPE", marks=on_x86_64),
    pytest.param("aborts", "illegal", "illegal_instruction", "SIGILL", marks=on_x86_64),
    pytest.param("aborts", "wild_high", "invalid_address", "SIGSEGV", marks=on_x86_64),
])
def test_other_originals(programs: Programs, plain: Path, handler: str, step: str, cause: str,
                         signal: str) -> None:
    analysis = programs.analyze(plain, handler, step)
    check(analysis, cause)
    assert analysis["crash"]["original"]["signal"] == signal


@pytest.mark.parametrize("handler", ["aborts", "aborts+info"])
@pytest.mark.parametrize("step", ["spin", "raise_usr1", "stale_fault"])
def test_signal_that_is_no_fault(programs: Programs, plain: Path, handler: str, step: str) -> None:
    analysis = programs.analyze(plain, handler, step)
    check(analysis, "abort", "in handler_aborts")
    assert "original" not in analysis["crash"]


@pytest.mark.parametrize("handler", ["raises", "raises+nodefer"])
@pytest.mark.parametrize("step, cause", [
    ("sent_segv", "unknown"), ("sent_quit", "unknown"), ("sent_abort", "abort")])
def test_sent_signal_that_a_handler_passes_on(programs: Programs, plain: Path, handler: str,
                                              step: str, cause: str) -> None:
    check(programs.analyze(plain, handler, step), cause, "may have come from another process")


def test_snapshots(plain: Path) -> None:
    need("gdb")
    check(report(dump_with_gdb(plain, "spin", stop_at="SIGALRM")), "snapshot", "in spin")
    check(report(dump_with_gdb(plain, "write_constant")), "write_to_read_only")
    for step, cause in ("null_read", "snapshot"), ("raise_trap", "trap"):
        run("gdb", "-nx", "-batch", "-ex", "break null_read", "-ex", "run", "-ex", "gcore core",
            "--args", plain, step, cwd=plain.parent)
        check(report(plain.parent / "core"), cause, f"in {step}")


@pytest.mark.parametrize("arch", ["aarch64", "s390x"])
@pytest.mark.parametrize("arguments, cause, summary", [
    ("null_write", "null_dereference", "at 0x8 in null_write"),
    ("wild_read", "invalid_address", "read from invalid address 0x7ead0010"),
    ("write_sealed", "write_to_read_only", "in write_sealed"),
    ("call_null", "bad_call", "in call_null"),
    ("recurse", "stack_overflow", "in recurse"),
    ("fail_assert", "assertion_failed", "free seats"),
    ("double_free", "heap_corruption", "double free"),
    ("illegal", "illegal_instruction", "in illegal"),
    ("raise_segv", "abort", "in raise_segv"),
    ("huge_frame", "stack_overflow", "in huge_frame"),
    ("aborts null_read", "null_dereference", "at 0x8 in null_read"),
    ("aborts+info null_read", "null_dereference", "at 0x8 in null_read"),
    ("aborts raise_usr1", "abort", "in handler_aborts"),
])
def test_emulated(programs: Programs, arch: str, arguments: str, cause: str, summary: str) -> None:
    program = programs.get("causes.c", *PLAIN, "-static", compiler=f"{arch}-linux-gnu-gcc")
    check(emulate(arch, program, *arguments.split()), cause, summary)


@pytest.mark.parametrize("handler", [(), ("aborts",)], ids=" ".join)
@pytest.mark.parametrize("arch, cause, summary", [
    ("aarch64", "trap", "trap instruction in builtin_trap"),
    ("s390x", "illegal_instruction", "in builtin_trap: a deliberate trap")])
def test_emulated_trap(programs: Programs, handler: tuple[str, ...], arch: str, cause: str,
                       summary: str) -> None:
    program = programs.get("causes.c", *PLAIN, "-static", compiler=f"{arch}-linux-gnu-gcc")
    check(emulate(arch, program, *handler, "builtin_trap"), cause, summary)


def quiet_signals(target: str) -> dict[str, str]:
    """The cause that each list of steps must get."""
    trap = "illegal_instruction" if target in ("s390", "i386", "arm") else "trap"
    expected = {"sent_fpe": "killed", "checked_trap": trap, "aborts+info checked_trap": trap,
                "aborts past_file_end": "bus_error", "huge_frame": "stack_overflow",
                "negative_array": "stack_overflow",
                "raises+info+altstack illegal": "illegal_instruction"}
    if not target.startswith("s390"):  # whose return address lies out of the overrun's reach
        expected["smash"] = "stack_corruption"
    # On arm and i386 nothing in a guest tells which signal these handlers have.
    hiding = () if target in ("arm", "i386") else ("aborts+mask", "aborts+nodefer")
    for handler in "aborts", "raises+nodefer", *hiding:
        expected[f"{handler} illegal"] = "illegal_instruction"
        if target not in ("aarch64", "ppc64le", "riscv64"):  # which divide by zero quietly
            expected[f"{handler} divide"] = "arithmetic"
    return expected | {f"{handler} spin": "abort" for handler in ("aborts", *hiding)}


def prepare(guest: Guest) -> dict[str, str]:
    guest.compile(f"/{guest.target}", *PLAIN, "-static", PROGRAMS / "causes.c")
    return {steps: f"(ulimit -s 512; exec /{guest.target} {steps})"
            for steps in quiet_signals(guest.target)}


@pytest.mark.guest
@pytest.mark.sampled
@pytest.mark.parametrize("target", OTHER_TARGETS)
def test_signals_that_the_kernel_says_little_about(target: str) -> None:
    cores, expected = guest_cores(target, prepare, PROGRAMS / "causes.c"), quiet_signals(target)
    assert {steps: cores.report(steps)["crash"]["cause"] for steps in expected} == expected
