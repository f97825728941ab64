"""Cores that a real kernel wrote for a few commands, from one boot that all tests share."""
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from support import guest
from support.commands import Argument
from support.corpus import THOROUGH
from support.reports import Json, report
from support.shared import made_once

# Kernel arguments for tests that are about none of these features, which are slow in QEMU: it runs
# `rep movsb` a byte at a time, and computes a hash at each call that pointer authentication guards.
QUICK_KERNEL = "clearcpuid=erms,fsrm arm64.nopauth arm64.nobti arm64.nosve arm64.nosme"
# QEMU translates libc again at each random address. HWASan's reports need that randomness.
QUICK_KERNEL_FOR_MANY_PROCESSES = f"{QUICK_KERNEL} norandmaps"
# Each costs a boot, so the later ones wait for `make test-thorough`. The corpus covers them always.
OTHER_TARGETS = ["aarch64", "s390x", "s390", *["i386", "arm", "ppc64le", "riscv64"] * THOROUGH]


@dataclass(frozen=True)
class GuestCores:
    folder: Path
    target: str

    @property
    def sysroot(self) -> tuple[Argument, ...]:
        return "--sysroot", self.folder / "root"

    def __getitem__(self, name: str) -> Path:
        """The core of a command, among the other files that it wrote."""
        return self.folder / "cores" / self.target / name / "core"

    def report(self, name: str) -> Json:
        return report(*self.sysroot, self[name])


def guest_cores(target: str, prepare: Callable[[guest.Guest], dict[str, str]],
                *sources: Path) -> GuestCores:
    """`prepare` builds `sources` into a guest, and returns shell commands that crash, by name.

    It is called for each target that shares this one's kernel, so its paths should name the target.
    """
    guest.need_guest(target)
    architecture = guest.architecture_of(target)

    def make(folder: Path) -> None:
        script = ["ulimit -c unlimited"]
        for sibling in guest.TARGETS:
            if guest.architecture_of(sibling) == architecture and (
                    sibling == architecture or sibling in OTHER_TARGETS):
                for name, command in prepare(guest.Guest(sibling, folder)).items():
                    place = shlex.quote(f"/out/{sibling}/{name}")
                    script.append(f"mkdir -p {place}; cd {place}; {command}; test -f core || exit")
        outcome = guest.Guest(architecture, folder).run("\n".join(script), seconds=600,
                                                        kernel_arguments=QUICK_KERNEL)
        outcome.files.rename(folder / "cores")

    scripts = sorted(guest.SCRIPTS.iterdir())
    return GuestCores(made_once(make, architecture, str(THOROUGH), prepare.__qualname__,
                                Path(prepare.__code__.co_filename), *sources, *scripts), target)
