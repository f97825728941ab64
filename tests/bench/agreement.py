"""Whether a peer found the same stacks, without which comparing times means nothing."""
import json
from dataclasses import dataclass

from bench.tools import Peer


@dataclass(frozen=True)
class Stack:
    frame_count: int
    addresses: set[int]
    return_addresses: list[int]  # the tools differ in the inlined and tail calls that they show


def our_stacks(report: bytes) -> dict[int, Stack]:
    stacks = {}
    for thread in json.loads(report)["threads"]:
        frames = [(each["kind"], int(each["pc"], 16)) for each in thread["frames"]]
        real = [pc for kind, pc in frames if kind in ("normal", "signal")]
        stacks[thread["tid"]] = Stack(len(frames), {pc for _, pc in frames}, real[1:])
    return stacks


def agrees(ours: Stack, theirs: list[int], peer: Peer) -> bool:
    remaining = iter(theirs)
    return (all(pc in remaining for pc in ours.return_addresses)
            and theirs[-1:] == ours.return_addresses[-1:]
            and len(theirs) <= ours.frame_count
            and (peer.invents_addresses or set(theirs) <= ours.addresses))


def agreeing_threads(ours: dict[int, Stack], peer: Peer, output: bytes) -> set[int]:
    theirs = peer.stacks(output)
    return {tid for tid, stack in ours.items() if agrees(stack, theirs.get(tid, []), peer)}
