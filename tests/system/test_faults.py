"""What goes wrong around an analysis: libdw dies, memory or the disk runs out, a file shrinks."""
import json
import os
import resource
import select
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import pytest

from support.commands import Argument, Result, corewalk, need, run
from support.core_image import committed_core
from support.crashes import build, crash, dump_with_kernel
from support.elf_image import ElfImage
from support.goals import sample_size
from support.module_cases import CHAIN, build_with_library, message, module
from support.paths import COREWALK, ROOT
from support.reports import REPEATED, Json, frame, functions, parse_report, report, shown
from support.skips import Unavoidable, skip_unavoidably

pytestmark = [pytest.mark.plain_build, pytest.mark.xdist_group("faults")]
Environment = dict[str, str]
COMMANDS = ["json", "text", "explain", "frame", "cfi", "row", "slim", "triage"]


class Case(NamedTuple):
    core: Path
    program: Path
    shim: Environment

    def in_library(self, how: str) -> Environment:
        return {**self.shim, "IN_LIBDW": how, "ONLY_FOR": "modules_library.c"}


@pytest.fixture(scope="module")
def case(tmp_path_factory: pytest.TempPathFactory) -> Case:
    directory = tmp_path_factory.mktemp("faults")
    shim = build(directory, "fault_shim.c", "-shared", "-fPIC", "-ldw", "-lelf", name="shim.so")
    program = build_with_library(directory)
    return Case(crash(program), program, {"LD_PRELOAD": str(shim)})


def repeated_report(*arguments: Argument, env: Environment, piped: Path | None = None) -> Json:
    producer = f"cat {piped} |" if piped else ""
    result = run("sh", "-c", f'{producer} "$@"', "-", COREWALK, "--json", *arguments, env=env)
    assert result.stderr == ""
    return parse_report(result.stdout, may_be_repeated=True)


def assert_refused(result: Result, words: str) -> None:
    assert (result.returncode, result.stdout) == (1, ""), result.stderr
    assert words in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("how, words", [
    ("crash", "crashed (SIGSEGV)"), ("exit", "ended by a library"), ("loop", "made no progress")])
def test_only_the_culprits_dwarf_is_lost(case: Case, how: str, words: str) -> None:
    analysis = repeated_report("-", env=case.in_library(how), piped=case.core)
    [warning] = message(analysis, REPEATED).splitlines()
    assert words in warning and "debug information of" in warning and "libpay.so" in warning
    assert functions(analysis)[:3] == CHAIN and "line" not in frame(analysis, "post_entry")
    assert frame(analysis, "main")["line"] and module(analysis, "libpay.so")["symbols"] == "symtab"


def test_a_repeated_analysis_fails_an_unsuspecting_test(case: Case) -> None:
    with pytest.raises(AssertionError):
        report(case.core, env=case.in_library("crash"))
    assert shown(report(case.core, env=case.shim), "post_entry.amount") == "1234"


def test_with_every_file_lost_there_is_still_a_report(case: Case) -> None:
    analysis = repeated_report(case.core, env={**case.shim, "IN_LIBDW": "crash", "IN_CFI": "1"})
    assert "without the files of" in message(analysis, REPEATED)
    assert analysis["crash"]["signal"] == "SIGSEGV" and analysis["threads"][0]["frames"]


def test_a_large_analysis_does_without_huge_blocks(case: Case, tmp_path: Path) -> None:
    program = build(tmp_path, ROOT / "tests/bench/programs/crash.c", "-O2", "-pthread")
    core = dump_with_kernel(tmp_path, "bash", "-c", f"ulimit -s 8192; exec {program} deep")
    result = corewalk(core, env={**case.shim, "FAIL_ALIGNED": "1"})
    assert "aligned_alloc fails" in result.stderr and result.stdout == corewalk(core).stdout


def test_explain_and_triage_get_a_second_chance(case: Case, tmp_path: Path) -> None:
    env, pc = case.in_library("crash"), frame(report(case.core), "post_entry")["pc"]
    result = corewalk("explain", case.core, pc, env=env, may_be_repeated=True)
    assert "post_entry" in result.stdout and "repeated without" in result.stderr
    result = corewalk("triage", "--json", "--reports", tmp_path / "reports", case.core, env=env)
    assert json.loads(result.stdout)["members"] == [str(case.core)]
    assert message(parse_report((tmp_path / "reports").read_text(), True), REPEATED)


def test_frame_and_cfi_name_the_file(case: Case) -> None:
    address = str(ElfImage(case.program.read_bytes()).functions()[-1].address)
    places: dict[str, Environment] = {"frame": {}, "cfi": {"IN_CFI": "1"}}
    for command, place in places.items():
        env = {**case.shim, "IN_LIBDW": "crash", **place}
        assert_refused(corewalk(command, case.program, address, env=env, status=None),
                       f"reading {case.program} crashed")


def test_our_crash_leaves_no_core(case: Case, tmp_path: Path) -> None:
    result = run("bash", "-c", 'ulimit -c hard; exec "$@"', "-", COREWALK, case.core, cwd=tmp_path,
                 env=case.in_library("crash"))
    assert "repeated without" in result.stdout and not list(tmp_path.iterdir())


@pytest.mark.parametrize("to_child", [False, True])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_ends_both_processes(case: Case, number: int, to_child: bool) -> None:
    def heed_interrupts() -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen([COREWALK, case.core], env={**os.environ, **case.in_library("pause")},
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          preexec_fn=heed_interrupts) as process:
        assert process.stderr and process.stdout
        child = int(process.stderr.readline())
        os.kill(child if to_child else process.pid, number)
        assert process.wait(60) == -number
        assert select.select([process.stdout], [], [], 60)[0] and process.stdout.read() == b""


@pytest.mark.parametrize("victim, size, words", [
    ("core", 4096, "shrank"), ("libpay.so", 0, None), ("libpay.so", -1, "changed while")])
def test_a_file_shrinks(case: Case, tmp_path: Path, victim: str, size: int,
                        words: str | None) -> None:
    for name in ("core", "prog", "libpay.so"):
        shutil.copy(case.core.parent / name, tmp_path)
    path = tmp_path / victim
    env = {**case.in_library("shrink"), "SHRINK": str(path),
           "SHRINK_TO": str(size % path.stat().st_size)}
    arguments = (tmp_path / "core", "--sysroot", tmp_path)  # the original is the last resort
    if words:
        assert_refused(corewalk(*arguments, env=env, status=None), words)
    else:
        analysis = repeated_report(*arguments, env=env)
        assert "SIGBUS" in message(analysis, REPEATED)
        assert functions(analysis)[:3] == CHAIN


def commands(case: Case, tmp_path: Path) -> dict[str, list[Argument]]:
    core, program = committed_core(tmp_path, "s390x")
    address = str(ElfImage(program.read_bytes()).functions()[0].address)
    return {"json": ["--json", core, program], "text": [core, program],
            "explain": ["explain", "--exe", program, core, address],
            "frame": ["frame", program, address], "cfi": ["cfi", program],
            "row": ["cfi", program, address], "slim": ["slim", core, "-o", "-"],
            "triage": ["triage", "--json", "--exe", program, core],
            "packed": ["--json", f"{program}.core.zst", program], "glibc": ["--json", case.core]}


def failing_runs(case: Case, tmp_path: Path, command: list[Argument], most: int,
                 extra: Environment) -> Iterator[tuple[int, Result]]:
    counter = tmp_path / "count"

    def run_counted(env: Environment) -> Result:
        counter.write_bytes(bytes(8))
        return run(COREWALK, *command, status=None,
                   env={**case.shim, "COUNT_FILE": str(counter), **env})
    run_counted({})
    total = int.from_bytes(counter.read_bytes(), "little")
    assert total > 2
    for number in range(1, total + 1, total // most + 1):
        yield number, run_counted({"FAIL_ALLOCATION": str(number), **extra})


def check_allocations(case: Case, tmp_path: Path, name: str, most: int, extra: Environment) -> None:
    command = commands(case, tmp_path)[name]
    whole = run(COREWALK, *command).stdout
    refusals = 0
    for number, result in failing_runs(case, tmp_path, command, most, extra):
        said = result.stdout + result.stderr
        assert result.returncode in (0, 1) and "own fault" not in said, (number, said)
        if result.returncode:
            assert "memory" in result.stderr.lower(), (number, said)
            assert result.stdout == "" or name == "slim", (number, said)
        elif name == "triage":
            assert json.loads(result.stdout)["count"] == 1, (number, said)
        elif result.stdout != whole:
            assert "ran out of memory, and was repeated" in said, (number, said)
        refusals += result.returncode
    assert refusals


@pytest.mark.sampled
@pytest.mark.parametrize("name", [*COMMANDS, "packed", "glibc"])
def test_each_allocation_fails_in_turn(case: Case, tmp_path: Path, name: str) -> None:
    most = sample_size(1000 if name in ("json", "triage") else 40, 3000)
    check_allocations(case, tmp_path, name, most, {})


@pytest.mark.slow
@pytest.mark.sampled
@pytest.mark.parametrize("name", [*COMMANDS, "packed", "glibc"])
def test_memory_runs_out_for_good(case: Case, tmp_path: Path, name: str) -> None:
    check_allocations(case, tmp_path, name, sample_size(40, 3000), {"FAIL_ALL_LATER": "1"})


def file_size_limit(size: int) -> Callable[[], None]:
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("name", COMMANDS)
def test_output_that_is_lost(case: Case, tmp_path: Path, name: str) -> None:
    reader, closed_pipe = os.pipe()
    os.close(reader)
    for output, limit, words in (
            (closed_pipe, None, "Broken pipe"),
            (os.open("/dev/full", os.O_WRONLY), None, "No space left"),
            (os.open(tmp_path / "out", os.O_WRONLY | os.O_CREAT), file_size_limit(5), "")):
        result = subprocess.run([COREWALK, *commands(case, tmp_path)[name]], stdout=output,
                                text=True, stderr=subprocess.PIPE, preexec_fn=limit)
        os.close(output)
        assert result.returncode == 1 and result.stderr.startswith("corewalk: "), result.stderr
        assert words in result.stderr


def test_standard_output_is_closed(case: Case) -> None:
    result = run("sh", "-c", 'cat "$0" | "$1" - >&-', case.core, COREWALK, status=None)
    assert_refused(result, "cannot write the output")


def test_a_report_larger_than_what_is_held_back(tmp_path: Path) -> None:
    core = crash(build(tmp_path, "long_report.c"))
    whole = corewalk("--json", "--no-fold", core).stdout
    assert len(whole) > 3 << 20 and json.loads(whole)["warnings"] == []
    result = run("bash", "-c", '"$@" | head -c 2500000 >/dev/null; exit "${PIPESTATUS[0]}"', "-",
                 COREWALK, "--json", "--no-fold", core, status=1)
    assert "Broken pipe" in result.stderr


def test_a_disk_that_is_really_full(case: Case, tmp_path: Path) -> None:
    need("unshare")
    if run("unshare", "-Urm", "mount", "-t", "tmpfs", "none", tmp_path, status=None).returncode:
        skip_unavoidably(Unavoidable.NO_NAMESPACES)

    def on_full_disk(*command: Argument) -> Result:
        script = ('mount -t tmpfs -o size=8k none "$0" && "$@"; status=$?; '
                  '[ -z "$(find "$0" -type f)" ] && exit $status')
        return run("unshare", "-Urm", "sh", "-c", script + " || exit 9", tmp_path, COREWALK,
                   *command, env={"TMPDIR": str(tmp_path)}, status=None)
    _, program = committed_core(case.core.parent)
    assert_refused(on_full_disk(f"{program}.core.zst"), "TMPDIR")
    assert_refused(on_full_disk("slim", case.core, "-o", tmp_path / "out"), "No space left")
    cached = on_full_disk("--json", "--cache-dir", tmp_path, case.core)
    assert (cached.returncode, cached.stdout) == (0, corewalk("--json", case.core).stdout)
