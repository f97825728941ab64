"""C++ exceptions and Rust panics, with no debug info for their runtimes."""
import pytest

from support.causes import Programs, blamed_function
from support.reports import Json

pytestmark = pytest.mark.xdist_group("last_words")

LIBRARIES = {"libstdc++": ("g++",), "libc++": ("clang++", "-stdlib=libc++"),
             "stripped": ("g++", "-static", "-s")}
STANDARD = "std::out_of_range: no item 12"


@pytest.fixture(scope="module")
def programs(tmp_path_factory: pytest.TempPathFactory) -> Programs:
    return Programs(tmp_path_factory)


def cxx_report(programs: Programs, library: str, step: str) -> Json:
    compiler, *flags = LIBRARIES[library]
    program = programs.get("causes_cxx.cc", "-pthread", *flags, compiler=compiler)
    return programs.analyze(program, step)


def cxx_crash(programs: Programs, library: str, step: str) -> tuple[str, str | None, str | None]:
    analysis = cxx_report(programs, library, step)
    return analysis["crash"]["cause"], analysis["crash"].get("message"), blamed_function(analysis)


@pytest.mark.parametrize("library", ["libstdc++", "libc++"])
@pytest.mark.parametrize("step, message", [
    ("standard", STANDARD),
    ("derived", "shop::QuotaError: tenant 812 is over quota"),
    ("reworded", "shop::Reworded: a literal of its own"),
    ("composed", "shop::Composed: composed at run time, and long"),
    ("no_memory", "std::bad_alloc: std::bad_alloc"),
    ("number", "int: -42"),
    ("literal", "char const*: plain text"),
    ("short_string", "std::string: brief"),
    ("long_string", "std::string: too long for the buffer inside"),
    ("unrelated", "shop::Tagged"),
    ("no_text", "std::range_error"),
    ("rethrown", STANDARD),
    ("replaced", STANDARD),
    ("from_pointer", "std::range_error: kept"),
    ("forbidden", STANDARD),
    ("threaded", STANDARD),
    ("own_handler", STANDARD),
])
def test_uncaught_exception(programs: Programs, library: str, step: str, message: str) -> None:
    cause, found, blamed = cxx_crash(programs, library, step)
    assert (cause, found) == ("uncaught_exception", message)
    assert blamed in (step, "standard")


@pytest.mark.parametrize("library", ["libstdc++", "libc++"])
@pytest.mark.parametrize("step, cause, message", [
    ("terminated", "abort", "terminate called without an active exception"),
    ("abort_in_catch", "abort", None),
    ("unjoined_in_catch", "abort", None),
    ("nothing_to_rethrow", "abort", None),
    ("pure", "pure_virtual_call", "pure virtual method called"),
])
def test_no_uncaught_exception(programs: Programs, library: str, step: str, cause: str,
                               message: str | None) -> None:
    assert cxx_crash(programs, library, step)[:2] == (cause, message)


@pytest.mark.parametrize("step, cause, message", [
    ("standard", "uncaught_exception", STANDARD),
    ("derived", "uncaught_exception", "shop::QuotaError: tenant 812 is over quota"),
    ("reworded", "uncaught_exception", "shop::Reworded"),
    ("abort_in_catch", "abort", None),
])
def test_static_stripped(programs: Programs, step: str, cause: str, message: str | None) -> None:
    assert cxx_crash(programs, "stripped", step)[:2] == (cause, message)


@pytest.mark.parametrize("library", ["libstdc++", "libc++"])
@pytest.mark.parametrize("step, start", [
    ("terminate_in_catch", "std::terminate called while handling std::"),
    ("standard", "uncaught exception"),
    ("rethrown", "uncaught exception"),
    ("forbidden", "uncaught exception"),
])
def test_a_caught_exception_is_not_called_uncaught(programs: Programs, library: str, step: str,
                                                   start: str) -> None:
    assert cxx_report(programs, library, step)["crash"]["summary"].startswith(start)


def test_without_names_terminate_is_all_that_is_known(programs: Programs) -> None:
    crash = cxx_report(programs, "stripped", "terminate_in_catch")["crash"]
    assert crash["summary"].startswith("std::terminate called with active exception std::")


@pytest.mark.parametrize("flags", [(), ("-O", "-Cstrip=symbols")], ids=["debug", "stripped"])
@pytest.mark.parametrize("step, cause, message", [
    ("literal", "panic", "causes_rust.rs:14:22: out of stock"),
    ("formatted", "panic", 'causes_rust.rs:15:24: order 2 has "formatted"'),
    ("unwrap", "panic", "called `Option::unwrap()` on a `None` value"),
    ("bounds", "panic", "index out of bounds: the len is 2 but the index is 5"),
    ("overflow", "stack_overflow", ""),
    ("abort", "abort", ""),
])
def test_rust(programs: Programs, flags: tuple[str, ...], step: str, cause: str,
              message: str) -> None:
    analysis = programs.analyze(programs.get("causes_rust.rs", "-Cpanic=abort", *flags), step)
    assert analysis["crash"]["cause"] == cause
    assert analysis["crash"].get("message", "").endswith(message)
    if not flags:
        blamed = "recurse" if step == "overflow" else "step"
        assert blamed_function(analysis) == f"causes_rust::{blamed}"


def test_rust_panic_while_unwinding(programs: Programs) -> None:
    crash = programs.analyze(programs.get("causes_rust.rs"), "twice")["crash"]
    assert crash["cause"] == "panic"
    # Rust 1.63 aborts inside the second panic, and has overwritten its record by then.
    if "message" in crash:
        assert crash["message"].endswith(", while unwinding from: out of stock")


def test_rust_payload_that_is_no_text(programs: Programs) -> None:
    crash = programs.analyze(programs.get("causes_rust.rs", "-Cpanic=abort"), "numbers")["crash"]
    assert crash["message"].endswith("causes_rust.rs:20:22")


def test_a_lambdas_signature_is_the_same_for_both_compilers(programs: Programs) -> None:
    for library in "libstdc++", "libc++":
        assert cxx_report(programs, library, "through_pointer")["crash"]["signature_frames"] == [
            "standard", "through_pointer::operator()", "through_pointer"]


@pytest.mark.parametrize("library", ["libstdc++", "libc++"])
def test_std_mutex(programs: Programs, library: str) -> None:
    ((wait,),) = cxx_report(programs, library, "relock")["deadlocks"]
    assert (wait["lock_name"], wait["held_by"]) == ("account.guard", wait["tid"])
