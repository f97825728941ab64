"""Building programs and making them dump core on this machine, whatever its core_pattern."""
import os
import re
import resource
import shutil
from pathlib import Path
from typing import Any

from support.commands import Argument, need, run
from support.paths import PROGRAMS
from support.shared import made_once
from support.skips import Unavoidable, skip_unavoidably

HEADERS = sorted(PROGRAMS.glob("*.h"))


def kernel_dumps_here() -> bool:
    """Whether the kernel writes a core into the crashing program's own directory."""
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    return (bool(re.fullmatch(r"core[^/]*", pattern))
            and resource.getrlimit(resource.RLIMIT_CORE)[1] == resource.RLIM_INFINITY
            and not os.environ.get("COREWALK_DUMP_WITH_GDB"))


def need_kernel_cores() -> None:
    if not kernel_dumps_here():
        skip_unavoidably(Unavoidable.NO_KERNEL_CORES)


def reads_only_programs(directory: Path, arguments: list[Argument]) -> bool:
    """Whether a compiler's output is as good from any other folder. Split DWARF names its own."""
    words = " ".join(map(str, arguments)).replace(f"{PROGRAMS}/", "")
    return not any(directory.iterdir()) and not re.search("/|split", words)


def build(directory: Path, source: Argument, *flags: Argument, compiler: str = "",
          name: str = "prog") -> Path:
    """Compile a file of tests/programs, or one given by its absolute path, with -g.

    Into an empty directory, and from tests/programs alone, the same build is done once and copied.
    """
    path = PROGRAMS / source
    compiler = compiler or {".cc": "g++", ".rs": "rustc"}.get(path.suffix, "gcc")
    need(compiler)
    directory.mkdir(parents=True, exist_ok=True)
    arguments = [path, *flags]

    def compile_in(folder: Path) -> None:
        run(compiler, "-g", "-o", folder / name, *arguments, cwd=folder)

    if reads_only_programs(directory, arguments):
        built = made_once(compile_in, compiler, name, *arguments, *HEADERS)
        shutil.copytree(built, directory, dirs_exist_ok=True, copy_function=shutil.copy)
    else:
        compile_in(directory)
    return directory / name


def dump_with_gdb(program: Path, *arguments: Argument, stop_at: str = "SIGSEGV SIGABRT SIGBUS "
                  "SIGFPE SIGILL", **options: Any) -> Path:
    """Run until one of the signals in `stop_at` arrives, and have gdb write the core."""
    need("gdb")
    core = program.parent / "core"
    core.unlink(missing_ok=True)
    script = ["handle all nostop noprint pass", f"handle {stop_at} stop", "run", "gcore core",
              "kill"]
    result = run("gdb", "-nx", "-batch", *(word for line in script for word in ("-ex", line)),
                 "--args", program, *arguments, cwd=program.parent, status=None, **options)
    assert core.exists(), result.stdout + result.stderr
    return core


def dump_with_kernel(directory: Path, *command: Argument, limit: str = "unlimited",
                     **options: Any) -> Path:
    """Run a command that crashes; `limit` is `ulimit -c`, in KiB."""
    need_kernel_cores()
    core = directory / "core"
    core.unlink(missing_ok=True)
    before = set(directory.glob("core*"))
    result = run("bash", "-c", f'ulimit -c {limit}; exec "$@"', "-", *command, cwd=directory,
                 status=None, **options)
    written = set(directory.glob("core*")) - before
    assert len(written) == 1, f"no core; exit {result.returncode}: {result.stderr}"
    written.pop().rename(core)
    return core


def crash(program: Path, *arguments: Argument, **options: Any) -> Path:
    """The core of a program that dies of its first fatal signal: the kernel's if we can get it."""
    if kernel_dumps_here():
        return dump_with_kernel(program.parent, program, *arguments, **options)
    return dump_with_gdb(program, *arguments, **options)


def shared_core(source: Argument, *flags: Argument, compiler: str = "") -> Path:
    """`crash(build(...))`, done once for all the tests that only read the core and its program."""
    def make(folder: Path) -> None:
        crash(build(folder, source, *flags, compiler=compiler))
    return made_once(make, compiler, PROGRAMS / source, *flags, *HEADERS,
                     f"kernel={kernel_dumps_here()}") / "core"


def crash_emulated(target: str, program: Path, *arguments: str, stack: str,
                   directory: Path | None = None, errors: Path | None = None,
                   env: dict[str, str] | None = None) -> Path:
    """The core that qemu-user writes, which has no siginfo and no list of files."""
    need(f"qemu-{target}")
    directory = directory or program.parent
    for old in directory.glob("qemu_*.core"):
        old.unlink()
    # With an empty filter the emulator's own core, which follows, has no memory in it.
    script = 'ulimit -c unlimited; echo 0 >/proc/self/coredump_filter; exec "$@"'
    result = run("bash", "-c", script, "-", f"qemu-{target}", "-s", stack, program, *arguments,
                 cwd=directory, status=None, env=env)
    if errors:
        errors.write_text(result.stderr)
    (core,) = directory.glob("qemu_*.core")
    return core
