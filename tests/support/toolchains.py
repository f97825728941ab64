"""The gcc and binutils of each supported target, and the libraries that come with them."""
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from support.commands import need, run


@dataclass(frozen=True)
class Toolchain:
    triple: str
    flags: tuple[str, ...] = ()

    def tool(self, name: str) -> str:
        need(f"{self.triple}-{name}")
        return f"{self.triple}-{name}"

    def library(self, name: str) -> Path:
        path = Path(run(self.tool("gcc"), *self.flags, f"-print-file-name={name}").stdout.strip())
        if not path.is_absolute():
            pytest.skip(f"{name} is not installed for {self.triple} {' '.join(self.flags)}")
        return path


TOOLCHAINS = {"x86_64": Toolchain("x86_64-linux-gnu"), "aarch64": Toolchain("aarch64-linux-gnu"),
              "s390x": Toolchain("s390x-linux-gnu"),
              "s390": Toolchain("s390x-linux-gnu", ("-m31",))}
# Only the goals after `make test` install these.
LATER_TOOLCHAINS = {"i386": Toolchain("i686-linux-gnu"), "arm": Toolchain("arm-linux-gnueabihf"),
                    "ppc64le": Toolchain("powerpc64le-linux-gnu"),
                    "riscv64": Toolchain("riscv64-linux-gnu")}
ALL_TOOLCHAINS = TOOLCHAINS | LATER_TOOLCHAINS


def with_marks(*targets: str) -> list[Any]:
    """Parameters for a test that needs these targets' compilers."""
    return [pytest.param(target, marks=[pytest.mark.slow] * (target in LATER_TOOLCHAINS))
            for target in targets]
