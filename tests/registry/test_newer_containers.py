"""The containers of the newest libstdc++ and libc++."""
from pathlib import Path

import pytest

from support.crashes import build, crash
from support.guest import packages
from support.newest import newest_compiler
from support.registry import environment
from support.reports import report
from support.value_checks import check_cxx
from support.value_programs import CXX_SOURCE

pytestmark = pytest.mark.registry


def check_build(folder: Path, compiler: str, *flags: str) -> None:
    check_cxx(report(crash(build(
        folder, CXX_SOURCE, "-std=c++20", f"-Wl,-rpath,{environment('newest')}/lib", *flags,
        compiler=newest_compiler(compiler)))))


@pytest.mark.parametrize("command", ["g++", "clang++ -stdlib=libc++ -gsimple-template-names"])
def test_containers(tmp_path: Path, command: str) -> None:
    check_build(tmp_path, *command.split())


@pytest.mark.guest
@pytest.mark.parametrize("layout", ["-DPOINTERS", "-D_LIBCPP_ABI_VECTOR_LAYOUT_SIZE_BASED"])
def test_the_vector_layouts_of_libcxx_23(tmp_path: Path, layout: str) -> None:
    """Only its headers are used. The program needs nothing that the library of 22 lacks."""
    tree = packages("x86_64", "libc++-23-dev", dependencies=False, suite="sid")
    check_build(tmp_path, "clang++", "-stdlib=libc++", "-nostdinc++", layout,
                f"-isystem{tree}/usr/lib/llvm-23/include/c++/v1")
