"""Our values beside gdb's, on the large programs."""
from bench.workloads import workload
from support.gdb_values import compare


def compare_values() -> bool:
    print("### Values beside gdb\n")
    tallies = {name: compare(workload(name).core) for name in ("bigdwarf", "bigcxx")}
    for name, tally in tallies.items():
        print(f"{name}: {tally}\n")
    return all(tally.is_good(least=1000) for tally in tallies.values())
