"""Entry values and tail calls: shown where they are certain, and nowhere else."""
from pathlib import Path

import pytest

from support.crashes import build, crash
from support.guest import Guest
from support.guest_cores import OTHER_TARGETS, guest_cores
from support.paths import PROGRAMS
from support.reports import Json, frames, report, shown

pytestmark = pytest.mark.xdist_group("call_sites")
LOST = "optimized_out"


@pytest.fixture(scope="module", params=["gcc", "gcc -gdwarf-4 -fno-plt", "clang"])
def program(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    compiler, *flags = request.param.split()
    directory = tmp_path_factory.mktemp(compiler)
    library = build(directory, "scopes_library.c", "-O2", "-shared", "-fPIC", *flags,
                    compiler=compiler, name="librelay.so")
    return build(directory, "scopes_calls.c", "-O2", library, *flags, compiler=compiler,
                 name=compiler)


def chain(analysis: Json) -> list[str]:
    """The functions up to main, with a ^ before those that left by a jump."""
    names = ["^" * (each["kind"] == "tail_call") + each.get("function", "?")
             for each in frames(analysis)]
    return names[:names.index("main")]


CASES = [
    ("entry", "forgets", {"forgets.lost": "41"}),
    ("nested", "forgets passes_on", {"forgets.lost": "55", "passes_on.outer": "50"}),
    ("passed", "forgets hands_over", {"hands_over.passed": "44"}),
    ("changed", "changes", {"changes.changed": LOST}),
    ("chain", "forgets ^second_jump ^first_jump", {"forgets.lost": "72"}),
    # Either branch of `forks` leads here, so only the two ends of the chain are certain.
    ("fork", "forgets ^second_jump ^before_fork", {"forgets.lost": LOST}),
    ("cycle", "ping", {"ping.count": LOST}),
    ("blind", "forgets ^jumps_blindly", {"forgets.lost": LOST}),
    ("pointer", "forgets calls_pointer", {"forgets.lost": "33"}),
    ("pointer_to_jump", "forgets calls_pointer", {"forgets.lost": LOST}),
]


@pytest.mark.parametrize("case, expected, values", CASES)
def test_case(program: Path, case: str, expected: str, values: dict[str, str]) -> None:
    analysis = report(crash(program, case))
    assert chain(analysis) == ["fault", *expected.split()]
    for path, value in values.items():
        computed = case in ("nested", "chain")  # which clang does not describe at a call site
        lost = value == LOST or (computed and program.name == "clang")
        assert shown(analysis, path) in ({value, LOST, "unavailable"} if lost else {value}), path


def test_a_floating_point_entry_value(program: Path) -> None:
    value = shown(report(crash(program, "float")), "forgets_float.ratio")
    assert value == "2.5" or (program.name, value) == ("clang", "unavailable")


def test_a_parameter_that_a_clone_does_not_take(program: Path) -> None:
    analysis = report(crash(program, "clone"))
    assert chain(analysis) == ["fault", "loses_parameter", "has_clone"]
    if program.name == "gcc":
        assert shown(analysis, "loses_parameter.doubled") == "42"


def test_a_chain_through_the_plt(program: Path) -> None:
    analysis = report(crash(program, "library"))
    assert chain(analysis) == ["library_fault", "^library_relay", "^into_library"]


def test_a_jump_to_a_function_that_the_loader_chose(program: Path) -> None:
    assert chain(report(crash(program, "ifunc")))[1:] == ["^measures"]


SOURCES = PROGRAMS / "scopes_library.c", PROGRAMS / "scopes_calls.c"
GUEST_CASES = [*(case for case, _, _ in CASES), "float", "library"]


def prepare(guest: Guest) -> dict[str, str]:
    guest.add_libc()
    relay, calls = f"/{guest.target}/relay.so", f"/{guest.target}/calls"
    library = guest.compile(relay, "-O2", "-shared", "-fPIC", f"-Wl,-soname,{relay}", SOURCES[0])
    guest.compile(calls, "-O2", SOURCES[1], library)
    return {case: f"{calls} {case}" for case in GUEST_CASES}


@pytest.mark.guest
@pytest.mark.sampled
@pytest.mark.parametrize("target", OTHER_TARGETS)
def test_other_architectures(target: str) -> None:
    cores = guest_cores(target, prepare, *SOURCES)
    reports = {case: cores.report(case) for case in GUEST_CASES}
    for case, expected, values in CASES:
        if target in ("ppc64le", "i386") and case in ("blind", "pointer_to_jump"):
            continue  # gcc makes no such jump on ppc64le, and on i386 it leaves no frame
        assert chain(reports[case]) == ["fault", *expected.split()]
        if target != "i386" or LOST not in values.values():  # its arguments stay on the stack
            assert {path: shown(reports[case], path) for path in values} == values
    # gcc gives no entry value for a pair of ARM's single-precision registers.
    assert shown(reports["float"], "forgets_float.ratio") == (LOST if target == "arm" else "2.5")
    # These PLTs need a register that a function must restore, so it calls and returns.
    jump = "" if target in ("s390", "i386", "ppc64le") else "^"
    assert chain(reports["library"]) == [
        "library_fault", f"{jump}library_relay", f"{jump}into_library"]
