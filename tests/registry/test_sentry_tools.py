"""Our events in the hands of Sentry's own client and type definitions."""
import json
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest

from support.commands import Result, corewalk, run
from support.core_image import committed_core
from support.crashes import build, crash
from support.handler import Store
from support.paths import ROOT
from support.registry import NO_PROXY, environment, receiver
from support.reports import Json
from support.sentry import parse_event

pytestmark = [pytest.mark.registry, pytest.mark.xdist_group("sentry_tools")]

# The JavaScript SDK's types have none of these, which only native events use.
NATIVE_KEYS = {"debug_meta", "meta", "registers", "package", "symbol", "image_addr", "trust",
               "state"}


@pytest.fixture(scope="module")
def packages() -> Path:
    return environment("sentry") / "node_modules"


@pytest.fixture(scope="module")
def events(tmp_path_factory: pytest.TempPathFactory) -> list[str]:
    directory = tmp_path_factory.mktemp("events")
    shapes = build(directory, "report_shapes.c", "-O0", "-pthread")
    write = ["--format", "sentry", "--no-fold"]
    return [corewalk(*write, *committed_core(directory, "s390x")).stdout,
            *(corewalk(*write, crash(shapes, *mode.split())).stdout
              for mode in ("hostile", "overflow", "threads 200"))]


def documented_arguments() -> list[str]:
    (line,) = (line for line in (ROOT / "docs/fleet.md").read_text().splitlines()
               if line.startswith("command = "))
    words = shlex.split(line)
    return words[words.index("send-event"):]


def test_sentry_cli_delivers_all_of_it(packages: Path, events: list[str], tmp_path: Path) -> None:
    for text in events:
        (tmp_path / "event").write_text(text)
        with receiver() as (address, posts), (tmp_path / "event").open() as stream:
            run(packages / ".bin/sentry-cli", *documented_arguments(), stdin=stream, cwd=tmp_path,
                env={"SENTRY_DSN": f"http://key@{address}/7", "SENTRY_URL": f"http://{address}",
                     "SENTRY_DISABLE_UPDATE_CHECK": "true", "HOME": str(tmp_path), **NO_PROXY})
            path, envelope = posts.get(timeout=30)
        _, item, payload = envelope.split(b"\n", 2)
        assert (path, json.loads(item)["type"]) == ("/api/7/envelope/", "event")
        assert json.loads(payload) == parse_event(text)
        assert len(envelope) < 200_000


def test_the_handler_sends_through_it(packages: Path, tmp_path: Path) -> None:
    store = Store(tmp_path / "store")
    (program,) = packages.glob("@sentry/cli-linux-*/bin/sentry-cli")
    with receiver() as (address, posts), tempfile.TemporaryDirectory() as public:
        # The command's user may not be able to enter the cache.
        Path(public).chmod(0o755)
        command = ["/usr/bin/env", f"SENTRY_DSN=http://key@{address}/7",
                   f"SENTRY_URL=http://{address}", "SENTRY_DISABLE_UPDATE_CHECK=true",
                   shutil.copy(program, public), *documented_arguments()]
        log = store.collect(committed_core(tmp_path)[0].read_bytes(), "command_input = sentry",
                            f"command = {' '.join(command)}")
        assert "the command failed" not in log
        found = parse_event(posts.get(timeout=30)[1].split(b"\n")[2].decode() + "\n")
    stored = store.report()
    assert found["fingerprint"] == [stored["crash"]["signature"]]
    assert found["contexts"]["process"]["crash_id"] == stored["context"]["id"]
    assert found["server_name"] == stored["context"]["host"]


def without_native_keys(node: Json) -> Json:
    if isinstance(node, list):
        return [without_native_keys(item) for item in node]
    if isinstance(node, dict):
        # A frame's `data` is for Sentry's symbolicator, and the types know that of a mechanism.
        native = NATIVE_KEYS | ({"data"} if "instruction_addr" in node else set())
        return {key: without_native_keys(node[key]) for key in node if key not in native}
    return node


def check_types(packages: Path, directory: Path, found: list[Json]) -> Result:
    (directory / "events.ts").write_text(
        f"import type {{ Event }} from {json.dumps(str(packages / '@sentry/core'))};\n"
        f"export const events: Event[] = {json.dumps(without_native_keys(found), indent=1)};\n")
    return run(packages / ".bin/tsc", "--noEmit", "--strict", "--skipLibCheck", "--lib", "es2022",
               "events.ts", cwd=directory, status=None)


@pytest.mark.plain_build
def test_the_sdks_types_accept_it(packages: Path, events: list[str], tmp_path: Path) -> None:
    result = check_types(packages, tmp_path, [parse_event(text) for text in events])
    assert result.returncode == 0, result.stdout
    misspelt = json.loads(events[0].replace('"lineno"', '"line"'))
    assert '"line"' in check_types(packages, tmp_path, [misspelt]).stdout
