"""corewalk frame, held against llvm-symbolizer."""
import json
import re
from pathlib import Path

import pytest

from support.commands import corewalk, need, run
from support.crashes import build
from support.paths import PROGRAMS

SOURCE = "scopes_frame.cc"


def compare(file: Path) -> str:
    """Ask both programs about every second byte of code, and a little past it."""
    need("llvm-symbolizer", "llvm-nm")
    symbols = re.findall(r"^(\w+) (\w+) T \w*checkout", run("llvm-nm", "-S", file).stdout, re.M)
    addresses = [hex(address) for start, size in symbols
                 for address in range(int(start, 16), int(start, 16) + int(size, 16), 2)]
    addresses.append("0x7000000")
    ours = corewalk("frame", file, *addresses).stdout
    request = "".join(f"FRAME {address}\n" for address in addresses)
    assert ours == run("llvm-symbolizer", "--obj", file, input=request).stdout
    assert "\ngrid\n" in ours and ours.endswith("\n??\n\n")
    return ours


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("options", [
    "g++ -c", "g++ -shared -fPIC -gdwarf-4", "clang++ -c", "clang++ -shared -fPIC",
    "g++ -nostdlib -no-pie -Wl,-e0,--unresolved-symbols=ignore-all",
    "clang++ -c --target=aarch64-linux-gnu", "clang++ -c --target=s390x-linux-gnu",
])
def test_the_output_is_llvm_symbolizers(tmp_path: Path, options: str, level: str) -> None:
    compiler, *flags = options.split()
    compare(build(tmp_path, SOURCE, level, *flags, compiler=compiler))


def test_31_bit_s390(tmp_path: Path) -> None:
    """LLVM cannot relocate such an object, so that is held against the library made from it."""
    source = tmp_path / "small.c"
    source.write_text("void use(void *);\nvoid checkout(long n) { short grid[3]; use(grid); }\n")
    compiler = "s390x-linux-gnu-gcc"
    library = build(tmp_path, source, "-m31", "-fPIC", "-shared", "-nostdlib", compiler=compiler)
    file = build(tmp_path, source, "-m31", "-fPIC", "-c", compiler=compiler, name="small.o")
    assert corewalk("frame", file, "0").stdout == compare(library).split("\n\n")[0] + "\n\n"


def test_hwasan_tag_offsets(tmp_path: Path) -> None:
    output = compare(build(tmp_path, SOURCE, "-c", "-O1", "--target=aarch64-linux-gnu",
                           "-fsanitize=hwaddress", compiler="clang++"))
    assert len(set(re.findall(r"^-?\d+ \d+ (\d+)$", output, re.M))) > 2


def test_a_member_defined_outside_its_class(tmp_path: Path) -> None:
    source = tmp_path / "member.cc"
    source.write_text("struct A { void f(); };\nvoid A::f() {}\n")
    file = build(tmp_path, source, "-c", "-O2", compiler="clang++")
    assert corewalk("frame", file, "0").stdout == "f\nthis\n??:0\n?? 8 ??\n\n"


def test_json(tmp_path: Path) -> None:
    file = build(tmp_path, SOURCE, "-c")
    found, missed = map(json.loads,
                        corewalk("frame", "--json", file, "0", "0x9999").stdout.splitlines())
    assert missed == {"address": "0x9999", "variables": []}
    named = {each["name"]: each for each in found["variables"]}
    assert named["name"].pop("frame_offset") < 0
    assert named["name"] == {"function": "checkout", "name": "name", "size": 33, "line": 18,
                             "file": str(PROGRAMS / SOURCE)}
    assert named["grid"]["function"] == "inlined" and "line" not in named["this"]


def test_bad_input(tmp_path: Path) -> None:
    file = build(tmp_path, SOURCE, "-c", "-g0")
    result = corewalk("frame", file, "0")
    assert result.stdout == "??\n\n" and "no debug information" in result.stderr
    assert "is not an address" in corewalk("frame", file, "main", status=2).stderr
    assert "absent" in corewalk("frame", tmp_path / "absent", "0", status=1).stderr
    assert corewalk("frame", PROGRAMS / SOURCE, "0", status=1).stdout == ""
