"""--debug-dir finds files by their build ID, under any name and at any depth."""
import json
import os
import shutil
from pathlib import Path

import pytest

from support.commands import Argument, corewalk, need, run
from support.crashes import build, crash
from support.module_cases import (assert_complete, build_whole, build_with_library, module, place,
                                  split_off)
from support.paths import COREWALK
from support.reports import frames, functions, report, shown

pytestmark = pytest.mark.xdist_group("modules_by_build_id")


@pytest.fixture(scope="module")
def case(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """cores/1, whose files are only in builds/, among much that is not."""
    directory = tmp_path_factory.mktemp("by_build_id")
    program, builds = build_with_library(directory / "bin"), directory / "builds"
    crash(program).rename(place(directory / "cores/1"))
    split_off(program, builds / "a/b/c/d/e/f/one")
    program.rename(place(builds / ".hidden/two words\n"))
    program.with_name("libpay.so").rename(place(directory / "elsewhere/three"))
    shutil.copy(build_whole(directory / "bin", "-DREBUILT"), builds / "prog")
    for name, target in {"linked": "../elsewhere", "self": "self", "a/b/loop": "../..", "root": "/",
                         "up": "..", "dangling": "nowhere", "zero": "/dev/zero"}.items():
        (builds / name).symlink_to(target)
    os.mkfifo(builds / "a/fifo")
    (builds / "cut").write_bytes((builds / "prog").read_bytes()[:200])
    return directory


def test_stripped_program_debug_file_and_library_are_found(case: Path) -> None:
    analysis = report(case / "cores/1", "--debug-dir", case / "builds", timeout=20)
    assert_complete(analysis)
    assert analysis["warnings"] == []
    assert module(analysis, "prog")["debug_file"] == f"{case}/builds/a/b/c/d/e/f/one"
    assert module(analysis, "libpay.so")["file"] == f"{case}/builds/linked/three"


def test_a_library_from_a_memfd(tmp_path: Path) -> None:
    library = build(tmp_path / "kept/v1", "modules_library.c", "-shared", "-fPIC", "-Wl,--build-id")
    core = crash(build(tmp_path / "bin", "modules_memory.c"), library)
    assert "variables" not in frames(report(core))[0]
    analysis = report(core, "--debug-dir", tmp_path / "kept")
    assert functions(analysis)[:2] == ["post_entry", "call_from_memfd"]
    assert shown(analysis, "post_entry.amount") == "1234"


def folders_opened(tmp_path: Path, *arguments: Argument) -> tuple[list[str], str]:
    """Each time that corewalk lists a folder, and its output."""
    need("strace")
    output = run("strace", "-f", "-o", tmp_path / "trace", "-e", "trace=openat", COREWALK,
                 *arguments).stdout
    return [line.split('"')[1] for line in (tmp_path / "trace").read_text().splitlines()
            if "O_DIRECTORY" in line and "O_PATH" not in line], output


@pytest.mark.plain_build
def test_triage_walks_the_tree_once(case: Path, tmp_path: Path) -> None:
    cores = [case / "cores/1", *(shutil.copy(case / "cores/1", tmp_path / name) for name in "234")]
    folders, output = folders_opened(tmp_path, "triage", "--json", "-j2", "--debug-dir",
                                     case / "builds", *cores)
    assert (json.loads(output)["count"], "in post_entry" in output) == (4, True)
    assert folders.count(f"{case}/builds/a/b") == 1
    assert [name for name in folders if name.endswith(("loop", "root", "up"))] == []


@pytest.mark.plain_build
def test_nothing_is_walked_when_nothing_is_missing(case: Path, tmp_path: Path) -> None:
    core = crash(build_whole(tmp_path / "bin", "-static"))
    folders, output = folders_opened(tmp_path, core, "--debug-dir", case / "builds")
    assert output == corewalk(core).stdout
    assert [name for name in folders if name.startswith(str(case))] == []
