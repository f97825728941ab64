"""Threads that wait for mutexes, in cycles and not."""
from pathlib import Path

import pytest

from support.causes import Programs, emulate
from support.crashes import dump_with_gdb
from support.reports import Json, functions, report

pytestmark = pytest.mark.xdist_group("deadlocks")

BOTH = ["accounts", "journal"]


@pytest.fixture(scope="module")
def programs(tmp_path_factory: pytest.TempPathFactory) -> Programs:
    return Programs(tmp_path_factory)


@pytest.fixture(scope="module")
def program(programs: Programs) -> Path:
    return programs.get("lock_waits.c", "-O2", "-pthread")


def only_cycle(analysis: Json) -> list[str]:
    """The names of its locks, once its threads are checked to be the blocked ones, in a ring."""
    (cycle,) = analysis["deadlocks"]
    tids = [wait["tid"] for wait in cycle]
    assert [wait["held_by"] for wait in cycle] == tids[1:] + tids[:1]
    assert set(tids) == {thread["tid"] for i, thread in enumerate(analysis["threads"])
                         if "take_both" in functions(analysis, i)}
    return sorted(wait["lock_name"] for wait in cycle)


@pytest.mark.parametrize("mode, locks", [
    ("plain", BOTH), ("recursive", BOTH), ("checked", BOTH), ("timed", BOTH), ("robust", BOTH),
    ("inherit", BOTH), ("self", ["accounts"]), ("watchdog", ["accounts"]),
    ("three", ["accounts", "bank.guard", "journal"])])
def test_cycle(programs: Programs, program: Path, mode: str, locks: list[str]) -> None:
    analysis = programs.analyze(program, mode)
    assert only_cycle(analysis) == locks
    assert analysis["crash"]["summary"].endswith(
        "deadlocked until a wait times out" if mode == "timed" else "deadlocked")


def test_a_contended_lock_is_no_deadlock(programs: Programs, program: Path) -> None:
    analysis = programs.analyze(program, "contended")
    assert analysis["deadlocks"] == []
    holders = {wait["lock_name"]: wait["held_by"] for wait in analysis["lock_waits"]}
    assert set(holders) == {"journal", "spare"} and holders["spare"] == analysis["process"]["pid"]


def test_a_condition_variable_is_no_lock(programs: Programs, program: Path) -> None:
    analysis = programs.analyze(program, "condition")
    assert analysis["deadlocks"] == [] and "lock_waits" not in analysis


def test_snapshot_groups_with_a_watchdogs_abort(programs: Programs, program: Path) -> None:
    snapshot = report(dump_with_gdb(program, "plain", "interrupt", stop_at="SIGINT"))
    assert snapshot["crash"]["cause"] == "snapshot"
    assert only_cycle(snapshot) == BOTH
    aborted = programs.analyze(program, "plain")
    assert snapshot["crash"]["signature"] == aborted["crash"]["signature"]


def test_musl_knows_the_owner_of_some_types(programs: Programs) -> None:
    program = programs.get("lock_waits.c", "-O2", "-static", compiler="musl-gcc")
    assert only_cycle(programs.analyze(program, "checked")) == BOTH
    assert programs.analyze(program, "plain")["deadlocks"] == []


@pytest.mark.parametrize("arch", ["aarch64", "s390x"])
def test_emulated(programs: Programs, arch: str) -> None:
    program = programs.get("lock_waits.c", "-O2", "-static", compiler=f"{arch}-linux-gnu-gcc")
    assert only_cycle(emulate(arch, program, "plain")) == BOTH


def test_lock_on_a_stack(programs: Programs, program: Path) -> None:
    (cycle,) = programs.analyze(program, "local")["deadlocks"]
    assert {wait["lock_name"] for wait in cycle} == {"accounts", "local"}
