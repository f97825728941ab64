"""Values of each kind, from real cores of C, C++ and Rust programs."""
import json
import random
import re
from pathlib import Path

import pytest

from support.commands import Argument, corewalk, need, run
from support.crashes import build, crash
from support.guest import Guest, packages
from support.guest_cores import OTHER_TARGETS, guest_cores
from support.reports import Json, report, variable
from support.skips import on_x86_64
from support.value_checks import brief, check, check_cxx, check_field
from support.value_programs import C_SOURCES, CXX_SOURCE, core_of


def check_c(analysis: Json) -> None:
    check(analysis, "scalars", {
        "letter": "65 'A'", "tiny": "-5", "byte": "65", "yes": "true",
        "least": "-9223372036854775808", "most": "18446744073709551615",
        "tenth": "0.1", "endless": "-inf", "third": "0.3333333333333333", "huge": "1e+300",
        "undefined": "nan", "complex": "1.5 - 2i",
        "colour": "GREEN", "no_colour": "3", "access": "READ | EXECUTE",
        "odd_access": "WRITE | 0x40", "below": "BELOW", "above": "ABOVE"})
    arch = analysis["process"]["arch"]
    check(analysis, "scalars", {"precise": "1" if arch == "arm" else "1.000000000000000001"})
    if arch not in ("s390", "i386", "arm"):
        check(analysis, "scalars", {"vast": str(-2**100)})
    check(analysis, "aggregates", {
        "bits": "{low=5, negative=-3, wide=1250999896491, colour=BLUE, flag=true}",
        "packed": "{tag=112 'p', first=17, straddling=-123456789}",
        "matrix": "{{1, 2, 3}, {4, 5, 6}}", "corners": "{{x=1, y=2}, {x=3, y=4}}",
        "word": "'GET'", "full": "'abc'", "binary": r"'\x00\x01\x02'", "names": "{'ab', 'cd'}",
        "digest": "{222, 173, 0, 1}", "wide": "'grüß'", "lanes": "{1, -2, 3, -4}"})
    check(analysis, "pointers", {
        "first.width": "3", "first.height": "4", "first.next.radius": "20",
        "first.next.name": "@ 'second'", "followed.corner": "{x=-1, y=-2}", "followed.next": "@",
        "null": "0x0", "bad": "0x1230 bad", "bad_text": "0x1230 bad", "text": "@ 'café'",
        "message": "@ {length=5, body=@ 'hello'}", "opaque": "@ {secret=77}"})
    check_field(analysis, "symbol", {"pointers.function": "twice", "pointers.element": "table+8",
                                     "pointers.row": "table", "pointers.followed": None})
    check_field(analysis, "type", {
        "scalars.most": "unsigned long long", "scalars.byte": "uint8_t",
        "scalars.colour": "enum colour", "aggregates.matrix": "int [2][3]",
        "aggregates.matrix.[0]": "int [3]", "aggregates.corners": "const struct point [2]",
        "pointers.text": "const char *", "pointers.indirect": "const char *const *",
        "pointers.function": "int (*)(int)", "pointers.row": "int (*)[8]",
        "pointers.handlers": "void (*[2])(const char *, ...)"})


@pytest.mark.parametrize("command", [
    "gcc -O0", "gcc -O2 -flto", "clang -O0", "gcc -gdwarf-2",
    "gcc -gdwarf-4 -fdebug-types-section"])
def test_c(command: str) -> None:
    analysis = report(core_of(command))
    check_c(analysis)
    if "-O2" not in command:
        check(analysis, "crash", {"grid": "{{100, 101, 102}, {103, 104, 105}}"})


@on_x86_64
def test_floats_of_other_widths() -> None:
    """gcc has both __float128 and _Float16 only there."""
    analysis = report(core_of("gcc -O0"))
    check(analysis, "scalars", {"quad": "1.00000000000000000000000000000001", "half": "0.333"})


def test_types_shared_by_dwz(tmp_path: Path) -> None:
    need("dwz")
    program, twin = (build(tmp_path, *C_SOURCES, name=name) for name in ("prog", "twin"))
    run("dwz", "-m", tmp_path / "common.debug", program, twin)
    check_c(report(crash(program)))


def prepare_big_endian_cxx(guest: Guest) -> dict[str, str]:
    need("clang++")
    tree = packages("s390x", "libstdc++-12-dev", "libc++-14-dev", "libc++abi-14-dev")
    llvm = tree / "usr/lib/llvm-14"
    builds: dict[str, list[Argument]] = {
        "gnu": [], "llvm": ["-stdlib=libc++", "-nostdinc++", "-isystem", llvm / "include/c++/v1",
                            "-L", llvm / "lib", "-lc++", "-lsupc++",  # libc++abi.a fails to link
                            "-Wl,--allow-multiple-definition"]}
    for name, flags in builds.items():
        run("clang++", "--target=s390x-linux-gnu", f"--sysroot={tree}", "-g", "-std=c++20",
            f"--gcc-toolchain={tree}/usr", "-static", "-o", guest.path(name), CXX_SOURCE, *flags)
    return {name: f"/{name}" for name in builds}


def prepare(guest: Guest) -> dict[str, str]:
    """DWARF 2 and 5 are the two ways to describe bit-fields."""
    programs = {version: f"/{guest.target}-{version}" for version in ("2", "5")}
    for version, program in programs.items():
        guest.compile(program, f"-gdwarf-{version}", "-ffreestanding", "-nostdlib", "-static",
                      "-Wl,--no-relax", *C_SOURCES, "-lgcc")
    if guest.target == "riscv64":  # where clang's frame base equals the CFA
        need("clang")
        run("clang", "--target=riscv64-linux-gnu", "-g", "-ffreestanding", "-nostdlib", "-static",
            "-Wl,--no-relax", "-o", guest.path("clang"), *C_SOURCES)
        programs["clang"] = "/clang"
    return programs | (prepare_big_endian_cxx(guest) if guest.target == "s390x" else {})


@pytest.mark.guest
@pytest.mark.sampled
@pytest.mark.parametrize("target", OTHER_TARGETS)
def test_c_on_other_targets(target: str) -> None:
    cores = guest_cores(target, prepare, CXX_SOURCE, *C_SOURCES)
    for analysis in map(cores.report, ("2", "5")):
        assert analysis["process"]["arch"] == target
        check_c(analysis)
        check(analysis, "crash", {"grid": "{{100, 101, 102}, {103, 104, 105}}"})


def test_objects_that_are_not_in_memory() -> None:
    analysis = report(core_of("gcc -O2"))
    check(analysis, "scattered", {"partly": "{x=21, y=<optimized_out>}"})
    check(analysis, "use", {"implicit": "{x=21, y=<optimized_out>}", "count": "{*=12}"})


def count_nodes(node: Json) -> int:
    return 1 + sum(count_nodes(child) for child in node.get("children", []))


def test_default_limits_cut_elements_and_targets_before_members() -> None:
    analysis = report(core_of("gcc -O0"))
    check(analysis, "limits", {"crowded.after": "{x=7, y=8}", "crowded.last": "9",
                               "crowded.shapes.[199]": "@ ..."})
    check(analysis, "limits", {"shapes.[0].id": "1", "shapes.[199]": "@ ..."})
    many = variable(analysis, "limits.crowded.many")
    assert (many["length"], len(many["children"]), many["truncated"]) == (5000, 200, True)
    assert 9000 < count_nodes(variable(analysis, "limits.crowded")) <= 10001
    for name in ("essay", "long_text"):
        text = variable(analysis, f"limits.{name}")
        assert len(text["text"]) == 256 and text["truncated"]


def test_limits_can_be_set() -> None:
    core = core_of("gcc -O0")
    small = report("--max-depth=1", "--max-elements=2", "--max-string=4", core)
    check(small, "aggregates", {"matrix": "{..., ...}", "lanes": "{1, -2} ...", "wide": "'grüß'"})
    check(small, "pointers", {"text": "@ 'caf' ...", "first.corner": "..."})
    large = report("--max-elements=5000", "--max-string=999", core)
    assert "truncated" not in variable(large, "limits.long_text")
    assert len(variable(large, "limits.crowded.many")["children"]) == 5000


@pytest.mark.parametrize("command", [
    "g++ -O0", "clang++ -O0", "clang++ -O0 -stdlib=libc++",
    *(pytest.param(command, marks=pytest.mark.slow) for command in (
        "g++ -O0 -D_GLIBCXX_USE_CXX11_ABI=0 -gsplit-dwarf", "g++ -O2 -fdebug-types-section",
        "g++ -O2 -flto", "clang++ -O0 -D_GLIBCXX_USE_CXX11_ABI=0 -fdebug-types-section",
        "clang++ -stdlib=libc++ -fstandalone-debug"))])
def test_cxx(command: str) -> None:
    check_cxx(report(core_of(command)), sized_list="ABI=0" not in command)


@pytest.mark.guest
@pytest.mark.parametrize("library", ["gnu", "llvm"])
def test_cxx_on_a_big_endian_target(library: str) -> None:
    check_cxx(guest_cores("s390x", prepare, CXX_SOURCE, *C_SOURCES).report(library))


def test_types_that_are_defined_in_a_library(tmp_path: Path) -> None:
    library = build(tmp_path, "values_declared.cc", "-DLIBRARY", "-shared", "-fPIC",
                    name="libtill.so")
    program = build(tmp_path, "values_declared.cc", library)
    check(report(crash(program)), "main", {
        "till.total": "250", "stock.prices": "{{key=7, value={currency=36 '$', amount=2.5}}}"})


@pytest.mark.parametrize("abi", [0, 1])
def test_a_string_whose_parts_are_only_declared(tmp_path: Path, abi: int) -> None:
    program = build(tmp_path, "values_string.cc", "-std=c++17", f"-D_GLIBCXX_USE_CXX11_ABI={abi}",
                    compiler="clang++")
    check(report(crash(program)), "main", {"brief": "'bob'", "filled": repr("x" * 20)})


def test_rust() -> None:
    analysis = report(core_of("rustc"))
    check(analysis, "values_rust::show", {
        "name": "'alice'", "point": "{x=-1, y=2}", "count": "12", "string": "'grüß'",
        "numbers": "{1, 2, 3}", "words": "{'one', 'two'}", "slice": "{2, 3}", "boxed": "{x=5, y=6}",
        "boxed_slice": "{-1, -2}", "boxed_str": "'boxed'", "counted.value": "31",
        "path": "'/etc/shop'", "array": "{7, 8, 9}", "tuple": "{0=1, 1='two', 2=233 'é', 3=()}",
        "some": "Some {0=42}", "none": "None", "some_text": "Some {0='grüß'}", "no_text": "None",
        "some_box": "Some {0=9}", "no_box": "None", "vast": f"Some {{0={2**128 - 1}}}",
        "no_vast": "None", "nested": "Some {0=None}", "failed": "Err {0='no stock'}",
        "empty": "Empty", "circle": "Circle {0=1.5}", "label": "Label {text='tag', at={x=3, y=4}}",
        "plain": "Second", "minus": "Minus {0=3}", "shared_str": "'shared'",
        "shared_slice": "{4, 5}", "letters": "{97 'a', 0, 98 'b'}", "nothing": "{}",
        "c_string.data_ptr.inner": "<unsupported>"})
    # Older compilers wrap the state in a struct.
    assert "Unresumed {_number=5}" in brief(variable(analysis, "values_rust::show.future"))
    text = corewalk(core_of("rustc")).stdout
    assert "nested = Some(None)\n" in text and "tuple = (1, \"two\", 233 'é', ())\n" in text
    check_field(analysis, "type", {
        "values_rust::show.name": "&str", "values_rust::show.array": "[u8; 3]",
        "values_rust::show.some": "core::option::Option<i32>"})


def test_rust_arguments_on_the_stack(tmp_path: Path) -> None:
    analysis = report(crash(build(tmp_path, "values_arguments.rs", "-O")))
    check(analysis, "values_arguments::crowded", {
        "text": "'text'",
        "array": "{1, 2, 3}", "plain": "{a=4, b=5, c=6}", "named": "{name='bob', id=7}"})
    check(analysis, "values_arguments::foreign", {"copied": "{a=8, b=9, c=10}"})


def test_rust_function_items_are_not_read_as_pointers(tmp_path: Path) -> None:
    analysis = report(crash(build(tmp_path, "values_functions.rs")))
    check(analysis, "values_functions::call", {
        "item": "<unsupported>", "reference": "<unsupported>", "pointer": "@"})
    check(analysis, "values_functions::main", {
        "item": "<unsupported>", "holder": "{item=<unsupported>, pointer=@}",
        "packed.pointer": "@"})
    if "rustc 1.63" in run("rustc", "--version").stdout:  # which gives locals a wrong alignment
        check(analysis, "values_functions::main", {"items": "{<unsupported>, <unsupported>}"})
    else:
        check(analysis, "values_functions::main", {
            "items": "<unsupported>", "pointers": "{@}", "wild": "0x1230 bad"})


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_structs_of_variable_size(tmp_path: Path, level: str) -> None:
    analysis = report(crash(build(tmp_path, "values_extensions.c", level)))
    check(analysis, "main", {"row.head": "1", "row.tail": "<unsupported>", "rows": "<unsupported>"})


def test_enums_in_a_struct_of_another_byte_order(tmp_path: Path) -> None:
    check(report(crash(build(tmp_path, "values_extensions.c"))), "main", {
        "wire": "{colour=RED, grid={{RED, GREEN}, {BLUE, RED}}, side=RIGHT, native={colour=RED}, "
                "numbers={7}}", "plain": "RED"})


def test_an_integer_of_unknown_width(tmp_path: Path) -> None:
    analysis = report(crash(build(tmp_path, "values_extensions.c", compiler="clang")))
    assert brief(variable(analysis, "main.narrow")) in ("-3", "<unsupported>")


@pytest.mark.parametrize("command", ["gcc -O0", "clang++ -O0"])
def test_types_that_refer_to_anything_at_all(command: str, tmp_path: Path) -> None:
    """Shuffling the references between types makes cycles of every kind, and absurd layouts."""
    need("readelf")
    core = core_of(command)
    program = core.parent / "prog"
    section = re.search(r"\.debug_info +\w+ +\w+ (\w+)", run("readelf", "-SW", program).stdout)
    assert section
    unit = run("readelf", "--debug-dump=info", program).stdout.split("Compilation Unit @")[1]
    places = [int(section[1], 16) + int(offset, 16)
              for offset in re.findall(r"<(\w+)> +DW_AT_type +: <0x", unit)]
    original = program.read_bytes()
    sound = corewalk("--json", core).stdout
    for seed in range(12):
        generator, data = random.Random(seed), bytearray(original)
        for place in generator.sample(places, len(places) // (2 + seed * 2)):
            source = generator.choice(places)
            data[place:place + 4] = original[source:source + 4]
        (tmp_path / "prog").write_bytes(data)
        output = corewalk("--json", "--exe", tmp_path / "prog", core, timeout=20).stdout
        assert '"variables"' in output and json.loads(output) != json.loads(sound), seed
