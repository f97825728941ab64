"""Grouping many cores and reports."""
import gzip
import json
import os
import pty
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from support.commands import Argument, corewalk, need, run
from support.core_image import committed_core
from support.corpus import committed
from support.crashes import build, dump_with_gdb, dump_with_kernel, kernel_dumps_here
from support.goals import sample_size
from support.handler import Store
from support.paths import COREWALK
from support.reports import Json, parse_report, report

pytestmark = pytest.mark.xdist_group("triage")


def groups(*arguments: Argument) -> list[Json]:
    lines = corewalk("triage", "--json", *arguments).stdout.splitlines()
    return [json.loads(line) for line in lines]


@pytest.fixture(scope="module")
def fleet(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Three bugs, each built four ways and crashed at two depths, with the programs beside them."""
    root = tmp_path_factory.mktemp("fleet")
    for compiler, level in (("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O0"), ("clang", "-O2")):
        program = build(root / f"{compiler}{level}", "three_bugs.c", level, compiler=compiler)
        for bug in "012":
            for depth in ("1", "40"):
                core = (dump_with_kernel(program.parent, program, bug, depth) if kernel_dumps_here()
                        else dump_with_gdb(program, bug, depth, stop_at="SIGABRT"))
                core.rename(core.with_name(f"bug{bug}-depth{depth}"))
    return root


def test_three_bugs_make_three_groups(fleet: Path) -> None:
    result = corewalk("triage", "--json", fleet)
    found = [json.loads(line) for line in result.stdout.splitlines()]
    assert result.stderr == ""
    bugs = [sorted({Path(path).name[:4] for path in group["members"]}) for group in found]
    assert sorted(bugs) == [["bug0"], ["bug1"], ["bug2"]]
    assert {group["cause"] for group in found} == {
        "null_dereference", "arithmetic", "assertion_failed"}
    for group in found:
        assert group["count"] == 8 and [each["count"] for each in group["builds"]] == [2] * 4
        assert report(group["example"])["crash"]["signature"] == group["signature"]
    assert groups("-j", "1", fleet) == groups("-j", "5", fleet) == found


def test_the_largest_group_comes_first(fleet: Path, tmp_path: Path) -> None:
    need("zstd")
    shutil.copy(fleet / "gcc-O0/bug0-depth1", tmp_path / "a")
    shutil.copy(fleet / "gcc-O0/bug1-depth1", tmp_path / "b")
    run("zstd", "-q", fleet / "gcc-O2/bug1-depth40", "-o", tmp_path / "c.zst")
    for name, time in (("b", 86400), ("c.zst", 3600)):
        os.utime(tmp_path / name, (time, time))
    largest, other = groups(tmp_path)
    assert (largest["count"], other["count"]) == (2, 1)
    assert largest["members"] == [str(tmp_path / "b"), str(tmp_path / "c.zst")]
    text = corewalk("triage", tmp_path).stdout
    assert text.startswith(f"3 crashes in 2 groups\n\n     2  {largest['summary']}\n")
    assert "first 1970-01-01T01:00:00Z, last 1970-01-02T00:00:00Z" in text


def test_reports_are_written_and_read_back(fleet: Path, tmp_path: Path) -> None:
    lines = tmp_path / "all.jsonl"
    from_cores = groups("--reports", lines, fleet / "gcc-O2")
    assert len([parse_report(line) for line in lines.read_text().splitlines()]) == 6
    from_reports = groups(lines)
    for key in ("signature", "count", "builds"):
        assert [group[key] for group in from_reports] == [group[key] for group in from_cores]
    again = corewalk("triage", "--reports", "-", lines).stdout
    assert [*map(json.loads, again.splitlines())] == [*map(json.loads, lines.open())]


def test_reports_as_people_save_them(tmp_path: Path) -> None:
    analysis = report(*committed_core(tmp_path))
    folder = tmp_path / "reports"
    folder.mkdir()
    line, pretty = json.dumps(analysis), json.dumps(analysis, indent=2)
    (folder / "windows.json").write_bytes(b"\xef\xbb\xbf" + pretty.replace("\n", "\r\n").encode())
    (folder / "joined.json").write_text(f"\n{pretty}\n\n{pretty}")
    (folder / "cut.jsonl").write_text(f"{line}\n{line[:500]}\n{line}\n")
    (folder / "unended.json").write_text(f"{line}{line} {pretty}{pretty}")
    (folder / "power-failure.jsonl").write_text(f"{line}\n{chr(0) * 100}{line}\n")
    (folder / "array.json").write_text(json.dumps([analysis] * 2))
    (folder / "slurped.json").write_text(json.dumps([analysis] * 2, indent=1))
    (folder / "powershell.json").write_bytes(f"{pretty}\n".encode("utf-16"))
    (folder / "big-endian.jsonl").write_bytes(f"{line}\n{line}\n".encode("utf-16-be"))
    result = corewalk("triage", "--json", folder)
    assert json.loads(result.stdout)["count"] == 18
    assert result.stderr.count("\n") == 1 and "cut.jsonl:2 is " in result.stderr


def test_a_damaged_first_line_costs_one_report(tmp_path: Path) -> None:
    line = json.dumps(report(*committed("x86_64", "demo"))) + "\n"
    (tmp_path / "tail.jsonl").write_text(line[1:] + line)
    (tmp_path / "tail.gz").write_bytes(gzip.compress((line[1:] + line).encode()))
    (tmp_path / "truncated-while-open.jsonl").write_text("\0" * 5000 + line)
    result = corewalk("triage", "--json", tmp_path)
    assert json.loads(result.stdout)["count"] == 3
    assert "tail.jsonl is " in result.stderr and "tail.gz is " in result.stderr


def test_rotated_and_compressed_lines(tmp_path: Path) -> None:
    lines = (json.dumps(report(*committed("x86_64", "demo"))) + "\n").encode() * 100
    (tmp_path / "events").write_bytes(lines)
    (tmp_path / "events.2.gz").write_bytes(gzip.compress(lines))
    (group,) = groups(tmp_path)
    assert group["count"] == 200 and f"{tmp_path}/events.2.gz:100" in group["members"]


@pytest.mark.slow
@pytest.mark.plain_build
def test_an_endless_line_costs_one_report(tmp_path: Path) -> None:
    (tmp_path / "a.gz").write_bytes(
        gzip.compress(b"{") + gzip.compress(b" " * 2**20) * 600
        + gzip.compress(b'\n{"schema_version": 1, "crash": {"signature": "ab"}}'))
    result = corewalk("triage", tmp_path)
    assert "a.gz is over 512 MiB" in result.stderr and "a.gz:2" in result.stdout


def test_a_store_and_entries_copied_from_it(tmp_path: Path) -> None:
    core, _ = committed_core(tmp_path)
    store = Store(tmp_path / "store")
    for setting in ("full", "slim", "none"):
        store.collect(core.read_bytes(), f"core = {setting}")
    crashes = store.list()
    for path in (store.path, store.path / "crashes"):
        result = corewalk("triage", "--json", path)
        group = json.loads(result.stdout)
        assert group["members"] == [f"{each['directory']}/report.json" for each in crashes]
        assert (group["first_seen"], result.stderr) == (crashes[0]["time"], "")


def test_copies_of_a_handlers_report_count_once(tmp_path: Path) -> None:
    core, _ = committed_core(tmp_path)
    store, events = Store(tmp_path / "store"), tmp_path / "events"
    for _ in range(2):
        store.collect(core.read_bytes(), f"json_lines = {events}")
    elsewhere = store.report()
    elsewhere["context"]["host"] += "-2"
    events.write_text(events.read_text() * 2 + json.dumps(elsewhere))
    (group,) = groups("-j", "1", store.path, events)
    assert group["count"] == len(group["members"]) == group["builds"][0]["count"] == 3
    assert groups("-j", "1", events, store.path) == [group]


def test_the_reports_file_costs_no_input_and_is_none(tmp_path: Path) -> None:
    core, _ = committed_core(tmp_path)
    before, lines = core.read_bytes(), tmp_path / "all.jsonl"
    for _ in range(2):
        assert [group["count"] for group in groups("--reports", lines, tmp_path)] == [1]
    for arguments in ((core, lines), (core, tmp_path), (lines, core, lines)):
        assert "would be lost" in corewalk("triage", "--reports", *arguments, status=1).stderr
    assert core.read_bytes() == before and parse_report(lines.read_text())


def test_reports_go_to_a_terminal_too(tmp_path: Path) -> None:
    (tmp_path / "a").write_text('{"schema_version": 1, "crash": {"signature": "ab"}}')
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as output:
        subprocess.run([COREWALK, "triage", "--reports", "-", tmp_path], stdout=output, check=True)
        assert b'"signature":"ab"' in shown.read(1000)


def test_an_interrupt_leaves_no_file(tmp_path: Path) -> None:
    core, _ = committed_core(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        with subprocess.Popen(
                [COREWALK, "triage", "--reports", tmp_path / "out", core],
                env={**os.environ, "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}"}
        ) as triage, server.accept()[0]:
            assert list(tmp_path.glob(".corewalk-*"))
            triage.terminate()
            assert triage.wait() == -signal.SIGTERM
    assert not list(tmp_path.glob(".corewalk-*")) and not (tmp_path / "out").exists()


def test_bad_files_are_listed_and_do_not_stop_the_rest(tmp_path: Path) -> None:
    committed_core(tmp_path)
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "loop").symlink_to(tmp_path)
    for name, text in (("empty", ""), ("notes\033[2J", "hello"), ("other.json", '{"a": 1}'),
                       ("later.json", '{"schema_version": 99, "crash": {}}')):
        (tmp_path / name).write_text(text)
    result = corewalk("triage", "--json", tmp_path, tmp_path / "absent")
    assert json.loads(result.stdout)["count"] == 1
    for words in ("fifo is not a regular file", "empty is empty", r"notes\x1b[2J is not an ELF",
                  "no corewalk report", "later corewalk", "absent: No such file", "loop: Is a dir"):
        assert words in result.stderr
    refusal = corewalk("triage", tmp_path / "empty", status=1).stderr
    assert "found no crash" in refusal and "ulimit" not in refusal


def test_a_hanging_file_is_given_up(tmp_path: Path) -> None:
    """The core's program is missing, and the symbol server accepts but never answers."""
    core, program = committed_core(tmp_path)
    (tmp_path / "good.json").write_text(json.dumps(report(core, program)))
    with socket.create_server(("127.0.0.1", 0)) as server:
        result = corewalk("triage", "--json", "--timeout", "1", tmp_path,
                          env={"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}"})
    assert json.loads(result.stdout)["members"] == [str(tmp_path / "good.json")]
    assert f"{core} took more than 1 s" in result.stderr


@pytest.mark.slow
@pytest.mark.plain_build
@pytest.mark.sampled
def test_memory_stays_flat(tmp_path: Path) -> None:
    text = json.dumps(report("--locals", "none", *committed_core(tmp_path)))

    def peak_kib(count: int) -> int:
        folder = tmp_path / str(count)
        folder.mkdir()
        for i in range(count):
            (folder / f"{i}.json").write_text(text)
        need("/usr/bin/time")
        result = run("/usr/bin/time", "-f", "%M", COREWALK, "triage", folder)
        assert result.stdout.startswith(f"{count} crashes in 1 group")
        return int(result.stderr)
    count = sample_size(3000, 10000)
    assert peak_kib(count) - peak_kib(100) < count * 0.4
