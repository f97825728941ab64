"""Python's stacks: corewalk beside faulthandler's tracebacks and pystack."""
import json
import re
from collections import Counter
from pathlib import Path

from bench import tables
from bench.measure import PEER_SECONDS, measure
from bench.tools import corewalk
from bench.workloads import Workload
from support.crashes import dump_with_kernel
from support.pythons import DEBIANS, script_frames
from support.registry import environment

SERVICES = Path(__file__).with_name("programs") / "python_services.py"
TARGET = 10
Stacks = Counter[tuple[tuple[str, int, str], ...]]


def our_stacks(report: bytes) -> Stacks:
    stacks = (tuple((frame["file"], frame.get("line", 0), frame["function"])
                    for frame in script_frames(thread)) for thread in json.loads(report)["threads"])
    return Counter(filter(None, stacks))


def stacks_in(text: str, heading: str, frame: str, step: int) -> Stacks:
    stacks = (tuple((file, int(line), name) for file, line, name in re.findall(frame, part)[::step])
              for part in re.split(heading, text)[1:])
    return Counter(filter(None, stacks))


def agreement(ours: Stacks, theirs: Stacks) -> str:
    """A thread agrees if all its frames do, in file, line and function."""
    return f"{(ours & theirs).total()} of {theirs.total()}"


def compare_python(scratch: Path, cache: Path) -> bool:
    peers = environment("bench-pystack") / "bin"
    rows = []
    for name, python in [("small", DEBIANS), ("threaded", DEBIANS), ("asyncio", DEBIANS),
                         ("small", peers / "python3"), ("numpy", peers / "python3")]:
        work = Workload(dump_with_kernel(scratch, python, "-B", SERVICES, name), python.resolve())
        uncached, report = measure(corewalk(work, None))
        cached, _ = measure(corewalk(work, cache), warm_up=True)
        peer, output = measure([peers / "pystack", "core", "--no-color", "--native", "--locals",
                                work.core, work.executable], limit=PEER_SECONDS)
        ours = our_stacks(report)
        own = stacks_in((scratch / "traceback.txt").read_text(), r"[Tt]hread 0x",
                        r'File "(.*)", line (\d+) in (.*)', 1)
        theirs = stacks_in(output.decode(), "Traceback for thread",
                           r'\(Python\) File "(.*)", line (\d+), in (.*)', -1)
        rows.append([f"{name}, {'Debian' if python == DEBIANS else 'conda'}",
                     f"{sum(map(len, ours.elements()))} in {ours.total()}",
                     agreement(ours, own), agreement(ours, theirs),
                     *map(tables.cost, (uncached, cached, peer)),
                     *(tables.speed_up(each, peer, TARGET) for each in (uncached, cached))])
    return tables.print_table("Python", [
        "Workload", "Script frames in threads", "Threads as in faulthandler", "As in pystack",
        "corewalk `--no-cache`", "corewalk, cached", "pystack", "Speed-up", "Cached"], rows)
