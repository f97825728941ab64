"""Checking a copy of corewalk that is installed outside the checkout."""
import shutil
from pathlib import Path

from support.commands import Argument, Result, run
from support.paths import ROOT

DEMO = ROOT / "corpus" / "cores" / "x86_64" / "demo"


def make(directory: Path, *arguments: Argument) -> Result:
    """Run make as a user would: with nothing inherited from the make that runs the tests."""
    unset = [f"--unset={name}" for name in ("MAKEFLAGS", "MAKELEVEL", "BUILD", "CFLAGS", "WERROR")]
    return run("env", *unset, "make", *arguments, cwd=directory, timeout=900)


def link_and_run(root: Path, source: Path, work: Path, static: bool = False) -> str:
    """Build a program against the library under `root`, and run it on the demo's core."""
    libraries = next(root.rglob("libcorewalk.so")).parent
    flags = run("pkg-config", "--cflags", "--libs", *["--static"] * static, "corewalk",
                env={"PKG_CONFIG_PATH": str(libraries / "pkgconfig"),
                     "PKG_CONFIG_SYSROOT_DIR": str(root)}).stdout.split()
    if static:
        flags[flags.index("-lcorewalk")] = "-l:libcorewalk.a"
    run("gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-o", work / "user", source, *flags)
    return run(work / "user", f"{DEMO}.core.zst", DEMO,
               env={} if static else {"LD_LIBRARY_PATH": str(libraries)}).stdout


def check_installation(root: Path, work: Path) -> None:
    """The program analyzes a core, and the installed example links and runs."""
    for file in (DEMO, Path(f"{DEMO}.core.zst")):
        shutil.copy(file, work)
    text = run(next(root.rglob("bin/corewalk")), "demo.core.zst", cwd=work).stdout
    assert text.startswith("coupon is null") and '"Harbour Hotel"' in text
    text = link_and_run(root, next(root.rglob("backtrace.c")), work)
    assert "#2 checkout at" in text and "name = Harbour Hotel" in text
