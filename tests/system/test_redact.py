"""Planted secrets do not reach a redacted report, in any format, and the rest does."""
import json
import shutil
from pathlib import Path

import pytest

from support.causes import Programs
from support.commands import corewalk, need
from support.crashes import crash, dump_with_kernel
from support.handler import Store
from support.reports import Json, report, shown, variable

SECRET = "Zq7hunterTwoZq7swordfish"
FORMATS = ("text", "json", "sentry", "html")
WAYS = ("throw", "throw_literal", "write_literal", "assert", "overflow", "wild")


@pytest.fixture(scope="module")
def cores(tmp_path_factory: pytest.TempPathFactory) -> Path:
    program = Programs(tmp_path_factory).get("secrets.cc", "-std=c++17")
    folder = tmp_path_factory.mktemp("cores")
    for way in WAYS:
        shutil.move(crash(program, way, SECRET), folder / way)
    return folder


def numbers_in(node: Json) -> list[str]:
    if isinstance(node, dict):
        return [str(node.get("value")), *numbers_in(list(node.values()))]
    children = node if isinstance(node, list) else []
    return [number for each in children for number in numbers_in(each)]


def leaks(output: str) -> bool:
    """Whether it has the secrets' common start as text, in hex, or as a run of numbers."""
    codes = [str(byte) for byte in b"Zq7"]
    numbers = numbers_in(json.loads(output)) if output.startswith("{") else []
    return ("Zq7" in output or b"Zq7".hex() in output or ", ".join(codes) in output
            or " ".join(codes) in " ".join(numbers))


@pytest.mark.parametrize("way", WAYS)
def test_no_format_has_a_secret(cores: Path, way: str) -> None:
    for format in FORMATS:
        options = ("--format", format, "--locals", "all", "--no-fold", cores / way)
        assert leaks(corewalk(*options).stdout)
        assert not leaks(corewalk("--redact", *options).stdout), format


@pytest.mark.parametrize("way", WAYS)
def test_causes_frames_and_signatures_stay(cores: Path, way: str) -> None:
    plain, redacted = report(cores / way), report("--redact", cores / way)
    for key in ("cause", "frame", "signature", "signature_frames", "previous_signatures"):
        assert plain["crash"][key] == redacted["crash"][key]
    assert {"xmm0", "v0", "f0"} & plain["threads"][0]["registers"].keys()
    assert not {"xmm0", "v0", "f0"} & redacted["threads"][0]["registers"].keys()
    assert redacted["redacted"] and "redacted" not in plain
    assert plain["process"]["command_line"].split()[0] == redacted["process"]["command_line"]
    assert plain["crash"]["summary"].startswith(redacted["crash"]["summary"].split(": ")[0])


def test_numbers_types_and_conditions_stay(cores: Path) -> None:
    analysis = report("--redact", cores / "assert")
    assert analysis["crash"]["summary"].endswith('how != "assert"')
    assert shown(analysis, "main.login.attempts") == "4242"
    assert shown(analysis, "main.scores.[0].value.[1]") == "8"
    for name in ("login.token", "packet"):
        found = variable(analysis, f"main.{name}")
        assert (found["redacted"], found["length"]) == (True, len(SECRET)) and found["type"]
    assert "password = <redacted>" in corewalk("--redact", cores / "assert").stdout
    assert "<redacted>" in corewalk("print", "--redact", cores / "assert", "secret").stdout


def test_a_scripts_strings_go_too(tmp_path: Path) -> None:
    need("/usr/bin/python3")
    script = ("import ctypes, sys\ndef die(text, raw, table): "
              "ctypes.pythonapi.Py_FatalError(raw)\n"
              "die(sys.argv[1], sys.argv[1].encode(), {sys.argv[1]: bytearray(b'Zq' + b'7')})")
    core = dump_with_kernel(tmp_path, "/usr/bin/python3", "-c", script, SECRET)
    for format in FORMATS:
        assert leaks(corewalk("--format", format, core).stdout)
        assert not leaks(corewalk("--format", format, "--redact", core).stdout), format


def test_triage_redacts_cores_and_refuses_plain_reports(cores: Path, tmp_path: Path) -> None:
    (tmp_path / "plain.json").write_text(corewalk("--json", cores / "throw").stdout)
    for format in ("text", "html"):
        result = corewalk("triage", "--redact", "--format", format, "--reports", tmp_path / "all",
                          cores, tmp_path / "plain.json")
        assert "Zq7" not in result.stdout + (tmp_path / "all").read_text()
        assert "plain.json is not redacted" in result.stderr
    assert corewalk("triage", "--redact", tmp_path / "all").stderr == ""


@pytest.mark.parametrize("setting, is_kept", [("no", True), ("yes", False)])
def test_the_handlers_setting(cores: Path, tmp_path: Path, setting: str, is_kept: bool) -> None:
    """The core's own note has the first 80 characters of the command line."""
    core = (cores / "throw").read_bytes()
    command = report(cores / "throw")["process"]["command_line"].encode()[:79]
    core = core.replace(command, f"shop {SECRET}".encode().ljust(len(command), b"\0"), 1)
    store = Store(tmp_path / "store")
    log = store.collect(core, f"redact = {setting}", f"json_lines = {tmp_path}/lines")
    entry = Path(store.list()[0]["directory"])
    texts = [(entry / name).read_text() for name in ("record.json", "report.json", "report.txt")]
    assert [SECRET in text for text in (*texts, (tmp_path / "lines").read_text())] == [is_kept] * 4
    assert is_kept or SECRET not in log
