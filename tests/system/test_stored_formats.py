"""What an earlier commit stored still opens whole. The files in tests/formats never change."""
import json
import shutil
from pathlib import Path

import pytest

from support.commands import corewalk
from support.handler import Store
from support.paths import ROOT
from support.reports import Json, frames, parse_report, report, shown

FORMATS = ROOT / "tests" / "formats"
RELEASE = FORMATS / "5037ca5"
SIGNATURE = "7bdcb538f00e27f1"  # of the demo's crash, in version 1


def copy_store(folder: Path, tmp_path: Path) -> Store:
    """The crashes are filed under whoever runs the test, since users see only their own."""
    path = shutil.copytree(folder / "store", tmp_path / "store")
    (path / "crashes" / "0").rename(path / "crashes" / str(path.stat().st_uid))
    return Store(path)


def field_paths(node: Json, prefix: str = "") -> set[str]:
    if isinstance(node, list):
        return {path for item in node for path in field_paths(item, prefix)}
    if isinstance(node, dict):
        return {path for key, value in node.items()
                for path in field_paths(value, f"{prefix}.{key}")}
    return {f"{prefix}: {type(node).__name__}"}


def places(analysis: Json) -> list[tuple[str, str, int | None]]:
    return [(each["pc"], each["function"], each.get("line")) for each in frames(analysis)]


def first_signature(analysis: Json) -> str:
    crash = analysis["crash"]
    versions = {each["version"]: each["signature"] for each in crash.get("previous_signatures", [])}
    return str({**versions, crash["signature_version"]: crash["signature"]}[1])


def check_demo(core: Path, program: Path, kind: str) -> Json:
    analysis = report(core, program)
    assert analysis["core"]["kind"] == kind and analysis["warnings"] == []
    assert shown(analysis, "checkout.order.customer.name") == "Harbour Hotel"
    assert first_signature(analysis) == SIGNATURE
    return analysis


@pytest.mark.parametrize("folder, count", [(FORMATS / "1", 1), (RELEASE, 4)], ids=["1", "5037ca5"])
def test_each_crash_is_listed_and_shown(folder: Path, count: int, tmp_path: Path) -> None:
    store = copy_store(folder, tmp_path)
    crashes, table = store.list(), store.run("list").stdout
    assert len(crashes) == count
    for crash in crashes:
        entry = Path(crash["directory"])
        assert json.loads((entry / "record.json").read_text()).items() <= crash.items()
        assert crash["id"] in table
        assert store.report(crash["id"]) == json.loads((entry / "report.json").read_text())
        assert store.run("show", crash["id"]).stdout.startswith((entry / "report.txt").read_text())


def test_each_core_of_a_store_is_exported(tmp_path: Path) -> None:
    store = copy_store(RELEASE, tmp_path)
    crashes = store.list()
    assert [(each["core"], each["state"], each.get("repeats", 0)) for each in crashes] == [
        ("full", "analyzed", 0), ("slim", "analyzed", 0), ("none", "analyzed", 1),
        ("slim", "failed", 0)]
    for crash in crashes:
        core = tmp_path / crash["id"]
        store.run("export", crash["id"], "-o", core, status=int(crash["core"] == "none"))
        if crash["core"] != "none":
            check_demo(core, RELEASE / crash["arch"] / "demo", crash["core"])


def test_the_oldest_stores_core_is_exported(tmp_path: Path) -> None:
    copy_store(FORMATS / "1", tmp_path).run("export", "-o", tmp_path / "core")
    check_demo(tmp_path / "core", FORMATS / "1" / "demo", "slim")


@pytest.mark.parametrize("folder, slim", [
    (FORMATS / "1", "store/crashes/0/*/slim.core"), (RELEASE / "x86_64", "slim.core"),
    (RELEASE / "s390", "slim.core")], ids=["1", "x86_64", "s390"])
def test_a_slim_core_gives_all_that_its_report_had(folder: Path, slim: str) -> None:
    now = check_demo(next(folder.glob(slim)), folder / "demo", "slim")
    earlier = parse_report((folder / "report.json").read_text())
    assert first_signature(earlier) == SIGNATURE
    assert field_paths(earlier) <= field_paths(now)
    assert places(now) == places(earlier)


def test_stored_reports_are_grouped_with_a_new_one(tmp_path: Path) -> None:
    store, folder = copy_store(RELEASE, tmp_path), RELEASE / "x86_64"
    (tmp_path / "new.json").write_text(
        corewalk("--json", folder / "slim.core", folder / "demo").stdout)
    for stored, count in ((store.path, 3), (RELEASE / "events.jsonl", 3),
                          (folder / "report.json", 1)):
        alone = json.loads(corewalk("triage", "--json", stored).stdout)
        assert (alone["signature"], alone["count"]) == (SIGNATURE, count)
        together = json.loads(corewalk("triage", "--json", stored, tmp_path / "new.json").stdout)
        assert together["count"] == count + 1


def test_the_handler_adds_to_a_store(tmp_path: Path) -> None:
    store = copy_store(RELEASE, tmp_path)
    before = store.list()
    store.run("export", before[0]["id"], "-o", tmp_path / "core")
    # The stored crashes grow older with every day that this test exists.
    store.collect((tmp_path / "core").read_bytes(), "max_age = unlimited",
                  "max_core_age = unlimited", u=store.path.stat().st_uid)
    after = store.list()
    (added,) = (each for each in after if each not in before)
    assert len(after) == len(before) + 1 and added["state"] == "analyzed"


def test_the_files_hold_nothing_foreign(tmp_path: Path) -> None:
    store = copy_store(RELEASE, tmp_path)
    store.run("export", store.list()[0]["id"], "-o", tmp_path / "core")
    for path in [tmp_path / "core", *(each for each in FORMATS.rglob("*") if each.is_file())]:
        assert b"LINUX_2.6" not in path.read_bytes(), f"{path} has the vDSO's symbol version"
        assert b"GLIBC" not in path.read_bytes(), path
