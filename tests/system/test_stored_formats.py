"""What an earlier release stored still opens whole. The files in tests/formats never change."""
import json
import shutil
from pathlib import Path

import pytest

from support.commands import corewalk
from support.handler import Store
from support.paths import ROOT
from support.reports import Json, frames, parse_report, report, shown

FIRST = ROOT / "tests" / "formats" / "1"
ID = "20261225-212935-353-5000001"


@pytest.fixture
def store(tmp_path: Path) -> Store:
    """The crash is filed under whoever runs the test, since users see only their own."""
    path = shutil.copytree(FIRST / "store", tmp_path / "store")
    (path / "crashes" / "0").rename(path / "crashes" / str(path.stat().st_uid))
    return Store(path)


def field_paths(node: Json, prefix: str = "") -> set[str]:
    if isinstance(node, list):
        return {path for item in node for path in field_paths(item, prefix)}
    if isinstance(node, dict):
        return {path for key, value in node.items()
                for path in field_paths(value, f"{prefix}.{key}")}
    return {f"{prefix}: {type(node).__name__}"}


def test_the_first_store(store: Store) -> None:
    (crash,) = store.list()
    assert (crash["id"], crash["signal"], crash["core"]) == (ID, "SIGSEGV", "slim")
    assert store.report(ID)["crash"]["signature"] == crash["signature"] == "b1987ab3e6d3dcd6"
    assert store.run("show", ID).stdout.startswith("null pointer dereference at 0x8")
    assert json.loads(corewalk("triage", "--json", store.path).stdout)["count"] == 1


def test_the_first_slim_core_and_report(store: Store, tmp_path: Path) -> None:
    store.run("export", ID, "-o", tmp_path / "core")
    now, then = report(tmp_path / "core", FIRST / "demo"), (FIRST / "report.json").read_text()
    assert now["core"]["kind"] == "slim" and now["warnings"] == []
    assert shown(now, "checkout.order.customer.name") == "Harbour Hotel"
    earlier = parse_report(then)
    assert [each["pc"] for each in frames(now)] == [each["pc"] for each in frames(earlier)]
    assert field_paths(earlier) <= field_paths(now)
    if now["crash"]["signature_version"] == earlier["crash"]["signature_version"]:
        assert now["crash"]["signature"] == earlier["crash"]["signature"]
