"""Running corewalk and other programs."""
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest

from support.paths import COREWALK

Argument = str | Path
Result = subprocess.CompletedProcess[str]


def run(*command: Argument, status: int | None = 0, env: dict[str, str] | None = None,
        timeout: float = 120, **options: Any) -> Result:
    """Run a program with `env` added to ours. Insist on its exit status, unless that is None."""
    options.setdefault("stdin", None if "input" in options else subprocess.DEVNULL)
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=timeout,
                            errors="surrogateescape", env={**os.environ, **(env or {})}, **options)
    assert status in (None, result.returncode), f"{command}: {result.returncode}\n{result.stderr}"
    return result


def corewalk(*arguments: Argument, may_be_repeated: bool = False, **options: Any) -> Result:
    result = run(COREWALK, *arguments, **options)
    assert may_be_repeated or "was repeated without" not in result.stdout + result.stderr
    assert not re.search("runtime error:|Sanitizer:", result.stderr), result.stderr
    return result


def need(*programs: str) -> None:
    """Skip the test where a program of packaging/packages.txt is missing. In CI that fails it."""
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
