"""Crashes of programs from the newest GCC, Clang and libc++, on the newest glibc."""
from pathlib import Path

import pytest

from support.causes import SMALL_STACK, Programs, blamed_function
from support.commands import corewalk
from support.crashes import crash, dump_with_kernel
from support.newest import flags_for_glibc, newest_compiler
from support.registry import environment
from support.reports import Json, frames, functions, report

pytestmark = [pytest.mark.registry, pytest.mark.guest, pytest.mark.xdist_group("newer_systems")]

CXX_FLAGS = {
    "g++": ("-O2", "-D_FORTIFY_SOURCE=2", "-D_GLIBCXX_ASSERTIONS"),
    "clang++": ("-O1", "-stdlib=libc++", "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_FAST",
                "-fsanitize=signed-integer-overflow", "-fsanitize-trap=all", "-fno-sanitize-merge")}


@pytest.fixture(scope="module")
def programs(tmp_path_factory: pytest.TempPathFactory) -> Programs:
    return Programs(tmp_path_factory)


def built(programs: Programs, source: str, compiler: str, *flags: str) -> Path:
    return programs.get(source, *flags, *flags_for_glibc(), "-pthread",
                        f"-Wl,-rpath,{environment('newest')}/lib",
                        compiler=newest_compiler(compiler))


def analyze_cxx(programs: Programs, compiler: str, case: str) -> Json:
    program = built(programs, "blame.cc", compiler, "-std=c++20", *CXX_FLAGS[compiler])
    return report(crash(program, case))


@pytest.mark.parametrize("compiler", CXX_FLAGS)
@pytest.mark.parametrize("case, words", [
    ("through_logger", "abort"), ("fortified", "null"), ("out_of_range", "__n < "),
    ("nested", "cannot load"), ("with_members", "over quota")])
def test_the_program_is_blamed(programs: Programs, compiler: str, case: str, words: str) -> None:
    analysis = analyze_cxx(programs, compiler, case)
    assert blamed_function(analysis) == case and analysis["crash"]["signature_frames"] == [case]
    assert words in analysis["crash"]["summary"]
    assert not [each for each in analysis["warnings"] if "ld-linux" in each["message"]]


@pytest.mark.parametrize("case, words", [("verbose_trap", "Ledger: it does not balance"),
                                         ("overflow_int", "signed integer addition overflow")])
def test_a_trap_gives_its_reason(programs: Programs, case: str, words: str) -> None:
    analysis = analyze_cxx(programs, "clang++", case)
    assert blamed_function(analysis) == case and words in analysis["crash"]["message"]


def test_malloc_is_not_blamed_where_it_is_linked_in(programs: Programs) -> None:
    program = built(programs, "causes.c", "gcc", "-O2", "-static")
    analysis = programs.analyze(program, "double_free", debug_files=True)
    assert any("double_free_verify" in name or "printerr_tail" in name
               for name in map(str, functions(analysis)))
    assert analysis["crash"]["signature_frames"] == ["double_free"]
    assert {each["role"] for each in frames(analysis)[:analysis["crash"]["frame"]]} <= {
        "machinery", "runtime"}


@pytest.mark.parametrize("case, function", [("recurse_in_thread", "recurse"),
                                            ("large_frame_in_thread", "large_frame")])
def test_a_guard_within_the_stack(programs: Programs, case: str, function: str) -> None:
    program = built(programs, "causes.c", "gcc", "-O2", "-static")
    core = dump_with_kernel(program.parent, *SMALL_STACK, program, case)
    corewalk("slim", "-o", core.with_name("slim"), core)
    whole, slim = (report("--locals", "none", each) for each in (core, core.with_name("slim")))
    assert (whole["crash"]["cause"], blamed_function(whole)) == ("stack_overflow", function)
    assert slim["crash"]["summary"] == whole["crash"]["summary"]


def test_waits(programs: Programs) -> None:
    analysis = report(crash(built(programs, "hangs.cc", "g++", "-std=c++20", "-O1"), "all"))
    waits = [thread["waits_for"] for thread in analysis["threads"] if "waits_for" in thread]
    assert sorted((wait["kind"], wait.get("name", ""), "held_by" in wait) for wait in waits) == [
        ("condition", "jobs.not_empty", False), ("condition", "pool->not_empty", False),
        ("futex", "ready", False), ("join", "", True), ("rwlock", "index_lock", True),
        ("rwlock", "index_lock", True), ("rwlock", "plain_rwlock", False),
        ("semaphore", "slots", False), ("semaphore", "tickets", False)]
