"""Go's stacks, goroutines, panics and values, against the source and Go's own traceback."""
import os
import re
from itertools import product
from pathlib import Path
from typing import NamedTuple

import pytest

from support import sentry
from support.commands import corewalk, run
from support.crashes import build as build_c
from support.go import (NEWEST, OLDEST, SOURCES, Build, Crash, calls_of, go_crash, parse_tracebacks,
                        program_of, toolchain)
from support.paths import COREWALK, ROOT
from support.reports import Json, frames, report, warning_codes
from support.slim import slim

pytestmark = [pytest.mark.registry, pytest.mark.sampled, pytest.mark.xdist_group("go")]

THOROUGH = bool(os.environ.get("COREWALK_THOROUGH"))
USUAL, STRIPPED, OPPOSITE = Build(), Build(stripped=True), Build(OLDEST, "aarch64", pie=True)
# Each version, target and kind of code costs a compilation of the runtime.
BUILDS = [USUAL, OPPOSITE] if not THOROUGH else [
    *(Build(version) for version in range(OLDEST, NEWEST + 1)),
    *(build for version in (OLDEST, NEWEST) for build in (
        Build(version, stripped=True, cgo=False), Build(version, pie=True, cgo=False),
        Build(version, pie=True, stripped=True), Build(version, "aarch64", pie=True),
        Build(version, "aarch64", stripped=True, cgo=False)))]


class Ending(NamedTuple):
    cause: str
    message: str
    functions: str  # the program's own, from the blamed one on


NIL = "panic: runtime error: invalid memory address or nil pointer dereference"
INDEX = "panic: runtime error: index out of range [7] with length 3"
UNLOCK = "fatal error: sync: unlock of unlocked mutex"
ENDINGS = {
    "nil": Ending("null_dereference", NIL, "main.(*Server).charge"),
    "index": Ending("panic", INDEX, "main.pick main.report"),
    "generic": Ending("panic", "index out of range [0]", "main.first[...]"),
    "error": Ending("panic", "panic: no such tenant: error", "main.fail"),
    "number": Ending("panic", "panic: main.Code(-7)", "main.fail"),
    "struct": Ending("panic", "panic: (main.Card) 0x", "main.fail"),
    "repanic": Ending("panic", f"{INDEX} [recovered", "main.pick main.report main.guard"),
    "unrelated": Ending("panic", "[recovered]\n\tpanic: cleanup failed", "main.fail"),
    "wild": Ending("invalid_address", "fatal error: fault", "main.peek"),
    "unlock": Ending("panic", UNLOCK, ""),
    "overflow": Ending("stack_overflow", "fatal error: stack overflow", "main.descend " * 2),
}
C_ENDINGS = {
    "c_fault": Ending("null_dereference", "", "store compress main.archive"),
    "c_assert": Ending("assertion_failed", "amount > 0", "check"),
    "c_thread": Ending("panic", INDEX, "main.pick main.report main.visited visit run_thread"),
    "callback_fatal": Ending("panic", UNLOCK, "main.visited visit main.visited visit"),
    "callback_fault": Ending("null_dereference", "", "store compress main.archive "
                             "main.visited visit main.visited visit"),
    # A panic overwrites the frames of C as it is printed.
    "callback_panic": Ending("panic", INDEX, "main.pick main.report main.visited main.visited"),
}
EMULATED_MODES = ("nil", "overflow", "callback_fault")
CASES = [(build, mode) for build, mode in product(BUILDS, ENDINGS | C_ENDINGS)
         if (mode in ENDINGS or (build.cgo and not build.stripped))
         and (THOROUGH or build.target == "x86_64" or mode in EMULATED_MODES)]


def analyze(crash: Crash, *options: str) -> Json:
    analysis = report(*crash.arguments, *options)
    assert not [code for code in warning_codes(analysis) if code.startswith("go_")]
    return analysis


def check_against_traceback(analysis: Json, text: str) -> None:
    ours, theirs = {each["id"]: each for each in analysis["goroutines"]}, parse_tracebacks(text)
    assert set(ours) == set(theirs) and len(ours) > 25
    for number, (status, calls, creator) in theirs.items():
        goroutine, found = ours[number], calls_of(ours[number])
        made = goroutine.get("created_by")
        assert creator == (made and (made["function"], made["file"], made["line"]))
        assert goroutine["stop_reason"] == "outermost"
        if all(frame.get("language") == "go" for frame in goroutine["frames"]) \
                and status == goroutine.get("wait_reason"):
            assert found == calls
            continue
        # Go starts at the entry of a system call and leaves out changes of stack. It also prints
        # while the others still run.
        assert goroutine.get("crashed") or status in ("syscall", "running", "runnable",
                                                      goroutine.get("wait_reason"))
        rest = iter(found)
        assert all(call in rest for call in calls[1:] if not re.search(
            "systemstack_switch|goexit|spin|asyncPreempt", call[0])), (found, calls)


@pytest.mark.parametrize("build,mode", CASES, ids=str)
def test_an_ending(build: Build, mode: str) -> None:
    crash, expected = go_crash(build, mode), (ENDINGS | C_ENDINGS)[mode]
    analysis = analyze(crash, "--no-fold", "--locals", "none")
    found, wanted = analysis["crash"], expected.functions.split()
    assert found["cause"] == expected.cause
    assert expected.message in found.get("message", "")
    assert found.get("message", "") in crash.traceback
    own = [each.get("function") for each in frames(analysis)[found["frame"]:]
           if each["role"] == "program"]
    assert own[:len(wanted)] == wanted and (own[-1] == "main.main" or mode == "c_thread")
    assert frames(analysis)[found["frame"]]["role"] == "program"
    assert ("original" in found) == (expected.cause not in ("panic", "stack_overflow"))
    (crashed,) = [each for each in analysis["goroutines"] if each.get("crashed")]
    assert (crashed["tid"], crashed["frames"]) == (found["tid"], frames(analysis))
    assert not [each for thread in analysis["threads"] for each in thread["frames"]
                if each["trust"] == "scan"]
    check_against_traceback(analysis, crash.traceback)


@pytest.mark.parametrize("build", BUILDS, ids=str)
def test_the_fault_behind_a_nil_dereference(build: Build) -> None:
    analysis = analyze(go_crash(build, "nil"))
    found = analysis["crash"]
    assert (found["signal"], found["original"]["signal"]) == ("SIGABRT", "SIGSEGV")
    assert (found["original"]["address"], found["access"]) == ("0x8", "read")
    line = frames(analysis)[found["frame"]]["line"]
    assert (SOURCES / "crashes.go").read_text().splitlines()[line - 1].endswith("// charge")


@pytest.mark.parametrize("build", [each for each in BUILDS if each.target == "x86_64"], ids=str)
def test_sigquit_from_outside(build: Build) -> None:
    crash = go_crash(build, "quit")
    found = analyze(crash)["crash"]
    assert (found["cause"], found["original"]["signal"]) == ("killed", "SIGQUIT")
    assert {"main.register", "main.listen"} <= set(found["signature_frames"])
    assert "\nGoroutines 20 in main.listen [chan receive]\n" in corewalk(*crash.arguments).stdout


def test_a_deadlock_names_a_goroutine() -> None:
    """Go notices a deadlock only without cgo."""
    found = analyze(go_crash(Build(cgo=False), "deadlock"))["crash"]
    assert found["summary"].endswith("deadlock! Goroutine 1 waits in main.listen")


def test_stripping_changes_neither_frames_nor_signature() -> None:
    def essence(build: Build) -> Json:
        analysis = analyze(go_crash(build, "index"))
        return ([(each.get("function"), each.get("line"), each["kind"], each["role"])
                 for each in frames(analysis) if each.get("language") == "go"],
                analysis["crash"]["signature"], analysis["crash"].get("signature_basis"))
    assert b".debug_info" not in program_of(STRIPPED).read_bytes()
    assert essence(STRIPPED) == essence(USUAL)
    assert ("main.pick", "inline") in [(each[0], each[2]) for each in essence(STRIPPED)[0]]
    crash = go_crash(STRIPPED, "index")
    check_against_traceback(analyze(crash), crash.traceback)


def test_different_bugs_have_different_signatures() -> None:
    modes = ("error", "number", "nil", "index", "generic", "unlock")
    signatures = {analyze(go_crash(USUAL, mode))["crash"]["signature"] for mode in modes}
    assert len(signatures) == len(modes)


def plain(node: Json) -> Json:
    """A value as Python would hold it."""
    children = node.get("children", [])
    if "text" in node or (not children and "length" not in node and "value" in node):
        return node.get("text", node.get("value"))
    if node["type"].startswith("map["):
        assert len(children) == node["length"]
        return {plain(each["children"][0]): plain(each["children"][1]) for each in children}
    if "length" in node:
        return [plain(each) for each in children]
    return {each["name"]: plain(each) for each in children}


@pytest.mark.parametrize("build", [each for each in BUILDS if not each.stripped], ids=str)
def test_values(build: Build) -> None:
    analysis = analyze(go_crash(build, "values"), "--max-elements", "1000")
    (frame,) = [each for each in frames(analysis) if each.get("function") == "main.inspect"]
    variables = {each["name"]: each for each in frame["variables"]}
    assert set(variables) == {"all", "label", "escaped", "copied"}
    assert (plain(variables["label"]), plain(variables["escaped"])) == ("values", "41")
    members = {each["name"]: each for each in variables["copied"]["children"]}
    assert members.pop("callback")["symbol"] == "main.listen"
    (entry,) = members.pop("wide")["children"]
    assert [plain(each["children"][0])[0] for each in entry["children"]] == ["1", "2"]
    assert {name: plain(each) for name, each in members.items()} == {
        "text": "harbour\0é", "empty": "", "numbers": ["1", "-2", "3"], "none": [], "bytes": "raw",
        "names": ["a", "b"], "pair": ["0.5", "-2"], "small": {"one": "1", "two": "2"},
        "order": {"id": "7", "items": ["rope"], "card": {"number": "4", "limit": "500"}},
        "large": {str(i): str(i) for i in range(1, 2000, 2)},
        "growing": {str(i): str(-i) for i in range(105)}, "set": {"3": {}}, "nothing": "nil",
        "boxed": {"number": "5", "limit": "6"}, "direct": {"number": "7", "limit": "8"},
        "absent": "nil", "failure": {"s": "out of rope"}, "printer": {"number": "9", "limit": "10"},
        "queue": ["2", "3", "4"]}
    assert [(members[name]["type"], members[name].get("dynamic_type"))
            for name in ("names", "small", "boxed", "failure")] == [
        ("main.Names", None), ("map[string]int", None), ("interface {}", "main.Card"),
        ("error", "*errors.errorString")]


def test_c_keeps_its_registers_across_a_callback() -> None:
    analysis = analyze(go_crash(USUAL, "callback_fault"))
    assert [each["variables"][0].get("value") for each in frames(analysis)
            if each.get("function") == "visit"] == ["30", "31"]


def stacks_of(analysis: Json) -> Json:
    return [*(analysis["crash"].get(key) for key in ("summary", "message", "signature")),
            analysis["threads"], analysis["goroutines"]]


@pytest.mark.parametrize("build", BUILDS, ids=str)
def test_a_slim_core_keeps_the_goroutines(build: Build, tmp_path: Path) -> None:
    whole = go_crash(build, "callback_fault" if build.cgo else "error")
    small = Crash(slim(whole.core, tmp_path / "slim", "--budget", "64K"), whole.options)
    assert stacks_of(analyze(small, "--locals", "none")) == \
        stacks_of(analyze(whole, "--locals", "none"))


def test_text_groups_the_goroutines() -> None:
    arguments = go_crash(USUAL, "index").arguments
    text = corewalk(*arguments).stdout
    assert text.startswith(f"panic in main.pick: {INDEX.removeprefix('panic: ')}\n")
    assert re.search(r"Thread \d+ \(crashed\), goroutine 1\n", text)
    assert re.search(r"20 goroutines \[chan receive\] with the same stack: .*\n.*\[runtime\]\n"
                     r"  #3 main.listen at .*\n(.*\n)  created by main.park at ", text)
    assert re.search(r"Goroutine \d+ \[syscall\] on thread \d+\n", text)
    assert "runtime.sysmon" not in text and "runtime.bgsweep" not in text
    whole = corewalk("--no-fold", *arguments).stdout
    assert whole.count("[chan receive]") >= 21 and "runtime.sysmon" in whole


def test_sentry_and_the_page_have_the_goroutines() -> None:
    arguments = go_crash(USUAL, "index").arguments
    event = sentry.parse_event(corewalk("--format", "sentry", *arguments).stdout)
    (group,) = [each for each in event["threads"]["values"] if "19 alike" in each.get("name", "")]
    assert group["state"] == "chan receive"
    assert "main.listen" in [each["function"] for each in group["stacktrace"]["frames"]]
    assert "<b>20 goroutines</b>" in corewalk("--format", "html", *arguments).stdout


@pytest.mark.plain_build
def test_the_library_has_the_goroutines(tmp_path: Path) -> None:
    program = build_c(tmp_path, "library_goroutines.c", f"-I{ROOT}/lib",
                      COREWALK.parent / "libcorewalk.so.1", f"-Wl,-rpath,{COREWALK.parent}")
    crash = go_crash(USUAL, "index")
    assert [line.split("|") for line in run(program, crash.core).stdout.splitlines()] == [
        [str(each["id"]), each["state"], each.get("wait_reason", ""), str(each.get("tid", 0)),
         *(frame.get("function", "") for frame in each["frames"])]
        for each in analyze(crash)["goroutines"]]


def test_an_unknown_version_gets_the_native_stack(tmp_path: Path) -> None:
    data = program_of(USUAL).read_bytes()
    at = data.index(b"go1.", data.index(b"\xff Go buildinf:"))
    (tmp_path / "prog").write_bytes(data[:at] + b"go1.99" + data[at + 6:])
    analysis = report(go_crash(USUAL, "index").core, "--exe", tmp_path / "prog")
    assert "go_unsupported" in warning_codes(analysis) and "goroutines" not in analysis
    assert frames(analysis)[0]["function"].startswith("runtime.raise")
    assert "message" not in analysis["crash"]


@pytest.mark.parametrize("version", sorted({build.version for build in BUILDS}))
def test_the_standard_packages_are_listed(version: int) -> None:
    source = (ROOT / "lib/runtime/go/go.c").read_text().split("STANDARD_PACKAGES[] =")[1]
    listed = set(re.findall(r"\w+", source.split(";")[0])) | {"builtin", "cmd", "testdata"}
    assert {each.name for each in (toolchain(version) / "src").iterdir() if each.is_dir()} <= listed
