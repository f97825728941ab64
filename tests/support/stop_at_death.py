"""For gdb: run the program, pass it the signals that it catches, and dump at the first other."""
import re
from pathlib import Path

import gdb


def is_caught() -> bool:
    status = Path(f"/proc/{gdb.selected_inferior().pid}/status").read_text()
    mask = int(re.findall(r"SigCgt:\s*(\w+)", status)[0], 16)
    return bool(mask >> int(gdb.parse_and_eval("$_siginfo.si_signo")) - 1 & 1)


gdb.execute("handle all nostop noprint pass")
gdb.execute("handle SIGSEGV SIGABRT SIGBUS SIGFPE SIGILL stop")
gdb.execute("run")
while is_caught():
    gdb.execute("continue")
gdb.execute("gcore core")
gdb.execute("kill")
