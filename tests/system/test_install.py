"""make install and uninstall, and the installed library."""
import re
from pathlib import Path

import pytest

from support.commands import corewalk, run
from support.installed import DEMO, check_installation, link_and_run, make
from support.paths import PLAIN_BUILD, PROGRAMS, ROOT
from support.reports import parse_report

pytestmark = [pytest.mark.plain_build, pytest.mark.xdist_group("install")]


def make_in(root: Path, goal: str) -> None:
    make(ROOT, goal, f"BUILD={PLAIN_BUILD}", f"DESTDIR={root}", "PREFIX=/opt/cw")


@pytest.fixture(scope="module")
def root(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("root")
    make_in(path, "install")
    return path


def test_the_installed_program_and_example_work(root: Path, tmp_path: Path) -> None:
    check_installation(root, tmp_path)
    assert (root / "opt/cw/share/man/man1/corewalk.1").exists()


@pytest.mark.parametrize("static", [False, True])
def test_the_library(root: Path, tmp_path: Path, static: bool) -> None:
    *refusals, facts, culprit, text = link_and_run(root, PROGRAMS / "library_user.c", tmp_path,
                                                   static).splitlines()
    assert refusals == [
        "no core is open", "unknown option 'colour'", "--locals needs a value",
        "cannot open /nonexistent: No such file or directory",
        "a core is open already; create another analysis",
        "set 'sysroot' before the core is opened"]
    assert text + "\n" == corewalk("--json", f"{DEMO}.core.zst", DEMO).stdout
    assert culprit == "coupon|0|percent_off|order_total|movl 8(%rax), %ecx"
    thread = parse_report(text)["threads"][0]
    assert facts == f"{thread['tid']} outermost null_dereference inline {thread['frames'][0]['pc']}"


def test_the_libraries_export_the_header_and_nothing_else(root: Path) -> None:
    header = re.sub(r"/\*.*?\*/|typedef.*?;", "", (ROOT / "lib/corewalk.h").read_text(), flags=re.S)
    declared = set(re.findall(r"\b(corewalk_\w+)\(", header))

    def exported(*arguments: str | Path) -> set[str]:
        return set(re.findall(r" [B-Z] (\S+)", run("nm", "--defined-only", *arguments).stdout))
    assert exported("-g", root / "opt/cw/lib/libcorewalk.a") == declared
    later = {"corewalk_blamed_frame", "corewalk_entry_value", "corewalk_evaluate",
             "corewalk_goroutine_at", "corewalk_referrer_text", "corewalk_trace_unwind",
             "corewalk_write_heap"}
    assert exported("-D", root / "opt/cw/lib/libcorewalk.so") == {
        f"{name}@@COREWALK_{2 if name in later else 1}" for name in declared}


def test_uninstall_removes_everything(tmp_path: Path) -> None:
    make_in(tmp_path, "install")
    make_in(tmp_path, "uninstall")
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []
