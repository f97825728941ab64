"""Includes follow the layers of docs/architecture.md."""
import re
from pathlib import Path

from support.paths import ROOT

LAYERS = ["base", "target", "backends", "core", "module", "dwarf", "value", "unwind", "analysis",
          "report", "api", "isolation", "handler", "triage", "corewalk"]
FIRST_USER = {"elf": "target", "libelf": "module", "gelf": "module", "elfutils/": "module",
              "dwarf.h": "module", "json": "report"}
ARCHITECTURE = re.compile(r"\bEM_(X86_64|AARCH64|S390)\b|\"(x86_64|aarch64|s390x?)\"")


def layer_of(path: str) -> int:
    name = path.removeprefix("lib/").removeprefix("cmd/").split("/")[0]
    return LAYERS.index("api" if name == "corewalk.h" else name)


def sources() -> list[Path]:
    found = [path for top in ("lib", "backends", "cmd") for path in (ROOT / top).rglob("*.[ch]")]
    assert found
    return [path.relative_to(ROOT) for path in found]


def upward_includes(path: str, text: str) -> list[str]:
    own = layer_of(path)
    ours = [name for name in re.findall(r'#include "(.*)"', text) if layer_of(name) > own]
    return ours + [name for name in re.findall(r"#include <(.*)>", text)
                   for prefix, layer in FIRST_USER.items()
                   if name.startswith(prefix) and LAYERS.index(layer) > own]


def test_the_check_sees_an_upward_include() -> None:
    text = '#include "base/map.h"\n#include "dwarf/place.h"\n#include <elfutils/libdw.h>\n'
    assert upward_includes("lib/core/core.c", text) == ["dwarf/place.h", "elfutils/libdw.h"]


def test_no_layer_includes_a_later_one() -> None:
    found = {path: upward_includes(str(path), (ROOT / path).read_text()) for path in sources()}
    assert {path: names for path, names in found.items() if names} == {}


def test_only_backends_name_an_architecture() -> None:
    assert [path for path in sources()
            if path.parts[0] != "backends" and ARCHITECTURE.search((ROOT / path).read_text())] == []
