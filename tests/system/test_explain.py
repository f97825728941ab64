"""`corewalk explain` and crash.location, on programs without a sanitizer."""
from pathlib import Path

import pytest

from support.addresses import assert_has, check_every_region, explain, explain_listed
from support.commands import corewalk, run
from support.corpus import committed
from support.crashes import build, crash, need_kernel_cores
from support.guest import TARGETS
from support.reports import frames, report, shown
from support.slim import slim


def make_core(folder: Path, compiler: str, *flags: str) -> Path:
    library = build(folder, "addresses.c", "-DLIBRARY", "-shared", "-fPIC", *flags,
                    compiler=compiler, name="libaddresses.so")
    return crash(build(folder, "addresses.c", "-D_GNU_SOURCE", "-pthread", library, *flags,
                       compiler=compiler))


@pytest.mark.parametrize("toolchain", ["gcc -O0", "gcc -O2 -gsplit-dwarf", "gcc -gdwarf-4",
                                       "clang -O0 -gdwarf-5"])
def test_every_region(tmp_path: Path, toolchain: str) -> None:
    need_kernel_cores()  # gdb's cores call guard pages readable
    compiler, *flags = toolchain.split()
    check_every_region(make_core(tmp_path, compiler, *flags))


def test_slim_core_and_text(tmp_path: Path) -> None:
    core = make_core(tmp_path, "gcc")
    whole, small = explain_listed(core), explain_listed(slim(core, tmp_path / "slim"))
    # Nothing points to the large block, so its header is not kept.
    assert {label for label in whole if small[label] != whole[label]} <= {"large_block"}
    member = whole["member"]["address"]
    assert corewalk("explain", core, member, "0x8").stdout == (
        f"{member}: `registry.slots[3].name[1]`, 31 bytes into `registry` "
        "(36 bytes, declared at addresses.c:33)\n"
        "0x8: nothing is mapped there, 8 bytes from a null pointer\n")
    refused = corewalk("explain", core, member, "table", status=2)
    assert refused.stdout == "" and "'table' is not an address" in refused.stderr


def test_with_symbols_only_and_with_none(tmp_path: Path) -> None:
    core = make_core(tmp_path, "gcc")
    run("strip", "--strip-debug", tmp_path / "prog")
    at = explain_listed(core)
    assert_has(at["member"], object="registry", offset=31, member=None, file=None)
    assert_has(at["past_global"], object="table", offset=40, size=40)
    assert_has(at["local"], region="stack", object=None, function="main")
    run("strip", tmp_path / "prog")
    at = explain_listed(core)
    assert_has(at["member"], region="module", object=None)
    assert_has(at["function"], region="module", object=None)
    assert_has(at["thread_local"], region="thread_local", object=None)


def test_a_stack_that_is_part_of_a_mapping(tmp_path: Path) -> None:
    core = crash(build(tmp_path, "addresses_pool.c", "-w", "-pthread"))
    analysis = report(core)
    addresses = [int(shown(analysis, f"worker.{name}"), 16) for name in ("outside", "inside")]
    assert [each["region"] for each in explain(core, addresses)] == ["anonymous", "stack"]


def test_cxx_names(tmp_path: Path) -> None:
    core = crash(build(tmp_path, "addresses_cxx.cc"))
    analysis = report(core)
    count, code = explain(core, [int(shown(analysis, "main.count"), 16),
                                 int(frames(analysis)[0]["pc"], 16)])
    assert_has(count, object="shop::Cart::spare", member=".counts[2]", offset=16)
    assert_has(code, region="function", object="shop::Cart::total", line=16)


@pytest.mark.parametrize("target", TARGETS)
def test_code_and_stack_on_every_target(target: str) -> None:
    core, program = committed(target, "demo")
    thread = report(core, program)["threads"][0]
    names = {"x86_64": "rsp", "i386": "esp", "ppc64le": "r1", "s390x": "r15", "s390": "r15"}
    pointer = thread["registers"][names.get(target, "sp")]
    code, stack = explain(core, [int(thread["frames"][0]["pc"], 16), int(pointer, 16)],
                          "--exe", program)
    real = next(each for each in thread["frames"] if each["kind"] == "normal")
    assert_has(code, region="function", object=real["function"])
    assert_has(stack, region="stack", tid=thread["tid"])
