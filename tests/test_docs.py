"""The manual's links, and the code's references to its pages, lead somewhere."""
import re
from pathlib import Path

from support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FOLDERS = (".ci", "backends", "cmd", "corpus", "docs", "lib", "packaging", "tests")


def prose(page: Path) -> str:
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor of each."""
    return [((page.parent / name).resolve() if name else page, anchor)
            for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))]


def test_links_lead_to_a_file_and_a_heading() -> None:
    assert [(page.name, path.name, anchor) for page in PAGES for path, anchor in links(page)
            if not path.exists() or (anchor and anchor not in anchors(path))] == []


def test_the_readme_lists_every_page() -> None:
    assert set(PAGES[1:]) - {path for path, _ in links(PAGES[0])} == set()


def test_source_files_that_the_pages_name_exist() -> None:
    named = {name for page in PAGES
             for name in re.findall(rf"`((?:{'|'.join(FOLDERS)})/[a-z0-9_./-]*)`", prose(page))}
    assert "lib/corewalk.h" in named
    assert {name for name in named if not (ROOT / name).exists()} == set()


def test_pages_that_the_code_names_exist() -> None:
    files = [ROOT / "Makefile", *(path for top in FOLDERS for path in (ROOT / top).rglob("*")
                                  if path.is_file() and "__pycache__" not in path.parts)]
    named = {(str(path.relative_to(ROOT)), name.decode()) for path in files
             for name in re.findall(rb"\bdocs/[\w-]+\.md", path.read_bytes())}
    assert any(path.startswith("lib/") for path, _ in named)
    assert {(path, name) for path, name in named if not (ROOT / name).exists()} == set()
