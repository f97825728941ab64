"""What the unwinder's tests share."""
import platform
from pathlib import Path

from support.crashes import crash, crash_emulated
from support.reports import Json, frames
from support.skips import Unavoidable, skip_unavoidably

NO_CFI = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")


def need_x86_64() -> None:
    if platform.machine() != "x86_64":
        skip_unavoidably(Unavoidable.NOT_X86_64)


def core_of(target: str, program: Path, *arguments: str) -> Path:
    if target in ("x86_64", "musl"):
        return crash(program, *arguments)
    return crash_emulated(target, program, *arguments, stack="2M")


def trusts(analysis: Json) -> list[str]:
    return [each["trust"] for each in frames(analysis)]
