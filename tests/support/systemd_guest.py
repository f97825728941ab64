"""A guest with corewalk whose first process is the real systemd, on the newest kernel at hand."""
from pathlib import Path
from typing import Any

from support import guest
from support.guest_cores import QUICK_KERNEL_FOR_MANY_PROCESSES
from support.handler import guest_with_handler

KERNEL_SUITE = "trixie-backports"
# Only what a crash needs is started. The guests' usual first process then runs as a service.
UNITS = "systemd-journald.service systemd-sysctl.service sockets.target"
SERVICE = (f"[Unit]\nDefaultDependencies=no\nWants={UNITS}\nAfter={UNITS}\n"
           "[Service]\nExecStart=/init\nOOMPolicy=continue\n")
USERS = {"root": 0, "systemd-coredump": 998, "corewalk": 999}


def guest_with_systemd(directory: Path) -> guest.Guest:
    guest.Guest("x86_64", directory).add(
        guest.packages("x86_64", "systemd", "systemd-coredump", "util-linux", "libarchive13"), "/")
    machine = guest_with_handler("x86_64", directory)
    for name, text in {
            "passwd": "".join(f"{user}:x:{id}:{id}::/:/bin/sh\n" for user, id in USERS.items()),
            "group": "".join(f"{user}:x:{id}:\n" for user, id in USERS.items()),
            "machine-id": "0123456789abcdef" * 2 + "\n",
            "systemd/system/script.service": SERVICE}.items():
        machine.path(f"/etc/{name}").write_text(text)
    return machine


def run_under_systemd(machine: guest.Guest, script: str, **options: Any) -> guest.Outcome:
    return machine.run(script, kernel_suite=KERNEL_SUITE, **options, kernel_arguments=(
        f"{QUICK_KERNEL_FOR_MANY_PROCESSES} rdinit=/lib/systemd/systemd "
        "systemd.unit=script.service systemd.default_timeout_start_sec=600"))
