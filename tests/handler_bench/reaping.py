"""The time from a crash with a 1 GiB heap until its parent has reaped it, in a QEMU guest.

The handlers take turns, and each one's median counts. Exits with 1 if a target is missed.
"""
import platform
import statistics
import sys
import tempfile
from pathlib import Path

from support.handler import guest_with_handler

ROUNDS = 5
BASELINE = "cat >/dev/null"
MOST_OF_BASELINE = {"slim": 1 / 20, "full": 1.5}

# The collector is ended once its report is there: compressing 1 GiB is slow in an emulator.
SCRIPT = f"""
set -e
PATH=/opt/corewalk/bin:$PATH
printf '#!/bin/sh\\n{BASELINE}\\n' >/bin/discard
chmod +x /bin/discard
for round in $(seq {ROUNDS}); do
    corewalk install >/dev/null
    for core in slim full; do
        echo "core = $core" >/etc/corewalk.conf
        crash time 1 heap 1024 >>$core
        corewalk show latest >shown
        grep -q "^Kept .* $core core" shown || {{ cat shown; exit 1; }}
        while kill $(pidof corewalk-collector) 2>/dev/null; do sleep 1; done
        rm -r /var/lib/corewalk
    done
    echo '|/bin/discard' >/proc/sys/kernel/core_pattern
    crash time 1 heap 1024 >>baseline
done
"""


def main() -> int:
    with tempfile.TemporaryDirectory() as directory:
        machine = guest_with_handler(platform.machine(), Path(directory))
        files = machine.run(SCRIPT, memory_mib=3072, cpus=2, seconds=1200).files
        seconds = {name: [float(word) for word in (files / name).read_text().split()]
                   for name in ("baseline", *MOST_OF_BASELINE)}
    median = {name: statistics.median(each) for name, each in seconds.items()}
    missed = False
    print(f"Crash to reaping with a 1 GiB heap, in seconds: the median of {ROUNDS}")
    for name, runs in seconds.items():
        line = f"  {BASELINE if name == 'baseline' else 'core = ' + name:16}{median[name]:7.3f}"
        line += f"  ({min(runs):.3f} to {max(runs):.3f})"
        if name in MOST_OF_BASELINE:
            ratio, most = median[name] / median["baseline"], MOST_OF_BASELINE[name]
            missed |= ratio > most
            line += f"  {ratio:.3f} of cat's; at most {most}: {'MISSED' if ratio > most else 'met'}"
        print(line)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
