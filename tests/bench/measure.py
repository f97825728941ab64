"""The wall time and peak memory of a command whose output goes to a pipe."""
import contextlib
import os
import select
import signal
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

Command = Sequence[str | Path]

PEER_SECONDS = 30.0
MOST_RUNS, ENOUGH_SECONDS = 21, 1.5
PIPE_SIZE = 1 << 16


@dataclass(frozen=True)
class Cost:
    seconds: float
    mib: float | None  # None if it was cut off, when `seconds` is a lower bound

    @property
    def finished(self) -> bool:
        return self.mib is not None


def drain(pipe: int, deadline: float, kept: list[bytes] | None) -> bool:
    """Returns whether the end came before the deadline."""
    while (left := deadline - time.perf_counter()) > 0 and select.select([pipe], [], [], left)[0]:
        if not (chunk := os.read(pipe, PIPE_SIZE)):
            return True
        if kept is not None:
            kept.append(chunk)
    return False


def wall_time(command: Command, limit: float, check: bool,
              kept: list[bytes] | None = None) -> float | None:
    """None if the command had to be ended at `limit`."""
    environment = {**os.environ, "DEBUGINFOD_URLS": ""}
    with tempfile.TemporaryFile() as errors:
        start, finished = time.perf_counter(), False
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=errors, env=environment, start_new_session=True) as process:
            assert process.stdout
            try:
                finished = drain(process.stdout.fileno(), start + limit, kept)
            finally:
                if not finished:
                    with contextlib.suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
        seconds = time.perf_counter() - start
        if check and process.returncode != 0:
            errors.seek(0)
            raise SystemExit(f"{command} failed:\n{errors.read().decode(errors='replace')}")
    return seconds if finished else None


def measure(command: Command, limit: float = 600, check: bool = True,
            warm_up: bool = False) -> tuple[Cost, bytes]:
    """The median of as many runs as fit ENOUGH_SECONDS, and the output.

    The first run is under time(1), since a child of ours would inherit our own peak size. It also
    warms the page cache, and so its time counts only for a command that is too slow to repeat.
    """
    if warm_up:
        wall_time(command, limit, check)
    output: list[bytes] = []
    with tempfile.NamedTemporaryFile() as peak:
        first = wall_time(["time", "-qf", "%M", "-o", peak.name, *command], limit, check, output)
        if first is None:
            return Cost(limit, None), b""
        mib = int(peak.read()) / 1024
    runs: list[float] = []
    while first < ENOUGH_SECONDS and len(runs) < MOST_RUNS and sum(runs) < ENOUGH_SECONDS:
        runs.append(wall_time(command, limit, check) or limit)
    return Cost(statistics.median(runs or [first]), mib), b"".join(output)
