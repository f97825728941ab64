"""What blocked threads wait for, and what a hung process's report leads with."""
from pathlib import Path

import pytest

from support.causes import Programs
from support.commands import corewalk, run
from support.reports import Json, functions, report

pytestmark = pytest.mark.xdist_group("hangs")


@pytest.fixture(scope="module")
def programs(tmp_path_factory: pytest.TempPathFactory) -> Programs:
    return Programs(tmp_path_factory)


@pytest.fixture(scope="module")
def program(programs: Programs) -> Path:
    return programs.get("hangs.cc", "-std=c++20", "-O2", "-pthread")


def tid_in(analysis: Json, function: str) -> int:
    (tid,) = [thread["tid"] for i, thread in enumerate(analysis["threads"])
              if function in functions(analysis, i)]
    return int(tid)


def address_of(program: Path, analysis: Json, symbol: str) -> int:
    (line,) = [each for each in run("nm", program).stdout.splitlines() if each.endswith(symbol)]
    return int(analysis["modules"][0]["base"], 16) + int(line.split()[0], 16)


@pytest.mark.parametrize("debug_files", [True, False])
def test_every_kind_of_wait(programs: Programs, program: Path, debug_files: bool) -> None:
    analysis = programs.analyze(program, "all", debug_files=debug_files)
    waits = [thread["waits_for"] for thread in analysis["threads"] if "waits_for" in thread]
    writer = tid_in(analysis, "rebuild")
    sleeper = next(thread["tid"] for thread in analysis["threads"]
                   if thread.get("waits_for", {}).get("name") == "ready")
    assert sorted((wait["kind"], wait.get("name", ""), wait.get("held_by")) for wait in waits) == [
        ("condition", "jobs.not_empty", None), ("condition", "pool->not_empty", None),
        ("futex", "ready", None), ("join", "", sleeper), ("rwlock", "index_lock", writer),
        ("rwlock", "index_lock", writer), ("rwlock", "plain_rwlock", None),
        ("semaphore", "slots", None), ("semaphore", "tickets", None)]
    addresses = {wait.get("name"): int(wait["address"], 16) for wait in waits}
    for name, symbol, offset in (("jobs.not_empty", " jobs", 48), ("slots", " slots", 0),
                                 ("index_lock", " index_lock", 0)):
        assert addresses[name] == address_of(program, analysis, symbol) + offset
    assert analysis["deadlocks"] == []


def test_the_holder_leads(programs: Programs, program: Path) -> None:
    analysis = programs.analyze(program, "refresh")
    hang = analysis["crash"]["hang"]
    assert hang["tid"] == hang["lock"]["held_by"] == tid_in(analysis, "refresh")
    assert len(hang["waiters"]) == 4 and not hang["holder_exited"]
    screen = "\n".join(corewalk(program.parent / "core").stdout.splitlines()[:24])
    assert "4 threads wait for cache_lock, whose holder is in refresh" in screen
    assert "3 threads in look_up wait for the mutex cache_lock" in screen
    assert "> #1 refresh at " in screen and "APART void refresh()" in screen
    assert corewalk(program.parent / "core").stdout.count("for the mutex cache_lock") >= 3


def test_a_holder_that_has_exited(programs: Programs, program: Path) -> None:
    found = programs.analyze(program, "exited")["crash"]
    assert found["hang"]["holder_exited"] and found["summary"].endswith("whose holder has exited")


def test_a_cycle_through_a_join(programs: Programs, program: Path) -> None:
    (cycle,) = programs.analyze(program, "join")["deadlocks"]
    assert sorted(wait["kind"] for wait in cycle) == ["join", "mutex"]


def test_different_hangs_are_different_bugs(programs: Programs, program: Path) -> None:
    cases = ["refresh", "reload", "exited", "spin", "churn", "alarm_spin", "alarm_churn"]
    signatures = [{programs.analyze(program, case)["crash"]["signature"] for _ in range(2)}
                  for case in cases]
    assert [len(each) for each in signatures] == [1] * len(cases)
    assert len(set.union(*signatures)) == len(cases)


def test_a_slim_core_keeps_the_waits(programs: Programs, program: Path, tmp_path: Path) -> None:
    whole = programs.analyze(program, "all", debug_files=True)
    corewalk("slim", program.parent / "core", "-o", tmp_path / "slim")
    assert [thread.get("waits_for") for thread in report(tmp_path / "slim")["threads"]] == [
        thread.get("waits_for") for thread in whole["threads"]]
