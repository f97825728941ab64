"""Debug information in all the places and shapes that builds leave it in."""
import os
import shutil
from pathlib import Path

import pytest

from support.commands import corewalk, need, run
from support.crashes import build, crash
from support.elf_image import ElfImage
from support.module_cases import (assert_complete, assert_named, build_id, build_whole,
                                  build_with_library, by_build_id, message, module, place,
                                  split_off)
from support.reports import frame, frames, report, shown, warning_codes

pytestmark = pytest.mark.xdist_group("modules_debug")


@pytest.fixture(scope="module")
def original(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A directory with a core, and its program in kept/, which is not where it ran."""
    directory = tmp_path_factory.mktemp("debug")
    crash(build_whole(directory / "bin")).rename(directory / "core")
    (directory / "bin").rename(directory / "kept")
    return directory


@pytest.fixture
def program(original: Path, tmp_path: Path) -> Path:
    """A copy to strip, with the core in the directory above."""
    (tmp_path / "core").hardlink_to(original / "core")
    return Path(shutil.copy(original / "kept" / "prog", place(tmp_path / "bin" / "prog")))


def test_by_build_id(program: Path, tmp_path: Path) -> None:
    split_off(program, by_build_id(tmp_path / "root/usr/lib/debug", program))
    arguments = (tmp_path / "core", program)
    bare = report(*arguments)
    assert build_id(program) in message(bare, "debug_file_missing")
    assert "function" not in bare["threads"][0]["frames"][0]
    assert_complete(report(*arguments, "--debug-dir", tmp_path / "root/usr/lib/debug"))
    assert_complete(report(*arguments, "--sysroot", tmp_path / "root"))


@pytest.mark.parametrize("where", ["bin", "bin/.debug", "debug", "debug{ran_in}", "."])
def test_by_debuglink(original: Path, program: Path, tmp_path: Path, where: str) -> None:
    (tmp_path / "debug").mkdir()
    split_off(program, tmp_path / where.format(ran_in=original / "bin") / "symbols", link=True)
    assert_complete(report(tmp_path / "core", program, "--debug-dir", tmp_path / "debug"))


@pytest.mark.parametrize("identity", ["sha1", "none"])
def test_a_debug_file_of_another_build_is_refused(tmp_path: Path, identity: str) -> None:
    program = build_whole(tmp_path, f"-Wl,--build-id={identity}")
    split_off(program, tmp_path / "prog.debug", link=True)
    core = crash(program)
    assert_complete(report(core))
    split_off(build_whole(tmp_path / "other", f"-Wl,--build-id={identity}", "-DREBUILT"),
              tmp_path / "prog.debug")
    analysis = report(core)
    assert "debug_file_mismatch" in warning_codes(analysis)
    assert "function" not in analysis["threads"][0]["frames"][0]


def test_only_the_debug_file(program: Path, tmp_path: Path) -> None:
    debug_file = by_build_id(tmp_path / "debug", program)
    split_off(program, debug_file)
    program.unlink()
    for option in (("--debug-dir", tmp_path / "debug"), ("--exe", debug_file)):
        analysis = report(tmp_path / "core", *option)
        assert module(analysis, "prog")["status"] == "missing"
        assert frame(analysis, "post_entry")["file"].endswith("modules_library.c")


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(program: Path, tmp_path: Path, method: str) -> None:
    if run("objcopy", f"--compress-debug-sections={method}", program, status=None).returncode:
        pytest.skip(f"this objcopy cannot write {method}")
    assert_complete(report(tmp_path / "core", program))


def test_damaged_compressed_sections(program: Path, tmp_path: Path) -> None:
    run("objcopy", "--compress-debug-sections=zlib-gnu", program)
    image = bytearray(program.read_bytes())
    image[image.index(b"ZLIB") + 20] ^= 0xff
    program.write_bytes(image)
    analysis = report(tmp_path / "core", program)
    assert_named(analysis)
    assert warning_codes(analysis) == ["debug_file_unusable"]


def test_mini_debug_info(program: Path, tmp_path: Path) -> None:
    need("xz")
    run("objcopy", "--only-keep-debug", program, tmp_path / "mini")
    run("objcopy", "--strip-debug", tmp_path / "mini")
    run("xz", tmp_path / "mini")
    run("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={tmp_path}/mini.xz", program)
    assert_named(report(tmp_path / "core", program))


@pytest.mark.parametrize("link", ["../multi/common", "/usr/lib/debug/.dwz/common"])
def test_dwz(program: Path, tmp_path: Path, link: str) -> None:
    need("dwz")
    common = place(tmp_path / ("multi/common" if link[0] == "." else "debug/.dwz/common"))
    run("dwz", "-m", common, "-M", link, program, shutil.copy(program, tmp_path / "twin"))
    run("objcopy", "--compress-debug-sections", common)
    (tmp_path / "twin").unlink()
    arguments = (tmp_path / "core", program, "--debug-dir", tmp_path / "debug")
    assert_complete(report(*arguments))
    common.unlink()
    os.mkfifo(common)
    analysis = report(*arguments, timeout=20)
    assert_named(analysis)
    assert link in message(analysis, "debug_file_missing")


@pytest.mark.parametrize("flags, compress", [("-gdwarf-5", False), ("-gdwarf-4", True)])
def test_a_supplementary_file(tmp_path: Path, flags: str, compress: bool) -> None:
    need("dwz")
    program = build_whole(tmp_path / "bin", flags)
    core = crash(program)
    expected = frames(report(core))
    common = tmp_path / "common"
    run("dwz", "--dwarf-5", "-m", common, program, shutil.copy(program, tmp_path / "twin"))
    assert "DW_FORM_ref_sup4" in run("readelf", "--debug-dump=abbrev", program).stdout
    for file in [program, common] * compress:
        run("objcopy", "--compress-debug-sections", file)
    for _ in ("fills the cache", "reads it"):
        assert_complete(analysis := report(core))
        assert (frames(analysis), analysis["warnings"]) == (expected, [])

    common.rename(place(tmp_path / "debug/deep/renamed"))
    assert frames(report(core, "--debug-dir", tmp_path / "debug")) == expected
    other = build_whole(tmp_path / "other", "-DREBUILT")
    run("dwz", "--dwarf-5", "-m", common, other, shutil.copy(other, tmp_path / "twin"))
    assert_named(analysis := report(core))
    assert str(common) in message(analysis, "debug_file_missing")


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5 -fdebug-types-section"), ("clang", "-gdwarf-5")])
def test_dwo_files_follow_the_program(tmp_path: Path, compiler: str, flags: str) -> None:
    program = build_whole(tmp_path / "build", "-gsplit-dwarf", *flags.split(), compiler=compiler)
    core = crash(program).rename(tmp_path / "core")
    assert_complete(report(core))
    moved = program.parent.rename(tmp_path / "moved")
    for dwo in moved.glob("*.dwo"):
        run("objcopy", "--compress-debug-sections=zstd", dwo, status=None)
    assert_complete(report(core, moved / "prog"))
    alone = (moved / "prog").rename(place(tmp_path / "alone" / "prog"))
    assert_complete(report(core, alone, "--debug-dir", moved))


def test_a_wrong_or_blocking_dwo(tmp_path: Path) -> None:
    core = crash(build_whole(tmp_path, "-gsplit-dwarf"))
    [library], [main] = tmp_path.glob("*library.dwo"), tmp_path.glob("*main.dwo")
    main.replace(library)
    os.mkfifo(main)
    analysis = report(core, timeout=20)
    assert_named(analysis)
    assert library.name in message(analysis, "debug_file_mismatch")
    assert main.name in message(analysis, "debug_file_missing")


@pytest.mark.parametrize("compiler, flags, packer", [
    ("gcc", "-gdwarf-4 -fdebug-types-section", "dwp"), ("clang", "-gdwarf-5", "llvm-dwp")])
def test_dwp(tmp_path: Path, compiler: str, flags: str, packer: str) -> None:
    need(packer)
    core = crash(build_whole(tmp_path, "-gsplit-dwarf", *flags.split(), compiler=compiler))
    parts = sorted(tmp_path.glob("*.dwo"), reverse=True)
    run(packer, "-o", tmp_path / "prog.dwp", *parts)
    for part in parts:
        part.unlink()
    analysis = report(core)
    assert_complete(analysis)
    assert analysis["warnings"] == []


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-gz"), ("gcc", "-gz=zlib-gnu -g3"), ("aarch64-linux-gnu-gcc", "-gz -g3"),
    ("s390x-linux-gnu-gcc", "-gz"), ("s390x-linux-gnu-gcc", "-gz -m31")])
def test_an_object_file_is_relocated(tmp_path: Path, compiler: str, flags: str) -> None:
    path = build(tmp_path, "modules_library.c", "-c", "-fno-asynchronous-unwind-tables",
                 "-fno-unwind-tables", *flags.split(), compiler=compiler)
    assert corewalk("frame", path, "0x4").stdout.split()[:2] == ["post_entry", "order"]
    assert "DW_CFA_def_cfa" in corewalk("cfi", "--json", path).stdout


def test_a_compressed_debug_file_passes_its_checksum(tmp_path: Path) -> None:
    program = build_whole(tmp_path, "-Wl,--build-id=none")
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", program, tmp_path / "symbols")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={tmp_path}/symbols", program)
    assert_complete(report(crash(program)))


def test_an_unknown_form_is_reported(tmp_path: Path) -> None:
    program = build_whole(tmp_path, "-gdwarf-5", "-mllvm", "-minimize-addr-in-v5=Form",
                          compiler="clang")
    assert_named(analysis := report(crash(program)))
    assert "form 0x2001" in message(analysis, "debug_file_unusable")


@pytest.mark.parametrize("changed, source", [([0], "dwarf"), ([0, 1], "symtab")])
def test_a_later_version_costs_only_its_units(program: Path, tmp_path: Path, changed: list[int],
                                              source: str) -> None:
    image = ElfImage(program.read_bytes())
    data, first = bytearray(image.data), image.sections[".debug_info"].offset
    units = [first, first + 4 + image.unpack("I", "I", first)[0]]
    for index in changed:
        data[units[index] + 4] = 6
    program.write_bytes(data)
    assert_named(analysis := report(tmp_path / "core", program))
    assert "version 6" in message(analysis, "debug_file_unusable")
    assert module(analysis, "prog")["symbols"] == source
    assert "line" not in frame(analysis, "main")
    if source == "dwarf":
        assert shown(analysis, "post_entry.amount") == "1234"


def test_the_system_library_that_crashed_is_asked_for(tmp_path: Path) -> None:
    program = build_with_library(tmp_path / "bin")
    library, core = program.with_name("libpay.so"), crash(program)
    digits = build_id(library)
    split_off(library, by_build_id(tmp_path / "debug", library), link=True)
    # The core is made to say that it ran from /usr, which the sysroot then supplies.
    ran_as = "/usr/" + str(library)[len("/usr/"):]
    core.write_bytes(core.read_bytes().replace(bytes(library), ran_as.encode()))
    library.rename(place(tmp_path / "root" / ran_as[1:]))
    analysis = report(core, "--sysroot", tmp_path / "root")
    assert module(analysis, "libpay.so")["path"] == ran_as
    assert warning_codes(analysis) == ["debug_file_missing"]
    assert f".build-id/{digits[:2]}/{digits[2:]}.debug" in message(analysis, "debug_file_missing")
