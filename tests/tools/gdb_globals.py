"""Run inside gdb: write expressions over the globals in $GDB_NAMES to $GDB_VALUES, a line each.

A line is [expression, kind, value], with the value that gdb gives that very expression. They are
random paths through members, elements and pointers, and some sums, sizes and addresses.
"""
import importlib
import json
import os
import random
import re
from typing import Any

gdb: Any = importlib.import_module("gdb")  # exists only inside gdb

PATHS_PER_GLOBAL, LONGEST_PATH = 6, 6
generator = random.Random(1)
bit_fields = set()  # gdb gives them an address, and C does not


def member_names(kind: Any) -> list[str]:
    names = []
    for member in kind.fields():
        if member.is_base_class or not member.name:
            inner = member.type.strip_typedefs()
            names += member_names(inner) if inner.code in (gdb.TYPE_CODE_STRUCT,
                                                           gdb.TYPE_CODE_UNION) else []
        elif hasattr(member, "bitpos") and not member.artificial:
            names.append(member.name)
            if member.bitsize:
                bit_fields.add(member.name)
    return names


def step(text: str, value: Any) -> str | None:
    """A longer path, or None at the end of one."""
    kind = value.type.strip_typedefs()
    if kind.code in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION) and member_names(kind):
        return f"{text}.{generator.choice(member_names(kind))}"
    if kind.code == gdb.TYPE_CODE_ARRAY:
        return f"{text}[{generator.randint(0, max(kind.range()[1], 0))}]"
    if kind.code != gdb.TYPE_CODE_PTR or not int(value) or generator.random() < 0.25:
        return None
    target = kind.target().strip_typedefs()
    if target.code == gdb.TYPE_CODE_STRUCT and member_names(target):
        return f"{text}->{generator.choice(member_names(target))}"
    return None if target.code in (gdb.TYPE_CODE_VOID, gdb.TYPE_CODE_FUNC) else f"(*{text})"


def expression_for(text: str) -> str:
    for _ in range(LONGEST_PATH):
        if not (longer := step(text, gdb.parse_and_eval(text))):
            break
        text = longer
    forms = ["{}"] * 5 + ["sizeof {}", "{} + 3", "(short){}", "{} > 0"]
    has_address = re.split(r"\W", text)[-1] not in bit_fields
    return generator.choice(forms + ["&{}"] * has_address).format(text)


def describe(value: Any) -> tuple[str, Any] | None:
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_ENUM:
        return "enum", [int(value), {each.name.split("::")[-1]: each.enumval
                                     for each in kind.fields()}]
    if kind.code == gdb.TYPE_CODE_FLT:
        return (f"float{kind.sizeof}", repr(float(value))) if kind.sizeof <= 8 else None
    if kind.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_BOOL, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_PTR):
        return "number", int(value)
    return None


def main() -> None:
    found = {}
    with open(os.environ["GDB_NAMES"]) as names:
        for name in names.read().splitlines() * PATHS_PER_GLOBAL:
            try:
                text = expression_for(name)
                found[text] = describe(gdb.parse_and_eval(text))
            except (gdb.error, OverflowError):
                continue
    with open(os.environ["GDB_VALUES"], "w") as out:
        out.writelines(json.dumps([text, *each]) + "\n" for text, each in found.items() if each)


main()
