"""A fleet's reports, made from a real one by changing what the handler would have seen."""
import copy
import datetime
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from support.commands import Argument, corewalk
from support.reports import Json

START = datetime.datetime(2025, 3, 1, tzinfo=datetime.timezone.utc)


def groups(*arguments: Argument, **options: Any) -> list[Json]:
    lines = corewalk("triage", "--json", *arguments, **options).stdout.splitlines()
    return [json.loads(line) for line in lines]


def as_bug(analysis: Json, bug: str, number: int, host: str = "web-1") -> Json:
    """The `number`th crash of a fleet that has one an hour."""
    changed = copy.deepcopy(analysis)
    time = START + datetime.timedelta(hours=number)
    changed["context"] = {"id": str(number), "time": f"{time:%FT%TZ}", "host": host, "uid": 0}
    changed["crash"].pop("title", None)
    changed["crash"] |= {"signature": bug, "summary": f"bug {bug}", "signature_frames": [bug],
                         "signature_basis": {"kind": "abort"},
                         "previous_signatures": [{"version": 1, "signature": f"old-{bug}"}]}
    return changed


def write_lines(path: Path, reports: Iterable[Json]) -> Path:
    path.write_text("".join(json.dumps(each) + "\n" for each in reports))
    return path
