"""Building with the newest compilers, and against the glibc of another Debian suite."""
from pathlib import Path

from support.guest import packages
from support.registry import environment

NEWEST_SUITE = "forky"


def newest_compiler(name: str) -> str:
    """conda-forge's gcc, g++, clang or clang++."""
    prefix = "" if name.startswith("clang") else "x86_64-conda-linux-gnu-"
    return str(environment("newest") / "bin" / f"{prefix}{name}")


def glibc_of(suite: str) -> Path:
    return packages("x86_64", "libc6", "libc6-dev", "linux-libc-dev", dependencies=False,
                    suite=suite)


def flags_for_glibc(suite: str = NEWEST_SUITE) -> tuple[str, ...]:
    """A program built with these runs here, on that suite's dynamic linker and C library."""
    root = glibc_of(suite)
    libraries = root / "usr/lib/x86_64-linux-gnu"
    return (f"--sysroot={root}", f"-isystem{root}/usr/include/x86_64-linux-gnu", f"-B{libraries}",
            f"-L{libraries}", f"-Wl,--dynamic-linker={libraries}/ld-linux-x86-64.so.2",
            f"-Wl,-rpath,{libraries}")
