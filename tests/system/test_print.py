"""corewalk print: C expressions over a core."""
from pathlib import Path

import pytest

from support.commands import Argument, corewalk, need, run
from support.crashes import build, crash, crash_emulated, shared_core
from support.expressions import (C_ERRORS, C_VALUES, CONTAINER_ERRORS, CONTAINER_VALUES,
                                 RUST_VALUES,
                                 check_errors, check_values, printed)
from support.goals import sample_size
from support.paths import COREWALK, PROGRAMS, ROOT
from support.random_expressions import generate_expressions
from support.reports import Json, frame, report
from support.value_programs import core_of, rust_collections_core


def in_frame(core: Path, function: str) -> tuple[str, Path]:
    return f"--frame={frame(report(core), function)['index']}", core


@pytest.mark.parametrize("command", ["gcc -O0", "clang -O0"])
def test_c(command: str) -> None:
    where = in_frame(core_of(command), "pointers")
    check_values(C_VALUES, *where)
    check_errors(C_ERRORS, *where)


@pytest.mark.parametrize("command", ["g++ -O0", "clang++ -O0 -stdlib=libc++"])
def test_containers(command: str) -> None:
    where = in_frame(core_of(command), "containers")
    check_values(CONTAINER_VALUES, *where)
    check_errors(CONTAINER_ERRORS, *where)
    check_errors({"vector.it[0]": ("vector.it", "damaged"),
                  "loop.it[50]": ("loop.it", "a link is bad")},
                 *in_frame(core_of(command), "damaged"))


def test_rust() -> None:
    check_values(RUST_VALUES, *in_frame(rust_collections_core(), "values_collections::main"))
    check_values({"tuple.1": "'two'", "some.0 + 1": "43", "*some_box.0": "9", "label.at.y": "4",
                  "boxed.x": "5", "slice[1]": "3", 'string == "grüß"': "true", "point.x": "-1"},
                 *in_frame(core_of("rustc"), "values_rust::show"))


NAMES = {
    "shadowed": "24", "::shadowed": "47", "argument": "27", "this->argument": "21", "member": "19",
    "inherited": "14", "both": "20", "Base::both": "15", "attempts": "22", "counted::calls": "11",
    "instances": "16", "this->instances": "16", "LIMIT": "17", "Cart::LIMIT": "17",
    "FAST + 0": "18", "depth": "12", "::depth": "2", "stock::depth": "13",
    "shop::stock::depth": "13", "unnamed": "9", "used": "10", "Box<unsigned long>::held": "8",
    "shop::Box<char>::held + 0": "1", "requests": "3", "twin": "1", "'other.cc'::twin": "42",
    "only_other": "43", "sizeof table": "12", "(int)RED": "4", "state == State::Idle": "true",
    "sizeof(Count)": "2", "sizeof(Local)": "4", "library_counter": "150", "library_only": "51",
    "library_thread_local": "53", "library_static": "54",
    "((LibraryType *)&library_object)->second": "55"}


def build_names(folder: Path, command: str, *library_flags: str) -> Path:
    compiler, *flags = command.split()

    def part(name: str, macro: str, *more: Argument) -> Path:
        source = folder / f"{macro.split('_')[0].lower()}.cc"
        source.write_text(f'#define {macro}\n#include "{PROGRAMS}/print_names.cc"\n')
        return build(folder, source, *flags, *more, compiler=compiler, name=name)
    return part("prog", "MAIN_UNIT", part("other.o", "OTHER_UNIT", "-c"),
                part("libnames.so", "LIBRARY", "-shared", "-fPIC", *library_flags))


@pytest.mark.parametrize("command", ["g++ -O2 -flto", "g++ -gdwarf-4 -fdebug-types-section",
                                     "clang++ -O1 -gsplit-dwarf"])
def test_a_name_means_what_the_source_would(tmp_path: Path, command: str) -> None:
    core = crash(build_names(tmp_path, command))
    check_values(NAMES, core)
    check_errors({"twin": ("twin", "choose as in '")}, *in_frame(core, "_start"))


def test_symbols_without_debug_information(tmp_path: Path) -> None:
    program = build_names(tmp_path, "g++", "-g0")
    need("dwz")
    run("dwz", program)
    core = crash(program)
    check_values({"library_counter": "150", "(int)library_only": "51",
                  "*(int *)&library_only": "51", "(int)library_thread_local": "53", "twin": "1"},
                 core)
    check_errors({"library_only + 1": ("library_only", "cast it")}, core)


def test_classes_are_followed_to_the_complete_object() -> None:
    core = shared_core("values_dynamic.cc", "-O0", compiler="g++")
    check_values({"second->tries": "3", "((shop::Upload *)second)->id": "1", "referred.level": "2",
                  "(shop::Job *)second == first": "true",
                  "static_cast<shop::Left *>(shared_base)->left": "5",
                  "reinterpret_cast<shop::Job *>(second) == first": "false",
                  "jobs[0]->hidden": "8"}, core)
    whole, sliced = printed(core, "*second", "(shop::Logged)*second")
    assert whole["dynamic_type"] == "shop::Upload" and len(sliced["children"]) == 2


def test_a_lost_variable_is_shown_but_not_computed_with() -> None:
    where = in_frame(shared_core("values_entry.c", "-O2"), "handle")
    check_values({"request": "<optimized_out>", "request@entry + 1": "4712", "sizeof request": "4"},
                 *where)
    check_errors({"request + 1": ("request", "optimized out")}, *where)


def test_types_are_spelled_as_in_c() -> None:
    expected = {"&table": "int (*)[8]", "&function": "int (**)(int)",
                "handlers@1": "void (*[1])(const char *, ...)", "text + 1": "const char *",
                "&text": "const char **", "1u + 1l": "long", "twice": "int (*)(int)",
                "(char *(*)[2][3])0": "char *(*)[2][3]", "first->corner": "struct point"}
    values = printed(*in_frame(core_of("gcc -O0"), "pointers"), *expected)
    assert {value["name"]: value["type"] for value in values} == expected


def test_one_bad_expression_leaves_the_others() -> None:
    result = corewalk("print", core_of("gcc -O0"), "table[1]", "first\033[2J", "first",
                      "1 +" * 2000, status=1)
    assert result.stdout == "table[1] = 2\n"
    assert "\033" not in result.stderr and "longer than 4096 bytes" in result.stderr
    assert "pointers has one: add --frame " in result.stderr


def test_threads_and_frames(tmp_path: Path) -> None:
    core = crash(build(tmp_path, "print_threads.c", "-pthread"))
    crashed, other = (str(thread["tid"]) for thread in report(core)["threads"])
    check_values({"own": "2", "job": "20"}, core)
    check_values({"own": "1", "started": "10"}, "--thread", other, core)
    result = corewalk("print", core, "reason")
    assert result.stdout == 'reason = "full"\n' and ", die, so that frame is used" in result.stderr
    assert "no thread 1;" in corewalk("print", "--thread=1", core, "1", status=1).stderr
    assert "no frame #99" in corewalk("print", "--thread", crashed, "--frame=99", core, "1",
                                      status=1).stderr
    assert "--frame takes" in corewalk("print", "--frame=top", core, "1", status=2).stderr


@pytest.mark.plain_build
def test_the_library_evaluates(tmp_path: Path) -> None:
    program = build(tmp_path, "library_print.c", f"-I{ROOT}/lib",
                    COREWALK.parent / "libcorewalk.so.1",
                    f"-Wl,-rpath,{COREWALK.parent}")
    result = run(program, shared_core("values_entry.c", "-O2"), "count * 2", "request", "1 + )")
    assert result.stdout.splitlines() == [
        "commit", "ok 6", "optimized_out 4711", "column 5: expected a value before `)`"]


CROSS_TARGETS = {"s390x": "s390x-linux-gnu", "arm": "arm-linux-gnueabihf", "i386": "i686-linux-gnu"}


def meaning(value: Json) -> tuple[str, bool, bool]:
    """With whether its type is unsigned or floating."""
    return value["value"], "unsigned" in value["type"], value["type"] in ("float", "double")


def build_for(target: str, folder: Path, *arguments: Argument) -> Path:
    triple = CROSS_TARGETS[target]
    need(f"{triple}-gcc")
    return build(folder, *arguments, "-static",
                 *["-msse2", "-mfpmath=sse"] * (target == "i386"), compiler=f"{triple}-gcc")


@pytest.mark.sampled
@pytest.mark.parametrize("target", [
    "native", "s390x", *(pytest.param(each, marks=pytest.mark.slow) for each in ("arm", "i386"))])
def test_random_expressions_beside_the_compiler(tmp_path: Path, target: str) -> None:
    for seed in range(sample_size(1, 40)):
        source, texts = generate_expressions(seed, 300)
        (tmp_path / "random.c").write_text(source)
        flags: list[Argument] = [tmp_path / "random.c", "-w", "-fwrapv", "-ffp-contract=off"]
        if target == "native":
            program = build(tmp_path, *flags)
            core = crash(program)
        else:
            program = build_for(target, tmp_path, *flags)
            core = crash_emulated(target, program, stack="256k")
        ours = printed("--exe", program, core, "--", *texts)
        theirs = printed("--exe", program, core, *(f"r{index}" for index in range(len(texts))))
        assert [(text, *one) for text,
                one in zip(texts, zip(map(meaning, ours), map(meaning, theirs)))
                if one[0] != one[1]] == []
