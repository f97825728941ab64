"""What the unwinder's tests share."""
import platform
from pathlib import Path

import pytest

from support.commands import need, run
from support.crashes import crash
from support.reports import Json, frames

NO_CFI = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")


def need_x86_64() -> None:
    if platform.machine() != "x86_64":
        pytest.skip("the program is written for an x86_64 host")


def core_of(target: str, program: Path, *arguments: str) -> Path:
    if target in ("x86_64", "musl"):
        return crash(program, *arguments)
    need(f"qemu-{target}")
    for old in program.parent.glob("qemu_*.core"):
        old.unlink()
    # With an empty filter the emulator's own core, which follows, has no memory in it.
    script = 'ulimit -c unlimited; echo 0 >/proc/self/coredump_filter; exec "$@"'
    run("bash", "-c", script, "-", f"qemu-{target}", "-s", "2M", program, *arguments,
        cwd=program.parent, status=None)
    (core,) = program.parent.glob("qemu_*.core")
    return core


def trusts(analysis: Json) -> list[str]:
    return [each["trust"] for each in frames(analysis)]
