"""The core_pattern handler: installed in a guest, or run by hand on a store of the test's own."""
import itertools
import json
import platform
import re
from pathlib import Path
from typing import Any

from support import guest
from support.commands import Argument, Result, corewalk, need, run
from support.cross import cross_build, libraries_in, sysroot_of
from support.paths import BUILD, PLAIN_BUILD, PROGRAMS
from support.reports import Json, parse_report

PLACES = {"corewalk": "/opt/corewalk/bin/corewalk",
          "corewalk-collector": "/opt/corewalk/libexec/corewalk/corewalk-collector",
          "corewalk-worker": "/opt/corewalk/libexec/corewalk/corewalk-worker"}
_unused_pids = itertools.count(5_000_000)  # above any pid_max, so that /proc has no such process


def add_libraries(machine: guest.Guest, folder: Path, names: list[str]) -> None:
    for name in names:
        inside = f"/lib/{folder.name}/{name}"
        if not machine.path(inside).exists():
            machine.add(folder / name, inside)
            add_libraries(machine, folder, needed_by(folder / name))


def needed_by(path: Path) -> list[str]:
    return re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "-d", path).stdout)


def guest_with_handler(architecture: str, directory: Path) -> guest.Guest:
    """Has corewalk under /opt/corewalk, and handler_crash.c as /bin/crash."""
    need("readelf")
    machine = guest.Guest(architecture, directory)
    sysroot, build = Path("/"), PLAIN_BUILD
    if architecture != platform.machine():
        sysroot, build = sysroot_of(architecture), cross_build(architecture, *PLACES)
    folder = libraries_in(sysroot, architecture)
    for name, inside in PLACES.items():
        machine.add(build / name, inside)
        add_libraries(machine, folder, [*needed_by(build / name), "libgcc_s.so.1"])
    add_libraries(machine, folder, [path.name for path in folder.glob("libcapstone.so.?")])
    headers = run("readelf", "-l", build / "corewalk").stdout
    loader = Path(re.findall(r"interpreter: (.*)\]", headers)[0])
    if not machine.path(str(loader)).exists():
        machine.add(folder / loader.name, str(loader))
    machine.compile("/bin/crash", PROGRAMS / "handler_crash.c", "-pthread")
    run("chmod", "-R", "u=rwX,go=rX", machine.root)
    return machine


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path

    def run(self, command: str, *arguments: Argument, **options: Any) -> Result:
        return corewalk(command, "--store", self.path, *arguments, **options)

    def list(self, *arguments: Argument, **options: Any) -> list[Json]:
        result = self.run("list", "--json", *arguments, **options)
        assert result.stderr == ""
        return [json.loads(line) for line in result.stdout.splitlines()]

    def report(self, which: str = "latest") -> Json:
        return parse_report(self.run("show", "--json", which).stdout)

    def collector_command(self, *settings: str, **kernel: int) -> tuple[Argument, ...]:
        pid = next(_unused_pids)
        config = self.path.with_name(f"{pid}.conf")
        # AddressSanitizer reserves terabytes of addresses.
        config.write_text("\n".join(["worker_memory = unlimited", "keep_free = 0", *settings]))
        config.chmod(0o644)
        values = {"P": pid, "u": 0, "g": 0, "s": 11, "d": 1, **kernel}
        return (BUILD / "corewalk-collector", f"store={self.path}", f"config={config}",
                "log=stderr", *(f"{key}={value}" for key, value in values.items()))

    def collect(self, core: bytes, *settings: str, **kernel: int) -> str:
        """Pipe a core to the collector as the kernel would. Returns the log."""
        log = run(*self.collector_command(*settings, **kernel),
                  input=core.decode(errors="surrogateescape")).stderr
        assert not re.search("runtime error:|Sanitizer:", log), log
        return log
