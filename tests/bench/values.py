"""Our values beside gdb's, on the large programs."""
from bench.workloads import workload
from support.gdb_globals import compare_globals
from support.gdb_values import compare


def compare_values() -> bool:
    print("### Values beside gdb\n")
    tallies = {name: compare(workload(name).core) for name in ("bigdwarf", "bigcxx")}
    for name, tally in tallies.items():
        print(f"{name}: {tally}\n")
    print("### `print` beside gdb, on globals\n")
    printed = {name: compare_globals(workload(name).core, workload(name).executable)
               for name in tallies}
    for name, tally in printed.items():
        print(f"{name}: {tally}\n")
    tallies |= {f"{name} printed": tally for name, tally in printed.items()}
    return all(tally.is_good(least=1000) for tally in tallies.values())
