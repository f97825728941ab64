"""Slim cores: what they keep, what they leave out, and that other tools agree."""
import functools
import os
import random
import re
import shutil
import struct
from collections.abc import Callable
from pathlib import Path

import pytest

from support import corpus
from support.commands import corewalk, need, run
from support.crashes import build, crash, dump_with_gdb, need_kernel_cores
from support.goals import sample_size
from support.paths import BUILD, COREWALK
from support.reports import functions, report, shown, variable, warning_codes
from support.slim import findings, slim

pytestmark = pytest.mark.xdist_group("slim")

MIB = 1 << 20
WAYS = ("null", "assert", "throw", "alternate", "deadlock")
DEMO, DEMO_PROGRAM = corpus.committed("s390x", "demo")
Cores = Callable[[str], Path]


@pytest.fixture(scope="module")
def program(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build(tmp_path_factory.mktemp("slim"), "slim_subject.cc", "-pthread")


@pytest.fixture(scope="module")
def core_of(program: Path) -> Cores:
    return functools.cache(lambda way: crash(program, way).rename(program.parent / f"{way}.whole"))


def gdb(program: Path, core: Path, *commands: str) -> str:
    need("gdb")
    words = (word for command in commands for word in ("-ex", command))
    result = run("gdb", "-nx", "-batch", "-iex", "set debug-file-directory /nonexistent", *words,
                 program, core, status=None)
    return result.stdout + result.stderr


def program_headers(core: Path) -> list[tuple[int, ...]]:
    """Type, flags, offset, address, 0, file size, memory size and alignment of a 64-bit core's."""
    data = core.read_bytes()
    (count,) = struct.unpack_from("<H", data, 56)
    return list(struct.iter_unpack("<IIQQQQQQ", data[64:64 + 56 * count]))


@pytest.mark.parametrize("way", WAYS)
def test_report_is_the_same(way: str, core_of: Cores, tmp_path: Path) -> None:
    small = slim(core_of(way), tmp_path / "slim")
    assert core_of(way).stat().st_size > 16 * MIB and small.stat().st_size < MIB
    analysis = report(small, "--locals", "all")
    assert findings(analysis) == findings(report(core_of(way), "--locals", "all"))
    assert shown(analysis, "main.basket.owner").startswith("o" * 100)
    assert len(variable(analysis, "main.basket.notes")["children"]) == 40
    words = {"assert": 'how != "assert"', "throw": "no price for a title"}
    assert words.get(way, "") in analysis["crash"].get("message", "")
    assert bool(analysis.get("deadlocks")) == (way == "deadlock")


def test_last_words_and_locks_need_no_budget(core_of: Cores, tmp_path: Path) -> None:
    asserted = report(slim(core_of("assert"), tmp_path / "slim", "--budget", "1"))
    assert asserted["crash"] == report(core_of("assert"))["crash"]
    assert shown(asserted, "main.basket.owner") != "o" * 300
    assert report(slim(core_of("deadlock"), tmp_path / "slim", "--budget", "1"))["deadlocks"]


@pytest.mark.parametrize("thread", ("first", "thread"))
@pytest.mark.parametrize("way", ("split", "switched"))
def test_frames_in_several_mappings(way: str, thread: str, tmp_path: Path) -> None:
    program = build(tmp_path, "slim_stacks.c", "-pthread", "-fno-stack-clash-protection")
    core = crash(program, way, thread)
    expected = functions(report(core, "--no-fold"))
    assert "start" in expected
    run("sh", "-c", '"$0" "$1" "$2" <"$1"', BUILD / "tools/slim_stream", core, tmp_path / "piped")
    for small in (slim(core, tmp_path / "slim", "--budget", "1"), tmp_path / "piped"):
        assert functions(report(small, "--no-fold")) == expected
        assert small.stat().st_size < MIB


def test_rust_panic(tmp_path: Path) -> None:
    core = crash(build(tmp_path, "slim_panic.rs", "-Cpanic=abort"))
    analysis = report(slim(core, tmp_path / "slim"))
    assert "only 100 blocks of 60000 bytes" in analysis["crash"]["message"]
    assert analysis["crash"] == report(core)["crash"]


@pytest.mark.parametrize("way", ("assert", "alternate"))
def test_gdb_and_eu_stack_agree(way: str, program: Path, core_of: Cores, tmp_path: Path) -> None:
    need("eu-stack")
    cores = core_of(way), slim(core_of(way), tmp_path / "slim")
    whole, small = (re.findall(r"^(?:#|Thread ).*", gdb(program, core, "thread apply all bt"), re.M)
                    for core in cores)
    assert small == whole and any(" main " in line for line in small)
    stacks = [run("eu-stack", "--core", core, "-e", program, status=None).stdout for core in cores]
    assert stacks[0] == stacks[1] and " main\n" in stacks[1]


def test_dropped_memory_is_absent_but_mapped(program: Path, core_of: Cores,
                                             tmp_path: Path) -> None:
    small = slim(core_of("null"), tmp_path / "slim")
    commands = "x/xw ~hidden", "print visits"
    whole = re.search(r"(0x\w+):\s+0xa5a5a5a5", gdb(program, core_of("null"), *commands))
    assert whole
    said = gdb(program, small, *commands)
    assert f"Cannot access memory at address {whole[1]}" in said and "$1 = 42" in said
    table = small.read_bytes().split(b"COREWALK\0\0\0\0")[1]
    version, count = struct.unpack_from("<II", table)
    loads = [each for each in program_headers(core_of("null")) if each[0] == 1]
    assert version == 1 and list(struct.iter_unpack("<QQQQ", table[8:8 + 32 * count])) == sorted(
        (start, start + size, dumped, flags) for _, flags, _, start, _, dumped, size, _ in loads)


def test_every_kept_byte_is_the_whole_cores(core_of: Cores, tmp_path: Path) -> None:
    core = core_of("deadlock")
    whole, originals = core.read_bytes(), program_headers(core)
    for budget in random.Random(6).sample(range(1, 2 * MIB), 3):
        small = slim(core, tmp_path / "slim", "--budget", str(budget))
        data = small.read_bytes()
        for _, flags, offset, address, _, size, _, _ in program_headers(small)[1:]:
            (source,) = (each for each in originals if 0 <= address - each[3] < each[6])
            start = source[2] + address - source[3]
            assert flags == source[1] and data[offset:offset + size] == whole[start:start + size]
            assert size == 0 or address + size <= source[3] + source[5]


def test_budget_bounds_the_size(core_of: Cores, tmp_path: Path) -> None:
    cores = (slim(core_of("null"), tmp_path / size, "--budget", size) for size in ("1", "200K"))
    none, some = (sum(each[5] for each in program_headers(core)) for core in cores)
    assert 190 << 10 <= some - none <= 220 << 10


def test_report_says_slim_and_slimming_again_loses_nothing(core_of: Cores, tmp_path: Path) -> None:
    once = slim(core_of("throw"), tmp_path / "once")
    twice = slim(once, tmp_path / "twice")
    assert report(once)["core"]["kind"] == "slim" and "slim:" in corewalk(once).stdout
    assert findings(report(twice)) == findings(report(once))
    assert twice.read_bytes().count(b"COREWALK\0") == 1


def test_core_from_gcore(program: Path, tmp_path: Path) -> None:
    core = dump_with_gdb(Path(shutil.copy(program, tmp_path)), "throw")
    assert findings(report(slim(core, tmp_path / "slim"))) == findings(report(core))


def test_more_loads_than_the_elf_header_can_count(core_of: Cores, tmp_path: Path) -> None:
    need_kernel_cores()
    small = slim(core_of("segments"), tmp_path / "slim", "--budget", "16M")
    count = re.search(r"program headers: +65535 \((\d+)\)", run("readelf", "-h", small).stdout)
    assert count and int(count[1]) > 65535
    assert findings(report(small)) == findings(report(core_of("segments")))


@pytest.mark.parametrize("way", ("throw", "alternate"))
def test_stream_gives_the_same_report(way: str, core_of: Cores, tmp_path: Path) -> None:
    core, small = core_of(way), tmp_path / "slim"
    run("sh", "-c", 'cat "$1" | "$0" "$1" "$2"', BUILD / "tools/slim_stream", core, small)
    assert small.stat().st_size < MIB and findings(report(small)) == findings(report(core))


def test_stream_that_ends_early_is_refused(core_of: Cores, tmp_path: Path) -> None:
    result = run("sh", "-c", 'head -c 1M "$1" | "$0" "$1" "$2"', BUILD / "tools/slim_stream",
                 core_of("null"), tmp_path / "slim", status=1)
    assert "ended early" in result.stderr


@pytest.mark.parametrize("offset, value", [(0, 2), (4, 1 << 30), (8, 0xffffffff)],
                         ids=["later version", "huge count", "inverted segment"])
def test_unusable_note_leaves_the_stack(offset: int, value: int, tmp_path: Path) -> None:
    small = slim(DEMO, tmp_path / "slim")
    data = bytearray(small.read_bytes())
    struct.pack_into(">I", data, data.index(b"COREWALK\0") + 12 + offset, value)
    small.write_bytes(data)
    analysis = report(small, DEMO_PROGRAM)
    assert "core_damaged" in warning_codes(analysis) and "checkout" in functions(analysis)


def test_input_is_never_overwritten(tmp_path: Path) -> None:
    core = Path(shutil.copy(DEMO, tmp_path))
    (tmp_path / "soft").symlink_to(core)
    os.link(core, tmp_path / "hard")
    for out in (core, tmp_path / "soft", tmp_path / "hard"):
        assert "is the input" in corewalk("slim", core, "-o", out, status=1).stderr
    with core.open() as file:
        assert "is the input" in corewalk("slim", "-", "-o", core, stdin=file, status=1).stderr
    assert core.read_bytes() == DEMO.read_bytes()


def test_failure_leaves_the_old_output(core_of: Cores, tmp_path: Path) -> None:
    out = tmp_path / "out"
    out.write_text("old")
    corewalk("slim", DEMO_PROGRAM, "-o", out, status=1)
    result = run("bash", "-c", 'ulimit -f 16; exec "$@"', "-", COREWALK, "slim", core_of("null"),
                 "-o", out, status=1)
    assert "File too large" in result.stderr
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "old"


def test_output_is_private_and_may_be_a_pipe(tmp_path: Path) -> None:
    assert slim(DEMO, tmp_path / "slim").stat().st_mode & 0o777 == 0o600
    run("sh", "-c", '"$0" slim - -o - <"$1" | cmp - "$2"', COREWALK, DEMO, tmp_path / "slim")


@pytest.mark.parametrize("options", [
    (), *(("-o", "out", "--budget", size) for size in ("lots", "0", "1G"))])
def test_wrong_usage(options: tuple[str, ...], tmp_path: Path) -> None:
    corewalk("slim", DEMO, *options, status=2, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.sampled
def test_hostile_headers_end_in_a_slim_core_or_an_error(core_of: Cores, tmp_path: Path) -> None:
    rounds = sample_size(40, 1500)
    original = slim(core_of("alternate"), tmp_path / "slim", "--budget", "8K").read_bytes()
    notes = program_headers(tmp_path / "slim")[0]
    elf_headers = [match.start() for match in re.finditer(b"\x7fELF", original)]
    chance = random.Random(rounds)
    for _ in range(rounds):
        data = bytearray(original)
        for _ in range(12):
            start, size = chance.choice([(64, notes[2] - 64), (notes[2], 2048),
                                         (notes[2] + notes[5] - 1024, 1024),
                                         (chance.choice(elf_headers[1:]), 768)])
            at = (start + chance.randrange(size)) & -4
            (old,) = struct.unpack_from("<Q", data, at)
            value = chance.choice([0, -1, -4096, 1 << 40, old + 1, old - 4096, old << 12])
            struct.pack_into("<Q", data, at, value % (1 << 64))
        (tmp_path / "bad").write_bytes(data)
        result = corewalk("slim", tmp_path / "bad", "-o", "/dev/null", status=None, timeout=20)
        streamed = run("sh", "-c", 'exec "$0" "$1" /dev/null <"$1"', BUILD / "tools/slim_stream",
                       tmp_path / "bad", status=None, timeout=20)
        assert {result.returncode, streamed.returncode} <= {0, 1}
        assert "runtime error" not in streamed.stderr and "Sanitizer" not in streamed.stderr
