"""Cores of HWASan, and `explain` on aarch64, from one boot of the guest."""
from pathlib import Path

import pytest

from support import guest
from support.addresses import assert_has, check_every_region, explain
from support.commands import Argument, need, run
from support.guest_cores import GuestCores, guest_cores
from support.paths import COREWALK, PROGRAMS
from support.reports import frames, report, shown, variable
from support.slim import slim
from support.toolchains import TOOLCHAINS

pytestmark = [pytest.mark.guest, pytest.mark.xdist_group("hwasan")]

SOURCE, CONTAINERS = PROGRAMS / "sanitized.c", PROGRAMS / "sanitized_containers.cc"
# The command, then: access, blamed function, region, object, offset, the object's function.
MISMATCHES = {
    "clang stack_odd 13": ("write", "poke", "stack", "name", 13, "stack_odd"),
    "clang in_thread 40": ("write", "poke", "stack", "shared", 40, "in_thread"),
    "clang after_return 2": ("read", "after_return", "stack", "gone", 2, "leave_pointer"),
    "clang global_array 12": ("write", "global_array", "global", "table", 48, None),
    "clang after_free 3": ("read", "after_free", "heap", None, 3, None),
    "gcc stack_odd 16": ("write", "poke", "stack", "name", 16, "stack_odd"),
    "gcc-O1 in_thread 32": ("write", "poke", "stack", None, None, "in_thread"),
    "gcc after_return 2": ("read", "after_return", "stack", None, None, None),
    "gcc heap_block 32": ("write", "poke", "heap", None, 32, None),
}


def build_with_clang(program: Path, *arguments: Argument) -> None:
    need("clang", "ld.lld")
    version = run("clang", "-dumpversion").stdout.split(".")[0]
    tree = guest.packages("aarch64", f"libclang-rt-{version}-dev", dependencies=False)
    resources = next(tree.rglob("libclang_rt.hwasan-aarch64.a")).parents[2]
    headers = Path(run("clang", "-print-resource-dir").stdout.strip()) / "include"
    run("clang", "--target=aarch64-linux-gnu", "-resource-dir", resources, "-isystem", headers,
        "-fuse-ld=lld", "-g", "-fsanitize=hwaddress", "-o", program, *arguments)


def build_containers(machine: guest.Guest) -> None:
    version = run(TOOLCHAINS["aarch64"].tool("gcc"), "-dumpversion").stdout.strip()
    tree = guest.packages("aarch64", f"libstdc++-{version}-dev", dependencies=False)
    build_with_clang(machine.path("/bin/containers"), CONTAINERS,
                     f"-I{tree}/usr/include/c++/{version}", "-fstandalone-debug",
                     f"-I{tree}/usr/include/aarch64-linux-gnu/c++/{version}",
                     TOOLCHAINS["aarch64"].library("libstdc++.so.6"))


def prepare(machine: guest.Guest) -> dict[str, str]:
    machine.add_libc()
    for library in ("libhwasan.so.0", "libstdc++.so.6"):
        machine.add(TOOLCHAINS["aarch64"].library(library), f"/lib/aarch64-linux-gnu/{library}")
    machine.compile("/bin/gcc", SOURCE, "-w", "-O0", "-fsanitize=hwaddress")
    machine.compile("/bin/gcc-O1", SOURCE, "-w", "-O1", "-fsanitize=hwaddress")
    build_with_clang(machine.path("/bin/clang"), SOURCE, "-O2")
    build_containers(machine)
    machine.compile("/lib/libaddresses.so", PROGRAMS / "addresses.c", "-DLIBRARY", "-shared",
                    "-fPIC")
    machine.compile("/bin/addresses", PROGRAMS / "addresses.c", "-D_GNU_SOURCE",
                    f"-L{machine.root}/lib", "-laddresses")
    options = "export HWASAN_OPTIONS=abort_on_error=1:disable_coredump=0:symbolize=0"
    # One random tag in 256 matches by chance, and then there is no crash.
    commands = {each: f"{options}; {each} && {each}" for each in (*MISMATCHES, "containers")}
    return {**commands, "addresses": "addresses"}


@pytest.fixture(scope="module")
def cores() -> GuestCores:
    return guest_cores("aarch64", prepare, SOURCE, CONTAINERS, PROGRAMS / "addresses.c")


@pytest.mark.parametrize("command", MISMATCHES)
def test_tag_mismatch(cores: GuestCores, tmp_path: Path, command: str) -> None:
    access, function, region, name, offset, owner = MISMATCHES[command]
    analysis = cores.report(command)
    crash = analysis["crash"]
    assert_has(crash, cause="sanitizer_report", access=access, original=None)
    assert_has(crash["sanitizer"], tool="HWAddressSanitizer", kind="tag-mismatch")
    assert "\nSUMMARY: HWAddressSanitizer" in crash["sanitizer"]["report"]
    assert frames(analysis)[crash["frame"]]["function"] == crash["signature_frames"][0] == function
    assert_has(crash["location"], region=region, object=name, offset=offset, function=owner)
    assert report(*cores.sysroot, slim(cores[command], tmp_path / "slim"))["crash"] == crash


def test_tagged_pointers_are_followed(cores: GuestCores, tmp_path: Path) -> None:
    core = cores["gcc heap_block 32"]
    for each in (core, slim(core, tmp_path / "slim")):
        analysis = report(*cores.sysroot, each)
        assert int(variable(analysis, "heap_block.tail")["value"], 16) >> 56
        assert shown(analysis, "heap_block.tail.name") == "tail"
        assert shown(analysis, "poke.bytes") == "on the heap"


def test_tagged_containers(cores: GuestCores, tmp_path: Path) -> None:
    core = cores["containers"]
    expected = {"small": "short", "large": "too long for the string's own buffer",
                "numbers.[3]": "4", "chain.[1]": "6", "squares.[1].value": "9"}
    for each in (core, slim(core, tmp_path / "slim")):
        analysis = report(*cores.sysroot, each)
        assert {path: shown(analysis, f"main.{path}") for path in expected} == expected


def test_the_tag_decides_whose_address_it_is(cores: GuestCores) -> None:
    command = "clang stack_odd 13"
    name = int(cores.report(command)["crash"]["sanitizer"]["address"], 16) - 13
    tagged, plain = explain(cores[command], [name + 20, name % 2**56 + 20], *cores.sysroot)
    assert_has(tagged, object="name", offset=20)
    assert_has(plain, object="counts", member="[1]")


def test_tagged_symbols(cores: GuestCores) -> None:
    command = "clang global_array 12"
    table = int(cores.report(command)["crash"]["sanitizer"]["address"], 16) - 48
    for element in explain(cores[command], [table + 8, table % 2**56 + 8], *cores.sysroot):
        assert_has(element, object="table", member="[2]", line=17)


def test_the_gigabytes_are_not_read(cores: GuestCores, tmp_path: Path) -> None:
    core, sysroot = cores["clang stack_odd 13"], cores.sysroot
    assert core.stat().st_size > 2**30
    commands: list[tuple[Argument, ...]] = [
        ("report", core, *sysroot), ("triage", core, *sysroot),
        ("slim", core, "-o", tmp_path / "slim")]
    for command in commands:
        counts = run("sh", "-ec", '"$@" >/dev/null; cat /proc/$$/io', "-", COREWALK, *command)
        assert int(counts.stdout.split()[1]) < 64 * 2**20, command


def test_every_region(cores: GuestCores) -> None:
    check_every_region(cores["addresses"], *cores.sysroot)
