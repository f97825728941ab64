"""How each analyzer is run, and how the addresses of its frames are read from its output."""
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

from bench.measure import Command
from bench.workloads import Workload
from support.paths import COREWALK


def caching(cache: Path | None) -> Command:
    return ["--cache-dir", cache] if cache else ["--no-cache"]


def corewalk(work: Workload, cache: Path | None, variables: str = "all") -> Command:
    return [COREWALK, "--json", "--locals", variables, "--no-fold", *caching(cache), work.core]


def corewalk_text(work: Workload, cache: Path | None) -> Command:
    return [COREWALK, *caching(cache), work.core]


def gdb(work: Workload) -> Command:
    return ["gdb", "-nx", "-batch", "-ex", "set backtrace past-main on",
            "-ex", "thread apply all bt full", work.executable, work.core]


def lldb(work: Workload) -> Command:
    heading = r'settings set thread-stop-format "TID ${thread.id%tid}:\n"'
    return ["lldb", "-x", "-b", "-O", heading, "-o", "bt all", work.executable, "-c", work.core]


def eu_stack(work: Workload) -> Command:
    return ["eu-stack", "-n", "0", "-i", "-s", "-e", work.executable, "--core", work.core]


@dataclass(frozen=True)
class Peer:
    name: str
    command: Callable[[Workload], Command]
    thread_pattern: str
    address_pattern: str
    # lldb gives a function with code inlined into it an address of that code, and not its pc.
    invents_addresses: bool = False

    def stacks(self, output: bytes) -> dict[int, list[int]]:
        """The addresses of each thread's frames, innermost first."""
        _, *parts = re.split(self.thread_pattern, output.decode(errors="replace"), flags=re.M)
        return {int(tid): [int(pc, 16) for pc in re.findall(self.address_pattern, text, re.M)]
                for tid, text in zip(parts[::2], parts[1::2])}


PEERS = [
    Peer("gdb", gdb, r"^Thread \d+ \(.*?LWP (\d+)", r"^#\d+ +(0x\w+) in "),
    Peer("lldb", lldb, r"^[ *]*TID (\d+):", r"^[ *]*frame #\d+: (0x\w+)", invents_addresses=True),
    Peer("eu-stack", eu_stack, r"^TID (\d+):", r"^#\d+ +(0x\w+)"),
]
