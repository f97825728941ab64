"""For gdb: plants a wild pointer in a running program, and asks gdb what corewalk's culprit means.

Each round stops the program in one of PLANT_STOPS after a random number of calls, overwrites a
pointer that a variable leads to, and lets it run into that. It writes a line of JSON to PLANT_OUT.
"""
import json
import os
import random
import subprocess
from typing import Any

import gdb

WILD = 0x7e5712340000
generator = random.Random(os.environ["PLANT_SEED"])


def pointers_behind(value: Any) -> list[Any]:
    """The members that are pointers, and not null, of the struct that `value` points to."""
    try:
        kind = value.type.strip_typedefs()
        if kind.code != gdb.TYPE_CODE_PTR or not int(value):
            return []
        target = value.dereference()
        if target.type.strip_typedefs().code != gdb.TYPE_CODE_STRUCT:
            return []
        members = [target[field] for field in target.type.strip_typedefs().fields()]
        return [each for each in members
                if each.type.strip_typedefs().code == gdb.TYPE_CODE_PTR and int(each)]
    except gdb.error:
        return []


def plant() -> bool:
    frame: Any = gdb.newest_frame()
    for _ in range(generator.randrange(3)):
        frame = frame.older() or frame
    try:
        found = [member for symbol in frame.block() if symbol.is_variable or symbol.is_argument
                 for member in pointers_behind(symbol.value(frame))]
    except RuntimeError:
        return False
    if found and generator.random() < .5:
        found = pointers_behind(generator.choice(found)) or found
    if found:
        gdb.execute(f"set *(unsigned long *){int(generator.choice(found).address)} = {WILD}")
    return bool(found)


def value_in_gdb(named: Any) -> str:
    frame: Any = gdb.newest_frame()
    try:
        while frame and frame.name() != named["function"]:
            frame = frame.older()
        if not frame:
            return "unknown: no such frame"
        frame.select()
        return hex(int(gdb.parse_and_eval(named["expression"].replace("(...)", "(,)"))))
    except gdb.error as error:
        return f"unknown: {error}"


def play_round() -> Any:
    stop = gdb.Breakpoint(generator.choice(os.environ["PLANT_STOPS"].split()), temporary=True)
    stop.ignore_count = generator.randrange(60)
    gdb.execute("run")
    if stop.is_valid():
        stop.delete()
    if not gdb.selected_inferior().pid or not plant():
        return None
    gdb.execute("continue")
    if not gdb.selected_inferior().pid or int(gdb.parse_and_eval("$_siginfo.si_signo")) != 11:
        return None
    gdb.execute("gcore core")
    command = [os.environ["PLANT_COREWALK"], "--json", "--locals", "none", "core"]
    crash = json.loads(subprocess.check_output(command))["crash"]
    culprit = crash.get("culprit", {})
    return {"planted": hex(WILD), "crash": crash,
            "in_gdb": value_in_gdb(culprit) if "expression" in culprit else None}


with open(os.environ["PLANT_OUT"], "w") as out:
    gdb.execute("set confirm off")
    gdb.execute("set breakpoint pending on")
    gdb.execute("set exec-wrapper prlimit --cpu=2")  # a wild pointer may lead into an endless loop
    left = int(os.environ["PLANT_CRASHES"])
    for _ in range(20 * left):
        if left and (outcome := play_round()):
            print(json.dumps(outcome), file=out, flush=True)
            left -= 1
