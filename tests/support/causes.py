"""Building each of the diagnosis's crash programs once, and reading the `crash` of its cores."""
import shutil
from pathlib import Path
from typing import Any

import pytest

from support.commands import Argument, need, run
from support.crashes import build, crash_emulated, dump_with_kernel, kernel_dumps_here
from support.reports import Json, frames, report

# A small stack keeps an overflow's core small.
SMALL_STACK = ("prlimit", f"--stack={512 << 10}")


def dump_at_death(program: Path, *arguments: str, **options: Any) -> Path:
    """gdb's core of the moment at which the kernel would dump, after any crash handler."""
    need("gdb")
    core = program.parent / "core"
    core.unlink(missing_ok=True)
    result = run("gdb", "-nx", "-batch", "-readnever", "-ex", "set disable-randomization off",
                 "-ex", f"set exec-wrapper {' '.join(SMALL_STACK)}",
                 "-x", Path(__file__).with_name("stop_at_death.py"), "--args", program, *arguments,
                 cwd=program.parent, status=None, **options)
    assert core.exists(), result.stdout + result.stderr
    return core


class Programs:
    def __init__(self, factory: pytest.TempPathFactory) -> None:
        self.factory = factory
        self.built: dict[tuple[str, ...], Path] = {}

    def get(self, source: str, *flags: str, compiler: str = "") -> Path:
        key = (source, compiler, *flags)
        if key not in self.built:
            self.built[key] = build(self.factory.mktemp("program"), source, *flags,
                                    compiler=compiler)
        return self.built[key]

    def without_debug_files(self, program: Path) -> tuple[Argument, ...]:
        """Options under which the program and its libraries are found, but not their debug info."""
        root = program.parent / "root"
        if not root.exists():
            words = run("ldd", program, status=None).stdout.split()
            for path in [program, *(Path(word).resolve() for word in words if word[0] == "/")]:
                copy = root / path.relative_to("/")
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, copy)
        return "--sysroot", root

    def analyze(self, program: Path, *arguments: str, debug_files: bool = False,
                **options: Any) -> Json:
        core = (dump_with_kernel(program.parent, *SMALL_STACK, program, *arguments, **options)
                if kernel_dumps_here() else dump_at_death(program, *arguments, **options))
        where = () if debug_files else self.without_debug_files(program)
        return report("--locals", "none", *where, core)


def emulate(arch: str, program: Path, *arguments: str) -> Json:
    core = crash_emulated(arch, program, *arguments, stack="512K")
    return report("--locals", "none", core, program)


def blamed_function(analysis: Json) -> str | None:
    index = analysis["crash"]["frame"]
    return next((each.get("function") for each in frames(analysis) if each["index"] == index), None)
