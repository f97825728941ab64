"""Making slim cores, and comparing their reports with those of the whole ones."""
from pathlib import Path

from support.commands import Argument, corewalk
from support.reports import Json


def slim(core: Path, out: Path, *options: Argument) -> Path:
    result = corewalk("slim", core, "-o", out, *options)
    assert result.stdout == ""
    return out


def findings(analysis: Json) -> Json:
    """Everything that a slim core's report must share with the whole core's."""
    return {key: analysis.get(key) for key in ("process", "crash", "threads", "deadlocks")}
