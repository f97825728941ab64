"""What `corewalk print` makes of expressions over a real program's globals, held against gdb."""
import collections
import json
import random
import re
import tempfile
from pathlib import Path

from support.commands import Argument, corewalk, need, run
from support.gdb_values import Tally, agrees
from support.paths import ROOT

MOST_GLOBALS, BATCH_SIZE = 2000, 4000
IN_EVERY_MODULE = ("_DYNAMIC", "__abi_tag")


def global_names(core: Path, program: Path, *options: Argument) -> list[str]:
    """Those that the program and its libraries with DWARF define once, less the C library's."""
    analysis = json.loads(corewalk("--json", "--exe", program, *options, core).stdout)
    files = [module.get("debug_file") or module["file"] for module in analysis["modules"]
             if module.get("symbols") == "dwarf" and not re.search(r"/libc\.|/ld-", module["path"])]
    listing = run("nm", "--demangle", "--defined-only", *files).stdout
    counts = collections.Counter(re.findall(r" [BbDdRrVu] ([\w:]+)$", listing, re.MULTILINE))
    names = sorted(name for name,
                   count in counts.items() if count == 1 and name not in IN_EVERY_MODULE)
    return random.Random(1).sample(names, min(len(names), MOST_GLOBALS))


def compare_globals(core: Path, program: Path, *options: Argument) -> Tally:
    need("gdb", "nm")
    with tempfile.TemporaryDirectory() as folder:
        names, listing = Path(folder, "names"), Path(folder, "listing")
        names.write_text("\n".join(global_names(core, program, *options)))
        run("gdb", "-nx", "-batch", "-iex", "set auto-load off", "-x",
            ROOT / "tests/tools/gdb_globals.py", program, core, timeout=1800,
            env={"GDB_NAMES": str(names), "GDB_VALUES": str(listing)})
        theirs = [json.loads(line) for line in listing.read_text().splitlines()]
    tally = Tally()
    for start in range(0, len(theirs), BATCH_SIZE):
        batch = theirs[start:start + BATCH_SIZE]
        result = corewalk("print", "--json", "--max-depth=1", "--exe", program, *options, core,
                          "--", *(text for text, _, _ in batch), status=None, timeout=1800)
        ours = {each["name"]: each for each in map(json.loads, result.stdout.splitlines())}
        for text, kind, value in batch:
            verdict = agrees(ours.get(text, {}), kind, value)
            tally.agreed += bool(verdict)
            if not verdict:
                (tally.missing if verdict is None else tally.different).append(
                    f"{text} is {str(value)[:60]}, not {str(ours.get(text))[:200]}")
    return tally
