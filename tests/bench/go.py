"""Goroutines: corewalk beside Go's own traceback and delve."""
import json
import re
from pathlib import Path

from bench import tables
from bench.measure import PEER_SECONDS, measure
from bench.tools import corewalk
from bench.workloads import Workload
from support.go import Build, Call, calls_of, compile_go, crash_go, parse_tracebacks
from support.registry import environment

SERVICES = Path(__file__).with_name("programs") / "services.go"
TARGET = 20
Stacks = dict[int, list[Call]]


def stacks_of_delve(text: str) -> Stacks:
    _, *parts = re.split(r"(?m)^[ *]+Goroutine (\d+) - ", re.sub(r"\x1b\[\d+m", "", text))
    return {int(number): [(name, file, int(line)) for name, file, line in
                          re.findall(r"0x\w+ in (.+)\n\s+at (\S+):(\d+)", body)]
            for number, body in zip(parts[::2], parts[1::2])}


def agreement(ours: Stacks, theirs: Stacks, first_line: int) -> str:
    """A goroutine agrees if its frames do in function and, from `first_line` on, in line. Ours may
    have newer ones, since the peers leave out signal handlers and a thread's own stack."""
    def essence(calls: list[Call]) -> tuple[list[str], list[int]]:
        return ([re.sub(r"\[.*\]", "", name) for name, _, _ in calls],
                [line for _, _, line in calls[first_line:]])
    count = sum(bool(calls) and essence(ours.get(number, [])[-len(calls):]) == essence(calls)
                for number, calls in theirs.items())
    return f"{count:,} of {len(theirs):,}"


def compare_go(scratch: Path, cache: Path) -> bool:
    program, script, rows = scratch / "services", scratch / "commands", []
    compile_go(Build(cgo=False), program, SERVICES)
    script.write_text("goroutines -t 100\nexit\n")
    for name in ("parked", "http"):
        work = Workload(crash_go(scratch, program, name), program)
        uncached, report = measure(corewalk(work, None, "crashed"))
        cached, _ = measure(corewalk(work, cache, "crashed"), warm_up=True)
        peer, output = measure([environment("bench-delve") / "bin/dlv", "core", "--init", script,
                                "--allow-non-terminal-interactive", program, work.core],
                               limit=PEER_SECONDS)
        ours = {each["id"]: calls_of(each) for each in json.loads(report)["goroutines"]}
        own = parse_tracebacks((scratch / "traceback").read_text())
        rows.append([name, f"{sum(map(len, ours.values())):,} in {len(ours):,}",
                     agreement(ours, {number: each.calls for number, each in own.items()}, 0),
                     # For a parked goroutine, delve gives the line after the newest call.
                     agreement(ours, stacks_of_delve(output.decode()), 1),
                     *map(tables.cost, (uncached, cached, peer)),
                     *(tables.speed_up(each, peer, TARGET if name == "parked" else None)
                       for each in (uncached, cached))])
    return tables.print_table("Go", [
        "Workload", "Frames in goroutines", "Goroutines as in Go's traceback", "As in delve",
        "corewalk `--no-cache`", "corewalk, cached", "delve", "Speed-up", "Cached"], rows)
