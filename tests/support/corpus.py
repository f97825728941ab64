"""The cases of corpus/cases.ini, their cores, and what a report of each must say."""
import configparser
import hashlib
import itertools
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from support import guest
from support.commands import run
from support.paths import PLAIN_BUILD, ROOT
from support.reports import Json, frames, shown

CORPUS = ROOT / "corpus"
THOROUGH = bool(os.environ.get("COREWALK_THOROUGH"))
EXPECTATIONS = ("signal", "cause", "frames", "others", "values", "lost", "message")


@dataclass(frozen=True)
class Case:
    target: str
    libc: str
    name: str
    expected: dict[str, str]

    def __str__(self) -> str:
        return f"{self.target}-{self.libc}-{self.name}"


def is_built(target: str, libc: str, rarely: list[str], rarely_with_musl: list[str]) -> bool:
    """As corpus/generate decides it."""
    if libc == "musl" and target in ("s390", "riscv64"):
        return False
    is_rare = target in (rarely + rarely_with_musl if libc == "musl" else rarely)
    return libc == "none" or not is_rare


def cases(thorough: bool = THOROUGH) -> list[Case]:
    table = configparser.ConfigParser(interpolation=None, default_section="none")
    table.read(CORPUS / "cases.ini")
    defaults = dict(table["DEFAULT"])
    settings: dict[str, dict[str, str]] = {}
    for name in table.sections()[1:]:
        model = settings[table[name]["like"]] if "like" in table[name] else {}
        inherited = {key: model[key] for key in EXPECTATIONS if key in model}
        settings[name] = {**defaults, **inherited, **table[name]}
    return [Case(target, libc, name, each) for name, each in settings.items()
            for target in each["targets"].split() for libc in each["libcs"].split()
            if is_built(target, libc, *([] if thorough else settings["rarely"].split()
                                        for settings in (each, defaults)))]


def committed(target: str, name: str) -> tuple[Path, Path]:
    """A committed core, which is compressed with zstd, and its executable."""
    folder = CORPUS / "cores" / target
    return folder / f"{name}.core.zst", folder / name


def generated(architecture: str) -> Path:
    """The folder with the glibc and musl cases, which lasts until their sources change."""
    guest.need_guest(architecture)
    digest = hashlib.sha256(bytes([THOROUGH]))
    for path in sorted(CORPUS.rglob("*")):
        if path.is_file() and CORPUS / "cores" not in path.parents:
            digest.update(path.read_bytes())
    folder = PLAIN_BUILD / "corpus" / architecture
    stamp = folder / "sources.sha256"
    if not stamp.exists() or stamp.read_text() != digest.hexdigest():
        stamp.unlink(missing_ok=True)
        run(CORPUS / "generate", architecture, folder, "glibc", "musl", env=guest.ENVIRONMENT,
            timeout=1200)
        stamp.write_text(digest.hexdigest())
    return folder


def call_chain(analysis: Json, thread: int = 0) -> list[str]:
    """A thread's frames as cases.ini writes them, less those of libc and of system.h."""
    names = []
    for each in frames(analysis, thread):
        file = each.get("file", "")
        if each["trust"] == "bad_call":
            names.append("??")
        if each["kind"] == "signal":
            names.append("<signal>")
        elif "corpus/programs/" in file and not file.endswith("system.h"):
            names.append(each["function"])
    return [name + "..." * (len(list(run_of)) > 1) for name, run_of in itertools.groupby(names)]


def before_start_up(analysis: Json, thread: int) -> list[Json]:
    """The frames up to the outermost of the program's own. musl's start-up code has no CFI."""
    stack = frames(analysis, thread)
    while "corpus/programs/" not in stack[-1].get("file", ""):
        stack.pop()
    return stack


def check(analysis: Json, case: Case) -> None:
    expected, crash = case.expected, analysis["crash"]
    threads = range(len(analysis["threads"]))
    assert analysis["process"]["arch"] == case.target
    assert crash["signal"] == expected["signal"]
    assert call_chain(analysis) == expected["frames"].split()
    assert sorted(" ".join(call_chain(analysis, each)) for each in threads[1:]) == \
        expected.get("others", "").split()
    for thread in threads:
        assert analysis["threads"][thread]["stop_reason"] == "outermost"
        assert "scan" not in {each["trust"] for each in before_start_up(analysis, thread)}
    values = dict(pair.split("=", 1) for pair in shlex.split(expected.get("values", "")))
    lost = [path for path in values if f"{case.target}:{path}" in expected.get("lost", "").split()
            and shown(analysis, path) in ("optimized_out", "unavailable")]
    assert {path: values[path] if path in lost else shown(analysis, path)
            for path in values} == values
    assert crash["cause"] == expected["cause"]
    assert expected.get("message", "") in crash.get("message", "")
