"""Python's stacks and variables, against what the interpreter itself said before it crashed."""
import ctypes
import json
import re
import shutil
import struct
import sysconfig
from pathlib import Path

import pytest

from support import sentry
from support.commands import corewalk, run
from support.crashes import build, dump_with_kernel
from support.elf_image import ElfImage
from support.handler import Store
from support.paths import BUILD, PROGRAMS, ROOT
from support.pythons import (DEBIANS, FROM_CONDA, bug_core, interpreter, script_frames,
                             subject_folder)
from support.reports import Json, frames, functions, report, shown, warning_codes
from support.slim import slim

EVERY_PYTHON = ["debian", *FROM_CONDA]
BUGS = PROGRAMS / "python_bugs.py"


def stacks_of(analysis: Json) -> Json:
    """In the form of truth.json."""
    found = {thread["name"]: {"tid": thread["tid"], "frames": [
        [frame["function"], frame["file"], frame["line"]] for frame in script_frames(thread)]}
        for thread in analysis["threads"]}
    assert found["MainThread"]["frames"].pop(0)[0] == "string_at"
    return found


def thread_named(analysis: Json, name: str) -> Json:
    return next(thread for thread in analysis["threads"] if thread["name"] == name)


def variables_in(analysis: Json, thread: str, function: str) -> Json:
    frame = next(frame for frame in script_frames(thread_named(analysis, thread))
                 if frame["function"] == function)
    return {variable["name"]: variable for variable in frame["variables"]}


def described(node: Json) -> Json:
    """As python_subject.py describes a value."""
    assert node["status"] == "ok" and not node.get("truncated"), node
    parts = node.get("children", [])
    if "text" in node:
        return [node["type"], node["text"]]
    if "length" not in node:
        return [node["type"], {part["name"]: described(part) for part in parts} or node["value"]]
    return [node["type"], [described(part) if "type" in part
                           else [described(half) for half in part["children"]] for part in parts]]


def check_against_truth(analysis: Json, folder: Path) -> None:
    truth = json.loads((folder / "truth.json").read_text())
    assert not [code for code in warning_codes(analysis) if code.startswith("python")]
    assert stacks_of(analysis) == truth["threads"]
    values = variables_in(analysis, "values", "holder")
    assert {name: described(node) for name, node in values.items()} == truth["values"]


def check_variables(analysis: Json) -> None:
    outer = variables_in(analysis, "variables", "every_kind_of_variable")
    arguments = {name: node for name, node in outer.items() if node["role"] == "argument"}
    assert {name: described(node) for name, node in arguments.items()} == {
        "first": ["int", "1"], "captured": ["str", "two"], "key": ["int", "5"],
        "rest": ["tuple", [["int", "3"], ["int", "4"]]],
        "more": ["dict", [[["str", "extra"], ["int", "6"]]]]}
    assert {name for name, node in outer.items() if node["role"] == "local"} == {
        "shared", "itself", "long", "closure"}
    assert (outer["long"]["length"], len(outer["long"]["children"])) == (1000, 200)
    again = outer["itself"]["children"][1]
    assert again["truncated"] and "children" not in again
    inner = variables_in(analysis, "variables", "closure")
    assert {name: node.get("text", node.get("value")) for name, node in inner.items()} == {
        "own": "1000", "captured": "two", "shared": "7"}
    assert described(variables_in(analysis, "class body", "Body")["size"]) == ["int", "3"]


def check_interleaving(analysis: Json) -> None:
    for thread in analysis["threads"]:
        for newer, frame in zip(thread["frames"], thread["frames"][1:]):
            if frame["kind"] == "interpreted" and newer["kind"] != "interpreted":
                assert newer["function"] == "_PyEval_EvalFrameDefault"
    order = ["park", "<lambda>", "compare", "qsort", "in_callback", "run"]
    names = [frame.get("function", "").removeprefix("__GI_").removeprefix("__").removesuffix("_r")
             for frame in thread_named(analysis, "callback")["frames"]]
    assert list(dict.fromkeys(name for name in names if name in order)) == order


@pytest.mark.parametrize("name", EVERY_PYTHON)
def test_stacks_and_values_are_pythons_own(name: str, tmp_path: Path) -> None:
    folder = subject_folder(interpreter(name))
    analysis = report(folder / "core", "--locals", "all", "--no-fold")
    check_against_truth(analysis, folder)
    check_variables(analysis)
    check_interleaving(analysis)
    assert [thread["name"] for thread in analysis["threads"] if thread.get("holds_gil")] == (
        [] if name.endswith("t") else ["MainThread"])
    small = slim(folder / "core", tmp_path / "slim")
    assert small.stat().st_size < 5 << 20
    check_against_truth(report(small, "--locals", "all", "--no-fold"), folder)


@pytest.mark.plain_build
@pytest.mark.parametrize("name", EVERY_PYTHON)
def test_offsets_are_those_of_the_headers(name: str, tmp_path: Path) -> None:
    headers = (Path(sysconfig.get_path("include")) if name == "debian"
               else next(interpreter(name).parents[1].glob("include/python3*")))
    if not (headers / "Python.h").exists():
        pytest.skip("python3-dev is not installed")
    run("gcc", "-DNDEBUG", "-iquote", ROOT / "lib", f"-I{headers}", f"-I{headers}/internal", "-o",
        tmp_path / "check", PROGRAMS / "python_layout.c")
    assert re.fullmatch(r"checked \d\d+\n", run(tmp_path / "check").stdout)


def test_a_shared_libpython(tmp_path: Path) -> None:
    library = Path(*map(sysconfig.get_config_var, ("LIBDIR", "INSTSONAME")))
    host = build(tmp_path, "python_host.c", library, name="host")
    analysis = report(dump_with_kernel(tmp_path, host, "-SB", BUGS, "read"))
    assert [frame["function"] for frame in frames(analysis) if frame["role"] == "program"] == [
        "read", "<module>", "main"]
    assert analysis["threads"][0]["holds_gil"]


def test_an_interpreter_of_another_name_that_is_gone(tmp_path: Path) -> None:
    shutil.copy(DEBIANS, tmp_path / "service")
    dump_with_kernel(tmp_path, tmp_path / "service", "-SB", PROGRAMS / "python_subject.py", "",
                     env={"PYTHONHOME": "/usr"})
    (tmp_path / "service").unlink()
    analysis = report(tmp_path / "core", "--locals", "all", "--no-fold")
    assert "module_missing" in warning_codes(analysis)
    check_against_truth(analysis, tmp_path)
    assert "python_subject.py:settle" in analysis["crash"]["signature_frames"]


def test_the_handler_keeps_the_script(tmp_path: Path) -> None:
    folder = subject_folder(DEBIANS)
    run("sh", "-c", '"$0" "$1" "$2" <"$1"', BUILD / "tools/slim_stream", folder / "core",
        tmp_path / "piped")
    check_against_truth(report(tmp_path / "piped", "--locals", "all", "--no-fold"), folder)
    store = Store(tmp_path / "store")
    store.collect(bug_core(DEBIANS, "read").read_bytes(), "core = slim")
    assert [frame["function"] for frame in script_frames(store.report()["threads"][0])] == [
        "string_at", "read", "<module>"]


def test_text_folds_the_interpreter_and_recursion() -> None:
    core = subject_folder(DEBIANS) / "core"
    text = corewalk(core).stdout
    assert re.match(r"null pointer dereference.* in settle at python_subject.py:\d+", text)
    assert re.search(r"(?m)^Native +\S*mem(cpy|move)", text)
    assert re.search(r'> +\d+ \| +write_truth\(\), ctypes.*(?s:.*)account = "harbour"', text)
    assert not re.search(r"(?m)^. #\d+ +_PyEval_EvalFrameDefault", text)
    assert text.count(" descend at ") < 5 and "repeats 38 more times" in text
    everything = corewalk("--no-fold", "--locals", "all", core).stdout
    assert re.search(r"(?m)^. #\d+ +_PyEval_EvalFrameDefault", everything)
    for line in ("rest = (3, 4)", "thinned = {0, 1, 2, 3, 4, 38, 39}", r'raw = b"\xff',
                 'holes = {"b": 2}'):
        assert line in everything


def test_other_formats_carry_the_script() -> None:
    core = bug_core(DEBIANS, "export_report")
    (sent,) = [frame for frame in sentry.crashed_frames(sentry.event(core))
               if frame.get("function") == "export_report"]
    assert (sent["in_app"], sent["platform"], sent["vars"]) == (
        True, "python", {"rows": '["first", "second"]'})
    assert "instruction_addr" not in sent
    page = corewalk("--format", "html", core).stdout
    assert re.search(r"<dt>Script<dd><code[^>]*>export_report</code>", page)
    assert "def export_report(rows" in page and "second" in page
    assert '"second"' not in corewalk("--json", "--redact", core).stdout
    index = str(report(core)["crash"]["script_frame"])
    assert corewalk("print", "--frame", index, core, "rows").stdout == (
        'rows = ["first", "second"]\n')


@pytest.mark.plain_build
def test_the_c_library_carries_the_script() -> None:
    library = ctypes.CDLL(str(BUILD / "libcorewalk.so.1"))

    def call(name: str, *arguments: object) -> ctypes.c_void_p:
        function = library[f"corewalk_{name}"]
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))
    analysis = call("create")
    call("open", analysis, bytes(bug_core(DEBIANS, "read")))
    blamed = call("blamed_frame", analysis)
    texts = [call("frame_text", blamed, field) for field in (b"function", b"language")]
    assert [ctypes.cast(text, ctypes.c_char_p).value for text in texts] == [b"read", b"python"]
    call("destroy", analysis)


def test_two_scripts_that_die_in_one_function_are_two_bugs() -> None:
    cores = [bug_core(DEBIANS, bug) for bug in ("export_report", "import_orders")]
    one, other = (report(core) for core in cores)
    assert functions(one)[one["crash"]["frame"]] == "store"
    assert functions(one)[one["crash"]["script_frame"]] == "export_report"
    assert one["crash"]["summary"].endswith("called from export_report at python_bugs.py:9")
    assert one["crash"]["signature"] != other["crash"]["signature"]
    assert one["crash"]["previous_signatures"] == other["crash"]["previous_signatures"]
    assert len(corewalk("triage", "--json", *cores).stdout.splitlines()) == 2


def test_faulthandler_changes_neither_cause_nor_blame() -> None:
    analysis = report(bug_core(DEBIANS, "caught"))
    assert analysis["crash"]["cause"] == "null_dereference"
    assert functions(analysis)[analysis["crash"]["frame"]] == "read"
    assert shown(analysis, "string_at.size") == "4"


@pytest.mark.parametrize("name", ["debian", FROM_CONDA[-2]])
@pytest.mark.parametrize("bug, message", [
    ("give_up", "the ledger is torn$"),
    ("fail_in_extension", "check_books: debits and credits differ$"),
    ("call_without_the_gil", ".*the function must be called with the GIL held")])
def test_a_fatal_error_has_its_text(name: str, bug: str, message: str) -> None:
    analysis = report(bug_core(interpreter(name), bug))
    assert re.match(message, analysis["crash"]["message"])
    assert analysis["crash"]["summary"].startswith("fatal Python error in ")
    assert functions(analysis)[analysis["crash"]["script_frame"]] == bug


def test_a_fatal_error_in_a_function_without_a_symbol() -> None:
    if sysconfig.get_python_version() != "3.11":
        pytest.skip("only in 3.11 has None both a count of references and this message")
    assert report(bug_core(DEBIANS, "release_none"))["crash"]["message"] == (
        "none_dealloc: deallocating None: bug likely caused by a refcount error in a C extension")


def test_a_deadlock_with_the_gil() -> None:
    analysis = report(bug_core(DEBIANS, "deadlock"))
    (cycle,) = analysis["deadlocks"]
    holders = {wait["lock_name"]: wait["held_by"] for wait in cycle}
    assert holders == {"books": analysis["process"]["pid"], "GIL": next(
        thread["tid"] for thread in analysis["threads"] if thread.get("holds_gil"))}
    assert analysis["crash"]["summary"].endswith("2 threads are deadlocked")


def test_a_plain_abort_is_no_fatal_error() -> None:
    crash = report(bug_core(DEBIANS, "stop"))["crash"]
    assert crash["summary"].startswith("abort in stop at ") and "message" not in crash


@pytest.mark.parametrize("version", [b"3.99.", b"3.9.1", b"3.12."])
def test_another_version_gets_a_warning_and_no_guess(version: bytes, tmp_path: Path) -> None:
    """The last one is known, but is not what the memory holds."""
    data = bug_core(DEBIANS, "read").read_bytes()
    (tmp_path / "core").write_bytes(re.sub(rb"3\.\d\d\.(?=\d+ \(main)", version, data))
    analysis = report(tmp_path / "core")
    assert ("python_damaged" if version == b"3.12." else "python_unsupported") in warning_codes(
        analysis)
    assert "_PyEval_EvalFrameDefault" in functions(analysis)
    assert not script_frames(analysis["threads"][0])


@pytest.mark.parametrize("damage", ["loop", "wild"])
def test_a_broken_chain_of_frames_ends_with_a_warning(damage: str, tmp_path: Path) -> None:
    """A frame object has the address of the interpreter's own record in its fourth word."""
    script = ("import ctypes, sys\n"
              "def record(depth): return ctypes.c_size_t.from_address("
              "id(sys._getframe(depth)) + 24).value\n"
              "def inner(): open('at', 'w').write(f'{record(1)} {record(2)} {record(3)}'); "
              "ctypes.string_at(8, 4)\n"
              "def outer(): inner()\n"
              "outer()")
    image = ElfImage(dump_with_kernel(tmp_path, DEBIANS, "-SBc", script).read_bytes())
    inner, outer, module = map(int, (tmp_path / "at").read_text().split())
    at = next(load.offset + outer - load.address for load in image.loads
              if 0 <= outer - load.address < load.size)
    data = bytearray(image.data)
    struct.pack_into("<Q", data, data.index(struct.pack("<Q", module), at, at + 72),
                     inner if damage == "loop" else 0x1000)
    (tmp_path / "core").write_bytes(data)
    analysis = report(tmp_path / "core")
    assert [frame["function"] for frame in script_frames(analysis["threads"][0])] == [
        "string_at", "inner", "outer"]
    assert "python_damaged" in warning_codes(analysis)
