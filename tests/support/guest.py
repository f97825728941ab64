"""Real kernels in QEMU, through the scripts in corpus/guest. Mark tests that boot one `guest`."""
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from support.commands import Argument, need, run
from support.goals import require_marker
from support.paths import ROOT

SCRIPTS = ROOT / "corpus" / "guest"
_ROWS = {line.split()[0]: line.split()
         for line in (SCRIPTS / "targets.txt").read_text().splitlines() if not line.startswith("#")}
TARGETS = tuple(_ROWS)
GUEST_FAILED = 125

# Read on import, before conftest.py points XDG_CACHE_HOME at a temporary folder.
_USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
ENVIRONMENT = {"COREWALK_GUEST_CACHE":
               os.environ.get("COREWALK_GUEST_CACHE") or str(_USER_CACHE / "corewalk-guests")}


def architecture_of(target: str) -> str:
    """That of the kernel which runs the target's programs."""
    return _ROWS[target][1]


def triple_of(target: str) -> str:
    return _ROWS[target][5]


def need_guest(target: str) -> None:
    require_marker("guest")
    emulator = f"qemu-system-{architecture_of(target).removesuffix('le')}"
    need("apt-get", "cpio", emulator, f"{triple_of(target)}-gcc")


def packages(architecture: str, *names: str, dependencies: bool = True, suite: str = "") -> Path:
    """A shared, read-only tree of unpacked packages, fit to be a cross compiler's --sysroot."""
    require_marker("guest")
    need("apt-get")
    options = ["--suite", suite] * bool(suite) + ["--alone"] * (not dependencies)
    result = run(SCRIPTS / "fetch", *options, architecture, *names, env=ENVIRONMENT, timeout=900)
    return Path(result.stdout.strip())


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str  # the script's standard output and error
    console: str
    files: Path  # what the script left in /out


class Guest:
    """A machine's files, which `run` boots. `root` also serves as --sysroot for its cores."""

    def __init__(self, target: str, directory: Path) -> None:
        need_guest(target)
        self.target = target
        self.directory = directory
        self.root = directory / "root"
        self.root.mkdir(parents=True, exist_ok=True)

    def path(self, inside: str) -> Path:
        """Where a path of the guest lies on the host. Its folder is created."""
        path = self.root / inside.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def add(self, source: Path, inside: str) -> None:
        """Copy a file, or merge a folder with its symbolic links."""
        if source.is_dir():
            run("cp", "-a", "--no-preserve=ownership", f"{source}/.", self.path(inside))
        else:
            shutil.copy(source, self.path(inside))

    def add_libc(self, musl: bool = False) -> None:
        """What programs from `compile` need, unless they are static."""
        run(SCRIPTS / "add-libc", self.target, *["--musl"] * musl, self.root, env=ENVIRONMENT,
            timeout=900)

    def compile(self, inside: str, *arguments: Argument, musl: bool = False) -> Path:
        """Build a program with gcc -g, straight into the guest's files."""
        run(SCRIPTS / "cc", self.target, *["--musl"] * musl, "-g", "-o", self.path(inside),
            *arguments, env=ENVIRONMENT, timeout=900)
        return self.path(inside)

    def run(self, script: str, status: int | None = 0, memory_mib: int = 512, cpus: int = 1,
            seconds: int = 300, kernel_arguments: str = "", kernel_suite: str = "") -> Outcome:
        """Boot, run a busybox shell script as root in /out, and insist on its status unless None.

        The files live in memory, and may fill half of it. Holes in sparse files cost nothing.
        """
        files = Path(tempfile.mkdtemp(prefix="out-", dir=self.directory))
        script_file = files.with_suffix(".sh")
        script_file.write_text(script)
        result = run(SCRIPTS / "boot", f"-m{memory_mib}", f"-c{cpus}", f"-t{seconds}",
                     "-a", kernel_arguments, "-s", kernel_suite, architecture_of(self.target),
                     self.root, script_file, files, status=None, env=ENVIRONMENT,
                     timeout=seconds + 900)
        output, console = (path.read_text(errors="replace") if path.exists() else ""
                           for path in (files / ".output", files / ".console"))
        assert result.returncode != GUEST_FAILED, result.stderr + console
        assert status in (None, result.returncode), f"exit {result.returncode}\n{output}{console}"
        return Outcome(result.returncode, output, console, files)
