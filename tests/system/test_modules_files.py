"""A module's file is found wherever it was put, and is used only if it is the one that ran."""
import os
import shutil
from pathlib import Path

import pytest

from support.commands import run
from support.crashes import build, crash
from support.module_cases import (CHAIN, assert_complete, build_id, build_whole, build_with_library,
                                  message, module, place)
from support.reports import functions, report, warning_codes

pytestmark = pytest.mark.xdist_group("modules_files")


class Gone:
    """A core whose program and library are no longer where they ran."""

    def __init__(self, directory: Path) -> None:
        self.ran_in = directory / "bin"
        self.core = crash(build_with_library(self.ran_in)).rename(directory / "core")
        kept = self.ran_in.rename(directory / "kept")
        self.program, self.library = kept / "prog", kept / "libpay.so"
        self.rebuilt = build_whole(directory / "rebuilt", "-DREBUILT")

    def inside(self, root: Path, name: str) -> Path:
        return place(root / self.ran_in.relative_to("/") / name)


@pytest.fixture(scope="module")
def gone(tmp_path_factory: pytest.TempPathFactory) -> Gone:
    return Gone(tmp_path_factory.mktemp("gone"))


def test_missing_files_are_named_with_their_build_ids(gone: Gone) -> None:
    analysis = report(gone.core)
    assert module(analysis, "libpay.so")["status"] == "missing"
    assert build_id(gone.library) in message(analysis, "module_missing")
    assert "--sysroot" in message(analysis, "module_missing")


def test_exe_also_brings_the_libraries_beside_it(gone: Gone) -> None:
    analysis = report(gone.core, "--exe", gone.program)
    assert_complete(analysis)
    assert analysis["warnings"] == []


def test_files_copied_beside_the_core(gone: Gone, tmp_path: Path) -> None:
    shutil.copy(gone.core, tmp_path)
    shutil.copy(gone.library, tmp_path)
    shutil.copy(gone.program, tmp_path / "any other name")
    assert_complete(report(tmp_path / "core"))


def test_a_wrong_exe_is_never_used(gone: Gone) -> None:
    analysis = report(gone.core, "--exe", gone.rebuilt)
    assert module(analysis, "prog")["status"] == "mismatch"
    assert "wrong_layout" not in functions(analysis)
    for path in (gone.program, gone.rebuilt):
        assert build_id(path) in message(analysis, "module_mismatch")


def test_the_search_goes_on_after_a_wrong_exe(gone: Gone) -> None:
    analysis = report(gone.core, "--exe", gone.rebuilt, "--debug-dir", gone.program.parent)
    assert_complete(analysis)
    assert warning_codes(analysis) == ["module_mismatch"]


def test_a_cut_file_is_not_used(gone: Gone, tmp_path: Path) -> None:
    (tmp_path / "prog").write_bytes(gone.program.read_bytes()[:5000])
    assert "cut short" in message(report(gone.core, "--exe", tmp_path / "prog"), "module_mismatch")


@pytest.mark.parametrize("option", ["--exe", "--sysroot", "--debug-dir"])
def test_a_mistyped_path_is_pointed_out(gone: Gone, tmp_path: Path, option: str) -> None:
    told = message(report(gone.core, option, tmp_path / "typo"), "path_unusable")
    assert f"{option} {tmp_path}/typo" in told


def test_links_resolve_inside_the_sysroot(gone: Gone, tmp_path: Path) -> None:
    shutil.copy(gone.program, place(tmp_path / "store" / "a"))
    shutil.copy(gone.library, tmp_path / "store" / "b")
    gone.inside(tmp_path, "prog").symlink_to("/store/a")
    gone.inside(tmp_path, "libpay.so").symlink_to("../" * 20 + "store/b")
    assert_complete(report(gone.core, "--sysroot", tmp_path))


def test_links_do_not_lead_out_of_the_sysroot(gone: Gone, tmp_path: Path) -> None:
    gone.inside(tmp_path, "libpay.so").symlink_to(gone.library)
    assert module(report(gone.core, "--sysroot", tmp_path), "libpay.so")["status"] == "missing"


def test_a_sysroot_with_usr_merged_differently(gone: Gone, tmp_path: Path) -> None:
    for path in (gone.program, gone.library):
        shutil.copy(path, gone.inside(tmp_path / "usr", path.name))
    assert_complete(report(gone.core, "--sysroot", tmp_path))


def test_a_fifo_or_device_is_not_opened(gone: Gone, tmp_path: Path) -> None:
    os.mkfifo(gone.inside(tmp_path, "libpay.so"))
    analysis = report(gone.core, "--sysroot", tmp_path, "--exe", "/dev/zero", timeout=20)
    assert "not a regular file" in message(analysis, "module_missing")
    assert "not a regular file" in message(analysis, "path_unusable")


def test_without_a_build_id_the_header_page_decides(tmp_path: Path) -> None:
    program = build_whole(tmp_path, "-Wl,--build-id=none")
    core = crash(program)
    analysis = report(core)
    assert_complete(analysis)
    assert module(analysis, "prog")["status"] == "matched"

    run("strip", "--strip-debug", program)
    analysis = report(core)
    assert functions(analysis)[:3] == CHAIN
    assert module(analysis, "prog")["status"] == "unverified"

    build_whole(tmp_path, "-Wl,--build-id=none", "-DREBUILT")
    analysis = report(core)
    assert module(analysis, "prog")["status"] == "mismatch"
    assert not set(functions(analysis)) & {"wrong_layout", *CHAIN}


def test_the_usual_name_of_an_alias_is_shown(tmp_path: Path) -> None:
    names = functions(report(crash(build(tmp_path, "modules_chain.c", "-static"), "0")))
    assert names[names.index("abort") - 1] == "raise"
