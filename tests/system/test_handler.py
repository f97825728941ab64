"""The collector on real cores, run by hand, and the commands on the stores that it makes."""
import itertools
import json
import os
import random
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.commands import corewalk, need, run
from support.corpus import committed
from support.guest import TARGETS
from support.handler import Store
from support.paths import BUILD, PLAIN_BUILD, ROOT
from support.reports import Json, functions, parse_report, report, warning_codes

HOUR, DAY = 3600, 86400


def plain_core(target: str = "x86_64", name: str = "demo") -> bytes:
    need("zstd")
    return subprocess.check_output(["zstd", "-dc", committed(target, name)[0]])


@pytest.fixture
def store(tmp_path: Path) -> Store:
    return Store(tmp_path / "store")


@pytest.fixture(scope="module")
def model(tmp_path_factory: pytest.TempPathFactory) -> Json:
    """One real entry, for tests that need many of different ages."""
    store = Store(tmp_path_factory.mktemp("model") / "store")
    store.collect(plain_core())
    return store.list()[0]


def add_entry(store: Store, model: Json, age: int, reader: int = 0, core_kib: int = 0,
              **fields: object) -> str:
    source = Path(model["directory"])
    name = time.strftime("%Y%m%d-%H%M%S", time.gmtime(time.time() - age)) + f"-000-{age}"
    entry = store.path / "crashes" / str(reader) / name
    shutil.copytree(source, entry)
    shutil.copy(source.parents[2] / "FORMAT", store.path)
    record = json.loads((entry / "record.json").read_text())
    (entry / "record.json").write_text(json.dumps({**record, "id": name, "pid": age, **fields}))
    if core_kib:
        (entry / "core.zst").write_bytes(random.Random(age).randbytes(core_kib << 10))
    return name


@pytest.mark.parametrize("target", TARGETS)
def test_cores_come_back_from_the_store(store: Store, target: str, tmp_path: Path) -> None:
    core, (packed, program) = plain_core(target), committed(target, "demo")
    log = store.collect(core) + store.collect(core, "core = slim")
    full, slim = store.list()
    assert (full["core"], slim["core"], full["arch"]) == ("full", "slim", target)
    assert [re.findall(r"crash (\S+):", line) for line in log.splitlines()] == [
        [full["id"]], [slim["id"]]]
    assert "process_gone" in warning_codes(store.report())

    store.run("export", full["id"], "-o", tmp_path / "core")
    assert (tmp_path / "core").read_bytes() == core
    assert (tmp_path / "core").stat().st_mode & 0o777 == 0o600
    piped = subprocess.check_output([BUILD / "corewalk", "export", "--store", store.path,
                                     full["id"], "-o", "-"])
    assert piped == core
    assert "slim" in store.run("export", "-o", tmp_path / "slim").stderr
    assert functions(report(tmp_path / "slim", program)) == functions(report(packed, program))


@pytest.mark.parametrize("setting", ["full", "slim"])
@pytest.mark.parametrize("length", [0, 100, 1000, 24000])
def test_a_cut_stream_is_recorded_and_not_kept(store: Store, setting: str, length: int) -> None:
    log = store.collect(plain_core()[:length], f"core = {setting}", u=1000)
    (crash,) = store.list()
    assert (crash["core"], crash["signal"], crash["root_only"]) == ("none", "SIGSEGV", True)
    assert crash["id"] in log and crash["state"] != "pending"
    analysis = json.loads(store.run("show", "--json").stdout)
    assert {"not_analyzed", "core_truncated"} & set(warning_codes(analysis))
    assert not list(store.path.rglob("*.partial"))


def test_damaged_headers_never_lose_the_record(store: Store) -> None:
    generator = random.Random(1)
    for _ in range(25):
        core = bytearray(plain_core())
        for _ in range(4):
            core[generator.randrange(generator.choice([128, 1500]))] = generator.randrange(256)
        store.collect(bytes(core), f"core = {generator.choice(['full', 'slim'])}",
                      "crash_loop = unlimited")
    assert [crash["state"] != "pending" for crash in store.list()] == [True] * 25


@pytest.mark.plain_build
@pytest.mark.parametrize("call", ["mkdirat", "renameat", "fsync", "unlinkat"])
def test_the_store_is_consistent_wherever_the_collector_is_killed(tmp_path: Path,
                                                                  call: str) -> None:
    need("strace")
    core = plain_core()
    for number in itertools.count(1):
        store = Store(tmp_path / f"store{number}")
        result = run("strace", "-o/dev/null", f"-einject=/^{call}:signal=KILL:when={number}",
                     *store.collector_command(), input=core.decode(errors="surrogateescape"),
                     status=None)
        if result.returncode == 0:
            break
        assert result.returncode == -9, result.stderr
        store.collect(core)
        crashes = store.list()
        assert crashes[-1]["state"] == "analyzed"
        assert len(list(store.path.glob("crashes/*/*"))) == len(crashes)
        assert not list(store.path.rglob("*.partial"))
        store.report(crashes[0]["id"])
        assert len(list(Path(crashes[0]["directory"]).glob("core*"))) <= 1
        if crashes[0]["core"] == "full":
            store.run("export", crashes[0]["id"], "-o", tmp_path / "core")
            assert (tmp_path / "core").read_bytes() == core
    assert number > 3


def test_a_crash_loop_gets_slim_cores_and_then_a_count(store: Store) -> None:
    for _ in range(5):
        store.collect(plain_core(), "crash_loop = 1", "rate_limit = 2")
    store.collect(plain_core(), "crash_loop = 1", "rate_limit = 2", u=1000)
    assert [(crash["core"], crash.get("repeats")) for crash in store.list()] == [
        ("full", None), ("slim", 3), ("full", None)]
    assert "(and 3 more)" in store.run("list").stdout


def test_the_collector_keeps_the_store_within_its_limits(store: Store, model: Json) -> None:
    add_entry(store, model, 100 * DAY)
    old = add_entry(store, model, 20 * DAY)
    store.collect(plain_core())
    assert [(each["id"] == old, each["core"]) for each in store.list()] == [
        (True, "none"), (False, "full")]
    assert store.report(old)["crash"]["signature"] == model["signature"]
    assert "vacuumed" in store.run("export", old, "-o", "-", status=1).stderr


@pytest.mark.parametrize("damage", ["open to all", "later version"])
def test_an_unusable_store_still_logs_and_delivers(store: Store, damage: str,
                                                   tmp_path: Path) -> None:
    store.collect(plain_core())
    if damage == "open to all":
        store.path.chmod(0o777)
    else:
        (store.path / "FORMAT").write_text("corewalk store 2\n")
        assert "has format 2" in store.run("list", status=1).stderr
    assert "not stored" in store.collect(plain_core(), f"json_lines = {tmp_path}/events")
    assert len(list(store.path.glob("crashes/*/*"))) == 1
    assert parse_report((tmp_path / "events").read_text())["threads"]


def test_a_shared_folder_is_not_taken_over(store: Store) -> None:
    store.path.mkdir()
    store.path.chmod(0o1777)
    assert "others than root can write" in store.collect(plain_core())
    assert store.path.stat().st_mode & 0o7777 == 0o1777 and not list(store.path.iterdir())


@pytest.mark.parametrize("text, state", [("a", "analyzed"), (r"\n", "failed"), (r"\033", "failed")])
def test_a_report_with_control_characters_is_refused(store: Store, tmp_path: Path, text: str,
                                                     state: str) -> None:
    """The worker here writes the same long line to each of its outputs."""
    worker = tmp_path / "corewalk-worker"
    worker.write_text(f"""#!/bin/bash
        for fd in {{3..30}}; do printf '{{"a": "{text}%2000s"}}\\n' >&$fd; done 2>&-; exit 0""")
    worker.chmod(0o755)
    collector, *arguments = store.collector_command()
    run(shutil.copy(collector, tmp_path), *arguments,
        input=plain_core().decode(errors="surrogateescape"))
    assert store.list()[0]["state"] == state
    assert ("no proper report" in store.run("show", "--json").stdout) == (state == "failed")


def test_json_lines_stay_whole(store: Store, tmp_path: Path) -> None:
    events = tmp_path / "events"
    events.write_text('{"cut by a power failure')
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: store.collect(plain_core(), f"json_lines = {events}"), range(8)))
    _, *lines = events.read_text().splitlines()
    assert sorted(parse_report(line)["context"]["id"] for line in lines) == [
        crash["id"] for crash in store.list()]


@pytest.mark.parametrize("kind", ["symlink", "hardlink", "fifo"])
def test_json_lines_go_to_a_plain_file_only(store: Store, tmp_path: Path, kind: str) -> None:
    events, other = tmp_path / "events", tmp_path / "other"
    other.touch()
    if kind == "fifo":
        os.mkfifo(events)
    elif kind == "symlink":
        events.symlink_to(other)
    else:
        os.link(other, events)
    assert "json_lines did not get" in store.collect(plain_core(), f"json_lines = {events}")
    assert other.read_text() == "" and store.list()[0]["state"] == "analyzed"


@pytest.mark.parametrize("kind", ["json", "text", "sentry"])
def test_the_command_reads_the_format_that_it_asks_for(store: Store, kind: str) -> None:
    start = {"json": '{"schema_ver', "text": "null pointer", "sentry": '{"event_id":'}[kind]
    log = store.collect(plain_core(), "command = /bin/sh -c 'head -c 12; exit 1'",
                        f"command_input = {kind}")
    assert len(start) == 12 and f"exited with status 1: {start.strip()}" in log


def test_a_command_that_floods_its_output_is_stopped(store: Store) -> None:
    log = store.collect(plain_core(), "command = /usr/bin/yes", "command_timeout = 1")
    assert "time limit of 1 s" in log and store.list()[0]["core"] == "full"


def test_list_filters_and_show_picks(store: Store, model: Json) -> None:
    old = add_entry(store, model, 3 * DAY, executable="/usr/bin/shop", signature="aa11")
    recent = add_entry(store, model, 3 * HOUR, 1000, executable="/opt/shop", signature="bb22")
    new = add_entry(store, model, 60, executable="/usr/bin/web", signature="aa11")
    then = time.gmtime(time.time() - 3 * DAY)
    for arguments, expected in {
        (): [old, recent, new], ("-r",): [new, recent, old], ("-1",): [new],
        ("-n", "2"): [recent, new], ("--exe", "shop"): [old, recent], ("--exe", "hop"): [],
        ("/opt/shop", "web"): [recent, new], ("--signature", "aa"): [old, new], ("60",): [new],
        (old[:15],): [old], (old[:-1],): [], ("--since", "4h", "--until", "1h ago"): [recent],
        ("--until", time.strftime("%F", then)): [old], ("--since", "yesterday"): [recent, new],
        ("--until", "now"): [old, recent, new], ("--since", "now"): [],
        ("--since", time.strftime("%FT%TZ", time.gmtime(time.time() - HOUR))): [new],
    }.items():
        found = store.list(*arguments, env={"TZ": "UTC"})
        assert [crash["id"] for crash in found] == expected, arguments
    assert f"export {recent} " in store.run("show", "shop").stdout
    assert f"export {new} " in store.run("show", "latest").stdout
    assert "no crash" in store.run("show", "mail", status=1).stderr
    assert "not a time" in store.run("list", "--since", "01/02/2024", status=2).stderr


def test_damage_to_one_entry_hides_no_other(store: Store, model: Json, tmp_path: Path) -> None:
    bad_record, bad_core = add_entry(store, model, 20), add_entry(store, model, 10)
    (store.path / "crashes/0" / bad_record / "record.json").write_text("[")
    packed = store.path / "crashes/0" / bad_core / "core.zst"
    packed.write_bytes(packed.read_bytes()[:-9])
    packed.with_name("report.txt").write_text("\x1b[2J\n")
    listed = store.run("list")
    assert bad_record in listed.stderr and bad_core in listed.stdout
    assert store.run("show").stdout.startswith("\\x1b[2J\n")
    assert "damaged" in store.run("export", "-o", tmp_path / "core", status=1).stderr
    assert not (tmp_path / "core").exists()
    assert "not a corewalk store" in Store(tmp_path).run("list", status=1).stderr


def test_vacuum_takes_the_oldest_cores_of_whoever_has_most(store: Store, model: Json,
                                                           tmp_path: Path) -> None:
    add_entry(store, model, 500, reader=1, core_kib=400)
    heavy = [add_entry(store, model, age, reader=2, core_kib=400) for age in (300, 200, 100)]
    (tmp_path / "conf").write_text("keep_free = 0")

    def vacuum(*arguments: str) -> list[tuple[str, str]]:
        lines = store.run("vacuum", "--json", "--config", tmp_path / "conf", *arguments).stdout
        return [(each["id"], each["removed"]) for each in map(json.loads, lines.splitlines())]

    assert vacuum() == []
    assert "with its unit" in store.run("vacuum", "--max-use", "500", status=2).stderr
    planned = vacuum("--max-use", "1M", "--dry-run")
    assert planned == vacuum("--max-use", "1M") == [(name, "core") for name in heavy[:2]]
    assert [crash["core"] for crash in store.list()] == ["full", "none", "none", "full"]
    (tmp_path / "conf").write_text("keep_free = 100%\nmax_crashes = 3")
    assert vacuum()[0] == (heavy[0], "crash")
    assert [crash["core"] for crash in store.list()] == ["none"] * 3
    assert len(vacuum("--max-age", "0")) == 3 and not list(store.path.glob("crashes/*/*"))


def test_large_reports_push_out_no_core_of_another_user(store: Store, model: Json,
                                                        tmp_path: Path) -> None:
    modest = add_entry(store, model, 500, reader=1, core_kib=100)
    heavy = [add_entry(store, model, age, reader=2) for age in (300, 200, 100)]
    for name in heavy:
        (store.path / "crashes/2" / name / "report.txt").write_bytes(os.urandom(350 << 10))
    (tmp_path / "conf").write_text("keep_free = 0\nmax_use = 1M")
    store.run("vacuum", "--config", tmp_path / "conf")
    assert [(each["id"], each["core"]) for each in store.list()] == [
        (modest, "full"), (heavy[1], "none"), (heavy[2], "none")]


def doctor(tmp_path: Path, text: bytes, mode: int = 0o644) -> tuple[Json, list[str]]:
    """The settings in effect, and the problems with them."""
    (tmp_path / "conf").write_bytes(text)
    (tmp_path / "conf").chmod(mode)
    if os.getegid() == 0:
        os.chown(tmp_path / "conf", -1, 1)
    result = json.loads(corewalk("doctor", "--json", "--config", "conf", "--store", "none",
                                 cwd=tmp_path, status=None).stdout)
    return result["settings"], [each["message"] for each in result["findings"]
                                if each["check"] == "settings" and each["level"] == "problem"]


def test_settings_as_people_type_them(tmp_path: Path) -> None:
    long_word = "x" * 500
    settings, problems = doctor(tmp_path, "\r\n".join([
        "\ufeffCore = SLIM   # small", "[Coredump]", "\t  MaxUse:1.5 GB;", "  max-use:1.5 GB ; ok",
        "keep_free\xa0=\xa0'10 %'", f"# {long_word} = 1", "Honour_Ulimit = True",
        'debug_dir = "/a #b"', "debug_dir=/c#d", f"command = /bin/x '{long_word} ;' \"\" a'b c'd",
    ]).encode())
    assert problems == []
    assert {"core": "slim", "max_use": "1.5 GiB", "keep_free": "10%", "honor_ulimit": "yes",
            "debug_dir": "'/a #b' /c#d", "command": f"/bin/x '{long_word} ;'  'ab cd'",
            }.items() <= settings.items()


def test_a_comment_needs_a_space_only_after_a_path(tmp_path: Path) -> None:
    settings, problems = doctor(tmp_path, b"""locals = all; note
        core='slim'#it's small
        max_age = 2d;
        debug_dir = "/a b"; note
        json_lines = /log;1#2 ; note
        command = /bin/x a;b #note""")
    assert problems == []
    assert {"locals": "all", "core": "slim", "max_age": "2d", "debug_dir": "'/a b'",
            "json_lines": "/log;1#2", "command": "/bin/x a;b"}.items() <= settings.items()


def test_a_backslash_escapes_only_a_quote(tmp_path: Path) -> None:
    for typed, words in {
        r'"say \"hi # there\"" # note': "'say \"hi # there\"'", r'\"a\" it\'s': "\"a\" it's",
        r'"{\"a\":\"\\\"\"}"': r'{"a":"\""}', r"'a\' '\"'": r'a\ \"', r'"C:\temp\"': "C:\\temp\\",
        r'"a\\" b\n\\c': r"a\\ b\n\\c",
    }.items():
        settings, problems = doctor(tmp_path, f"command = /bin/x {typed}".encode())
        assert (settings["command"], problems) == (f"/bin/x {words}", [])


def test_each_bad_line_is_named_and_changes_nothing(tmp_path: Path) -> None:
    lines = ["core = fat", "core slim", "colour = red", "max_age = 30", "max_use = 0", "= 1",
             "json_lines = log", "command = /bin/a | b", "command = /bin/a 'b", "max_workers = -1",
             "slim_budget = 1G", "max_use = 10", "max_core_size = 2048", "worker_memory = 8",
             "command = /bin/a; /bin/b > c"]
    settings, problems = doctor(tmp_path, "\n".join(lines).encode())
    assert [int(problem.split(":")[1]) for problem in problems] == list(range(1, len(lines) + 1))
    assert settings == doctor(tmp_path, b"")[0]
    assert "UTF-16" in doctor(tmp_path, "core = slim".encode("utf-16"))[1][0]


@pytest.mark.parametrize("mode", [0o646, 0o664])
def test_settings_that_others_can_write_choose_no_delivery(tmp_path: Path, mode: int) -> None:
    settings, (problem,) = doctor(tmp_path, b"core=slim\njson_lines=/a\ncommand=/b", mode=mode)
    assert (settings["core"], settings["json_lines"], settings["command"]) == ("slim", "", "")
    assert "others than root can write" in problem


def test_the_example_and_the_manuals_have_every_setting(tmp_path: Path) -> None:
    example = (ROOT / "packaging/corewalk.conf").read_text()
    defaults, _ = doctor(tmp_path, example.encode())
    shown, problems = doctor(tmp_path, re.sub(r"(?m)^#(?=\w)", "", example).encode())
    assert problems == []
    examples = re.findall(r"# An example.*\n(?:# .*\n)*#(\w+)", example)
    assert [key for key in defaults if shown[key] != defaults[key]] == examples
    assert re.findall(r"(?m)^#(\w+) =", example) == list(defaults)
    for manual in ("docs/handler.md", "packaging/man/corewalk.conf.5"):
        assert [key for key in defaults if key not in (ROOT / manual).read_text()] == []


@pytest.mark.plain_build
@pytest.mark.parametrize("prefix, programs, complaint", [
    ("a", "libexec/corewalk", None), ("a", "lib/corewalk", None), ("a", "bin", None),
    ("a", "elsewhere", "make install"), ("a b", "bin", "a space"), ("a" * 80, "bin", "too long")])
def test_install_finds_the_collector(tmp_path_factory: pytest.TempPathFactory, prefix: str,
                                     programs: str, complaint: str | None) -> None:
    root = tmp_path_factory.mktemp("p") / prefix
    for folder, name in (("bin", ""), (programs, "-collector"), (programs, "-worker")):
        (root / folder).mkdir(parents=True, exist_ok=True)
        shutil.copy(BUILD / f"corewalk{name}", root / folder)
    result = run(root / "bin/corewalk", "install", "--dry-run", "--json", status=None)
    if complaint:
        assert result.returncode == 1 and complaint in result.stderr
    elif "too long" in result.stderr:
        pytest.skip("the temporary folder's path is too long for a core_pattern")
    else:
        assert json.loads(result.stdout)["core_pattern"]["after"].startswith(
            f"|{root / programs}/corewalk-collector P=%P ")


@pytest.mark.plain_build
def test_the_collector_has_no_dwarf_reader() -> None:
    need("readelf")
    listing = run("readelf", "-dsW", PLAIN_BUILD / "corewalk-collector").stdout
    assert "slim_write" in listing
    assert not re.search(r"libdw|libelf|\bdwarf_|\bdwfl_|\bmodule_set_", listing)
