"""The programs of the value tests, each built and crashed once in a run."""
from pathlib import Path

import pytest

from support.commands import Argument
from support.crashes import build, crash
from support.paths import PROGRAMS

C_SOURCES = (PROGRAMS / "values_c.c", PROGRAMS / "values_c_other.c")
CXX_SOURCE = PROGRAMS / "values_cxx.cc"
_cores: dict[str, Path] = {}


def core_of(command: str, factory: pytest.TempPathFactory) -> Path:
    """The core of the program for a compiler's language, built by e.g. "clang++ -O2"."""
    if command not in _cores:
        compiler, *flags = command.split()
        arguments: list[Argument] = [*C_SOURCES]
        if compiler == "rustc":
            arguments = [PROGRAMS / "values_rust.rs"]
        elif compiler.endswith("++"):
            arguments = [CXX_SOURCE, "-std=c++20"]
        program = build(factory.mktemp("values"), *arguments, *flags, compiler=compiler)
        _cores[command] = crash(program)
    return _cores[command]
