"""What the tests of finding modules and debug files share: one program, built in many ways."""
import re
import struct
from pathlib import Path

from support.commands import Argument, run
from support.crashes import build
from support.paths import PROGRAMS
from support.reports import Json, functions, shown

CHAIN = ["post_entry", "settle_order", "main"]
NT_FILE = 0x46494c45


def build_whole(directory: Path, *flags: Argument, compiler: str = "gcc",
                name: str = "prog") -> Path:
    return build(directory, "modules_main.c", PROGRAMS / "modules_library.c", "-Wl,--build-id",
                 *flags, compiler=compiler, name=name)


def build_with_library(directory: Path, *flags: Argument, compiler: str = "gcc") -> Path:
    """The program, and libpay.so beside it."""
    build(directory, "modules_library.c", "-shared", "-fPIC", "-Wl,--build-id", *flags,
          compiler=compiler, name="libpay.so")
    return build(directory, "modules_main.c", "-L.", "-lpay", f"-Wl,-rpath,{directory}",
                 "-Wl,--build-id", *flags, compiler=compiler)


def build_id(path: Path) -> str:
    found = re.search(r"Build ID: (\w+)", run("readelf", "-n", path, status=None).stdout)
    assert found
    return found[1]


def by_build_id(directory: Path, path: Path) -> Path:
    """Where the debug file of `path` belongs in a debug directory."""
    digits = build_id(path)
    return place(directory / ".build-id" / digits[:2] / f"{digits[2:]}.debug")


def place(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def split_off(program: Path, debug_file: Path, link: bool = False) -> None:
    run("objcopy", "--only-keep-debug", program, place(debug_file))
    run("objcopy", "--strip-all", *[f"--add-gnu-debuglink={debug_file}"] * link, program)


def remove_file_note(core: Path) -> None:
    """Give a little-endian core's NT_FILE, if it has one, a type that means nothing."""
    marker = struct.pack("<I", NT_FILE) + b"CORE\0"
    core.write_bytes(core.read_bytes().replace(marker, b"????CORE\0", 1))


def module(analysis: Json, name: str) -> Json:
    [found] = [each for each in analysis["modules"] if Path(each["path"]).name == name]
    return found


def message(analysis: Json, code: str) -> str:
    return "\n".join(each["message"] for each in analysis["warnings"] if each["code"] == code)


def assert_named(analysis: Json) -> None:
    assert functions(analysis)[:3] == CHAIN


def assert_complete(analysis: Json) -> None:
    assert_named(analysis)
    assert shown(analysis, "post_entry.amount") == "1234"
    assert shown(analysis, "settle_order.order.attempt") == "3"
