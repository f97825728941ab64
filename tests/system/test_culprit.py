"""The culprit: the bad expression behind a fault, in known cases and in every form of report."""
import json
import os
import re
from pathlib import Path

import pytest

from support.commands import corewalk, need, run
from support.corpus import committed
from support.crashes import build, crash
from support.goals import sample_size
from support.guest import TARGETS
from support.paths import COREWALK, PROGRAMS, ROOT
from support.reports import Json, report
from support.sentry import event, exception
from support.shared import made_once
from support.slim import slim

on_x86_64 = pytest.mark.skipif(os.uname().machine != "x86_64", reason="needs an x86_64 host")
# The step, how the summary starts, and other fields of the culprit.
C_CASES: list[tuple[str, str, Json]] = [
    ("chain", "order->customer->card is null in chain", {"member": "limit", "value": "0x0"}),
    ("far_member", "order->payer->card is null in far_member", {}),
    ("second_of_two", "to is null in second_of_two", {"origin": "customer->card in main"}),
    ("loop", r"order->cards\[[i1]\] is null in loop", {}),
    ("list", "customer is null in list", {"member": "next", "origin": None}),
    ("wild_index", "the index slot is out of bounds at 40000000000 in wild_index", {}),
    ("result", r"find_card\(\.\.\.\) is null in result", {}),
    ("thread_local_root", "current->card is null in thread_local_root", {}),
    ("callback", "customer->greet is null in callback", {}),
    ("tail_callback", ".*customer->greet is null in tail_callback", {}),
    ("divisor", "the divisor customer->visits is zero in divisor", {"value": "0"}),
    ("write_note", "customer->note points to read-only memory", {"looks_like": "read_only"}),
    ("parse_note", "customer->note is null in parse_note", {"member": None}),
    ("passed_down", "card is null in limit_of", {"origin": "order->customer->card in passed_down"}),
    ("text", "order->customer->card holds text instead of an address in chain$",
     {"text": "y-report", "looks_like": "text"}),
    ("poison", "order->customer->card is the poison value 0xa5a5a5a5a5a5a5a5 in chain",
     {"poison": "jemalloc's filling of uninitialised memory"}),
    ("unmapped", "order->customer->card points to unmapped memory", {"looks_like": "unmapped"}),
    ("handled", "order->customer->card is null in chain", {})]
CXX_CASES: list[tuple[str, str, Json]] = [
    ("method", "this is null in Cart::count",
     {"member": "items", "origin": "shop->cart in method"}),
    ("embedded", "this is the small integer 0x10 in", {"origin": "&shop->spare in embedded"}),
    ("reference", r"shop\.cart is null in reference", {}),
    ("own_member", "this->cart is null in Shop::own_member", {}),
    ("unique", "shop->owned is null in unique", {}),
    ("shared", "shop->shared is null in shared", {}),
    ("vector", r"shop->queue\[place\] is null in vector", {}),
    ("virtual_call", "shop->sign is null in virtual_call", {"member": None}),
    ("vtable", "shop->sign->_vptr is null in virtual_call", {})]


def core_of(source: str, compiler: str, level: str, step: str) -> Path:
    def make(folder: Path) -> None:
        crash(build(folder, source, *level.split(), compiler=compiler), step)
    return made_once(make, PROGRAMS / source, compiler, level, step) / "core"


def c_core(step: str, level: str = "-O2") -> Path:
    return core_of("culprits.c", "gcc", level, step)


def crash_of(core: Path) -> Json:
    return report("--locals", "none", core)["crash"]


def check(found: Json, summary: str, fields: Json) -> None:
    assert re.match(summary, found["summary"]), found
    culprit = found["culprit"]
    if "origin" in culprit:
        culprit["origin"] = "{expression} in {function}".format(**culprit["origin"])
    assert {key: culprit.get(key) for key in fields} == fields


@on_x86_64
@pytest.mark.parametrize("compiler, level", [
    ("gcc", "-O2"), pytest.param("clang", "-O0", marks=pytest.mark.plain_build)])
def test_c(compiler: str, level: str) -> None:
    for step, summary, fields in C_CASES:
        check(crash_of(core_of("culprits.c", compiler, level, step)), summary, fields)


@on_x86_64
@pytest.mark.parametrize("compiler, level", [
    ("g++", "-O0"), pytest.param("clang++", "-O2", marks=pytest.mark.plain_build)])
def test_cxx(compiler: str, level: str) -> None:
    for step, summary, fields in CXX_CASES:
        check(crash_of(core_of("culprits_cxx.cc", compiler, level, step)), summary, fields)


@on_x86_64
def test_a_wild_argument_is_found_by_its_value() -> None:
    """printf takes it from a va_list, and the null pointer beside it is innocent."""
    check(crash_of(c_core("print_note", "-O0")), "customer->note points to unmapped memory", {})


@on_x86_64
@pytest.mark.parametrize("step", ["either", "in_union", "after_cast", "replaced"])
def test_what_is_not_proved_is_not_named(step: str) -> None:
    found = crash_of(c_core(step, "-O0"))
    assert found["summary"] == f"null pointer dereference at 0x10 in {step}"
    assert set(found["culprit"]) == {"kind", "value", "register", "looks_like"}
    assert "title" not in found


@on_x86_64
def test_a_quotient_that_overflows_has_no_culprit() -> None:
    found = crash_of(c_core("overflow"))
    assert "culprit" not in found and found["instruction"]["text"].startswith("idiv")


@on_x86_64
def test_memory_that_contradicts_the_path_silences_it(tmp_path: Path) -> None:
    """As when another thread has repaired the pointer since it was loaded."""
    core = c_core("text")
    data = core.read_bytes()
    (tmp_path / "core").write_bytes(data.replace(b"quarterly-report", b"quarterly-repair"))
    found = crash_of(tmp_path / "core")
    assert found["culprit"]["text"] == "y-report" and "expression" not in found["culprit"]


@on_x86_64
def test_without_dwarf_there_is_the_instruction_and_its_register() -> None:
    found = crash_of(c_core("chain", "-O2 -s"))
    assert found["instruction"]["text"] == "movl 0x10(%rax), %eax"
    assert found["culprit"] == {"kind": "pointer", "value": "0x0", "register": "rax",
                                "looks_like": "null"}


@pytest.mark.parametrize("target", TARGETS)
def test_every_target(target: str) -> None:
    core, program = committed(target, "demo")
    analysis = report("--locals", "none", core, program)
    found, registers = analysis["crash"], analysis["threads"][0]["registers"]
    assert int(registers[found["culprit"]["register"]], 16) == 0
    assert found["instruction"]["address"] == analysis["threads"][0]["frames"][0]["pc"]
    assert "text" in found["instruction"] or target == "riscv64"  # which Capstone has from 5 on
    check(found, "coupon is null in discount", {"member": "percent_off", "frame": 0})


@on_x86_64
def test_a_slim_core_has_the_same_culprit(tmp_path: Path) -> None:
    for step in ("far_member", "loop", "divisor", "parse_note", "passed_down", "callback"):
        core = c_core(step)
        assert crash_of(slim(core, tmp_path / step))["culprit"] == crash_of(core)["culprit"]


@on_x86_64
def test_the_forms_for_people() -> None:
    core = c_core("passed_down")
    lines = corewalk(core).stdout.splitlines()
    assert lines[:4] == ["card is null in limit_of", "",
                         "Culprit    card = 0x0 (in rdi), on the way to limit",
                         "Origin     order->customer->card in passed_down (frame #2)"]
    assert any(line.startswith("       card = 0x0") for line in lines[:24])
    marked = next(index for index, line in enumerate(lines) if "=> 0x" in line)
    assert lines[marked].endswith("movl 0x10(%rdi), %eax") and "ret" in lines[marked + 1]
    page = corewalk("--format", "html", c_core("text")).stdout
    assert re.search('<dl class="facts cause">\n<dt>Culprit.*order-&gt;customer-&gt;card.*y-report',
                     page)
    sent = event(core)
    assert exception(sent)["value"] == lines[0] and sent["tags"]["culprit"] == "card"
    assert sent["extra"]["culprit_origin"] in lines[3] and "%rdi" in sent["extra"]["instruction"]


@on_x86_64
def test_neither_the_signature_nor_a_title_has_the_culprit() -> None:
    core = c_core("chain")
    (group,) = map(json.loads, corewalk("triage", "--json", core).stdout.splitlines())
    assert group["summary"] == "null pointer dereference at 0x10 in chain"
    found = crash_of(c_core("chain", "-O2 -g0"))
    assert "expression" not in found["culprit"] and found["signature"] == group["signature"]


@on_x86_64
@pytest.mark.slow
@pytest.mark.sampled
@pytest.mark.plain_build
def test_in_real_code_gdb_finds_the_planted_value_at_the_culprit(tmp_path: Path) -> None:
    """The C library's regular expressions, as Debian optimised them, under its own sed."""
    need("gdb", "sed", "prlimit")
    (tmp_path / "input").write_text("abba cab baa\n" * 80)
    settings = {"PLANT_SEED": "1", "PLANT_OUT": "found", "PLANT_COREWALK": str(COREWALK),
                "PLANT_CRASHES": str(sample_size(3, 60)),
                "PLANT_STOPS": "re_search_internal re_acquire_state_context sift_states_backward "
                               "merge_state_with_log re_string_reconstruct"}
    run("gdb", "-nx", "-batch", "-x", ROOT / "tests/tools/gdb_plant.py", "--args", "sed", "-E",
        r"s/(a|b)+(c?)a\1/x/g", "input", cwd=tmp_path, env=settings, timeout=900)
    rounds = [json.loads(line) for line in (tmp_path / "found").read_text().splitlines()]
    judged = [each for each in rounds if (each["in_gdb"] or "").startswith("0x")]
    print(len(rounds), "crashes,", sum(bool(each["in_gdb"]) for each in rounds), "named,",
          len(judged), "evaluated by gdb")
    assert judged
    for each in judged:
        assert each["in_gdb"] == each["crash"]["culprit"]["value"], each
