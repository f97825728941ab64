"""Helper processes and reused values make long reports faster, and must change no byte of them."""
import os
import re
from collections.abc import Callable
from pathlib import Path

import pytest

from support.commands import corewalk, need, run
from support.crashes import build, crash, shared_core
from support.debuginfod_servers import Server, serving
from support.module_cases import build_id
from support.paths import BUILD, COREWALK, ROOT
from support.pythons import DEBIANS, subject_folder
from support.reports import frames, report
from support.shared import made_once
from support.skips import Unavoidable, skip_unavoidably
from support.value_programs import core_of

WHOLE = ("--json", "--locals", "all", "--no-fold")


def crowd(threads: int = 500) -> Path:
    source = ROOT / "tests/bench/programs/crash.c"

    def make(folder: Path) -> None:
        crash(build(folder, source, "-O2", "-pthread"), "threads", str(threads))
    return made_once(make, source, str(threads)) / "core"


def plain_and_relayed(core: Path, *arguments: str) -> tuple[str, str, int]:
    tool = BUILD / "tools" / "relayed_report"
    relayed = run(tool, core, *arguments)
    return run(tool, core, "0", *arguments[1:]).stdout, relayed.stdout, int(relayed.stderr)


@pytest.mark.parametrize("arguments", [("1",), ("7",), ("50", "fold")])
def test_helpers_write_most_of_many_threads(arguments: tuple[str, ...]) -> None:
    plain, relayed, batches = plain_and_relayed(crowd(150), *arguments)
    assert (relayed == plain) is True  # spares pytest a difference of megabytes
    assert batches * int(arguments[0]) > plain.count('{"index":') / 2


CORES: dict[str, Callable[[], Path]] = {
    "c++": lambda: core_of("g++ -O0"),
    "python": lambda: subject_folder(DEBIANS) / "core",
    "pointers": lambda: shared_core("passed_pointers.c"),
}


@pytest.mark.parametrize("name", CORES)
def test_a_report_is_the_same_where_nearly_every_frame_is_new(name: str) -> None:
    plain, relayed, _ = plain_and_relayed(CORES[name](), "1")
    assert '"variables"' in plain and (relayed == plain) is True


def test_a_pointer_is_read_again_when_its_type_or_size_differs() -> None:
    calls = [each for each in frames(report(CORES["pointers"]())) if each["function"] == "descend"]
    assert len(calls) == 5
    for cells, call in zip(range(5, 0, -1), calls):
        members = {each["name"]: each.get("children") for each in call["variables"]}
        assert [member["name"] for member in members["packet"]] == ["header", "size"]
        assert [(each["name"], each["value"]) for each in members["header"]] == [("kind", "7")]
        assert [cell["value"] for cell in members["row"][0]["children"]] == \
            ["10", "20", "30", "40", "50"][:cells]


@pytest.mark.plain_build  # LeakSanitizer does not work under strace
def test_the_command_writes_from_several_processes_what_it_writes_from_one(tmp_path: Path) -> None:
    need("strace", "taskset")
    processors = os.sched_getaffinity(0)
    if len(processors) < 2:
        skip_unavoidably(Unavoidable.ONE_PROCESSOR)

    def writers(*prefix: str) -> tuple[int, str]:
        text = run(*prefix, "strace", "-fo", tmp_path / "calls", "-e", "trace=write", COREWALK,
                   *WHOLE, crowd()).stdout
        calls = (tmp_path / "calls").read_text()
        return len(set(re.findall(r"^(\d+) +write\(1,", calls, re.MULTILINE))), text
    alone, expected = writers("taskset", "-c", str(min(processors)))
    several, text = writers()
    assert alone == 1 and several > 1 and (text == expected) is True


def test_a_reader_that_leaves_while_helpers_write_is_reported() -> None:
    size = len(corewalk(*WHOLE, crowd()).stdout)
    assert size > 8 << 20
    result = run("bash", "-c", f'"$@" | head -c {size - (2 << 20)} >/dev/null; '
                 'exit "${PIPESTATUS[0]}"', "-", COREWALK, *WHOLE, crowd(), status=1)
    assert result.stderr == "corewalk: cannot write the output: Broken pipe\n"


@pytest.mark.plain_build
def test_helpers_leave_downloads_to_their_parent(tmp_path: Path) -> None:
    """Only the oldest frames of a long stack point into the library."""
    need("debuginfod-find")  # it brings libdebuginfod
    (tmp_path / "lib.c").write_text("int *get(void) { static int table[4]; return table; }")
    (tmp_path / "main.c").write_text("""
        int *get(void);
        int down(int n, int *p) { return n ? down(n - 1, n > 20000 ? p : 0) + 1 : *p; }
        int main(void) { return down(25000, get()); }""")
    library = build(tmp_path, tmp_path / "lib.c", "-shared", "-fPIC", "-s", "-Wl,--build-id",
                    name="lib.so")
    core = crash(build(tmp_path, tmp_path / "main.c", library))
    with serving(Server(status=503)) as server:
        corewalk(*WHOLE, core, env={"DEBUGINFOD_URLS": server.url, "no_proxy": "*",
                                    "DEBUGINFOD_CACHE_PATH": str(tmp_path / "downloads")})
    assert server.requests.count(f"/buildid/{build_id(library)}/debuginfo") == 1
