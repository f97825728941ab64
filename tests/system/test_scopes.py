"""Inlined levels, names, lines and the variables in scope, from every kind of DWARF."""
import platform
import re
from pathlib import Path

import pytest

from support.addresses import explain
from support.commands import need, run
from support.crashes import build, crash, crash_emulated
from support.paths import BUILD, PROGRAMS
from support.reports import Json, frame, frames, own_functions, report, shown, variable
from support.skips import on_x86_64
from support.stacks import need_x86_64
from support.value_programs import SEED, generate_chain


def marked_line(source: str, mark: str) -> int:
    lines = (PROGRAMS / source).read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if f"line: {mark}" in text)


def variables(analysis: Json, function: str) -> list[tuple[str, str]]:
    return [(each["name"], each.get("value", each["status"]))
            for each in frame(analysis, function).get("variables", [])]


def check_blocks(analysis: Json) -> None:
    chain = ["innermost", "middle", "blocks", "main"]
    assert own_functions(analysis) == chain
    assert [each["kind"] for each in frames(analysis)[:4]] == ["inline"] * 2 + ["normal"] * 2
    for function in chain:
        assert frame(analysis, function)["file"].endswith("scopes_blocks.c")
        assert frame(analysis, function)["line"] == marked_line("scopes_blocks.c", function)
    assert [name for name, _ in variables(analysis, "innermost")] == ["depth", "spare"]
    assert shown(analysis, "innermost.depth") == "208"
    assert shown(analysis, "innermost.spare") == "9"
    seen = variables(analysis, "blocks")
    assert [value for name, value in seen if name == "name"] == ["207", "107", "7"]
    assert not {"ended", "elsewhere"} & dict(seen).keys()
    expected = {"pair.first": "14", "pair.second": "21", "ratio": "3.5", "negative": "-3",
                "per_thread": "12"}
    assert {name: shown(analysis, f"blocks.{name}") for name in expected} == expected
    assert dict(seen)["high"] == "200"


@pytest.mark.parametrize("options", [
    "gcc -O0", "gcc -O2", "gcc -O2 -gdwarf-2", "gcc -O2 -gdwarf-3", "gcc -O2 -gdwarf-4",
    "gcc -O2 -gdwarf64", "gcc -O2 -flto", "gcc -O2 -gsplit-dwarf",
    "gcc -O2 -gsplit-dwarf -gdwarf-4", "gcc -O2 -fdebug-types-section -gdwarf-4", "gcc -O2 -gz",
    "clang -O0", "clang -O2", "clang -O2 -gdwarf-4", "clang -O2 -gsplit-dwarf",
])
def test_inlining_shadowing_and_storage(tmp_path: Path, options: str) -> None:
    compiler, *flags = options.split()
    analysis = report(crash(build(tmp_path, "scopes_blocks.c", *flags, compiler=compiler)))
    check_blocks(analysis)
    if compiler == "gcc":  # clang 14 puts an inlined function's statics in a nameless scope
        assert shown(analysis, "middle.calls") == "18"


def test_dwz_with_a_shared_file(tmp_path: Path) -> None:
    need("dwz")
    programs = [build(tmp_path, "scopes_blocks.c", "-O2", name=name) for name in ("one", "two")]
    run("dwz", "-m", tmp_path / "shared.debug", *programs)
    check_blocks(report(crash(programs[0])))


@pytest.mark.parametrize("damage", ["missing", "wrong"])
def test_the_address_table_is_not_relied_on(tmp_path: Path, damage: str) -> None:
    program = build(tmp_path, "scopes_library.c", PROGRAMS / "scopes_blocks.c", "-O2")
    if damage == "missing":
        run("objcopy", "--remove-section", ".debug_aranges", program)
    else:
        table = tmp_path / "table"
        run("objcopy", "--dump-section", f".debug_aranges={table}", program)
        data = bytearray(table.read_bytes())
        second = 4 + int.from_bytes(data[:4], "little")
        data[6:10], data[second + 6:second + 10] = data[second + 6:second + 10], data[6:10]
        table.write_bytes(data)
        run("objcopy", "--update-section", f".debug_aranges={table}", program)
    check_blocks(report(crash(program)))


@pytest.mark.parametrize("options", [
    "g++ -O0", "g++ -O2", "g++ -O2 -flto", "g++ -O0 -fdebug-types-section", "clang++ -O2"])
def test_names_are_the_same_without_dwarf(tmp_path: Path, options: str) -> None:
    compiler, *flags = options.split()
    program = build(tmp_path, "scopes_names.cc", "-std=c++17", *flags, compiler=compiler)
    core = crash(program)
    names = own_functions(report(core))
    patterns = [r"shop::\(anonymous namespace\)::hidden", r"shop::pack<int, long>",
                r"shop::Cart::checkout.*::operator\(\)", "shop::Cart::checkout", "main"]
    assert len(names) == len(patterns), names
    assert all(re.fullmatch(pattern, str(name)) for pattern, name in zip(patterns, names)), names
    run("strip", "--strip-debug", program)
    assert own_functions(report(core)) == names


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_parameter_pack(tmp_path: Path, compiler: str) -> None:
    analysis = report(crash(build(tmp_path, "scopes_names.cc", "-std=c++17", compiler=compiler)))
    assert [value for _, value in variables(analysis, "shop::pack<int, long>")] == ["4", "5", "6"]


def test_rust(tmp_path: Path) -> None:
    analysis = report(crash(build(tmp_path, "scopes_rust.rs")))
    own = [name for name in own_functions(analysis) if name and name.startswith("scopes_rust")]
    assert own[:2] == ["scopes_rust::shop::Cart::store", "scopes_rust::shop::Cart::checkout"]
    assert own[2].startswith("scopes_rust::main::{") and own[3] == "scopes_rust::main"
    assert frame(analysis, own[0])["kind"] == "inline"
    assert frame(analysis, own[1])["line"] == marked_line("scopes_rust.rs", "checkout")
    assert [value for name, value in variables(analysis, own[1]) if name == "count"] == ["14", "4"]


@on_x86_64
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_arguments_are_not_shown_before_they_are_stored(tmp_path: Path, compiler: str) -> None:
    analysis = report(crash(build(tmp_path, "scopes_prologue.c", compiler=compiler)))
    assert variables(analysis, "victim") == [("first", "unavailable"), ("second", "unavailable")]


@on_x86_64
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_slots_are_not_shown_once_their_frame_is_popped(tmp_path: Path, level: str) -> None:
    program = build(tmp_path, "scopes_epilogue.c", level, "-fno-stack-protector", compiler="clang")
    assert shown(report(crash(program)), "smashed.local") == "unavailable"


@on_x86_64
@pytest.mark.parametrize("flags", [[], ["-fstack-clash-protection"]], ids=" ".join)
def test_slots_while_arguments_are_pushed(tmp_path: Path, flags: list[str]) -> None:
    analysis = report(crash(build(tmp_path, "scopes_pushed.c", "-O2", *flags, compiler="clang")))
    expected = {"frameless.seventh": "70", "saves_nothing.small": "11", "probes.large.[0]": "22",
                "saves_nothing.seventh": "77", "returns_early.late": "33", "main.outer": "44"}
    assert {path: shown(analysis, path) for path in expected} == expected


@pytest.mark.parametrize("arguments", [[], ["handled"]])
def test_scratch_registers_that_a_call_spares(tmp_path: Path, arguments: list[str]) -> None:
    analysis = report(crash(build(tmp_path, "scopes_spared.c", "-O2"), *arguments))
    assert variables(analysis, "keeps") == [("number", "42"), ("ratio", "3.5")]
    assert shown(analysis, "never_moves.whole") == "8"


@on_x86_64
def test_operations_that_refer_to_other_entries(tmp_path: Path) -> None:
    analysis = report(crash(build(tmp_path, "scopes_rare_operations.s", "-g0")))
    assert dict(variables(analysis, "overwrites")) == {
        "anchor": "21", "call2": "10", "call4": "12", "call_ref": "14", "endless": "unsupported",
        "tripled": "63", "original": "17", "removed": "optimized_out", "widened": "-2",
        "mask": "-1", "low_bit": "1"}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_objects_among_the_arguments_on_the_stack(tmp_path: Path, compiler: str) -> None:
    analysis = report(crash(build(tmp_path, "scopes_arguments.cc", "-O2", compiler=compiler)))
    assert shown(analysis, "crowded.tracked.second") == "11"
    if platform.machine() == "x86_64":
        assert shown(analysis, "crowded.plain.third") == "3"


def test_the_slot_of_an_address_is_not_explained_as_the_object(tmp_path: Path) -> None:
    core = crash(build(tmp_path, "scopes_arguments.cc", "-O2", compiler="clang++"))
    second = int(shown(report(core), "die.last_member"), 16)
    words = [second + offset for offset in range(-256, 256, 8)]
    assert [(word, each["member"]) for word, each in zip(words, explain(core, words))
            if each.get("object") == "tracked" and "member" in each] == [
        (second - 8, ".first"), (second, ".second")]


@pytest.mark.parametrize("target", ["aarch64", "s390x"])
def test_objects_among_the_arguments_on_other_targets(tmp_path: Path, target: str) -> None:
    need(f"{target}-linux-gnu-gcc")
    program = build(tmp_path, "scopes_arguments.cc", "-O2", "-static", "-fno-exceptions",
                    f"--target={target}-linux-gnu", compiler="clang")
    analysis = report(crash_emulated(target, program, stack="256k"), program)
    assert shown(analysis, "crowded.tracked.second") == "11"
    assert shown(analysis, "crowded.plain.third") == "3"
    assert shown(analysis, "crowded.narrow") in ("12", "optimized_out")


@pytest.mark.parametrize("target,level", [("aarch64", "-O2"), ("s390x", "-O0"), ("s390x", "-O2")])
def test_plain_structs_of_every_size_on_the_stack(tmp_path: Path, target: str, level: str) -> None:
    need(f"{target}-linux-gnu-gcc")
    program = build(tmp_path, "scopes_structs.c", level, "-static", f"--target={target}-linux-gnu",
                    compiler="clang")
    analysis = report(crash_emulated(target, program, stack="256k"), program)
    names = ["odd", "word", "twelve", "pair", "large", "mixed", "two", "four", "five", "quads"]
    assert {name: shown(analysis, f"crowded.{name}.last") for name in names} == {
        name: str(number) for number, name in enumerate(names, 1)}


@pytest.mark.parametrize("command", ["gcc -O2", "clang -O0", "clang -O2"])
def test_struct_passed_to_an_ms_abi_function(tmp_path: Path, command: str) -> None:
    need_x86_64()
    compiler, level = command.split()
    analysis = report(crash(build(tmp_path, "scopes_ms_abi.c", level, compiler=compiler)))
    if command == "clang -O2":
        assert shown(analysis, "foreign.triple") == "optimized_out"
    else:
        assert shown(analysis, "foreign.triple.first") == "11"


@pytest.mark.parametrize("command", ["gcc -Og", "gcc -O2", "s390x-linux-gnu-gcc -O2",
                                     "clang -O2 --target=s390x-linux-gnu"])
def test_narrow_and_wide_integers_are_right_or_absent(tmp_path: Path, command: str) -> None:
    compiler, *flags = command.split()
    source = tmp_path / "chain.c"
    source.write_text(generate_chain(seed=1, length=60, scalars=("short", "int", "__int128")))
    if "s390x" in command:
        need("s390x-linux-gnu-gcc")
    program = build(tmp_path, source, "-static", *flags, compiler=compiler)
    core = crash_emulated("s390x", program, stack="256k") if "s390x" in command else crash(program)
    found = {node["name"]: node["value"] for each in frames(report(core, program))
             for node in each.get("variables", []) if "value" in node and node["name"][0] == "v"}
    assert len(found) > 40 and found == {name: str(SEED + int(name[1:])) for name in found}


@pytest.mark.parametrize("target,command", [
    ("aarch64", "clang --target=aarch64-linux-gnu"), ("aarch64", "aarch64-linux-gnu-gcc"),
    ("s390x", "s390x-linux-gnu-gcc")])
def test_registers_that_do_not_hold_the_variable(tmp_path: Path, target: str, command: str) -> None:
    need(f"{target}-linux-gnu-gcc")
    compiler, *flags = command.split()
    program = build(tmp_path, "scopes_registers.c", "-O2", "-static", *flags, compiler=compiler)
    core = crash_emulated(target, program, stack="256k")
    assert shown(report(core, program), "widens.wide") in ("5", "optimized_out")
    core = crash_emulated(target, program, "aligned", stack="256k")
    assert shown(report(core, program), "aligns.aligned") in ("5", "optimized_out")


def test_the_frame_of_a_coroutine(tmp_path: Path) -> None:
    analysis = report(crash(build(tmp_path, "scopes_coroutine.cc", "-std=c++20",
                                  compiler="clang++")))
    assert shown(analysis, "work.local") == "5"
    if variable(analysis, "work.__coro_frame")["status"] != "optimized_out":
        assert shown(analysis, "work.__coro_frame.__promise.mark") == "77"


@pytest.mark.parametrize("linker, model", [
    ("bfd", "-ftls-model=global-dynamic"), ("lld", "-ftls-model=initial-exec"),
    pytest.param("bfd", "-mtls-dialect=gnu2", marks=on_x86_64)])
def test_static_variables_that_two_modules_define(tmp_path: Path, linker: str, model: str) -> None:
    need(f"ld.{linker}")
    library = build(tmp_path, "scopes_interposed.cc", "-DLIBRARY", "-shared", "-fPIC", model,
                    f"-fuse-ld={linker}", name="libcount.so")
    analysis = report(crash(build(tmp_path, "scopes_interposed.cc", library)))
    assert shown(analysis, "count.calls") == "2"
    assert shown(analysis, "count.own_calls") == "2"


def test_a_nested_function(tmp_path: Path) -> None:
    analysis = report(crash(build(tmp_path, "scopes_nested.c")))
    assert own_functions(analysis) == ["inner", "main"]
    assert shown(analysis, "inner.step") == "2" and shown(analysis, "main.total") == "42"


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_a_discarded_function_covers_nothing(tmp_path: Path, linker: str) -> None:
    need(f"ld.{linker}")
    analysis = report(crash(build(tmp_path, "scopes_discarded.c", "-ffunction-sections", "-pie",
                                  "-fPIE", "-Wl,--gc-sections", f"-fuse-ld={linker}")))
    assert own_functions(analysis) == ["main"]
    assert frame(analysis, "main")["line"] == marked_line("scopes_discarded.c", "main")
    assert "line" not in frame(analysis, "_start")


def test_every_instruction_of_our_own_code_agrees_with_llvm() -> None:
    need("llvm-symbolizer", "objdump")
    probe = BUILD / "tools" / "place_probe"
    listing = run("objdump", "-d", "-j", ".text", "--no-show-raw-insn", probe).stdout
    addresses = re.findall(r"^ +([0-9a-f]+):\t(?!.*nop|xchg +%ax)", listing, re.MULTILINE)
    addresses = addresses[::len(addresses) // 10000 + 1]
    request = "".join(f"0x{address}\n" for address in addresses)
    ours = run(probe, probe, input=request).stdout.split("\n\n")
    theirs = run("llvm-symbolizer", "--obj", probe, input=request).stdout.split("\n\n")
    if all(":0:0" in answer for answer in theirs[:-1]):
        pytest.skip("this build has no debug information")
    assert len(ours) == len(theirs) == len(addresses) + 1
    for address, our, their in zip(addresses, ours, theirs):
        if not re.search(r":0:\d+$", their, re.MULTILINE):  # line 0 is no place at all
            levels = [line.split("\t") for line in our.splitlines()]
            assert [f"{Path(file).name}:{line}:{column}" for _, file, line, column, _ in levels] \
                == [Path(line).name for line in their.splitlines()[1::2]], address
