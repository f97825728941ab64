"""corewalk itself on 32-bit hosts, under qemu-user. `make test-32` runs these alone.

Each host costs a whole build, so the other goals try only arm, which is the stricter of the two.
"""
from pathlib import Path

import pytest

from support.commands import Argument, Result, corewalk, need, run
from support.corpus import THOROUGH, committed
from support.cross import cross_build, sysroot_of
from support.guest import TARGETS
from support.paths import ROOT

pytestmark = [pytest.mark.guest, pytest.mark.sampled, pytest.mark.plain_build]
HOSTS = [pytest.param(host, marks=pytest.mark.xdist_group(f"cross-{host}"))
         for host in ["arm"] + ["i386"] * THOROUGH]
# qemu-user has no seccomp. The arm guest's handler runs in the real sandbox.
UNITS = sorted(f"unit/{path.stem}" for path in (ROOT / "tests/unit").glob("test_*.c")
               if path.stem != "test_handler_sandbox")


def emulate(host: str, program: Path, *arguments: Argument) -> Result:
    need(f"qemu-{host}")
    return run(f"qemu-{host}", "-L", sysroot_of(host), program, *arguments, cwd=ROOT, timeout=300)


@pytest.mark.parametrize("host", HOSTS)
def test_unit_tests_pass(host: str) -> None:
    build = cross_build(host, *UNITS)
    for unit in UNITS:
        assert "[  PASSED  ]" in emulate(host, build / unit).stderr


@pytest.mark.parametrize("host", HOSTS)
def test_reports_are_those_of_a_64_bit_host(host: str) -> None:
    program = cross_build(host, "corewalk") / "corewalk"
    for target in TARGETS:
        arguments = "--json", *committed(target, "values")
        assert emulate(host, program, *arguments).stdout == corewalk(*arguments).stdout
