"""Our values beside gdb's on the large programs, and beside the truth in optimised ones."""
import json
from pathlib import Path

from bench.workloads import workload
from support.commands import corewalk
from support.crashes import build, crash
from support.gdb_globals import compare_globals
from support.gdb_values import compare
from support.random_programs import generate_program
from support.reports import frames

PROGRAM_COUNT = 25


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


def values_of(source: Path, compiler: str, level: str) -> dict[tuple[str, ...], str]:
    core = crash(build(source.parent, source, level, "-w", "-fwrapv", compiler=compiler))
    return {(frame["function"], variable["name"], node["name"]): node["value"]
            for frame in frames(json.loads(corewalk("--json", core).stdout))
            if frame.get("function", "").startswith("f") for variable in frame.get("variables", [])
            for node in variable.get("children", [variable]) if "value" in node}


def count_wrong_values(scratch: Path) -> bool:
    """A build with -O0 has the values that the source gives its variables."""
    wrong = shown = 0
    for seed in range(PROGRAM_COUNT):
        source = scratch / "random.c"
        source.write_text(generate_program(seed))
        truth = values_of(source, "gcc", "-O0")
        for compiler in ("gcc", "clang"):
            for level in ("-O1", "-O2", "-Os"):
                ours = values_of(source, compiler, level)
                known = ours.keys() & truth.keys()
                shown += len(known)
                wrong += sum(ours[key] != truth[key] for key in known)
    print(f"### Values in optimised programs\n\n{wrong} of {shown} are wrong.\n")
    return shown > 0
