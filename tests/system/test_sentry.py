"""--format sentry, beside the JSON report of the same core."""
import os
import re
import uuid
from pathlib import Path

import pytest

from support.commands import corewalk, run
from support.core_image import committed_core
from support.crashes import build, crash, dump_with_gdb
from support.reports import Json, frames, report
from support.sentry import crashed_frames, event, exception

pytestmark = pytest.mark.xdist_group("sentry")


@pytest.fixture(scope="module")
def shapes(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build(tmp_path_factory.mktemp("shapes"), "report_shapes.c", "-O0", "-pthread")


def gaps(stack: list[Json]) -> list[int]:
    found = (re.fullmatch(r"\[(\d+) frames left out]", each.get("function", "")) for each in stack)
    return [int(match[1]) for match in found if match]


@pytest.mark.parametrize("target", ["x86_64", "aarch64", "s390x", "s390"])
def test_the_event_says_what_the_report_says(tmp_path: Path, target: str) -> None:
    files = committed_core(tmp_path, target)
    found, analysis = event(*files), report(*files)
    assert found["fingerprint"] == [analysis["crash"]["signature"]]
    assert exception(found)["value"] == analysis["crash"]["summary"]
    assert exception(found)["thread_id"] == analysis["crash"]["tid"]
    assert ([(each["instruction_addr"], each["package"], each["function"], each.get("lineno"))
             for each in reversed(crashed_frames(found))]
            == [(each["pc"], each["module"], each["function"], each.get("line"))
                for each in frames(analysis)])
    registers = exception(found)["stacktrace"]["registers"]
    assert len(registers) > 16 and registers.items() <= analysis["threads"][0]["registers"].items()
    images = {image["code_file"]: image for image in found["debug_meta"]["images"]}
    modules = [module for module in analysis["modules"] if "build_id" in module]
    assert len(images) == len(modules) > 0
    for module in modules:
        assert images[module["path"]] == {
            "type": "elf", "code_file": module["path"], "code_id": module["build_id"],
            "debug_id": str(uuid.UUID(bytes_le=bytes.fromhex(module["build_id"])[:16])),
            "image_addr": module["base"], "image_size": int(module["size"], 16), "arch": target}


def test_a_fault(tmp_path: Path) -> None:
    files = committed_core(tmp_path)
    found = event(*files)
    assert (found["level"], exception(found)["type"]) == ("fatal", "SIGSEGV")
    assert exception(found)["mechanism"] == {
        "type": "coredump", "handled": False, "synthetic": True,
        "data": {"address": "0x8", "access": "read"},
        "meta": {"signal": {"number": 11, "name": "SIGSEGV", "code": 1,
                            "code_name": "SEGV_MAPERR"}}}
    start, *own = crashed_frames(found)
    assert not start["in_app"] and all(each["in_app"] for each in own)
    assert own[-1]["vars"] == {"coupon": "0x0", "cents": "3750"}
    assert found["extra"]["left_out"] == {}
    assert not any("vars" in each for each in crashed_frames(event("--locals", "none", *files)))


def test_the_time_is_that_of_the_file(tmp_path: Path) -> None:
    core, program = committed_core(tmp_path)
    run("zstd", "-q", core, "-o", tmp_path / "packed")
    for path in core, tmp_path / "packed":
        os.utime(path, (1700000000, 1700000000))
        assert event(path, program)["timestamp"] == 1700000000
    with core.open() as stream:
        assert "timestamp" not in event("-", program, stdin=stream)


def test_an_assertion_is_the_programs_own_error(tmp_path: Path) -> None:
    source = tmp_path / "check.c"
    source.write_text("#include <assert.h>\nint main(int argc) { assert(argc == 7); }\n")
    found = event(crash(build(tmp_path, source, "-Wl,--build-id=0x0102030405060708")))
    assert exception(found)["type"] == "assertion_failed"
    assert not exception(found)["mechanism"]["synthetic"]
    assert "argc == 7" in found["extra"]["message"]
    assert [each["function"] for each in crashed_frames(found) if each["in_app"]] == ["main"]
    assert found["debug_meta"]["images"][0]["debug_id"] == "04030201-0605-0807-0000-000000000000"


def test_a_guessed_frame_says_so(tmp_path: Path) -> None:
    files = committed_core(tmp_path)
    assert not any("trust" in each for each in crashed_frames(event(*files)))
    words = {"scan": "scan", "frame_pointer": "fp"}
    program = build(tmp_path, "report_shapes.c", "-O0", "-pthread")
    core = crash(program, "descend", "3")
    program.unlink()
    expected = [words.get(each["trust"]) for each in frames(report(core))]
    assert any(expected)
    assert [each.get("trust") for each in reversed(crashed_frames(event(core)))] == expected


@pytest.mark.parametrize("mode, options", [
    ("overflow", []), ("overflow", ["--no-fold"]), ("wander", [])])
def test_an_overflow_keeps_both_ends(shapes: Path, mode: str, options: list[str]) -> None:
    core = crash(shapes, mode)
    found = event(core, *options)
    stack = crashed_frames(found)
    # Parsing the whole report of a stack that does not fold would take seconds.
    head = corewalk("--json", "--locals", "none", core).stdout[:20_000]
    total = int(re.findall(r'"frame_count":(\d+)', head)[0])
    assert total > 100_000
    assert sum(gaps(stack)) == found["extra"]["left_out"]["frames"]
    assert len(stack) - len(gaps(stack)) + sum(gaps(stack)) == total
    assert stack[0]["function"] == "_start"
    assert stack[-1]["instruction_addr"] == re.findall(r'"pc":"(\w+)"', head)[0]


def test_two_thousand_threads(shapes: Path) -> None:
    found = event(crash(shapes, "threads", "2000"), "--locals", "all")
    threads = found["threads"]["values"]
    assert len(threads) > 10 and len(threads) + found["extra"]["left_out"]["threads"] == 2001
    assert all("idle" in [each.get("function") for each in thread["stacktrace"]["frames"]]
               for thread in threads[1:])


def test_the_innermost_variables_are_kept(tmp_path: Path) -> None:
    found = event(crash(build(tmp_path, "sentry_bulk.c")), "--no-fold")
    stack = crashed_frames(found)
    assert found["extra"]["left_out"]["variables"] > 1000
    assert "vars" not in stack[10]
    assert (stack[-1]["vars"]["left"], stack[-1]["vars"]["shadowed"]) == ("0", "2")
    assert stack[-1]["vars"]["text"].endswith("...")
    short = event(tmp_path / "core", "--max-string", "4")
    assert crashed_frames(short)[-1]["vars"]["shadowed#2"] == "1"


def test_hostile_text(tmp_path: Path) -> None:
    name = "two\nlines" + "\N{EURO SIGN}" * 80
    found = event(crash(build(tmp_path, "report_shapes.c", "-pthread", name=name), "hostile"))
    assert re.fullmatch(r"two\\.*lines\N{EURO SIGN}+\.\.\.", found["tags"]["program"])
    (value,) = (each["vars"]["hostile"] for each in crashed_frames(found)
                if "hostile" in each.get("vars", {}))
    assert value.isprintable() and "caf\xe9" in value


def test_a_snapshot_of_a_deadlock(tmp_path: Path) -> None:
    program = build(tmp_path, "lock_waits.c", "-O2", "-pthread")
    found = event(dump_with_gdb(program, "plain", "interrupt", stop_at="SIGINT"))
    assert found["level"] == "info" and "handled" not in exception(found)["mechanism"]
    states = sorted(thread["state"] for thread in found["threads"]["values"] if "state" in thread)
    assert [state.split(" (")[0] for state in states] == [
        "waits for the mutex accounts", "waits for the mutex journal"]


def test_a_stored_crash_has_no_event() -> None:
    assert "text, json or html" in corewalk("show", "--format", "sentry", status=2).stderr
