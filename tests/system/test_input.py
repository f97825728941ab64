"""Cores as users have them: compressed, piped, cut short or not cores at all."""
import os
import pty
import random
import struct
import subprocess
from pathlib import Path
from typing import Any

import pytest

from support import corpus
from support.commands import Result, corewalk, need, run
from support.paths import COREWALK
from support.reports import Json, functions, parse_report, report, warning_codes
from support.skips import Unavoidable, skip_unavoidably

pytestmark = pytest.mark.xdist_group("input")

PACKED, PROGRAM = corpus.committed("x86_64", "demo")
MIB = 1 << 20
COMPRESSORS = {
    "zstd": "zstd", "xz": "xz -1", "lz4": "lz4", "gzip": "gzip", "bzip2": "bzip2",
    "lz4_legacy": "lz4 -l",
    "lz4_as_systemd": "lz4 -BD -B5 --no-frame-crc",
    "zstd_without_checksum": "zstd --no-check",
}
FORMATS = ("zstd", "xz", "lz4", "gzip", "bzip2")


@pytest.fixture(scope="module")
def plain(tmp_path_factory: pytest.TempPathFactory) -> Path:
    need("zstd")
    path = tmp_path_factory.mktemp("input") / "core"
    run("zstd", "-qd", PACKED, "-o", path)
    return path


@pytest.fixture(scope="module")
def expected(plain: Path) -> Json:
    analysis = report(plain, PROGRAM)
    assert "checkout" in functions(analysis)
    return facts(analysis)


def facts(analysis: Json) -> Json:
    return {key: value for key, value in analysis.items() if key != "core"}


def compress(data: bytes, command: str) -> bytes:
    need(command.split()[0])
    return subprocess.run([*command.split(), "-c"], input=data, capture_output=True,
                          check=True).stdout


def saved(folder: Path, data: bytes) -> Path:
    (folder / "no-suffix").write_bytes(data)
    return folder / "no-suffix"


def piped(producer: str, **options: Any) -> Result:
    return run("bash", "-c", f'{producer} | "$0" --json - "$1"', COREWALK, PROGRAM, **options)


def with_last_segment(core: bytes, size: int) -> bytes:
    """The core, with a first load that is moved to its end, and has `size` bytes still to come."""
    header = struct.pack("<IIQQQQQQ", 1, 6, len(core), 1 << 44, 0, size, size, 4096)
    loads = [at for at in range(64, 64 + 56 * core[56], 56) if core[at] == 1]
    unwritable = next(at for at in loads if not core[at + 4] & 2)
    return core[:unwritable] + header + core[unwritable + 56:]


@pytest.mark.parametrize("name", COMPRESSORS)
def test_format_from_file_and_pipe(name: str, plain: Path, expected: Json, tmp_path: Path) -> None:
    packed = saved(tmp_path, compress(plain.read_bytes(), COMPRESSORS[name]))
    assert facts(report(packed, PROGRAM, env={"PATH": "/nonexistent"})) == expected
    assert facts(parse_report(piped(f"cat {packed}").stdout)) == expected
    with packed.open() as file:
        assert facts(report("-", PROGRAM, stdin=file)) == expected


@pytest.mark.parametrize("name", FORMATS)
def test_concatenated_streams(name: str, plain: Path, expected: Json, tmp_path: Path) -> None:
    data = plain.read_bytes()
    packed = b"".join(compress(part, COMPRESSORS[name]) for part in (data[:5000], data[5000:]))
    assert facts(report(saved(tmp_path, packed), PROGRAM)) == expected


def test_plain_pipe_that_trickles(plain: Path, expected: Json) -> None:
    result = piped(f"{{ head -c 3 {plain}; sleep 0.05; tail -c +4 {plain}; }}")
    assert facts(parse_report(result.stdout)) == expected


def test_process_substitution(plain: Path, expected: Json) -> None:
    result = run("bash", "-c", '"$0" --json <(cat "$1") "$2"', COREWALK, plain, PROGRAM)
    assert facts(parse_report(result.stdout)) == expected


def test_only_a_compressed_core_loads_libarchive(plain: Path) -> None:
    for core, loaded in ((plain, False), (PACKED, True)):
        result = corewalk(core, PROGRAM, env={"LD_DEBUG": "files"})
        assert ("libarchive" in result.stderr) == loaded


@pytest.mark.parametrize("command", ["zstd", "xz -0", "lz4 -B4", "gzip -1", "bzip2 -1"])
def test_cut_stream_gives_what_it_had(command: str, plain: Path, tmp_path: Path) -> None:
    core = with_last_segment(plain.read_bytes(), MIB) + random.Random(1).randbytes(MIB)
    analysis = report(saved(tmp_path, compress(core, command)[:-300_000]), PROGRAM)
    assert "core_truncated" in warning_codes(analysis)
    assert analysis["crash"]["signal"] == "SIGSEGV"


@pytest.mark.parametrize("name", FORMATS)
def test_stream_cut_in_its_first_block(name: str, plain: Path, tmp_path: Path) -> None:
    packed = compress(plain.read_bytes(), COMPRESSORS[name])[:100]
    assert "truncated" in corewalk(saved(tmp_path, packed), status=1).stderr


@pytest.mark.parametrize("name", FORMATS)
def test_changed_bytes_are_not_believed(name: str, plain: Path, tmp_path: Path) -> None:
    core = with_last_segment(plain.read_bytes(), MIB) + random.Random(1).randbytes(MIB)
    packed = bytearray(compress(core, f"{name} -1"))
    packed[len(packed) // 2] ^= 0x10
    assert f"damaged {name} data" in corewalk(saved(tmp_path, packed), status=1).stderr


def test_a_large_zstd_window_is_not_called_damage(plain: Path, tmp_path: Path) -> None:
    packed = saved(tmp_path, compress(plain.read_bytes(), "zstd --long=28"))
    assert "zstd -dc --long=31" in corewalk(packed, status=1).stderr


@pytest.mark.parametrize("content, verdict", [
    (b"", "empty"), (b"MDMP" + bytes(5000), "minidump"), (PROGRAM.read_bytes(), "executable"),
], ids=["empty", "minidump", "executable"])
def test_compressed_file_that_is_no_core(content: bytes, verdict: str, tmp_path: Path) -> None:
    packed = saved(tmp_path, compress(content, "gzip"))
    assert verdict in corewalk("slim", packed, "-o", "/dev/null", status=1).stderr


@pytest.mark.parametrize("producer", ["yes", "zstd -c </dev/zero"])
def test_endless_stream_that_is_no_core(producer: str) -> None:
    assert "not an ELF core" in piped(producer, status=1).stderr


def test_endless_bytes_after_a_core(plain: Path, expected: Json) -> None:
    assert facts(parse_report(piped(f"cat {plain} /dev/zero").stdout)) == expected


def test_size_past_the_limit_is_refused_from_the_headers(plain: Path, tmp_path: Path) -> None:
    start = saved(tmp_path, with_last_segment(plain.read_bytes(), 1 << 41))
    assert "more than 1 TiB" in piped(f"cat {start} /dev/zero", status=1).stderr


def test_temporary_file_is_sparse_private_and_nameless(plain: Path, tmp_path: Path) -> None:
    with subprocess.Popen([COREWALK, "-"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          env={**os.environ, "TMPDIR": str(tmp_path)}) as process:
        assert process.stdin
        process.stdin.write(with_last_segment(plain.read_bytes(), 64 * MIB) + bytes(32 * MIB))
        process.stdin.write(b"x" * MIB)
        process.stdin.flush()
        links = [link for link in Path(f"/proc/{process.pid}/fd").iterdir()
                 if str(tmp_path) in os.readlink(link)]
        status = links[0].stat()
    assert (status.st_nlink, status.st_mode & 0o777) == (0, 0o600)
    assert status.st_size > 32 * MIB and status.st_blocks * 512 < 4 * MIB
    assert not list(tmp_path.iterdir())


def test_free_space_floor(plain: Path, tmp_path: Path) -> None:
    mount = f"mount -t tmpfs -o size=24m small {tmp_path}/small"
    (tmp_path / "small").mkdir()
    if run("unshare", "-rm", "sh", "-c", mount, status=None).returncode:
        skip_unavoidably(Unavoidable.NO_NAMESPACES)
    start = saved(tmp_path, with_last_segment(plain.read_bytes(), 1 << 30))
    result = run("unshare", "-rm", "sh", "-c", f'{mount} && yes | cat {start} - | "$0" -', COREWALK,
                 env={"TMPDIR": f"{tmp_path}/small"}, status=1)
    assert "would leave less than 1 MiB free; set TMPDIR" in result.stderr


def test_unusable_temporary_folder() -> None:
    assert "set TMPDIR" in corewalk(PACKED, env={"TMPDIR": "/nonexistent"}, status=1).stderr


def test_directory_and_terminal_are_named(tmp_path: Path) -> None:
    assert "is a directory" in corewalk(tmp_path, status=1).stderr
    ends = pty.openpty()
    try:
        assert "is a terminal" in corewalk("-", stdin=ends[1], status=1).stderr
    finally:
        for end in ends:
            os.close(end)


def test_progress_is_shown_on_a_terminal_only(plain: Path) -> None:
    script = 'cat "$1" /dev/zero | { head -c 1M; sleep 1; cat; } | "$0" slim - -o /dev/null'
    reader, terminal = pty.openpty()
    with open(reader, "rb", buffering=0) as screen, open(terminal, "wb") as stderr:
        processes = [subprocess.Popen(["sh", "-c", script, COREWALK, plain], stderr=each,
                                      env={**os.environ, "TERM": "xterm"})
                     for each in (stderr.fileno(), subprocess.PIPE)]
        assert [each.communicate()[1] for each in processes] == [None, b""]
        os.write(terminal, b".")
        assert b"unpacking the core: " in screen.read(4096)
