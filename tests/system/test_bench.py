"""The benchmarks' own checks. Nothing is timed here."""
from operator import attrgetter
from pathlib import Path

import pytest

from bench.agreement import agreeing_threads, agrees, our_stacks
from bench.measure import measure
from bench.tools import PEERS, Peer, corewalk
from bench.workloads import workload
from support.commands import need, run
from support.crashes import need_kernel_cores


@pytest.mark.plain_build
@pytest.mark.parametrize("peer", [each for each in PEERS if each.name != "lldb"],
                         ids=attrgetter("name"))
def test_agreement_notices_a_lost_or_added_frame(peer: Peer, tmp_path: Path,
                                                 monkeypatch: pytest.MonkeyPatch) -> None:
    need(peer.name)
    need_kernel_cores()
    monkeypatch.setenv("COREWALK_WORKLOADS", str(tmp_path))
    work = workload("small")
    ours = our_stacks(run(*corewalk(work, None)).stdout.encode())
    output = run(*peer.command(work), status=None).stdout.encode()
    assert agreeing_threads(ours, peer, output) == set(ours)
    (stack,), (theirs,) = ours.values(), peer.stacks(output).values()
    assert not agrees(stack, [pc for pc in theirs if pc != stack.return_addresses[2]], peer)
    assert not agrees(stack, [1, *theirs], peer)


@pytest.mark.plain_build
def test_a_slow_peer_is_cut_off() -> None:
    need("time")
    cost, _ = measure(["sleep", "600"], limit=0.05, check=False)
    assert not cost.finished
