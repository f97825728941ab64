"""Usage, help, exit statuses, and the manuals that describe them."""
import os
import re
import subprocess
from pathlib import Path

import pytest

from support.commands import corewalk, need, run
from support.core_image import committed_core
from support.paths import COREWALK, ROOT

MAN_PAGE = ROOT / "packaging" / "man" / "corewalk.1"


def commands() -> list[str]:
    section = corewalk("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in section.splitlines()]


@pytest.mark.parametrize("arguments, words", [
    ([], "expected CORE"),
    (["--nonsense", "core"], "unknown option '--nonsense'"),
    (["-Z", "core"], "unknown option '-Z'"),
    (["--locals", "some", "core"], "none, crashed or all"),
    (["--max-depth", "-1", "core"], "a number from 0"),
    (["core", "--sysroot"], "needs a value"),
    (["--json=yes", "core"], "takes no value"),
    (["a", "b", "c"], "unexpected argument 'c'"),
    (["cfi", "--format", "sentry", "file"], "text or json"),
])
def test_wrong_usage(arguments: list[str], words: str) -> None:
    result = corewalk(*arguments, status=2)
    assert result.stdout == "" and words in result.stderr and "--help" in result.stderr


def test_help_as_a_word(tmp_path: Path) -> None:
    assert corewalk("help", cwd=tmp_path).stdout == corewalk("--help").stdout
    assert corewalk("help", "list", cwd=tmp_path).stdout == corewalk("list", "--help").stdout


def test_every_spelling_gives_the_same_report(tmp_path: Path) -> None:
    core, program = committed_core(tmp_path)
    wanted = corewalk("--json", core, program).stdout
    assert "order_total" in wanted
    assert corewalk(program, core, "--format=json").stdout == wanted
    assert corewalk("report", "--exe", program, "--json", core).stdout == wanted
    assert corewalk("--exe", program, "--json", "report", "--", core).stdout == wanted


def test_output_that_cannot_be_written(tmp_path: Path) -> None:
    command = [COREWALK, *committed_core(tmp_path)]
    reader, closed_pipe = os.pipe()
    os.close(reader)
    for output, cause in ((closed_pipe, "Broken pipe"),
                          (os.open("/dev/full", os.O_WRONLY), "No space left on device")):
        result = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
        os.close(output)
        assert result.returncode == 1
        assert result.stderr == f"corewalk: cannot write the output: {cause}\n"


def test_version_is_the_packages() -> None:
    version = corewalk("--version").stdout.split()[1]
    assert (ROOT / "packaging/debian/changelog").read_text().startswith(f"corewalk ({version})")


def test_the_man_page_has_every_command_and_option() -> None:
    need("man")
    result = run("man", "--warnings", "--no-hyphenation", "-l", MAN_PAGE, env={"LC_ALL": "C"})
    assert "warning" not in result.stderr
    for command in commands():
        text = corewalk(command, "--help").stdout
        for word in [f"corewalk {command}".replace(" report", ""),
                     *re.findall(r"^  (?:-., )?(--[a-z-]+)", text, re.M)]:
            assert word in re.sub(" +", " ", result.stdout), f"{command}: {word}"


def test_every_warning_code_of_a_report_is_documented() -> None:
    sources = "".join(path.read_text() for path in (ROOT / "lib").rglob("*.c"))
    codes = set(re.findall(r'(?:warnings_add|module_warn)\([^,]*,\s*"([a-z_]+)"', sources))
    assert {"core_truncated", "module_missing"} <= codes
    manual = (ROOT / "docs" / "json.md").read_text()
    assert {code for code in codes if f"`{code}`" not in manual and "cfi_" not in code} == set()


@pytest.mark.parametrize("line, wanted", [("corewalk tri", "triage"),
                                          ("corewalk --locals cr", "crashed"),
                                          ("corewalk report --sysr", "--sysroot")])
def test_bash_completion(line: str, wanted: str) -> None:
    script = (f'. "$0"; COMP_WORDS=({line}); COMP_CWORD={line.count(" ")}; _corewalk; '
              'echo "${COMPREPLY[@]}"')
    result = run("bash", "-c", script, ROOT / "packaging/completion/corewalk.bash", cwd="/",
                 env={"PATH": f"{COREWALK.parent}:{os.environ['PATH']}"})
    assert result.stdout.split() == [wanted]
