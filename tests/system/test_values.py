"""Values of each kind, from real cores of C, C++ and Rust programs."""
import json
import random
import re
from pathlib import Path

import pytest

from support.commands import Argument, corewalk, need, run
from support.crashes import build, crash, kernel_dumps_here
from support.guest import Guest, packages
from support.guest_cores import guest_cores
from support.reports import Json, report, variable
from support.skips import on_x86_64
from support.value_programs import C_SOURCES, CXX_SOURCE, core_of


def brief(node: Json) -> str:
    """A value on one line, without the addresses that change from run to run."""
    value = node.get("value", "")
    words = [] if node["status"] == "ok" else [f"<{node['status']}>"]
    if value:
        words.append("@" if value.startswith("0x") and len(value) > 6 else value)
    if "text" in node:
        words.append(repr(node["text"]))
    if "children" in node:
        words.append("{" + ", ".join(
            ("" if child["name"][0] == "[" else child["name"] + "=") + brief(child)
            for child in node["children"]) + "}")
    return " ".join(words + ["..."] * ("truncated" in node) + ["bad"] * ("bad_pointer" in node))


def check(analysis: Json, function: str, expected: dict[str, str]) -> None:
    assert {path: brief(variable(analysis, f"{function}.{path}")) for path in expected} == expected


def check_field(analysis: Json, field: str, expected: dict[str, Json]) -> None:
    assert {path: variable(analysis, path).get(field) for path in expected} == expected


def check_c(analysis: Json) -> None:
    check(analysis, "scalars", {
        "letter": "65 'A'", "tiny": "-5", "byte": "65", "yes": "true",
        "least": "-9223372036854775808", "most": "18446744073709551615",
        "tenth": "0.1", "endless": "-inf", "third": "0.3333333333333333", "huge": "1e+300",
        "undefined": "nan", "precise": "1.000000000000000001", "complex": "1.5 - 2i",
        "colour": "GREEN", "no_colour": "3", "access": "READ | EXECUTE",
        "odd_access": "WRITE | 0x40", "below": "BELOW", "above": "ABOVE"})
    if analysis["process"]["arch"] != "s390":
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
                      *C_SOURCES)
    return programs | (prepare_big_endian_cxx(guest) if guest.target == "s390x" else {})


@pytest.mark.guest
@pytest.mark.parametrize("target", ["aarch64", "s390x", "s390"])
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


def check_containers(analysis: Json) -> None:
    check(analysis, "containers", {
        "empty": "''", "brief": "'bob'", "lengthy": "'far beyond the inline buffer of any library'",
        "with_nul": r"'a\x00b'", "string_pointer": "@ 'bob'", "wide": "'grüß'", "view": "'beyond'",
        "numbers": "{1, 2, 3}", "none": "{}", "vector_pointer": "@ {1, 2, 3}",
        "many": "{" + ", ".join(["7"] * 200) + "} ...",
        "bits": "{" + ", ".join(str(i in (1, 69)).lower() for i in range(70)) + "}",
        "words": "{'one', 'two'}", "rows": "{{1}, {2, 3}}", "array": "{4, 5, 6}",
        "stock": "{{key='fig', value=9}, {key='kiwi', value=7}, {key='plum', value=8}}",
        "nested": "{{key=1, value={{key=97 'a', value=0.5}}}}",
        "multimap": "{{key=1, value=10}, {key=1, value=11}}", "set": "{1, 3, 5, 7, 9}",
        "multiset": "{120 'x', 120 'x'}", "prices": "{{key='tea', value=2.5}}", "no_hashed": "{}",
        "deque": "{" + ", ".join(map(str, range(150))) + "}",
        "some": "42", "nothing": "nullopt", "some_text": "'maybe'",
        "unique": "@ {id=1, name='pear'}", "no_unique": "0x0", "shared": "@ {*=99}",
        "pair": "{first=1, second='first'}", "tuple": "{1, 2.5, 'three'}",
        "variant.[1]": "'second'", "counter": "17", "ready": "true",
        "span": "{2, 3}", "fixed_span": "{4, 5, 6}"})
    hashed = variable(analysis, "containers.hashed")["children"]
    assert sorted(map(brief, hashed)) == ["1", "2", "3"]
    check_field(analysis, "length", {"containers.many": 100000})
    check_field(analysis, "type", {"containers.stock": "std::map<std::string, int>",
                                   "containers.rows.[0]": "std::vector<int>"})


def check_classes(analysis: Json) -> None:
    check(analysis, "classes", {
        "diamond.padding": "4", "diamond.root": "1", "diamond.left": "2", "diamond.right": "3",
        "diamond.twin": "30", "diamond.Left::twin": "20",
        "ledger": "{std::vector<int>={11}, year=1999}", "member": "&Diamond::twin",
        "no_member": "nullptr", "virtual_method": "virtual function 2",
        "utf16": "@ 'smile \U0001f600'", "letter": "233 'é'"})
    names = [child["name"] for child in variable(analysis, "classes.diamond")["children"]]
    assert names.count("root") == 1 and "shared" not in names
    check(analysis, "shop::Cart::checkout", {
        "this": "@ {state=Paid, items={{id=7, name='kiwi'}}}", "user": "'bob'", "count": "3",
        "item": "{id=5, name='plum'}", "moved": "{id=6, name='fig'}"})
    check_field(analysis, "symbol", {"classes.method": "shop::Diamond::plain"})
    check_field(analysis, "type", {
        "classes.member": "int shop::Diamond::*", "classes.method": "int (shop::Diamond::*)()",
        "shop::Cart::checkout.item": "const shop::Item &",
        "shop::Cart::checkout.moved": "shop::Item &&"})


def check_damaged(analysis: Json, cut_short: dict[str, int]) -> None:
    for name in ("vector", "string", "map", "hash", "stale", "list", "deque"):
        node = variable(analysis, f"damaged.{name}.it")
        assert "length" not in node and "text" not in node, name
        assert all(child["name"][0] == "_" for child in node.get("children", [])), name
    for name, most in cut_short.items():
        node = variable(analysis, f"damaged.{name}.it")
        shown = [int(child["value"]) for child in node["children"]]
        assert node["truncated"] and node["length"] == 100, name
        assert 0 < len(set(shown)) == len(shown) <= most and set(shown) <= set(range(100)), name
    if kernel_dumps_here():  # gdb's cores do not list the mappings that they leave out
        check(analysis, "damaged", {"secret": "<unavailable>", "hidden": "@ {*=<unavailable>}"})


def check_cxx(analysis: Json, sized_list: bool = True) -> None:
    check_containers(analysis)
    check_classes(analysis)
    check_damaged(analysis, {"ring": 50, "knot": 6, **({"loop": 10} if sized_list else {})})
    if sized_list:
        check(analysis, "containers", {"list": "{8, 9}"})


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
    check(analysis, "values_arguments::crowded", {"text": "'text'"})
    array = variable(analysis, "values_arguments::crowded.array")
    assert brief(array) in ("{1, 2, 3}", "<unsupported>")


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
