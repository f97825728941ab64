"""What the unwinder's tests share."""
import platform
from pathlib import Path

import pytest

from support.crashes import crash, crash_emulated
from support.reports import Json, frames

NO_CFI = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")


def need_x86_64() -> None:
    if platform.machine() != "x86_64":
        pytest.skip("the program is written for an x86_64 host")


def core_of(target: str, program: Path, *arguments: str) -> Path:
    if target in ("x86_64", "musl"):
        return crash(program, *arguments)
    return crash_emulated(target, program, *arguments, stack="2M")


def trusts(analysis: Json) -> list[str]:
    return [each["trust"] for each in frames(analysis)]
