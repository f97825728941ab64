"""Which modules a core had, whoever linked, started or dumped the program."""
import os
import re
import resource
import shutil
from pathlib import Path

import pytest

from support.commands import need, run
from support.crashes import build, crash, dump_with_gdb, dump_with_kernel, need_kernel_cores
from support.module_cases import (assert_complete, build_whole, build_with_library, message, module,
                                  remove_file_note)
from support.paths import BUILD
from support.reports import functions, report, warning_codes

PROBE = BUILD / "tools" / "module_probe"


def interpreter(program: Path) -> str:
    found = re.search(r"interpreter: (.*)]", run("readelf", "-l", program).stdout)
    assert found
    return found[1]


def dump_filtered(program: Path, mask: str, *launcher: str) -> Path:
    script = f'echo {mask} >/proc/self/coredump_filter; exec "$@"'
    return dump_with_kernel(program.parent, "sh", "-c", script, "-", *launcher, program)


@pytest.mark.parametrize("compiler, flag", [
    ("gcc", "-static"), ("gcc", "-static-pie"), ("gcc", "-no-pie"), ("musl-gcc", "-static")])
def test_program_layouts(tmp_path: Path, compiler: str, flag: str) -> None:
    program = build_whole(tmp_path, flag, compiler=compiler)
    core = crash(program)
    for _ in ("with NT_FILE", "without"):
        analysis = report(core)
        assert_complete(analysis)
        assert analysis["process"]["executable"] == str(program)
        assert module(analysis, "prog")["status"] == "matched"
        remove_file_note(core)


@pytest.mark.parametrize("compiler, flag, tool", [
    ("gcc", "-fuse-ld=lld", "ld.lld"), ("gcc", "-fuse-ld=mold", "mold"),
    ("gcc", "-Wl,-z,noseparate-code,-z,max-page-size=0x200000", "ld"), ("musl-gcc", "-O0", "ld")])
def test_library_layouts(tmp_path: Path, compiler: str, flag: str, tool: str) -> None:
    need(tool)
    program = build_with_library(tmp_path, flag, compiler=compiler)
    core = crash(program, env={"MAP_AS_DATA": str(tmp_path / "libpay.so")})
    for _ in ("with NT_FILE", "without"):
        analysis = report(core)
        assert_complete(analysis)
        assert module(analysis, "libpay.so")["status"] == "matched"
        remove_file_note(core)


def test_a_mapped_file_that_is_not_elf_is_no_module(tmp_path: Path) -> None:
    (tmp_path / "jitted").write_bytes(b"\x90" * 8192)
    analysis = report(crash(build_whole(tmp_path), env={"MAP_AS_CODE": "jitted"}))
    assert_complete(analysis)
    assert not any("jitted" in each["path"] for each in analysis["modules"])


@pytest.mark.parametrize("mask", ["0x33", "0x3"])
def test_started_through_the_dynamic_linker(tmp_path: Path, mask: str) -> None:
    program = build_with_library(tmp_path)
    core = dump_filtered(program, mask, interpreter(program))
    moved = program.rename(tmp_path / "moved")
    analysis = report(core, "--exe", moved)
    assert_complete(analysis)
    assert analysis["process"]["executable"] == str(program)


@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
def test_started_through_the_dynamic_linker_with_no_list_of_files(tmp_path: Path,
                                                                  compiler: str) -> None:
    program = build_with_library(tmp_path / "bin", compiler=compiler)
    core = dump_with_kernel(tmp_path, interpreter(program), "--library-path", "/none", program)
    remove_file_note(core)
    analysis = report(core)
    assert_complete(analysis)
    assert analysis["process"]["executable"] == str(program)


def test_started_through_a_script(tmp_path: Path) -> None:
    program = build_whole(tmp_path)
    (tmp_path / "script").write_text(f"#!{program}\n")
    (tmp_path / "script").chmod(0o755)
    core = dump_with_kernel(tmp_path, "./script")
    assert report(core)["process"]["executable"] == str(program)
    remove_file_note(core)
    assert_complete(report(core))


def test_a_deleted_program_is_found_again(tmp_path: Path) -> None:
    need_kernel_cores()
    program = build_whole(tmp_path / "run")
    shutil.copy(program, tmp_path / "kept")
    core = crash(program, env={"UNLINK": "1"})
    assert "was deleted" in message(report(core), "module_missing")
    shutil.copy(tmp_path / "kept", program)
    analysis = report(core)
    assert_complete(analysis)
    assert module(analysis, "prog")["deleted"] is True


def test_odd_bytes_in_a_path(tmp_path: Path) -> None:
    need_kernel_cores()
    program = build_whole(tmp_path / os.fsdecode(b"two words \xff%s\n"))
    assert_complete(report(crash(program).rename(tmp_path / "core")))


@pytest.mark.parametrize("flag", ["-fuse-ld=bfd", "-fuse-ld=lld"])
def test_without_header_pages(tmp_path: Path, flag: str) -> None:
    need("ld.lld")
    program = build_with_library(tmp_path, flag)
    core = dump_filtered(program, "0x3")
    analysis = report(core)
    assert_complete(analysis)
    assert module(analysis, "libpay.so")["status"] == "unverified"
    assert "libpay.so" in message(analysis, "module_unverified")

    build_with_library(tmp_path, flag, "-DREBUILT", "-O2")
    analysis = report(core)
    assert module(analysis, "libpay.so")["status"] == "mismatch"
    assert "wrong_layout" not in functions(analysis)


def test_a_static_program_without_header_pages(tmp_path: Path) -> None:
    core = dump_filtered(build_whole(tmp_path, "-static"), "0x3")
    assert_complete(report(core))
    build_whole(tmp_path, "-static", "-fstack-protector-all", "-finstrument-functions")
    assert module(report(core), "prog")["status"] == "mismatch"


def test_a_program_that_moved_its_first_page(tmp_path: Path) -> None:
    analysis = report(crash(build_whole(tmp_path), env={"MOVE_FIRST_PAGE": "1"}))
    assert_complete(analysis)
    assert module(analysis, "prog")["status"] == "matched"


def test_a_missing_library_is_taken_from_the_core(tmp_path: Path) -> None:
    core = dump_filtered(build_with_library(tmp_path), "0x37")
    (tmp_path / "libpay.so").unlink()
    analysis = report(core)
    assert module(analysis, "libpay.so")["status"] == "from_core"
    assert functions(analysis)[:3] == ["post_entry", "settle_order", "main"]
    assert analysis["threads"][0]["frames"][1]["trust"] == "cfi"


def test_a_cut_core_gives_constants_but_no_stale_data(tmp_path: Path) -> None:
    need_kernel_cores()
    core = crash(build_whole(tmp_path))
    query = ["read", "prog", "constant_value", "read", "prog", "changed_value"]
    assert run(PROBE, core, "-", *query).stdout.split() == ["1111", "3333"]
    first_load = re.search(r"LOAD +(\w+)", run("readelf", "-lW", core).stdout)
    assert first_load
    os.truncate(core, int(first_load[1], 16))
    assert run(PROBE, core, "-", *query).stdout.split() == ["1111", "unknown"]
    assert functions(report(core))[0] == "post_entry"


def test_gcore(tmp_path: Path) -> None:
    analysis = report(dump_with_gdb(build_with_library(tmp_path)))
    assert_complete(analysis)
    assert module(analysis, "libpay.so")["status"] == "matched"
    assert analysis["warnings"] == []


@pytest.mark.parametrize("target, flags", [
    ("aarch64", []), ("s390x", []), ("aarch64", ["-static"]), ("s390x", ["-static"])])
def test_qemu_user(tmp_path: Path, target: str, flags: list[str]) -> None:
    need(f"qemu-{target}")
    need_kernel_cores()
    compiler = f"{target}-linux-gnu-gcc"
    program = (build_whole(tmp_path, *flags, compiler=compiler) if flags
               else build_with_library(tmp_path, compiler=compiler))
    # The filter keeps small the second core, the one that the kernel writes of QEMU itself.
    run("sh", "-c", 'ulimit -c unlimited; echo 0 >/proc/self/coredump_filter; exec "$@"', "-",
        f"qemu-{target}", "-L", f"/usr/{target}-linux-gnu", "./prog", cwd=tmp_path, status=None)
    [core] = tmp_path.glob("qemu_prog_*.core")
    analysis = report(core, "--sysroot", f"/usr/{target}-linux-gnu")
    assert_complete(analysis)
    assert Path(analysis["process"]["executable"]).name == program.name
    assert analysis["threads"][0]["stop_reason"] == "outermost"
    assert set(warning_codes(analysis)) <= {"module_unverified"}


def test_more_modules_on_the_stack_than_descriptors(tmp_path: Path) -> None:
    count = 1100
    library = build(tmp_path, "modules_chain.c", "-DLIBRARY", "-shared", "-fPIC", name="link.so")
    for number in range(count):
        shutil.copyfile(library, tmp_path / f"{number}.so")
    core = crash(build(tmp_path, "modules_chain.c", "-ldl"), str(count))
    analysis = report(core, "--no-fold", "--locals", "none",
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    assert functions(analysis).count("pass_on") == count
    assert analysis["warnings"] == []


# musl gives every thread its block when a library is loaded, and glibc on first use.
@pytest.mark.parametrize("compiler, untouched", [("gcc", "unknown"), ("musl-gcc", "5")])
def test_thread_local_storage(tmp_path: Path, compiler: str, untouched: str) -> None:
    for name in ("linked", "loaded"):
        build(tmp_path, "modules_tls.c", f"-DSETTER=set_{name}", "-shared", "-fPIC",
              name=f"lib{name}.so", compiler=compiler)
    core = crash(build(tmp_path, "modules_tls.c", "-pthread", "-ldl", "-L.", "-llinked",
                       f"-Wl,-rpath,{tmp_path}", compiler=compiler))
    values = {name: run(PROBE, core, "-", "tls", name, "slot").stdout.split()
              for name in ("prog", "liblinked", "libloaded")}
    assert values == {"prog": ["11", "21"], "liblinked": ["12", "22"],
                      "libloaded": ["13", untouched]}
