"""Getting JSON reports, always checked against the schema, and finding things in them."""
import functools
import json
from typing import Any

import fastjsonschema

from support.commands import Argument, corewalk
from support.paths import ROOT

Json = Any
REPEATED = "analysis_repeated"  # would hide a crash of our own


def closed(schema: Json) -> Json:
    """The published schema allows later additions. Our own reports may use none."""
    if isinstance(schema, list):
        return [closed(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    result = {key: closed(value) for key, value in schema.items()}
    if schema.get("type") == "object" and "properties" in schema:
        result.setdefault("additionalProperties", False)
    return result


@functools.cache
def validator() -> Any:
    schema = json.loads((ROOT / "docs" / "report.schema.json").read_text())
    return fastjsonschema.compile(closed(schema))


@functools.cache
def validator_of_variables() -> Any:
    schema = json.loads((ROOT / "docs" / "report.schema.json").read_text())
    return fastjsonschema.compile({"$ref": "#/definitions/variable",
                                   "definitions": closed(schema["definitions"])})


def parse_report(text: str, may_be_repeated: bool = False) -> Json:
    report = json.loads(text.encode())  # encoding fails on bytes that were not UTF-8
    validator()(report)
    assert may_be_repeated or REPEATED not in warning_codes(report), report["warnings"]
    return report


def report(*arguments: Argument, **options: Any) -> Json:
    return parse_report(corewalk("--json", *arguments, **options).stdout)


def frames(analysis: Json, thread: int = 0) -> list[Json]:
    return list(analysis["threads"][thread]["frames"])


def functions(analysis: Json, thread: int = 0) -> list[str | None]:
    return [each.get("function") for each in frames(analysis, thread)]


def own_functions(analysis: Json, thread: int = 0) -> list[str | None]:
    """The functions in the executable itself, less its start-up code."""
    program = analysis["process"]["executable"]
    return [each.get("function") for each in frames(analysis, thread)
            if each.get("module") == program and each.get("function") != "_start"]


def frame(analysis: Json, function: str, thread: int = 0) -> Json:
    names = functions(analysis, thread)
    assert function in names
    return frames(analysis, thread)[names.index(function)]


def variable(analysis: Json, path: str, thread: int = 0) -> Json:
    """Follow "function.variable.member"."""
    function, *names = path.split(".")
    node = {"children": frame(analysis, function, thread).get("variables", [])}
    for name in names:
        matches = [child for child in node.get("children", []) if child["name"] == name]
        assert matches, f"no {name} in {node}"
        node = matches[0]
    return node


def shown(analysis: Json, path: str, thread: int = 0) -> str:
    """A variable's text, or else its value, or else its status."""
    node = variable(analysis, path, thread)
    return str(node.get("text", node.get("value", node["status"])))


def warning_codes(analysis: Json) -> list[str]:
    return [warning["code"] for warning in analysis["warnings"]]
