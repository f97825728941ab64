"""Rust's collections and trait objects, entry values, cut structs and thrown objects."""
import json

import pytest

from support.commands import corewalk
from support.crashes import shared_core
from support.reports import Json, report, variable
from support.value_checks import brief, check, check_field
from support.value_programs import rust_collections_core


def entries(node: Json) -> list[tuple[int, int]]:
    return [(int(key["value"]), int(value["value"]))
            for key, value in (entry["children"] for entry in node["children"])]


def rust_report(*options: str) -> Json:
    return report(*options, rust_collections_core())


def test_rust_collections() -> None:
    analysis = rust_report("--max-elements=1000")
    main = "values_collections::main"
    check(analysis, main, {
        "no_stock": "{}", "no_order": "{}", "ring": "{2, 3, 4, 5}",
        "ordered": "{{key=1, value='one'}, {key=2, value='two'}}",
        "letters": "{" + ", ".join(map(str, range(40))) + "}"})
    assert sorted(map(brief, variable(analysis, f"{main}.stock")["children"])) == [
        "{key='fig', value=9}", "{key='kiwi', value=7}"]
    assert sorted(map(brief, variable(analysis, f"{main}.seen")["children"])) == ["-1", "0", "1"]
    assert sorted(entries(variable(analysis, f"{main}.squares"))) == [
        (n, n * n) for n in range(190) if n % 3]
    assert entries(variable(analysis, f"{main}.deep")) == [(n, n + 1) for n in range(1000)]
    for name in ("bad_table", "bad_tree"):
        assert "length" not in variable(analysis, f"{main}.{name}")
    deep = variable(rust_report("--max-elements=30"), f"{main}.deep")
    assert (deep["length"], deep["truncated"], len(deep["children"])) == (1000, True, 30)


def test_rust_trait_objects() -> None:
    analysis, main = rust_report(), "values_collections::main"
    check(analysis, main, {"borrowed": "@ {side=4}", "boxed": "@ 'text'", "counted": "@ {side=5}",
                           "shared": "@ {radius=6}", "shapes": "{0x1, @ {side=7}}"})
    check_field(analysis, "dynamic_type", {
        f"{main}.borrowed": "values_collections::Square", f"{main}.boxed": "alloc::string::String",
        f"{main}.shapes.[0]": "values_collections::Point"})


def test_a_lost_argument_has_its_entry_value_apart() -> None:
    core = shared_core("values_entry.c", "-O2")
    analysis = report(core)
    for name, expected in {"request": "4711", "path": "@ '/cart'"}.items():
        node = variable(analysis, f"handle.{name}")
        assert node["status"] != "ok" and "value" not in node
        assert brief(node["entry_value"]) == expected
    assert "entry_value" not in variable(analysis, "handle.unknown")
    assert "request = <optimized out>, on entry 4711\n" in corewalk(core).stdout
    assert "on entry</span> 4711" in corewalk("--format=html", core).stdout


def test_pointers_to_scalars_are_followed() -> None:
    check(report(shared_core("values_entry.c", "-O2")), "commit",
          {"count": "@ {*=3}", "ratio": "@ {*=0.5}", "name": "@ {*=@ 'bob'}"})


def test_the_cut_at_4096_members_is_marked() -> None:
    core = shared_core("values_entry.c", "-O2")
    vast = variable(report(core), "commit.vast")
    assert len(vast["children"]) == 4096 and vast["truncated"]
    assert ", ...}\n" in corewalk("--no-fold", core).stdout
    assert "A limit cut the rest." in corewalk("--format=html", "--no-fold", core).stdout
    event = json.loads(corewalk("--format=sentry", core).stdout)
    newest = event["exception"]["values"][0]["stacktrace"]["frames"][-1]
    assert newest["vars"]["vast"].endswith("...")


@pytest.mark.parametrize("case, members", [
    ("DERIVED", "{used = 120, account = \"acme\"}"), ("PLAIN", "{code = 7}"),
    ("NESTED", "{used = 120, account = \"acme\"}")])
def test_the_members_of_an_uncaught_exception(case: str, members: str) -> None:
    core = shared_core("values_thrown.cc", f"-D{case}")
    assert f"\nThrown     {members}\n" in corewalk(core).stdout
    thrown = report(core)["crash"]["exception"]
    assert thrown["name"] == "exception" and thrown["children"]
    assert "<b>exception</b> = " in corewalk("--format=html", core).stdout
    assert "exception" not in report("--locals=none", core)["crash"]
