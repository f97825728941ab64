"""The time from a crash with a 1 GiB heap until its parent has reaped it, in a guest with systemd.

The handlers take turns, and each one's median counts. Exits with 1 if a target is missed.
"""
import statistics
import sys
import tempfile
from pathlib import Path

from support.systemd_guest import guest_with_systemd, run_under_systemd

ROUNDS = 5
SLOW_ROUNDS = 3
NAMES = {"nothing": "no core is dumped", "none": "core = none", "slim": "core = slim",
         "socket": "core = slim, by the socket", "untouched": "core = slim, 256 GiB untouched",
         "full": "core = full", "cat": "cat >/dev/null", "systemd": "systemd-coredump"}
# The most that a handler may take, in multiples of another.
TARGETS = {"slim": (4, "nothing"), "untouched": (2, "slim"), "full": (1.5, "cat")}

# The collector is ended once its report is there: compressing 1 GiB is slow in an emulator.
SCRIPT = f"""
set -e
PATH=/opt/corewalk/bin:$PATH
pattern=/proc/sys/kernel/core_pattern
theirs=$(cat $pattern)
printf '#!/bin/sh\\ncat >/dev/null\\n' >/bin/discard
chmod +x /bin/discard
ours() {{
    echo "core = $2" >/etc/corewalk.conf
    crash time 1 $3 $4 >>$1
    corewalk show latest >shown
    grep -q "^Kept .* ${{2%ne}} core" shown || {{ cat shown; exit 1; }}
    while kill $(pidof corewalk-collector) 2>/dev/null; do sleep 1; done
    rm -r /var/lib/corewalk/crashes/* /var/lib/corewalk/state/rates/*
}}
corewalk install --socket
for round in $(seq {ROUNDS}); do ours socket slim heap 1024; done
corewalk install
for round in $(seq {ROUNDS}); do
    ours none none heap 1024
    ours slim slim heap 1024
    ours untouched slim reserved 262144
    ours=$(cat $pattern)
    echo core >$pattern
    (ulimit -c 0; crash time 1 heap 1024 >>nothing)
    if [ $round -le {SLOW_ROUNDS} ]; then
        echo '|/bin/discard' >$pattern
        crash time 1 heap 1024 >>cat
        echo "$theirs" >$pattern
        crash time 1 heap 1024 >>systemd
        while pidof systemd-coredump >/dev/null; do sleep 1; done
        rm /var/lib/systemd/coredump/core.*
        echo "$ours" >$pattern
        ours full full heap 1024
    fi
    echo "$ours" >$pattern
done
"""


def main() -> int:
    with tempfile.TemporaryDirectory() as directory:
        files = run_under_systemd(guest_with_systemd(Path(directory)), SCRIPT, memory_mib=6144,
                                  cpus=2, seconds=1800).files
        seconds = {name: [float(word) for word in (files / name).read_text().split()]
                   for name in NAMES if (files / name).exists()}
    median = {name: statistics.median(each) for name, each in seconds.items()}
    missed = False
    print("Crash to reaping with a 1 GiB heap: the median in seconds, and the range")
    for name, runs in seconds.items():
        line = f"  {NAMES[name]:32}{median[name]:7.3f}  ({min(runs):.3f} to {max(runs):.3f})"
        if name in TARGETS:
            most, other = TARGETS[name]
            ratio = median[name] / median[other]
            missed |= ratio > most
            line += f"  {ratio:.2f} times '{NAMES[other]}'; at most {most}"
        print(line)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
