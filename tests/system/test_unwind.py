"""Stacks that CFI alone does not give: damaged, generated, hand-written or with files missing."""
import functools
from collections.abc import Callable
from pathlib import Path

import pytest

from support.commands import need, run
from support.crashes import build, crash, need_kernel_cores
from support.module_cases import build_whole, by_build_id
from support.reports import Json, frame, frames, functions, own_functions, report, shown
from support.stacks import NO_CFI, core_of, need_x86_64, trusts

pytestmark = pytest.mark.xdist_group("unwind")
Builder = Callable[..., Path]
TARGETS = ["x86_64", "aarch64", "s390x"]


@pytest.fixture(scope="module")
def built(tmp_path_factory: pytest.TempPathFactory) -> Builder:
    """Builds each program once. The target "musl" is x86_64 with that libc."""
    @functools.cache
    def make(target: str, source: str, *flags: str) -> Path:
        if target in ("x86_64", "musl"):
            need_x86_64()
        else:
            flags += ("-static",)
        compiler = {"x86_64": "gcc", "musl": "musl-gcc"}.get(target, f"{target}-linux-gnu-gcc")
        return build(tmp_path_factory.mktemp("unwind"), source, "-fno-stack-protector", *flags,
                     compiler=compiler)
    return make


def analyze(target: str, program: Path, *arguments: str) -> Json:
    return report(core_of(target, program, *arguments), program)


def stop_reason(analysis: Json) -> str:
    return str(analysis["threads"][0]["stop_reason"])


def up_to_main(analysis: Json) -> list[str | None]:
    names = functions(analysis)
    assert "main" in names, names
    return names[:names.index("main") + 1]


SMASHES: dict[str, list[str | None]] = {
    "return_to_unmapped": [None],
    "return_to_zero": [None],
    "fault_below_zero": ["fault", "victim"],
    "fault_below_data": ["fault", "victim"],
}


@pytest.mark.parametrize("mode", SMASHES)
@pytest.mark.parametrize("target,level", [("x86_64", "-O0"), *((each, "-O2") for each in TARGETS)])
def test_the_scan_goes_on_past_a_smashed_return_address(built: Builder, target: str, level: str,
                                                        mode: str) -> None:
    program = built(target, "unwind_damage.c", level)
    analysis = analyze(target, program, mode)
    assert up_to_main(analysis) == [*SMASHES[mode], "survivor", "main"]
    assert frame(analysis, "survivor")["trust"] == "scan"
    assert shown(analysis, "survivor.kept") == "42"
    assert stop_reason(analysis) == "outermost"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("mode,innermost", [("return_to_text", ["victim"]),
                                            ("fault_below_overflow", ["fault", "victim"])])
def test_a_buffer_that_overflows_to_the_return_address(built: Builder, level: str, mode: str,
                                                       innermost: list[str]) -> None:
    analysis = analyze("x86_64", built("x86_64", "unwind_damage.c", level), mode)
    assert up_to_main(analysis) == [*innermost, "survivor", "main"]
    assert shown(analysis, "survivor.kept") == "42"


@pytest.mark.parametrize("arguments,outer", [((), "main"), (("thread",), "worker")])
def test_an_s390_return_that_loses_the_stack_pointer(built: Builder, arguments: tuple[str, ...],
                                                     outer: str) -> None:
    analysis = analyze("s390x", built("s390x", "unwind_damage.c", "-O2"), *arguments,
                       "return_with_lost_stack")
    assert functions(analysis)[:3] == [None, "survivor", outer]
    assert analysis["threads"][0]["registers"]["r15"] == "0x12340000"


@pytest.mark.parametrize("mode", ["fault_below_zero", "fault_below_data"])
def test_a_smashed_thread_of_a_stripped_musl(built: Builder, mode: str) -> None:
    analysis = analyze("musl", built("musl", "unwind_damage.c", "-O2"), "thread", mode)
    assert functions(analysis)[:4] == ["fault", "victim", "survivor", "worker"]


@pytest.mark.parametrize("target,flags", [
    ("x86_64", "-static"), ("musl", "-static"), ("x86_64", "-DPRINT"),
    ("x86_64", "-DPRINT -static")])
@pytest.mark.parametrize("size", [3000, 6000])
def test_the_dead_frames_of_libc_are_not_reported(built: Builder, target: str, flags: str,
                                                  size: int) -> None:
    program = built(target, "unwind_leftovers.c", "-O2", *flags.split(), f"-DPAD={size}")
    assert up_to_main(analyze(target, program)) == [None, "survivor", "main"]


def test_a_smashed_frame_pointer_alone_loses_no_frame(built: Builder) -> None:
    analysis = analyze("x86_64", built("x86_64", "unwind_damage.c", "-O0"),
                       "fault_below_saved_frame_pointer")
    assert up_to_main(analysis) == ["fault", "victim", "lost", "survivor", "main"]
    assert shown(analysis, "lost.n") == "130"
    assert "scan" not in trusts(analysis)


def test_a_frame_that_points_to_itself_ends_the_stack(built: Builder) -> None:
    analysis = analyze("x86_64", built("x86_64", "unwind_damage.c", "-O0"), "fault_below_loop")
    assert functions(analysis) == ["fault", "victim", "victim"]
    assert stop_reason(analysis) == "loop"


@pytest.mark.parametrize("target", TARGETS)
def test_a_tail_call_to_null_is_a_bad_call(built: Builder, target: str) -> None:
    analysis = analyze(target, built(target, "unwind_damage.c", "-O2"), "tail_call_to_null")
    assert up_to_main(analysis) == [None, "victim", "lost", "survivor", "main"]
    assert trusts(analysis)[:3] == ["context", "bad_call", "cfi"]


def test_a_variable_that_was_called_is_no_function(built: Builder) -> None:
    analysis = analyze("x86_64", built("x86_64", "unwind_damage.c", "-O2"), "call_to_data")
    assert up_to_main(analysis) == [None, "victim", "lost", "survivor", "main"]


def test_a_return_address_that_is_in_a_register(built: Builder) -> None:
    need_kernel_cores()
    analysis = analyze("musl", built("musl", "unwind_vfork.c", "-O2"))
    assert up_to_main(analysis)[1:] == ["spawn", "main"]


def test_a_stack_pointer_saved_in_a_register_that_the_core_lacks(tmp_path: Path) -> None:
    """qemu-user writes no floating-point registers, where an s390 leaf keeps its caller's r15."""
    program = build_whole(tmp_path, "-O2", "-static", compiler="s390x-linux-gnu-gcc")
    assert trusts(analyze("s390x", program))[:3] == ["context", "cfi", "cfi"]


@pytest.mark.parametrize("target,level", [("x86_64", "-O0"), *((each, "-O2") for each in TARGETS)])
def test_generated_code_is_crossed_without_its_dead_return_addresses(built: Builder, target: str,
                                                                     level: str) -> None:
    analysis = analyze(target, built(target, "unwind_jit.c", level))
    assert up_to_main(analysis) == ["fault", None, "enter", "interpret", None, "enter",
                                    "run_script", "main"]
    assert frame(analysis, "enter")["trust"] in ("scan", "prologue")  # if the call names its target
    assert shown(analysis, "run_script.kept") == "42"


@pytest.fixture(params=["-O0", "-O2"])
def library(request: pytest.FixtureRequest, tmp_path: Path) -> Path:
    """A library that lay in the middle of the stack in the core beside it."""
    path = build(tmp_path / "lib", "unwind_library.c", request.param, "-DLIBRARY=1", "-shared",
                 "-fPIC", name="libmiddle.so")
    crash(build(tmp_path, "unwind_library.c", request.param, path))
    return path


def check_frames_around(library: Path, *options: str | Path) -> Json:
    analysis = report(*options, library.parent.parent / "core")
    assert own_functions(analysis) == ["fault", "on_event", "use_library", "main"]
    assert shown(analysis, "use_library.kept") == "42"
    assert stop_reason(analysis) == "outermost"
    return analysis


def test_a_missing_or_mismatched_library_is_crossed(library: Path) -> None:
    true_pcs = {each["pc"] for each in frames(check_frames_around(library))}
    library.unlink()
    assert {each["pc"] for each in frames(check_frames_around(library))} <= true_pcs
    build(library.parent, "unwind_library.c", "-O1", "-DLIBRARY=2", "-shared", "-fPIC",
          name=library.name)
    analysis = check_frames_around(library)
    assert {each["pc"] for each in frames(analysis)} <= true_pcs
    assert "library_inner" not in functions(analysis)


def test_a_copy_of_a_return_address_makes_no_second_frame(tmp_path: Path) -> None:
    path = build(tmp_path / "lib", "unwind_library.c", "-DLIBRARY=1", "-shared", "-fPIC")
    crash(build(tmp_path, "unwind_library.c", f'-DBY_NAME="{path}"'))
    path.unlink()
    check_frames_around(path)


def test_a_finished_call_to_a_missing_programs_malloc_is_no_frame(tmp_path: Path) -> None:
    program = build(tmp_path, "unwind_replaced.c", "-O2", "-Wl,-z,now")
    core = crash(program)
    true_pcs = {each["pc"] for each in frames(report(core))}
    program.unlink()
    assert {each["pc"] for each in frames(report(core))} <= true_pcs


def test_a_debug_file_alone_gives_variables_where_calls_are_listed(tmp_path: Path) -> None:
    program = build_whole(tmp_path, "-O2")
    core = crash(program)
    run("objcopy", "--only-keep-debug", program, by_build_id(tmp_path / "debug", program))
    program.unlink()
    assert shown(report(core, "--debug-dir", tmp_path / "debug"), "post_entry.amount") == "1234"


def test_a_debug_file_alone_gives_the_frames_of_its_library(library: Path) -> None:
    truth = check_frames_around(library)
    run("objcopy", "--only-keep-debug", library, by_build_id(library.parent / "debug", library))
    library.unlink()
    analysis = check_frames_around(library, "--debug-dir", library.parent / "debug")
    assert functions(analysis) == functions(truth)


def test_hand_written_assembly_gives_callers_their_registers(built: Builder) -> None:
    analysis = analyze("x86_64", built("x86_64", "unwind_assembly.c", "-O2"))
    assert up_to_main(analysis) == ["fault", "innermost", "bare_label", "careless", "realigned",
                                    "split", "with_rare_rules", "holder", "main"]
    assert trusts(analysis)[2:8] == ["cfi", *["prologue"] * 4, "cfi"]
    assert [shown(analysis, f"holder.in_{name}") for name in ("rbx", "r12", "r13")] == [
        "41", "42", "unavailable"]


@pytest.mark.parametrize("target,mode", [
    *((target, mode) for target in TARGETS for mode in ("thread", "clone", "context")),
    ("musl", "thread")])
def test_a_stack_ends_where_it_began(built: Builder, target: str, mode: str) -> None:
    program = built(target, "unwind_starts.c", "-O2", "-pthread", "-static")
    core = core_of(target, program, mode)
    analysis = report(core, program)
    assert functions(analysis)[:2] == ["fault", "begin"]
    assert len(frames(analysis)) == (4 if mode == "thread" else 3), functions(analysis)
    assert "scan" not in trusts(analysis)
    assert stop_reason(analysis) == "outermost"

    stripped = program.with_name("stripped")
    run("strip" if target in ("x86_64", "musl") else f"{target}-linux-gnu-strip", "-o", stripped,
        program)
    nameless = report(core, stripped)
    assert frames(nameless)[-1]["pc"] == frames(analysis)[-1]["pc"]
    assert stop_reason(nameless) == "outermost"


@pytest.mark.parametrize("target", TARGETS)
def test_hundreds_of_nested_signals_are_no_loop(built: Builder, target: str) -> None:
    need_kernel_cores()
    program = built(target, "unwind_starts.c", "-O2", "-pthread", "-static")
    analysis = report("--no-fold", "--locals", "none", core_of(target, program, "nested"), program)
    assert [each["kind"] for each in frames(analysis)].count("signal") == 300
    assert up_to_main(analysis)[-2:] == ["fault", "main"]


def test_static_functions_of_a_stripped_musl_are_unwound_exactly(built: Builder) -> None:
    analysis = analyze("musl", built("musl", "unwind_starts.c", "-O2"), "sort")
    assert own_functions(analysis) == ["fault", "begin", "compare", "main"]
    assert "scan" not in trusts(analysis)[:len(up_to_main(analysis))]


@pytest.mark.parametrize("compiler,flags", [("gcc", ("-fuse-ld=lld",)), ("musl-gcc", NO_CFI)])
def test_every_instruction_of_a_call_and_a_signal(tmp_path: Path, compiler: str,
                                                  flags: tuple[str, ...]) -> None:
    """Through prologues, epilogues, a PLT without CFI and both instructions of the trampoline."""
    need_x86_64()
    need("gdb", "ld.lld")
    program = build(tmp_path, "unwind_signal.c", "-O2", "-Wl,-z,now", *flags, compiler=compiler)
    if flags == NO_CFI:
        run("objcopy", "--remove-section=.debug_frame", program)
    script = ["handle SIGUSR1 nostop noprint pass", "break *work", "break *on_signal", "run"]
    script += [line for i in range(4) for line in (f"gcore {i}.core", "stepi")]
    script += ["continue", "break *dead_outer", "continue", "gcore 4.core", "delete",
               "tbreak *(*(long *)$sp)", "continue"]
    script += [line for i in range(5, 7) for line in (f"gcore {i}.core", "stepi")]
    run("gdb", "-nx", "-batch", *(word for line in script for word in ("-ex", line)), program,
        cwd=tmp_path)
    innermost = []
    for i in range(7):
        analysis = report(tmp_path / f"{i}.core", program)
        kinds = [each["kind"] for each in frames(analysis) if each["kind"] != "tail_call"]
        assert up_to_main(analysis)[-2:] == ["work", "main"]
        assert kinds.count("signal") == (i >= 4)
        assert "scan" not in trusts(analysis)[:len(up_to_main(analysis))]
        innermost.append(kinds[0])
    assert innermost[5:] == ["signal", "signal"]
