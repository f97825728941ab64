"""The benchmarks of docs/performance.md, as Markdown. A missed target is marked in its table."""
import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable

from bench.go import compare_go
from bench.growth import measure_growth
from bench.peers import PEER_NAMES, TARGETS, compare_with_peers
from bench.python import compare_python
from bench.triage import measure_pages, measure_triage
from bench.values import compare_values, count_wrong_values


def describe_machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    parts = [f"{len(os.sched_getaffinity(0))} CPUs ({model[1] if model else os.uname().machine})"]
    for peer in filter(shutil.which, PEER_NAMES):
        banner = subprocess.run([peer, "--version"], capture_output=True, text=True).stdout
        parts.append(f"{peer} {re.findall(r'[0-9]+[.][0-9.]+', banner)[0]}")
    return f"Measured on {', '.join(parts)}.\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="+",
                        choices=["peers", "growth", "triage", "pages", "values", "truth", "python",
                                 "go"])
    parser.add_argument("--workload", action="append", choices=list(TARGETS))
    arguments = parser.parse_args()
    needed = ["time", *(PEER_NAMES if set(arguments.sections) - {"python", "go"} else [])]
    if missing := [name for name in needed if not shutil.which(name)]:
        sys.exit(f"{', '.join(missing)}: not installed; run make deps bench")
    print(describe_machine())
    with tempfile.TemporaryDirectory(prefix="corewalk-bench-") as directory:
        scratch, cache = Path(directory), Path(directory, "cache")
        sections: dict[str, Callable[[], bool]] = {
            "peers": lambda: compare_with_peers(arguments.workload or list(TARGETS), cache),
            "growth": lambda: measure_growth(cache),
            "triage": lambda: measure_triage(scratch, cache),
            "pages": lambda: measure_pages(scratch, cache),
            "values": compare_values,
            "truth": lambda: count_wrong_values(scratch),
            "go": lambda: compare_go(scratch, cache),
            "python": lambda: compare_python(scratch, cache),
        }
        if not all([sections[name]() for name in arguments.sections]):
            print("A target was missed.", file=sys.stderr)


if __name__ == "__main__":
    main()
