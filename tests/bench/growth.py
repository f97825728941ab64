"""How the cost grows when a workload is ten times as large."""
from pathlib import Path

from bench import tables
from bench.measure import measure
from bench.tools import corewalk
from bench.workloads import workload

# What grows, and by how much the time may. Beyond tenfold and constant, it allows for noise.
GROWTH = {
    "threads": ("200 to 2,000 threads", 12.0),
    "deep": ("13,000 to 131,000 frames", 12.0),
    "modules": ("50 to 500 modules", 12.0),
    "heap": ("0.2 to 2 GiB of heap", 1.3),
}


def measure_growth(cache: Path) -> bool:
    rows = []
    for name, (change, most) in GROWTH.items():
        tenth, whole = (measure(corewalk(workload(name, divisor), cache), warm_up=True)[0]
                        for divisor in (10, 1))
        factor = whole.seconds / tenth.seconds
        rows.append([change, tables.cost(tenth), tables.cost(whole),
                     tables.against(f"{factor:.1f}x", f"at most {most:g}x", factor <= most)])
    return tables.print_table("Growth, cached", ["From", "A tenth", "The whole", "Time"], rows)
