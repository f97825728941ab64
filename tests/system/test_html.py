"""The pages of report, show and triage: their markup, and how they behave in Chromium."""
import json
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import pytest

from support.browser import Browser
from support.commands import Argument, corewalk
from support.core_image import committed_core
from support.corpus import committed
from support.crashes import build, crash
from support.fleet import as_bug, write_lines
from support.handler import Store
from support.paths import ROOT
from support.reports import report

pytestmark = pytest.mark.xdist_group("html")

MARKUP = "</script></style></title></pre></svg>'\"><img src=x onerror=alert(1)>&amp;\u202e"
OPEN_ALL = "for (const each of document.querySelectorAll('details')) each.open = true"
UNCLOSED = {"br", "dd", "dt", "input", "li", "meta", "p"}


class Outline(HTMLParser):
    """Fails on a tag that is closed out of turn."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.open: list[str] = []
        self.tags: list[str] = []
        self.text = ""
        self.feed(text)
        assert not self.open

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        assert not [name for name, _ in attrs if name.startswith("on") and name != "open"]
        self.tags.append(tag)
        self.open += [tag] * (tag not in UNCLOSED)

    def handle_endtag(self, tag: str) -> None:
        assert tag in UNCLOSED or self.open.pop() == tag

    def handle_data(self, data: str) -> None:
        self.text += data * (self.open[-1:] not in (["style"], ["script"]))


def page(*arguments: Argument) -> str:
    return corewalk(*arguments, "--format", "html").stdout


def saved(folder: Path, *arguments: Argument) -> Path:
    (folder / "page.html").write_text(page(*arguments))
    return folder / "page.html"


@pytest.fixture(scope="module")
def browser(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Browser]:
    started = Browser(tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture(scope="module")
def hang(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build(tmp_path_factory.mktemp("hang"), "hangs.cc", "-std=c++20", "-O2", "-pthread")


def with_markup(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: with_markup(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [with_markup(each, key) for each in value]
    return value + MARKUP if isinstance(value, str) and key not in ("role", "time") else value


def test_a_crash_has_its_source_and_values() -> None:
    text = Outline(page(*committed("x86_64", "demo"), "--source-map", f".={ROOT}")).text
    for words in ("null", "discount corpus/programs/demo.c:54", "cents * coupon->percent_off / 100",
                  "coupon = 0x0", "cents = 3750", 'name = "Harbour Hotel"'):
        assert words in text


def test_show_and_reports_of_the_first_release(tmp_path: Path) -> None:
    core, _ = committed_core(tmp_path)
    store = Store(tmp_path / "store")
    store.collect(core.read_bytes(), "core = none")
    shown = Outline(page("show", "--store", store.path)).text
    stored = store.report()
    assert stored["crash"]["summary"] in shown and stored["context"]["host"] in shown
    assert "discount" in Outline(page("triage", ROOT / "tests/formats/5037ca5/events.jsonl")).text
    assert "text or json" in corewalk("list", "--format", "html", status=2).stderr


def test_threads_are_grouped_and_waits_drawn(hang: Path) -> None:
    outline = Outline(page(crash(hang, "refresh")))
    assert re.search(r"[23] threads in look_up waiting for mutex cache_lock", outline.text)
    assert "threadsin look_up\nwaits for mutex cache_lock" in outline.text and "svg" in outline.tags
    assert "Deadlock" in Outline(page(crash(hang, "join"))).text


def test_a_page_stays_small_whatever_it_shows(tmp_path: Path) -> None:
    analysis = report(*committed("x86_64", "demo"))
    frame = analysis["threads"][0]["frames"][0]
    analysis["threads"] += [
        {"tid": 1000 + i, "frames": [frame | {"index": k, "pc": hex(i)} for k in range(12)]}
        for i in range(2000)]
    text = page("triage", write_lines(tmp_path / "a", [analysis]))
    assert "thread 2999" in text and "--no-fold shows" in text
    assert text.count("<") < 150_000 < page("triage", "--no-fold", tmp_path / "a").count("<")


@pytest.mark.slow
def test_text_from_a_core_stays_text(browser: Browser, hang: Path, tmp_path: Path) -> None:
    folder = tmp_path / "<img src=x onerror=alert(2)>"
    folder.mkdir()
    (folder / "<b>.c").write_text(
        'int fail(const char *text) __asm__("\\"<img src=x onerror=alert(3)>\\"");\n'
        "int fail(const char *text) { return *(volatile int *)8 + *text; } /* </pre><img> */\n"
        f"int main(void) {{ return fail({json.dumps(MARKUP, ensure_ascii=False)}); }}")
    real = crash(build(folder, folder / "<b>.c"), MARKUP)
    deadlock = report(crash(hang, "join"))
    forged = [with_markup(as_bug(deadlock, "a", i)) for i in range(3)]
    for arguments in (("report", real, real.with_name("prog")),
                      ("triage", real, write_lines(folder / "<i>", forged))):
        browser.open(saved(tmp_path, *arguments))
        browser.evaluate(OPEN_ALL)
        assert "<img src=x onerror=alert(1)>&amp;" in browser.visible_text()
        assert "\u202e" not in browser.visible_text()
        assert browser.evaluate("[document.images.length, document.scripts.length]") == [0, 1]
        assert browser.complaints() == []
        Outline((tmp_path / "page.html").read_text())


@pytest.mark.slow
def test_without_a_script_on_a_dark_phone(browser: Browser, hang: Path, tmp_path: Path) -> None:
    core = crash(hang, "join")
    for command, words in (("report", "APART void"), ("triage", "deadlocked")):
        browser.open(saved(tmp_path, command, core), width=360, dark=True, script=False)
        assert words in browser.visible_text()
        browser.evaluate(OPEN_ALL)
        assert browser.evaluate("document.documentElement.scrollWidth") <= 360
        paper = browser.evaluate("getComputedStyle(document.body).backgroundColor")
        assert max(map(int, re.findall(r"\d+", paper))) < 64
        assert browser.evaluate("document.querySelector('#search').offsetWidth") == 0


@pytest.mark.slow
def test_by_keyboard(browser: Browser, tmp_path: Path) -> None:
    def search(text: str) -> str:
        for key in "/" + text:
            browser.press(key)
        return str(browser.evaluate("""new Promise(done => new MutationObserver(
            () => done(document.body.innerText)).observe(found, {childList: true}))"""))
    browser.open(saved(tmp_path, *committed("x86_64", "demo")))
    assert "Harbour Hotel" not in browser.visible_text()
    for key in ("Tab", "Tab", "Enter"):
        browser.press(key)
    assert "cents = 3750" not in browser.visible_text()
    assert "Harbour Hotel" in search("harbour")

    browser.open(saved(tmp_path, "triage", ROOT / "corpus/cores/x86_64"))
    assert "in discount" in browser.visible_text()
    assert "in discount" not in search("through a null") and browser.complaints() == []
