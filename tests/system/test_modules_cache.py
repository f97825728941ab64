"""The cache of decompressed debug data saves time, and can do nothing else."""
import os
import random
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from support.commands import Argument, corewalk, run
from support.crashes import crash
from support.module_cases import assert_complete, build_id, build_whole
from support.paths import COREWALK
from support.reports import parse_report

pytestmark = pytest.mark.xdist_group("modules_cache")


class Case:
    """A static program, so that its own debug data is the only entry."""

    def __init__(self, directory: Path) -> None:
        self.program = build_whole(directory, "-static", "-gz")
        self.core = crash(self.program)
        self.name = f"{build_id(self.program)}.sections"
        self.expected = corewalk("--json", self.core, "--no-cache").stdout
        assert_complete(parse_report(self.expected))

    def check(self, cache: Path, *arguments: Argument) -> Path:
        result = corewalk("--json", self.core, "--cache-dir", cache, *arguments, timeout=20)
        assert (result.stdout, result.stderr) == (self.expected, "")
        return cache / self.name


@pytest.fixture(scope="module")
def case(tmp_path_factory: pytest.TempPathFactory) -> Case:
    return Case(tmp_path_factory.mktemp("cached"))


def test_an_entry_is_private_and_is_used_again(case: Case, tmp_path: Path) -> None:
    entry = case.check(tmp_path / "new" / "cache")
    assert (entry.stat().st_mode & 0o777, entry.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    inode = entry.stat().st_ino
    os.utime(entry, (1, 1))
    assert case.check(entry.parent).stat().st_ino == inode
    assert entry.stat().st_mtime > 1


def test_the_default_place_and_no_cache(case: Case, tmp_path: Path) -> None:
    corewalk(case.core, "--no-cache", env={"XDG_CACHE_HOME": str(tmp_path)})
    assert not list(tmp_path.iterdir())
    corewalk(case.core, env={"XDG_CACHE_HOME": str(tmp_path)})
    assert (tmp_path / "corewalk" / case.name).exists()


def test_a_damaged_entry_is_replaced(case: Case, tmp_path: Path) -> None:
    entry = case.check(tmp_path)
    intact = entry.read_bytes()
    generator = random.Random(1)
    for attempt in range(20):
        damaged = bytearray(intact)
        position = generator.randrange(len(intact)) if attempt % 2 else -1 - 4 * attempt
        damaged[position] ^= 1 << generator.randrange(8)
        entry.write_bytes(damaged if attempt % 5 else intact[:position])
        assert case.check(tmp_path).read_bytes() == intact


@pytest.mark.plain_build
@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="the kernel counts no reads")
def test_an_entry_is_read_whole_only_when_it_may_have_changed(case: Case, tmp_path: Path) -> None:
    def bytes_read(cache: Path) -> int:
        counts = run("sh", "-c", '"$@" >/dev/null; cat /proc/$$/io', "sh",
                     COREWALK, "--json", case.core, "--cache-dir", cache).stdout
        return int(counts.split()[1])

    entry = case.check(tmp_path / "first")
    trusting = bytes_read(entry.parent)
    copy = Path(shutil.copytree(entry.parent, tmp_path / "other"))  # keeps the times
    entry.write_bytes(entry.read_bytes())
    for cache in entry.parent, copy:
        assert bytes_read(cache) > trusting + entry.stat().st_size / 2
        assert bytes_read(cache) == trusting


def test_an_entry_that_others_could_have_written_is_replaced(case: Case, tmp_path: Path) -> None:
    entry = case.check(tmp_path)
    entry.chmod(0o666)
    assert case.check(tmp_path).stat().st_mode & 0o777 == 0o600
    entry.unlink()
    os.mkfifo(entry)
    assert case.check(tmp_path).is_file()


def test_an_entry_does_not_stand_in_for_its_file(case: Case, tmp_path: Path) -> None:
    copy = Path(shutil.copy(case.program, tmp_path))
    run("objcopy", "--compress-debug-sections=zlib-gnu", copy)
    cache = tmp_path / "cache"
    assert_complete(parse_report(corewalk("--json", case.core, copy, "--cache-dir", cache).stdout))
    image = bytearray(copy.read_bytes())
    image[image.index(b"ZLIB\0") + 20] ^= 0xff
    copy.write_bytes(image)
    cached = corewalk("--json", case.core, copy, "--cache-dir", cache).stdout
    assert cached == corewalk("--json", case.core, copy, "--no-cache").stdout
    assert "debug_file_unusable" in cached


def test_a_cache_that_cannot_be_written_is_no_error(case: Case, tmp_path: Path) -> None:
    (tmp_path / "file").touch()
    case.check(tmp_path / "file" / "cache")
    limited = corewalk("--json", case.core, "--cache-dir", tmp_path / "cache",
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert limited.stdout == case.expected


def test_the_oldest_entries_and_abandoned_drafts_go(case: Case, tmp_path: Path) -> None:
    names = ["thesis.sections", ".corewalk-draft-killed", "aa.sections", "bb.sections"]
    for age, name in enumerate(names):
        (tmp_path / name).touch()
        os.truncate(tmp_path / name, 1200 << 20)
        os.utime(tmp_path / name, (age, age))
    case.check(tmp_path)
    assert set(os.listdir(tmp_path)) == {"thesis.sections", "bb.sections", case.name}


def test_concurrent_runs(case: Case, tmp_path: Path) -> None:
    command: list[Argument] = [COREWALK, "--json", case.core, "--cache-dir", tmp_path]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(8)]
    assert [each.communicate()[0] for each in runs] == [case.expected] * 8
    assert os.listdir(tmp_path) == [case.name]
