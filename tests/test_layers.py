"""Includes follow the layers of docs/architecture.md."""
import re
from pathlib import Path

from support.paths import ROOT

# Folders that share a row may not include each other.
LAYERS = [["base"], ["target"], ["backends"], ["core"], ["module"], ["dwarf"],
          ["unwind", "code", "object"], ["value"], ["expr"], ["process"], ["runtime"], ["analysis"],
          ["model"], ["report"], ["api"], ["isolation"], ["handler"], ["triage"], ["corewalk"]]
# Each of their folders is a part that can be added or removed alone.
PLUGGED_IN = ["runtime", "report"]
FIRST_USER = {"elf": "target", "libelf": "module", "gelf": "module", "elfutils/": "module",
              "dwarf.h": "module", "json": "report"}
ARCHITECTURE = re.compile(r"\bEM_(X86_64|AARCH64|S390)\b|\"(x86_64|aarch64|s390x?)\"")


def parts_of(path: str) -> list[str]:
    return path.removeprefix("lib/").removeprefix("cmd/").replace("corewalk.h", "api/").split("/")


def layer_of(path: str) -> int:
    return next(rank for rank, names in enumerate(LAYERS) if parts_of(path)[0] in names)


def may_include(path: str, header: str) -> bool:
    own, other = parts_of(path), parts_of(header)
    if own[0] != other[0]:
        return layer_of(header) < layer_of(path)
    return own[0] not in PLUGGED_IN or len(other) == 2 or own[1] == other[1]


def sources() -> list[Path]:
    found = [path for top in ("lib", "backends", "cmd") for path in (ROOT / top).rglob("*.[ch]")]
    assert found
    return [path.relative_to(ROOT) for path in found]


def upward_includes(path: str, text: str) -> list[str]:
    own = layer_of(path)
    ours = [name for name in re.findall(r'#include "(.*)"', text) if not may_include(path, name)]
    return ours + [name for name in re.findall(r"#include <(.*)>", text)
                   for prefix, layer in FIRST_USER.items()
                   if name.startswith(prefix) and layer_of(layer) > own]


def test_the_check_sees_an_upward_include() -> None:
    text = '#include "base/map.h"\n#include "dwarf/place.h"\n#include <elfutils/libdw.h>\n'
    assert upward_includes("lib/core/core.c", text) == ["dwarf/place.h", "elfutils/libdw.h"]


def test_the_check_sees_an_include_of_a_neighbour() -> None:
    assert not may_include("lib/unwind/scan.c", "object/type.h")
    assert not may_include("lib/runtime/rust/panic.c", "runtime/cxx/exception.h")
    assert not may_include("lib/report/text/stack.c", "report/json/frames.h")
    assert may_include("lib/report/text/stack.c", "report/writer.h")


def test_writers_read_only_the_model() -> None:
    assert [path for path in sources() if path.parts[:2] == ("lib", "report")
            and len(path.parts) > 3 and "postmortem" in (ROOT / path).read_text()] == []


def test_no_layer_includes_a_later_one() -> None:
    found = {path: upward_includes(str(path), (ROOT / path).read_text()) for path in sources()}
    assert {path: names for path, names in found.items() if names} == {}


def test_only_backends_name_an_architecture() -> None:
    assert [path for path in sources()
            if path.parts[0] != "backends" and ARCHITECTURE.search((ROOT / path).read_text())] == []
