"""Beside the real systemd-coredump and journal, across a reboot, and with cores from a socket."""
import json
from datetime import datetime, timezone
from pathlib import Path

import pytest

from support.commands import run
from support.guest import Guest
from support.paths import PROGRAMS
from support.reports import Json, functions, parse_report, report, shown
from support.systemd_guest import guest_with_systemd, run_under_systemd

pytestmark = [pytest.mark.guest, pytest.mark.plain_build, pytest.mark.xdist_group("systemd_guest")]


@pytest.fixture(scope="module")
def machine(tmp_path_factory: pytest.TempPathFactory) -> Guest:
    machine = guest_with_systemd(tmp_path_factory.mktemp("systemd"))
    machine.add(PROGRAMS / "systemd_scenarios.sh", "/scenarios")
    return machine


@pytest.fixture(scope="module")
def first(machine: Guest) -> Path:
    return run_under_systemd(machine, "sh /scenarios first").files


@pytest.fixture(scope="module")
def second(machine: Guest, first: Path) -> Path:
    """A boot with the settings that the first one left."""
    run("tar", "-xf", first / "etc.tar", "-C", machine.root)
    return run_under_systemd(machine, "sh /scenarios second").files


def lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def whole_report(path: Path) -> Json:
    analysis = parse_report(path.read_text())
    assert functions(analysis)[:2] == ["fail_here", "fail"]
    assert shown(analysis, "fail_here.answer") == "42"
    return analysis


def test_systemds_files_keep_their_time_and_host(first: Path) -> None:
    (listed,) = json.loads((first / "listed").read_text())
    (group,) = lines(first / "triaged")
    seen = datetime.fromisoformat(group["first_seen"])
    assert abs(seen - datetime.fromtimestamp(listed["time"] / 1e6, timezone.utc)).seconds < 30
    assert seen.year > 2001 and group["hosts"] == [{"host": "guest", "count": 1}]
    assert group["example"].endswith(".zst")
    assert whole_report(first / "copied")["context"] == {"time": group["first_seen"], "uid": 0}
    assert whole_report(first / "dumped")["crash"]["signature"] == group["signature"]


def test_a_crash_is_in_the_journal_with_its_fields(first: Path) -> None:
    analysis = whole_report(first / "piped")
    (entry,) = lines(first / "journal")
    assert {key.removeprefix("COREWALK_"): value for key, value in entry.items()
            if key.startswith("COREWALK_")} == {
        "ID": analysis["context"]["id"], "PID": str(analysis["process"]["pid"]), "UID": "0",
        "EXE": "/usr/bin/crash", "SIGNAL": "SIGSEGV", "CAUSE": "null_dereference", "CORE": "full",
        "SUMMARY": analysis["crash"]["summary"], "SIGNATURE": analysis["crash"]["signature"],
        "UNIT": "shop.service"}
    assert entry["PRIORITY"] == "4" and entry["MESSAGE"] in (first / "unit-log").read_text()


def test_the_hook_outlives_a_reboot(second: Path) -> None:
    assert (second / "ours").read_text() == "@/run/corewalk.socket\n512\n"
    findings = json.loads((second / "findings").read_text())["findings"]
    assert [each for each in findings if each["level"] == "problem"] == []
    assert (second / "socket-mode").read_text() == "600\n"


def test_cores_come_through_the_socket(machine: Guest, second: Path) -> None:
    """The first is of a thread in a pid namespace. The third has the handler's own limit."""
    analysis = whole_report(second / "from-socket")
    assert analysis["threads"][0]["name"] == "worker" and analysis["warnings"] == []
    assert "lost_bytes" not in report("--sysroot", machine.root, second / "core")["core"]
    crashes = lines(second / "crashes")
    assert [(each["uid"], each["root_only"], each["core"], each["signal"], each["state"])
            for each in crashes] == [(1000, False, "full", "SIGSEGV", "analyzed"),
                                     (1000, True, "slim", "SIGSEGV", "analyzed")]
    assert crashes[0]["tid"] > crashes[0]["pid"] > analysis["process"]["pid"]


def test_uninstall_gives_the_hook_back(first: Path, second: Path) -> None:
    assert "systemd-coredump" in (first / "theirs").read_text()
    assert (second / "given-back").read_text() == (first / "theirs").read_text()
    assert (second / "left").read_text() == ""
    assert len(json.loads((second / "listed").read_text())) == 1
