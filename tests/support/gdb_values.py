"""Every scalar that gdb shows in a backtrace, held against ours."""
import collections
import json
import re
import struct
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from support.commands import corewalk, need, run
from support.paths import ROOT
from support.reports import Json
from support.shared import made_once
from support.value_programs import SEED

GDB_SCRIPT = ROOT / "tests/tools/gdb_values.py"
PRINTERS = ("python import sys; sys.path.append('/usr/share/gcc/python'); import libstdcxx.v6; "
            "libstdcxx.v6.register_libstdcxx_printers(None)")
# gdb makes up the elements of the one function's containers, and the other is built to be cut.
LEFT_OUT = "damaged limits"
Key = tuple[int, ...]


@dataclass
class Tally:
    agreed: int = 0
    refused: int = 0  # elements that gdb takes from a container whose invariants do not hold
    gdb_wrong: int = 0
    compiler_wrong: int = 0  # both show what the DWARF says, and that is not so
    gdb_lucky: int = 0  # right, from a register that the callee was free to change
    missing: list[str] = field(default_factory=list)
    different: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        counts = (f"{self.agreed} agree, {len(self.missing)} missing, {len(self.different)} differ,"
                  f" {self.refused} refused, {self.gdb_wrong} wrong in gdb, {self.gdb_lucky} lucky,"
                  f" {self.compiler_wrong} wrong in the DWARF")
        return "\n".join([counts, *self.different[:20], *self.missing[:20]])

    def is_good(self, least: int) -> bool:
        """No value differs, and we show 99 in 100 of gdb's."""
        unshown = len(self.missing) + self.refused
        return not self.different and self.agreed >= max(least, 99 * unshown)


def our_frames(analysis: Json) -> dict[Key, Json]:
    """By the keys that gdb_values.py gives them."""
    found: dict[Key, Json] = {}
    for thread in analysis["threads"]:
        visits: collections.Counter[int] = collections.Counter()
        levels = []
        for frame in thread["frames"]:
            levels.append(frame)
            if frame["kind"] != "inline":
                pc = int(frame["pc"], 16)
                for depth, level in enumerate(reversed(levels)):
                    found[thread["tid"], pc, visits[pc], depth] = level
                visits[pc] += 1
                levels = []
    return found


def find(frame: Json, path: list[str]) -> Json:
    """The node at a path; None if it is not shown, and "refused" inside a rejected container."""
    node = {"children": frame.get("variables", [])}
    for name in path:
        if name != "<container>":
            node = next((child for child in node.get("children", []) if child["name"] == name), {})
        elif "length" not in node and node.get("children"):
            return "refused"
    return node if node.get("status") == "ok" else None


def same_float(ours: str, theirs: str, size: int) -> bool:
    if "nan" in theirs or "invalid" in theirs or "inf" in theirs:
        return ours == (theirs if theirs.endswith("inf") else "nan")
    if size <= 8:
        code = {2: "e", 4: "f", 8: "d"}[size]
        return struct.pack(code, float(ours)) == struct.pack(code, float(theirs))
    error = abs(Decimal(ours) - Decimal(theirs))
    return error <= max(abs(Decimal(theirs)) / 2**63, Decimal("4e-4951"))


def as_text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")


def agrees(node: Json, kind: str, theirs: Json) -> bool | None:
    """None if we show nothing to compare."""
    if kind == "bytes" and "children" in node:
        numbers = [int(child.get("value", "0")) & 255 for child in node["children"]]
        return bytes.fromhex(theirs).startswith(bytes(numbers))
    if kind in ("bytes", "text", "prefix"):
        if "text" not in node:
            return None
        text = as_text(bytes.fromhex(theirs))
        if kind == "bytes" or node.get("truncated") or len(theirs) == 400:
            common = min(len(text), len(node["text"]))
            common -= 12 if "\\x" in text[:common][-12:] + node["text"][:common][-12:] else 0
            return bool(text[:max(common, 0)] == node["text"][:max(common, 0)])
        return bool(text == node["text"])
    if "value" not in node:
        return None
    if kind.startswith("float"):
        return same_float(node["value"], theirs, int(kind[5:]))
    number, names = theirs if kind == "enum" else (theirs, {"false": 0, "true": 1})
    parts = [names[part] if part in names else int(part, 0) for part in node["value"].split(" | ")]
    return bool(sum(parts) == number)


def true_value(function: str, name: str) -> int | None:
    """What a variable of our own programs holds, where that settles who is right."""
    if re.fullmatch(r"f\d+", function) and (match := re.match(r"v(\d+)", name)):
        return SEED + int(match[1])
    return 21 if function == "scattered" and name in ("seed", "partly.x") else None


def judge(tally: Tally, frame: Json, function: str, scalar: Json) -> None:
    path, kind, theirs = scalar
    node, truth = find(frame, path), true_value(function, ".".join(path))
    verdict = agrees(node, kind, theirs) if isinstance(node, dict) else None
    if truth is not None and not agrees({"value": str(truth)}, kind, theirs):
        if verdict:
            tally.compiler_wrong += 1
            return
        # gdb takes a register that calls clobber to be unchanged in outer frames.
        tally.gdb_wrong += 1
        if node is None or node["value"] == str(truth):
            return
    in_lost_register = truth is not None and node is None and any(
        each["name"] == path[0] and "unavailable" in json.dumps(each)
        for each in frame.get("variables", []))
    if in_lost_register:
        tally.gdb_lucky += 1
    elif node == "refused":
        tally.refused += 1
    elif verdict:
        tally.agreed += 1
    else:
        (tally.missing if verdict is None else tally.different).append(
            f"{function}: {'.'.join(path)} is {str(theirs)[:60]}, not {str(node)[:200]}")


def ask_gdb(core: Path, program: str, *options: str) -> list[Json]:
    def make(folder: Path) -> None:
        need("gdb")
        run("gdb", "-nx", "-batch", *options, "-iex", "set auto-load off", "-iex", PRINTERS,
            "-iex", "set max-value-size unlimited", "-x", GDB_SCRIPT, program, core, timeout=1800,
            env={"GDB_VALUES": str(folder / "listing"), "GDB_VALUES_LEFT_OUT": LEFT_OUT})
    listing = made_once(make, core, GDB_SCRIPT, *options) / "listing"
    return [json.loads(line) for line in listing.read_text().splitlines()]


def compare(core: Path, *gdb_options: str) -> Tally:
    analysis = json.loads(corewalk("--json", "--locals", "all", "--no-fold", core).stdout)
    ours, tally = our_frames(analysis), Tally()
    for record in ask_gdb(core, analysis["process"]["executable"], *gdb_options):
        frame = ours.get((record["tid"], *record["key"]), {})
        for scalar in record["scalars"]:
            judge(tally, frame, record["function"] or "", scalar)
    return tally
