"""Python interpreters of each version, and their cores."""
import os
from pathlib import Path
from typing import Any

import pytest

from support.crashes import build, dump_with_kernel, need_kernel_cores
from support.paths import PROGRAMS
from support.registry import environment
from support.reports import Json
from support.shared import made_once

DEBIANS = Path("/usr/bin/python3")
# The sanitizers gain nothing from the versions between.
FROM_CONDA: list[Any] = [
    pytest.param(version, marks=[pytest.mark.registry,
                                 *[pytest.mark.plain_build] * (version not in ("3.10", "3.14t"))])
    for version in ("3.10", "3.12", "3.13", "3.14", "3.14t")]


def interpreter(name: str) -> Path:
    """A version from conda-forge, or "debian"."""
    return DEBIANS if name == "debian" else environment(f"python{name}") / "bin/python3"


def subject_folder(python: Path) -> Path:
    """Has the core of python_subject.py, and its truth.json."""
    need_kernel_cores()
    script, seed = PROGRAMS / "python_subject.py", os.environ.get("COREWALK_SEED", "")
    return made_once(lambda folder: dump_with_kernel(folder, python, "-SB", script, seed),
                     script, str(python), seed)


def bug_core(python: Path, bug: str) -> Path:
    """Of python_bugs.py."""
    need_kernel_cores()
    script, library = PROGRAMS / "python_bugs.py", PROGRAMS / "python_native.c"

    def make(folder: Path) -> None:
        build(folder, library, "-O1", "-shared", "-fPIC", name="libnative.so")
        dump_with_kernel(folder, python, "-SB", script, bug)
    return made_once(make, script, library, str(python), bug) / "core"


def script_frames(thread: Json) -> list[Json]:
    return [frame for frame in thread["frames"] if frame["kind"] == "interpreted"]
