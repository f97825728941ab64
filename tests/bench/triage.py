"""`corewalk triage` on many small cores, beside a loop over gdb on the same CPUs."""
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from bench import tables
from bench.measure import Cost, measure
from bench.workloads import Workload, workload
from support.browser import Browser
from support.fleet import as_bug
from support.paths import COREWALK

CORES, MANY_CORES = 1000, 10_000
GDB_SAMPLE = 200  # each core is a process of its own, so the rest would take as long
LEAST_SPEED_UP = 20
MOST_MEMORY_GROWTH = 1.5


def list_inputs(fleet: Workload, count: int, scratch: Path) -> Path:
    """A folder of `count` links, which name the cores again once they run out."""
    folder = scratch / "inputs"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for index in range(count):
        (folder / str(index)).symlink_to(fleet.core.parent / "cores" / str(index % CORES))
    return folder


def run_triage(fleet: Workload, count: int, scratch: Path, cache: Path) -> Cost:
    inputs = list_inputs(fleet, count, scratch)
    cost, output = measure([COREWALK, "triage", "--json", "--cache-dir", cache, inputs])
    counts = [json.loads(line)["count"] for line in output.splitlines()]
    if counts != [count]:
        raise SystemExit(f"triage made groups of {counts} from {count} crashes of one bug")
    return cost


def run_gdb_loop(fleet: Workload, scratch: Path) -> Cost:
    names, cpus = scratch / "names", len(os.sched_getaffinity(0))
    names.write_text("\0".join(map(str, list_inputs(fleet, GDB_SAMPLE, scratch).iterdir())))
    # gdb writes a word at a time, so without grep the lines of two would get mixed.
    cost, output = measure(["xargs", "-0", "-a", names, "-n", "1", "-P", str(cpus), "sh", "-c",
                            'gdb -nx -batch -ex bt "$0" "$1" | grep main', fleet.executable])
    if output.count(b" in main (") != GDB_SAMPLE:
        raise SystemExit("gdb did not unwind every core")
    return Cost(cost.seconds * CORES / GDB_SAMPLE, cost.mib)


def measure_triage(scratch: Path, cache: Path) -> bool:
    fleet = workload("fleet")
    run_triage(fleet, 1, scratch, cache)  # fills the cache
    ours, many = (run_triage(fleet, count, scratch, cache) for count in (CORES, MANY_CORES))
    gdb = run_gdb_loop(fleet, scratch)
    growth = (many.mib or 0) / (ours.mib or 1)
    flat = tables.against(f"{growth:.2f}x the memory", f"at most {MOST_MEMORY_GROWTH}x",
                          growth <= MOST_MEMORY_GROWTH)
    return tables.print_table("Triage", ["Run", "Wall time, largest process", "Result"], [
        [f"gdb `bt` on {CORES:,} cores, scaled from {GDB_SAMPLE}", tables.cost(gdb), ""],
        [f"triage of {CORES:,} cores", tables.cost(ours),
         tables.speed_up(ours, gdb, LEAST_SPEED_UP)],
        [f"triage of {MANY_CORES:,} cores", tables.cost(many), flat],
    ])


def write_reports(sample: str, count: int, path: Path) -> None:
    """A fleet's JSON Lines, with 50 bugs on 200 hosts."""
    analysis = as_bug(json.loads(sample), "@bug", 0, "@host")
    analysis["context"]["id"] = "@id"
    line = json.dumps(analysis, separators=(",", ":")) + "\n"
    with subprocess.Popen(["zstd", "-q", "-f", "-o", path], stdin=subprocess.PIPE,
                          text=True) as packer:
        assert packer.stdin
        packer.stdin.writelines(line.replace("@bug", str(i % 50)).replace("@host", str(i % 200))
                                .replace("@id", str(i)) for i in range(count))


def seconds_to_open(browser: Browser, text: bytes, scratch: Path) -> str:
    (scratch / "page.html").write_bytes(text)
    start = time.monotonic()
    browser.open(scratch / "page.html")
    browser.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    return f"{len(text) / 2**20:.1f} MiB, drawn in {time.monotonic() - start:.2f} s"


def measure_pages(scratch: Path, cache: Path) -> bool:
    command: list[str | Path] = [COREWALK, "--cache-dir", cache, "--format", "html"]
    sample = measure([COREWALK, "--json", workload("small").core])[1].decode()
    browser = Browser(scratch / "profile")
    cost, text = measure([*command, workload("threads").core])
    rows = [["2,000 threads", tables.cost(cost), seconds_to_open(browser, text, scratch)]]
    for count in (100_000, 1_000_000):
        write_reports(sample, count, scratch / "reports")
        cost, text = measure([*command, "triage", scratch / "reports"])
        rows.append([f"{count:,} reports of {len(sample) / 1000:.0f} kB", tables.cost(cost),
                     seconds_to_open(browser, text, scratch)])
    browser.close()
    return tables.print_table("Pages", ["Input", "To write", "In Chromium"], rows)
