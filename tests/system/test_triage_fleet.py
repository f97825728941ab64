"""What triage says of a fleet: how far to trust it, what is new, and what sets a bug apart."""
import json
import random
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from support.commands import corewalk, need, run
from support.corpus import committed
from support.crashes import build, crash
from support.fleet import as_bug, groups, write_lines
from support.goals import sample_size
from support.paths import COREWALK, ROOT
from support.reports import Json, frames, report


@pytest.fixture(scope="module")
def analysis() -> Json:
    return report(*committed("x86_64", "demo"))


def test_it_says_what_makes_groups_unreliable(tmp_path: Path) -> None:
    cores, builds = tmp_path / "cores", tmp_path / "builds"
    cores.mkdir()
    program = build(builds, "three_bugs.c")
    whole = crash(program, "0", "1").rename(cores / "gone")
    build_id = report(whole)["modules"][0]["build_id"]
    program.rename(builds / "kept")
    stripped = build(tmp_path / "stripped", "three_bugs.c", "-O1", "-s")
    crash(stripped, "1", "1").rename(cores / "nameless")
    text = corewalk("triage", cores).stdout
    assert "unreliable" in text and f"{program} {build_id} (1)" in text
    assert "1 crash has no copy of the program" in text and "1 crash has no symbols" in text
    assert sorted((doubt["kind"], doubt["module"]) for group in groups(cores)
                  for doubt in group["doubts"]) == [("binary_missing", str(program)),
                                                    ("symbols_missing", str(stripped))]
    assert "unreliable" not in corewalk("triage", "--debug-dir", builds, whole).stdout


def test_cores_without_a_stack_take_one_entry(analysis: Json, tmp_path: Path) -> None:
    reports = [as_bug(analysis, bug, number) for number, bug in enumerate("abc")]
    for each in reports:
        each["core"]["lost_bytes"] = 4096
        each["crash"]["signature_basis"]["lacks"] = "stack"
    text = corewalk("triage", write_lines(tmp_path / "cut.jsonl", reports)).stdout
    assert "3 crashes have a truncated core" in text and "     3  with no stack" in text
    assert "bug a" not in text


def test_a_core_that_is_cut_for_another_reason(tmp_path: Path) -> None:
    need("zstd")
    whole = crash(build(tmp_path / "program", "three_bugs.c"), "0", "1")
    with (tmp_path / "growing").open("wb") as growing:
        growing.write(whole.read_bytes()[:-100_000])
        growing.flush()
        warning = report(growing.name)["warnings"][0]["message"]
        assert "still being written" in warning and "ulimit" not in warning
        result = corewalk("triage", growing.name, whole)
        assert "growing is still being written" in result.stderr
        assert result.stdout.startswith("1 crash in 1 group")
    assert "ulimit" in report(tmp_path / "growing")["warnings"][0]["message"]
    run("zstd", "-q", "--zstd=wlog=12", whole, "-o", tmp_path / "packed")
    (tmp_path / "cut").write_bytes((tmp_path / "packed").read_bytes()[:-2000])
    warning = report(tmp_path / "cut")["warnings"][0]["message"]
    assert "compressed data ends early" in warning and "ulimit" not in warning


@pytest.mark.parametrize("time", ["2025-03-01T12:00:00.123456Z", "2025-03-01T13:30:00+01:30",
                                  "2025-03-01 07:00:00.5-05:00", "2025-03-01t12:00:00z"])
def test_times_as_shippers_rewrite_them(analysis: Json, tmp_path: Path, time: str) -> None:
    changed = as_bug(analysis, "a", 0)
    changed["context"]["time"] = time
    (group,) = groups(write_lines(tmp_path / "a", [changed]))
    assert group["first_seen"] == "2025-03-01T12:00:00Z"
    changed["context"]["time"] = "at noon"
    assert "RFC 3339: at noon" in corewalk("triage", write_lines(tmp_path / "a", [changed])).stderr


def test_what_is_new(analysis: Json, tmp_path: Path) -> None:
    reports = [as_bug(analysis, bug, number) for number, bug in enumerate("aabaaac")]
    old = write_lines(tmp_path / "old", reports[:3])
    recent = write_lines(tmp_path / "new", reports[3:])
    everything = write_lines(tmp_path / "all", reports)
    summary = write_lines(tmp_path / "summary", groups(old))
    first_release = write_lines(tmp_path / "first", [{"signature": "old-a", "count": 2}])
    for arguments in (("--baseline", old, recent), ("--baseline", old, everything),
                      ("--baseline", summary, recent), ("--baseline", first_release, recent),
                      ("--since", "2025-03-01T03:00:00Z", everything)):
        assert [(each["signature"], each["count"], each["new"], each["earlier_count"])
                for each in groups(*map(str, arguments))] == [("c", 1, True, 0), ("a", 3, False, 2)]
    text = corewalk("triage", "--baseline", old, recent).stdout
    assert text.startswith("4 crashes in 2 groups, 1 of them new\n\n     1  NEW  bug c\n")
    assert "new" not in groups(recent)[0]
    assert all(each["new"] for each in groups("--baseline", write_lines(old, []), recent))
    assert "baseline" in corewalk("triage", "--baseline", tmp_path / "no", recent, status=1).stderr
    assert "not a time" in corewalk("triage", "--since", "soon", recent, status=2).stderr


def test_what_a_group_has_in_common(analysis: Json, tmp_path: Path) -> None:
    def make(bug: str, number: int) -> Json:
        each = as_bug(analysis, bug, number, "bad-memory" if bug == "h" else f"web-{number % 3}")
        each["modules"][0]["build_id"] = "b2" if bug == "b" else "b1"
        each["modules"].append({"path": "/lib/libz.so.1.3" if bug == "l" else "/lib/libz.so.1.2",
                                "build_id": "c3" if bug == "l" else "c2"})
        each["threads"][0]["frames"] = frames(each)[:1]
        frames(each)[0]["variables"][1]["value"] = "0" if bug == "v" else str(number + 1)
        return each
    path = write_lines(tmp_path / "a", (make(bug, i) for i, bug in enumerate("bhlvn" * 10)))
    found = {group["signature"]: [(each["kind"], each.get("name"), each["value"], each["count"],
                                   each["others_with"], each["others"])
                                  for each in group["in_common"]] for group in groups(path)}
    assert found == {"b": [("build", "demo", "b2", 10, 0, 40)],
                     "h": [("host", None, "bad-memory", 10, 0, 40)],
                     "l": [("library", "libz.so.1.3", "c3", 10, 0, 40)],
                     "v": [("argument", "discount.cents", "0", 10, 0, 40)], "n": []}
    text = corewalk("triage", path).stdout
    assert "in common  argument discount.cents = 0 (10 of 10; 0 of 40 others)" in text
    assert "hosts      bad-memory (10)" in text


def test_cores_have_arguments_in_common_too() -> None:
    core, _ = committed("x86_64", "demo")
    (group,) = groups(core, core, core)
    assert {"discount.coupon": "0x0", "discount.cents": "3750"}.items() <= {
        each["name"]: each["value"] for each in group["in_common"]}.items()


def test_ignored_frames_in_stored_reports(analysis: Json, tmp_path: Path) -> None:
    core, _ = committed("x86_64", "demo")
    (of_core,) = groups("--ignore-frames", "disc*", core)
    (stored,) = groups("--ignore-frames", "disc*", write_lines(tmp_path / "a", [analysis]))
    assert stored["signature"] == of_core["signature"] != analysis["crash"]["signature"]
    assert " in order_total" in stored["summary"]
    assert groups("--ignore-frames", "other", tmp_path / "a") == groups(tmp_path / "a")
    released = [each["count"] for each in groups(ROOT / "tests/formats/5037ca5/events.jsonl")]
    assert released == [each["count"] for each in groups(
        "--ignore-frames", "disc*", ROOT / "tests/formats/5037ca5/events.jsonl")]


@pytest.mark.sampled
def test_a_stream_with_copies_out_of_order() -> None:
    """More reports than one chunk of a spool has."""
    count = sample_size(20_000, 1_000_000)
    generator = random.Random(1)
    numbers = [generator.randrange(count) for _ in range(count * 2)]
    stream = "".join('{"schema_version":1,"context":{"id":"%d"},"crash":{"signature":"s%d"}}\n'
                     % (number, number % 7) for number in numbers)
    result = subprocess.run([COREWALK, "triage", "--json", "-"], input=stream, text=True,
                            capture_output=True, check=True)
    last_lines = {number: line for line, number in enumerate(numbers, 1)}
    counts = Counter(f"s{number % 7}" for number in last_lines)
    found = [json.loads(line) for line in result.stdout.splitlines()]
    assert {group["signature"]: group["count"] for group in found} == counts
    for group in found:
        lines = sorted(line for number, line in last_lines.items()
                       if f"s{number % 7}" == group["signature"])
        assert group["members"] == ["standard input" + f":{line}" * (line > 1) for line in lines]


@pytest.mark.plain_build
def test_a_report_takes_little_more_memory_than_its_size(analysis: Json, tmp_path: Path) -> None:
    small, thread = json.dumps(analysis), json.dumps(analysis["threads"][0])
    large = small.replace('"threads": [', '"threads": [' + f"{thread}," * (2**25 // len(thread)))
    (tmp_path / "a").write_text(f"{small}\n{large}\n{small}\n")
    for mib, counted, complaint in ((130, 3, ""), (32, 2, "a:2 does not fit in the memory")):
        result = run("prlimit", f"--as={mib << 20}", COREWALK, "triage", tmp_path / "a")
        assert result.stdout.startswith(f"{counted} crashes in 1 group")
        assert complaint in result.stderr and "JSON" not in result.stderr
