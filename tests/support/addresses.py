"""Asking `corewalk explain`, and what it must say about tests/programs/addresses.c."""
import json
from pathlib import Path

from support.commands import Argument, corewalk
from support.reports import Json, report


def explain(core: Path, addresses: list[int], *options: Argument) -> list[Json]:
    output = corewalk("explain", "--json", *options, core, *map(hex, addresses)).stdout
    answers = [json.loads(line) for line in output.splitlines()]
    assert [int(each["address"], 16) for each in answers] == addresses
    return answers


def explain_listed(core: Path, *options: Argument) -> dict[str, Json]:
    """By the labels in the file `addresses` beside the core."""
    listed = dict(line.split() for line in (core.parent / "addresses").read_text().splitlines())
    return dict(zip(listed, explain(core, [int(each, 16) for each in listed.values()], *options)))


def assert_has(location: Json, **fields: object) -> None:
    """None stands for a field that must be absent."""
    assert {key: location.get(key) for key in fields} == fields, location


def check_every_region(core: Path, *options: Argument) -> None:
    at, analysis = explain_listed(core, *options), report(core, *options)
    main, worker = (thread["tid"] for thread in analysis["threads"])
    assert_has(at["function"], region="function", object="overrun", offset=4)
    assert_has(at["member"], region="global", object="registry", member=".slots[3].name[1]",
               offset=31, size=36, line=33)
    assert at["member"]["file"].endswith("/addresses.c")
    assert_has(at["element"], object="table", member="[3]")
    assert_has(at["past_global"], object="table", offset=40, size=40, member=None,
               description="0 bytes after `table` (40 bytes, declared at addresses.c:36)")
    assert_has(at["function_static"], region="global", member="[1]")
    assert at["function_static"]["object"].endswith("calls")
    assert_has(at["library_global"], object="library_counts", member="[2]")
    assert at["library_global"]["module"].endswith("/libaddresses.so")
    assert_has(at["local"], region="stack", object="local", member=".slots[2].id", tid=main,
               function="main", frame=1)
    assert_has(at["worker_local"], object="mine", member="[4]", tid=worker, function="worker")
    assert_has(at["worker_guard"], region="guard_page", tid=worker)
    assert_has(at["worker_dead_stack"], region="stack", tid=worker, frame=None)
    assert_has(at["thread_local"], region="thread_local", object="per_thread", offset=8, tid=main)
    assert_has(at["worker_thread_local"], object="per_thread", offset=16, tid=worker)
    assert_has(at["library_thread_local"], object="library_state", offset=4, tid=main)
    for label in ("heap", "worker_heap", "large_block"):
        assert_has(at[label], region="heap")
    assert_has(at["mapped_file"], region="mapped_file", offset=4096 + 5)
    assert at["mapped_file"]["object"].endswith("/addresses")
    assert_has(at["anonymous"], region="anonymous")
    assert_has(at["nothing"], region="unmapped", object=None)
    assert_has(at["guard"], region="guard_page", tid=None)
    assert "4 bytes after a mapping" in at["guard"]["description"]
    assert {"address": analysis["crash"]["address"], **analysis["crash"]["location"]} == at["guard"]
