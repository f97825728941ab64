"""The cores to measure, made when they are missing."""
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support.paths import COREWALK, PLAIN_BUILD, ROOT


@dataclass(frozen=True)
class Workload:
    core: Path
    executable: Path


def workload(name: str, divisor: int = 1) -> Workload:
    home = Path(os.environ.get("COREWALK_WORKLOADS", PLAIN_BUILD / "workloads")).absolute()
    directory = home / (name if divisor == 1 else f"{name}-{divisor}th")
    core = directory / "core"
    if not core.exists():
        print(f"making {directory}", file=sys.stderr)
        subprocess.run([ROOT / "tests/bench/make-workload", name, directory, str(divisor)],
                       stdout=subprocess.DEVNULL, check=True)
    report = subprocess.check_output([COREWALK, "--json", "--locals", "none", "--no-cache", core])
    return Workload(core, Path(json.loads(report)["process"]["executable"]))
