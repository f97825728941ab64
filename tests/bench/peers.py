"""corewalk beside gdb, lldb and eu-stack, on each workload."""
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench import tables
from bench.agreement import agreeing_threads, our_stacks
from bench.measure import PEER_SECONDS, Cost, measure
from bench.tools import PEERS, corewalk, corewalk_text
from bench.workloads import workload


@dataclass(frozen=True)
class Target:
    peer: str
    uncached: int
    cached: int
    mib: int


TARGETS = {
    "small": Target("gdb", 12, 25, 32),
    "heap": Target("gdb", 4, 12, 32),
    "modules": Target("gdb", 25, 45, 32),
    "threads": Target("gdb", 100, 120, 48),
    "bigdwarf": Target("gdb", 45, 60, 64),
    "bigcxx": Target("gdb", 40, 120, 128),
    "deep": Target("lldb", 80, 90, 48),
}
TEXT_SECONDS = 0.1
PEER_NAMES = [peer.name for peer in PEERS]


@dataclass(frozen=True)
class Result:
    name: str
    threads: int
    frames: int
    uncached: Cost
    cached: Cost
    frames_only: Cost
    text_uncached: Cost
    text_cached: Cost
    piping: Cost
    report_mib: float
    peers: dict[str, Cost]
    agreeing: dict[str, set[int]]


def piping_cost(report: bytes) -> Cost:
    with tempfile.NamedTemporaryFile() as file:
        file.write(report)
        file.flush()
        return measure(["cat", file.name])[0]


def run_tools(name: str, cache: Path) -> Result:
    print(f"measuring {name}", file=sys.stderr)
    work = workload(name)
    uncached, report = measure(corewalk(work, None))
    cached, cached_report = measure(corewalk(work, cache), warm_up=True)
    if report != cached_report:
        raise SystemExit(f"{name}: the cache changes the report")
    frames_only, _ = measure(corewalk(work, None, "none"))
    text_uncached, _ = measure(corewalk_text(work, None))
    text_cached, _ = measure(corewalk_text(work, cache), warm_up=True)
    ours = our_stacks(report)
    peers, agreeing = {}, {}
    for peer in PEERS:
        # eu-stack's exit status is 1 for any frame that it has no more to say about.
        peers[peer.name], output = measure(peer.command(work), limit=PEER_SECONDS, check=False)
        if peers[peer.name].finished:
            agreeing[peer.name] = agreeing_threads(ours, peer, output)
    if agreeing and (unconfirmed := set(ours).difference(*agreeing.values())):
        raise SystemExit(f"{name}: no peer agrees on threads {sorted(unconfirmed)[:10]}")
    frames = sum(stack.frame_count for stack in ours.values())
    return Result(name, len(ours), frames, uncached, cached, frames_only, text_uncached,
                  text_cached, piping_cost(report), len(report) / 2**20, peers, agreeing)


def agreement_row(result: Result) -> list[str]:
    return [result.name, f"{result.frames:,}", f"{result.threads:,}",
            *(f"{len(result.agreeing[peer]):,}" if peer in result.agreeing else "cut off"
              for peer in PEER_NAMES)]


def cost_row(result: Result) -> list[str]:
    costs = [result.uncached, result.cached, *result.peers.values()]
    return [result.name, *map(tables.cost, costs)]


def target_row(result: Result) -> list[str]:
    target, mib = TARGETS[result.name], result.cached.mib or 0
    peer = result.peers[target.peer]
    return [result.name, target.peer, tables.speed_up(result.uncached, peer, target.uncached),
            tables.speed_up(result.cached, peer, target.cached),
            tables.against(f"{mib:.0f}", str(target.mib), mib <= target.mib),
            *(tables.speed_up(result.cached, each) for each in result.peers.values())]


def frames_only_row(result: Result) -> list[str]:
    peer = result.peers["eu-stack"]
    return [result.name, tables.cost(result.frames_only), tables.cost(peer),
            tables.speed_up(result.frames_only, peer, 1)]


def text_row(result: Result) -> list[str]:
    cached = result.text_cached
    return [result.name, tables.cost(result.text_uncached),
            tables.against(tables.cost(cached), tables.duration(TEXT_SECONDS),
                           cached.seconds < TEXT_SECONDS)]


def floor_row(result: Result) -> list[str]:
    target = TARGETS[result.name]
    peer = result.peers[target.peer].seconds
    return [result.name, f"{result.report_mib:.1f}", tables.duration(result.piping.seconds),
            tables.duration(peer / target.uncached), tables.duration(peer / target.cached)]


def compare_with_peers(names: list[str], cache: Path) -> bool:
    results = [run_tools(name, cache) for name in names]
    return all([
        tables.print_table("Threads on which each peer agrees",
                           ["Workload", "Frames", "Threads", *PEER_NAMES],
                           list(map(agreement_row, results))),
        tables.print_table("Wall time and peak memory",
                           ["Workload", "corewalk `--no-cache`", "corewalk, cached", *PEER_NAMES],
                           list(map(cost_row, results))),
        tables.print_table("Speed-up, with targets in brackets",
                           ["Workload", "Peer", "`--no-cache`", "Cached", "Peak MiB, cached",
                            *(f"Cached, to {peer}" for peer in PEER_NAMES)],
                           list(map(target_row, results))),
        tables.print_table("The time that the targets allow, beside that of piping the report",
                           ["Workload", "MiB", "`cat`", "`--no-cache`", "Cached"],
                           list(map(floor_row, results))),
        tables.print_table("Without variables",
                           ["Workload", "`--locals none --no-cache`", "eu-stack", "Speed-up"],
                           list(map(frames_only_row, results))),
        tables.print_table("Plain `corewalk CORE`, as text, with the target in brackets",
                           ["Workload", "`--no-cache`", "Cached"], list(map(text_row, results))),
    ])
