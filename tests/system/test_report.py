"""The layout of the text and JSON reports."""
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from support.commands import Argument, corewalk
from support.core_image import committed_core
from support.crashes import build, crash
from support.paths import COREWALK, PROGRAMS, ROOT
from support.reports import frame, frames, functions, report, shown

pytestmark = pytest.mark.xdist_group("report")
SCREEN_LINES = 50


@pytest.fixture(scope="module")
def program(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build(tmp_path_factory.mktemp("shapes"), "report_shapes.c", "-O0", "-pthread")


def on_a_terminal(*arguments: Argument, **environment: str) -> str:
    controller, terminal = pty.openpty()
    with subprocess.Popen([COREWALK, *arguments], stdout=terminal,
                          env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}):
        os.close(terminal)
        output = b""
        try:
            while chunk := os.read(controller, 65536):
                output += chunk
        except OSError:  # the other end has closed
            os.close(controller)
    return output.decode().replace("\r\n", "\n")


def test_what_happened_comes_first(tmp_path: Path) -> None:
    text = corewalk(*committed_core(tmp_path), cwd=ROOT).stdout
    assert re.match(r"coupon is null in discount\n", text)
    assert re.search(r"^> #0 discount at \S*demo.c:\d+ \[inlined\]$", text, re.M)
    assert re.search(r"> \d+ \|     return cents \* coupon->percent_off / 100;", text)
    assert 'name = "Harbour Hotel"' in text and "tier = TIER_GOLD" in text
    assert max(map(len, text.splitlines())) <= 100


def test_colour_is_for_terminals_alone(tmp_path: Path) -> None:
    files = committed_core(tmp_path)
    plain, coloured = corewalk(*files).stdout, on_a_terminal(*files)
    assert "\033" not in plain and "\033[1;31m" in coloured
    assert re.sub(r"\033\[[0-9;]*m", "", coloured) == plain
    assert on_a_terminal(*files, NO_COLOR="1") == plain
    assert "\033" not in on_a_terminal("--json", *files)


def test_an_overflow_fits_a_screen_and_shows_how_it_began(program: Path) -> None:
    core = crash(program, "overflow")
    text = corewalk(core).stdout
    assert len(text.splitlines()) <= SCREEN_LINES
    assert re.search(r"frames #\d+-#\d+ repeat \d{5,} more times", text)
    assert re.search(r"#\d{6} main at", text) and "depth = 0" in text

    thread = report(core)["threads"][0]
    assert thread["frame_count"] > 200000 and [fold["period"] for fold in thread["folds"]] == [2]
    fold = thread["folds"][0]
    after = fold["first_index"] + fold["period"] * fold["repeats"]
    assert [each["index"] for each in thread["frames"]] == [
        *range(fold["first_index"]), *range(after, thread["frame_count"])]


def test_recursion_without_a_cycle_fits_a_screen_too(program: Path) -> None:
    text = corewalk("--locals", "none", crash(program, "wander")).stdout
    assert len(text.splitlines()) <= SCREEN_LINES
    assert re.search(r"\.\.\. \d{5,} more frames", text) and " main at " in text


def test_no_fold_prints_every_frame(program: Path) -> None:
    core = crash(program, "recurse", "100")
    assert functions(report(core)).count("descend") < 10
    analysis = report("--no-fold", core)
    assert "folds" not in analysis["threads"][0]
    assert [each["variables"][0]["value"] for each in frames(analysis)[:101]] == [
        str(left) for left in range(101)]
    assert corewalk("--no-fold", core).stdout.count(" descend at ") == 101 + 1


def test_short_recursion_is_not_folded(program: Path) -> None:
    assert functions(report(crash(program, "recurse", "9"))).count("descend") == 10


def test_identical_threads_are_grouped(program: Path) -> None:
    core = crash(program, "threads", "12")
    text = corewalk(core).stdout
    assert text.index("(crashed)") < text.index("12 threads with the same stack")
    assert text.count(" idle at ") == 1
    assert corewalk("--no-fold", core).stdout.count(" idle at ") == 12

    def with_variables(which: str) -> int:
        threads = report("--locals", which, core)["threads"]
        assert [thread["crashed"] for thread in threads] == [True] + [False] * 12
        return sum(any("variables" in each for each in thread["frames"]) for thread in threads)
    assert [with_variables(which) for which in ("none", "crashed", "all")] == [0, 1, 13]


def test_text_from_the_core_stays_text(program: Path) -> None:
    core = crash(program, "hostile", "\033[31m\nforged line")
    text = corewalk(core).stdout
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]|^forged", text, re.M)
    assert r'"\x1b[2J\x1b]0;title\x07\r\n\"quoted\" \\ \xff\xc2\x9b café"' in text
    assert shown(report(core), "hold_hostile_text.hostile") == (
        '\033[2J\033]0;title\a\r\n"quoted" \\ \\xff\x9b café')


def test_source_lines(tmp_path: Path) -> None:
    source = tmp_path / "shapes.c"
    source.write_bytes((PROGRAMS / "report_shapes.c").read_bytes().replace(b"\n", b"\r\n"))
    core = crash(build(tmp_path, source, "-pthread"), "recurse", "0")
    line = frame(report(core), "descend")["line"]
    text = corewalk(core).stdout
    assert f"> {line} |         *nowhere = 1; /* the fault */\n" in text and "newer" not in text
    assert "the fault" not in corewalk("--no-source", core).stdout
    os.utime(source, (2**32, 2**32))
    assert "newer than the program" in corewalk(core).stdout
    source.unlink()
    os.mkfifo(source)
    assert f"shapes.c:{line}" in corewalk(core, timeout=20).stdout


def test_the_runtimes_variables_are_left_out_of_text(program: Path) -> None:
    core = crash(program, "recurse", "0")
    if "variables" not in frame(report(core), "__libc_start_main"):
        pytest.skip("the C library's debug information is not installed")
    assert "stack_end = " not in corewalk(core).stdout
    assert "stack_end = " in corewalk("--no-fold", core).stdout


def test_registers_in_text(tmp_path: Path) -> None:
    files = committed_core(tmp_path)
    stack_pointer = report(*files)["threads"][0]["registers"]["rsp"]
    assert re.search(rf"rsp +{stack_pointer}\b", corewalk("--registers", *files).stdout)
