"""Building tests/programs/go, crashing it, and reading what Go itself says of the crash."""
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from support.commands import Argument, need, run
from support.crashes import crash_emulated, dump_with_kernel
from support.paths import PLAIN_BUILD, PROGRAMS
from support.registry import environment
from support.reports import Json
from support.shared import made_once

SOURCES = PROGRAMS / "go"
OLDEST, NEWEST = 20, 26
EMULATED_ROOT = "/usr/aarch64-linux-gnu"


@dataclass(frozen=True)
class Build:
    version: int = NEWEST
    target: str = "x86_64"
    pie: bool = False
    stripped: bool = False
    cgo: bool = True

    def __str__(self) -> str:
        traits = [name for name in ("pie", "stripped", "cgo") if getattr(self, name)]
        return "-".join([f"go1.{self.version}", self.target, *traits])


def toolchain(version: int) -> Path:
    return environment(f"{'' if version in (OLDEST, NEWEST) else 'thorough-'}go1.{version}") / "go"


def compile_go(build: Build, out: Path, *arguments: Argument) -> None:
    """All builds share one cache, since the runtime takes most of the time."""
    compiler, root = f"{build.target}-linux-gnu-gcc", toolchain(build.version)
    need(compiler)
    run(root / "bin/go", "build", "-buildvcs=false", "-o", out, *["-buildmode=pie"] * build.pie,
        *["-ldflags=-s -w"] * build.stripped, *arguments, cwd=SOURCES, timeout=900,
        env={"GOROOT": str(root), "GOCACHE": str(PLAIN_BUILD / "shared/go-cache"), "GOGC": "400",
             "GOARCH": {"x86_64": "amd64", "aarch64": "arm64"}[build.target], "GOPROXY": "off",
             "GOTOOLCHAIN": "local", "CGO_ENABLED": str(int(build.cgo)), "CC": compiler,
             "CFLAGS": "-O2 -g", "LDFLAGS": ""})  # or conda-forge's cgo takes a sanitized build's


def program_of(build: Build) -> Path:
    def make(folder: Path) -> None:
        # Leaving out the standard library's DWARF saves a sixth of the time.
        compile_go(build, folder / "prog", "-gcflags=all=-dwarf=false", "-gcflags=.=-dwarf",
                   "-gcflags=errors=-dwarf", ".")
    return made_once(make, str(build), *sorted(SOURCES.iterdir())) / "prog"


def crash_go(folder: Path, program: Path, *arguments: str, target: str = "x86_64") -> Path:
    """The core, with Go's own output beside it in `traceback`."""
    env = {"GOTRACEBACK": "crash", "QEMU_LD_PREFIX": EMULATED_ROOT}
    if target == "x86_64":
        return dump_with_kernel(folder, "sh", "-c", 'exec "$@" 2>traceback', "-", program,
                                *arguments, env=env)
    return crash_emulated(target, program, *arguments, stack="256K", directory=folder,
                          errors=folder / "traceback", env=env).rename(folder / "core")


class Crash(NamedTuple):
    core: Path
    options: list[Argument]  # that find its files

    @property
    def arguments(self) -> list[Argument]:
        return [self.core, *self.options]

    @property
    def traceback(self) -> str:
        return self.core.with_name("traceback").read_text()


def go_crash(build: Build, mode: str) -> Crash:
    program = program_of(build)

    def make(folder: Path) -> None:
        crash_go(folder, program, mode, target=build.target)
    options: list[Argument] = ["--exe", program]
    return Crash(made_once(make, program, mode) / "core",
                 options + ["--sysroot", EMULATED_ROOT] * (build.target != "x86_64"))


Call = tuple[str, str, int]  # a function, its file and its line


class Traceback(NamedTuple):
    status: str
    calls: list[Call]
    creator: Call | None


def parse_tracebacks(text: str) -> dict[int, Traceback]:
    """By goroutine. After a fatal signal every thread prints its own once more."""
    found: dict[int, Traceback] = {}
    for number, status, body in re.findall(
            r"(?m)^goroutine ([1-9]\d*) .*?\[([^,\]]*).*\n((?:.+\n)*)", text):
        calls = [("runtime.gopanic" if name == "panic" else name, file, int(line)) for
                 name, file, line in re.findall(r"(?m)^(\S+)\(.*\)\n\t(\S+):(\d+)", body)]
        made = re.search(r"(?m)^created by (\S+).*\n\t(\S+):(\d+)", body)
        found.setdefault(int(number), Traceback(status.removesuffix(" (scan)"), calls,
                                                (made[1], made[2], int(made[3])) if made else None))
    return found


def calls_of(goroutine: Json) -> list[Call]:
    return [(frame["function"], frame["file"], frame["line"]) for frame in goroutine["frames"]
            if frame.get("language") == "go"]
