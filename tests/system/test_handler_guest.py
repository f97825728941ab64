"""The handler under real kernels. tests/programs/handler_scenarios.sh is what the guests do."""
import json
import re
import shutil
from pathlib import Path

import pytest

from support.commands import need, run
from support.corpus import THOROUGH
from support.guest import Guest
from support.guest_cores import QUICK_KERNEL_FOR_MANY_PROCESSES
from support.handler import Store, guest_with_handler
from support.paths import PROGRAMS
from support.reports import Json, functions, parse_report, report, shown, variable, warning_codes

pytestmark = [pytest.mark.guest, pytest.mark.plain_build]
shared_boot = pytest.mark.xdist_group("handler_guest")

SCENARIOS = ("plain slim no_core container upgraded debug_files many_files first_thread_gone "
             "set_uid two_users storm limits full_disk worker_killed worker_hangs crasher_killed "
             "worker_crashes tiny_core odd_name commands syslog no_pidfd read_only_store "
             "linked_store own_debug_files perf_map reserved hook")
UNDUMPED = b"zyxwvutsrqponmlkjihg"
OURS = "|/opt/corewalk/libexec/corewalk/corewalk-collector P=%P I=%I u=%u g=%g s=%s c=%c d=%d F=%F"
THEIRS = "|/lib/systemd/systemd-coredump %P"


class Scenario:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.store = Store(folder / "store")

    def __getitem__(self, name: str) -> str:
        return (self.folder / name).read_text()

    def status(self, name: str) -> int:
        return int(self[f"{name}.status"])

    def problems(self, name: str) -> list[str]:
        findings = json.loads(self[name])["findings"]
        return [each["message"] for each in findings if each["level"] == "problem"]


def play(machine: Guest, scenarios: str) -> Path:
    machine.add(PROGRAMS / "handler_scenarios.sh", "/scenarios")
    return machine.run(f"sh /scenarios {scenarios}", memory_mib=1024, seconds=600,
                       kernel_arguments=QUICK_KERNEL_FOR_MANY_PROCESSES).files


def add_programs_with_debug_files(machine: Guest) -> None:
    objcopy = "x86_64-linux-gnu-objcopy"
    need(objcopy, "dwz", "xz")
    folder = machine.directory
    dwz, zstd, mini, split = (
        machine.compile(f"/opt/programs/{name}", PROGRAMS / "handler_crash.c", "-pthread",
                        f"-Wl,--build-id=0x0{number}23456789abcdef", *flags)
        for number, (name, *flags) in enumerate(
            [("dwz",), ("zstd",), ("mini",), ("split", "-gsplit-dwarf", "-gz")]))
    next(split.parent.glob("*.dwo")).rename(machine.path("/opt/debug/split-handler_crash.dwo"))
    run("dwz", "-m", machine.path("/usr/lib/debug/.dwz/common"), "-M", "/usr/lib/debug/.dwz/common",
        dwz, shutil.copy(dwz, folder / "twin"))
    run(objcopy, "--only-keep-debug", "--compress-debug-sections=zlib", dwz,
        machine.path("/usr/lib/debug/.build-id/00/23456789abcdef.debug"))
    run(objcopy, "--only-keep-debug", "--compress-debug-sections=zstd", zstd,
        machine.path("/opt/debug/.build-id/01/23456789abcdef.debug"))
    run(objcopy, "--only-keep-debug", mini, folder / "symbols")
    run(objcopy, "--strip-debug", folder / "symbols")
    run("xz", folder / "symbols")
    run(objcopy, f"--add-section=.gnu_debugdata={folder}/symbols.xz", mini)
    linked = machine.compile("/opt/linked/shop", PROGRAMS / "handler_crash.c", "-pthread")
    run(objcopy, "--only-keep-debug", linked, f"{linked}.debug")
    run(objcopy, f"--add-gnu-debuglink={linked}.debug", linked)
    for program in (dwz, zstd, mini, linked):
        run(objcopy, "--strip-all", program)


@pytest.fixture(scope="module")
def machine(tmp_path_factory: pytest.TempPathFactory) -> Guest:
    machine = guest_with_handler("x86_64", tmp_path_factory.mktemp("handler"))
    folder = machine.directory
    machine.compile("/bin/tool", PROGRAMS / "handler_tool.c")
    machine.compile("/bin/jit", PROGRAMS / "unwind_jit.c")
    (folder / "library.c").write_text("void call_back(void (*function)(void)) { function(); }")
    machine.compile("/opt/library.so", folder / "library.c", "-shared", "-nostdlib")
    (folder / "tiny.c").write_text("void _start(void) { *(volatile int *)8 = 1; }")
    machine.compile("/bin/tiny", folder / "tiny.c", "-static", "-nostdlib")
    add_programs_with_debug_files(machine)
    run("chmod", "-R", "u=rwX,go=rX", machine.root)
    return machine


@pytest.fixture(scope="module")
def played(machine: Guest) -> Path:
    return play(machine, SCENARIOS)


def assert_whole(analysis: Json) -> None:
    assert functions(analysis)[:2] == ["fail_here", "fail"]
    assert analysis["crash"]["cause"] == "null_dereference"
    assert analysis["threads"][0]["stop_reason"] == "outermost"
    assert shown(analysis, "fail_here.answer") == "42"


def assert_plain(scenario: Scenario, machine: Guest) -> None:
    (crash,) = scenario.store.list()
    analysis = parse_report(scenario["shown"])
    assert_whole(analysis)
    assert analysis["crash"]["culprit"]["expression"]
    assert "disassembler_missing" not in warning_codes(analysis)  # from inside the sandbox
    assert analysis["process"]["arch"] == machine.target
    assert analysis["process"]["command_line"] == "/bin/crash untouched 16"
    assert analysis["context"] == {
        "id": crash["id"], "time": crash["time"], "host": "guest", "uid": 0,
        "cgroup": "/system.slice/shop.service", "unit": "shop.service"}
    assert (crash["executable"], crash["signal"], crash["core"], crash["signature"]) == (
        "/bin/crash", "SIGSEGV", "full", analysis["crash"]["signature"])
    (line,) = scenario["log"].splitlines()
    assert crash["id"] in line and analysis["crash"]["summary"] in line
    assert scenario.problems("doctor") == []

    entry = Path(crash["directory"])
    assert sorted(path.name for path in entry.iterdir()) == [
        "core.zst", "record.json", "report.json", "report.txt"]
    exported = scenario.folder / "exported"
    assert exported.stat().st_size > 16 << 20 > 8 * 512 * exported.stat().st_blocks
    # The core has the environment, and the reports have not.
    assert shown(report(exported, "--sysroot", machine.root),
                 "fail_here.password") == "hunter2-secret"
    assert "text" not in variable(analysis, "fail_here.password")
    for name in ("record.json", "report.json", "report.txt"):
        assert "hunter2" not in (entry / name).read_text()


@shared_boot
def test_a_plain_crash(played: Path, machine: Guest) -> None:
    assert_plain(Scenario(played / "plain"), machine)


@pytest.mark.sampled
@pytest.mark.parametrize("architecture", [
    pytest.param("arm", marks=pytest.mark.xdist_group("cross-arm")),
    *["aarch64", "s390x", "i386", "ppc64le", "riscv64"] * THOROUGH])
def test_a_plain_crash_on(architecture: str, tmp_path: Path) -> None:
    machine = guest_with_handler(architecture, tmp_path)
    if architecture == "s390x":
        narrow = Guest("s390", tmp_path)
        narrow.add_libc()
        narrow.compile("/bin/crash31", PROGRAMS / "handler_crash.c", "-pthread")
    played = play(machine, "plain slim narrow" if architecture == "s390x" else "plain slim")
    assert_plain(Scenario(played / "plain"), machine)
    assert_whole(Store(played / "slim/store").report())
    if architecture == "s390x":
        assert_whole(Store(played / "narrow/store").report())


@shared_boot
def test_a_slim_core_leaves_out_the_heap_and_what_must_not_be_dumped(played: Path) -> None:
    store = Store(played / "slim/store")
    (crash,) = store.list()
    assert crash["core"] == "slim" and crash["core_size"] < 1 << 20
    assert_whole(store.report())
    assert UNDUMPED not in (Path(crash["directory"]) / "slim.core").read_bytes()


@shared_boot
def test_no_core_no_locals_and_a_typo(played: Path) -> None:
    scenario = Scenario(played / "no_core")
    assert scenario.store.list()[0]["core"] == "none"
    assert functions(scenario.store.report())[0] == "fail_here"
    assert "variables" not in json.dumps(scenario.store.report())
    assert "/etc/corewalk.conf:3: there is no setting 'cores'" in scenario["log"]


@shared_boot
def test_a_container_with_a_deleted_executable(played: Path) -> None:
    analysis = Store(played / "container/store").report()
    assert_whole(analysis)
    assert analysis["process"]["executable"] == "/bin/tool"
    assert analysis["context"]["container_id"] == "0123456789abcdef" * 4
    assert analysis["context"]["host"] == "guest"
    (module,) = [each for each in analysis["modules"] if each["path"] == "/bin/tool"]
    assert module["deleted"] and module["status"] == "matched"


@shared_boot
@pytest.mark.parametrize("name", ["upgraded", "no_pidfd", "first_thread_gone", "many_files",
                                  "reserved"])
def test_the_files_that_were_mapped_are_used(played: Path, name: str) -> None:
    analysis = Store(played / name / "store").report()
    assert_whole(analysis)
    assert not {"module_missing", "module_mismatch"} & set(warning_codes(analysis))
    assert ("call_back" in functions(analysis)) == (name == "many_files")


@shared_boot
@pytest.mark.parametrize("name", ["dwz", "zstd", "mini", "split"])
def test_the_sandbox_takes_nothing_from_a_report(played: Path, name: str) -> None:
    scenario = Scenario(played / "debug_files")
    inside, outside = scenario.store.report(name), parse_report(scenario[name])
    assert functions(inside)[0] == "fail_here"
    if name != "mini":
        assert_whole(inside)
        # These point into the environment, which the handler's reports leave out.
        for node in [variable(analysis, path) for analysis in (inside, outside) for path in
                     ("fail_here.first_variable", "fail_here.envp", "main.envp")]:
            node.clear()
    assert inside["threads"][0].pop("name") == name
    for part in ("crash", "threads", "warnings"):
        assert inside[part] == outside[part]


@shared_boot
def test_a_debug_file_beside_the_program_is_read_if_its_user_may(played: Path) -> None:
    store = Scenario(played / "own_debug_files").store
    readable, forbidden = (store.report(each["id"]) for each in store.list())
    assert_whole(readable)
    assert readable["crash"]["signature_frames"][0] == "fail"
    assert functions(forbidden)[0] is None and "debug_file_missing" in warning_codes(forbidden)


@shared_boot
def test_only_the_processs_own_perf_map_is_saved(played: Path, machine: Guest) -> None:
    store = Scenario(played / "perf_map").store
    crashes = store.list()
    assert ["handle" in functions(store.report(each["id"])) for each in crashes] == [
        True, False, False]
    stored = Path(crashes[0]["directory"]) / "slim.core"
    assert "handle" in functions(report("--sysroot", machine.root, stored))
    assert store.report(crashes[0]["id"])["threads"][0]["name"] == "jit"


def assert_sees_nothing(scenario: Scenario, uid: int) -> None:
    assert scenario[f"list-{uid}"] == scenario[f"show-{uid}"] == scenario[f"readable-{uid}"] == ""
    assert [scenario.status(f"{name}-{uid}") for name in ("list", "show", "export")] == [0, 1, 1]


@shared_boot
def test_the_user_of_a_privileged_process_can_read_nothing(played: Path) -> None:
    scenario = Scenario(played / "set_uid")
    crashes = scenario.store.list()
    assert [(each["uid"], each["root_only"]) for each in crashes] == [(1000, True)] * 2
    assert_whole(scenario.store.report(crashes[0]["id"]))
    assert_sees_nothing(scenario, 1000)
    assert "null_dereference" in scenario["log"] and "fail_here" not in scenario["log"]


@shared_boot
def test_users_see_their_own_crashes_only(played: Path) -> None:
    scenario = Scenario(played / "two_users")
    assert json.loads(scenario["list-1000"])["id"] == scenario.store.list()[0]["id"]
    assert "fail_here" in scenario["show-1000"] and scenario.status("export-1000") == 0
    assert len(scenario["readable-1000"].splitlines()) == 4
    assert_sees_nothing(scenario, 1001)
    assert all(scenario.status(name) for name in ("others", "vacuum", "remove"))


@shared_boot
def test_each_of_100_crashes_at_once_is_recorded_or_counted(played: Path) -> None:
    scenario = Scenario(played / "storm")
    crashes = scenario.store.list()
    assert sorted(each["core"] for each in crashes) == ["full"] * 3 + ["slim"] * 9
    assert sum(each.get("repeats", 0) for each in crashes) == 88
    assert len({each["signature"] for each in crashes}) == 1
    assert len(set(re.findall(r"pid (\d+)", scenario["log"]))) == 100


@shared_boot
def test_deliveries_of_concurrent_crashes_across_a_rotation(played: Path) -> None:
    scenario = Scenario(played / "storm")
    stored = {each["id"]: (Path(each["directory"]) / "report.json").read_text()
              for each in scenario.store.list()}
    assert scenario["events.1"] and scenario["events"]
    lines = (scenario["events.1"] + scenario["events"]).splitlines(keepends=True)
    assert sorted(lines) == sorted(stored.values())
    assert {path.name: path.read_text() for path in (played / "storm/inbox").iterdir()} == stored


@shared_boot
def test_failed_deliveries_lose_nothing(played: Path) -> None:
    scenario = Scenario(played / "commands")
    assert [(each["state"], each["core"]) for each in scenario.store.list()] == [
        ("analyzed", "full")] * 2
    assert 'exited with status 3: 999 {"schema_version":1$HOME;*' in scenario["log"]
    assert "cannot open /missing/events" in scenario["log"]
    assert "/bin/sh was stopped at its time limit of 1 s" in scenario["log"]
    assert scenario["left"] == ""


@shared_boot
def test_a_core_over_a_limit_is_not_cut(played: Path) -> None:
    store = Store(played / "limits/store")
    too_large, forbidden = store.list()
    assert too_large["core"] == "slim" and "max_core_size" in too_large["core_note"]
    assert forbidden["core"] == "none" and "ulimit -c" in forbidden["core_note"]
    assert_whole(store.report())


@shared_boot
def test_a_full_disk(played: Path) -> None:
    scenario = Scenario(played / "full_disk")
    store = Store(scenario.folder / "small-store")
    nearly_full, full, *_ = crashes = store.list()
    assert "core slim" in scenario["log"].splitlines()[0]
    assert "keep_free" in nearly_full["core_note"]
    assert full["core"] == "none"
    assert_whole(store.report(full["id"]))
    # The third came when the reserve was spent too.
    assert len(crashes) == 2 and (store.path / "state/unrecorded").read_text() == "1\n"
    assert re.search(r"not stored: .*No space left.* in fail_here", scenario["log"])
    assert any("make room" in problem for problem in scenario.problems("doctor"))


@shared_boot
def test_a_read_only_store_still_bounds_the_work(played: Path) -> None:
    scenario = Scenario(played / "read_only_store")
    first, second = scenario["events"].splitlines()
    assert_whole(parse_report(first))
    assert_whole(parse_report(second))
    assert scenario["log"].count("not stored") == 2 and "command failed" not in scenario["log"]


@shared_boot
def test_a_link_to_a_shared_folder_leaves_it_open(played: Path) -> None:
    scenario = Scenario(played / "linked_store")
    assert scenario["mode"] == "1777\n" and "others than root can write" in scenario["log"]


@shared_boot
@pytest.mark.parametrize("name, reason", [("worker_killed", "ended by signal 9"),
                                          ("worker_hangs", "time limit of 3 s")])
def test_the_core_and_a_stub_outlive_the_worker(played: Path, name: str, reason: str) -> None:
    scenario = Scenario(played / name)
    (crash,) = scenario.store.list()
    assert (crash["state"], crash["core"]) == ("failed", "full")
    (warning,) = scenario.store.report()["warnings"]
    assert warning["code"] == "not_analyzed" and reason in warning["message"]
    assert reason in scenario["log"] and reason in scenario.store.run("show").stdout


@shared_boot
def test_a_crashed_analysis_is_repeated(played: Path) -> None:
    store = Scenario(played / "worker_crashes").store
    assert [crash["state"] for crash in store.list()] == ["analyzed"]
    analysis = json.loads(store.run("show", "--json", may_be_repeated=True).stdout)
    assert "analysis_repeated" in warning_codes(analysis) and analysis["threads"][0]["frames"]


@shared_boot
def test_the_worker_has_no_privileges(played: Path) -> None:
    scenario = Scenario(played / "worker_killed")
    status = dict(re.findall(r"(\w+):\s*?(.*)", scenario["status"]))
    assert status["Uid"].split() == status["Gid"].split() == ["999"] * 4
    assert (status["Groups"].split(), int(status["CapPrm"], 16)) == ([], 0)
    assert (int(status["NoNewPrivs"]), int(status["Seccomp"])) == (1, 2)
    assert re.search(rf"address space +{8 << 30} ", scenario["limits"])
    assert re.search(r"core file size +1 ", scenario["limits"])
    assert scenario.status("peek") != 0


@shared_boot
def test_a_crasher_killed_during_its_dump_keeps_a_slim_core(played: Path) -> None:
    store = Store(played / "crasher_killed/store")
    (crash,) = store.list()
    assert crash["core"] == "slim" and "killed" in crash["core_note"]
    assert not list(store.path.rglob("*.partial"))
    assert_whole(store.report())


@shared_boot
def test_a_tiny_core_whose_process_is_already_gone(played: Path, machine: Guest) -> None:
    store = Store(played / "tiny_core/store")
    assert [(each["executable"], each["core"]) for each in store.list()] == [
        ("/bin/tiny", "full"), ("/bin/tiny", "slim")]
    for crash in store.list():
        assert store.report(crash["id"])["crash"]["address"] == "0x8"
        store.run("export", crash["id"], "-o", played / "tiny")
        assert (played / "tiny").stat().st_size < 64 << 10
        assert "process_gone" in warning_codes(store.report(crash["id"]))
        assert functions(report(played / "tiny", "--sysroot", machine.root))[0] == "_start"


@shared_boot
def test_an_odd_name_stays_text(played: Path) -> None:
    scenario = Scenario(played / "odd_name")
    (crash,) = scenario.store.list()
    assert (crash["executable"], crash["uid"]) == ('/tmp/d=1 u=5 %p\n"\x1b[2J\\xff (x)', 0)
    assert_whole(scenario.store.report())
    assert len(scenario["list"].splitlines()) == 2 and len(scenario["log"].splitlines()) == 1
    assert "\x1b" not in scenario["list"] + scenario["show"] + scenario["log"]


@shared_boot
def test_syslog_is_preferred(played: Path) -> None:
    scenario = Scenario(played / "syslog")
    assert re.search(rf"daemon.warn corewalk\[\d+\]: crash {scenario.store.list()[0]['id']}",
                     scenario["messages"])
    assert scenario["log"] == ""


@shared_boot
def test_install_and_uninstall(played: Path) -> None:
    scenario = Scenario(played / "hook")
    assert scenario["untouched"] == scenario["uninstalled"] == f"{THEIRS}\n16\n"
    assert scenario["installed"] == scenario["rebooted"] == f"{OURS}\n512\n"
    assert f"in place of {THEIRS}" in scenario["install"] and OURS in scenario["dry-run"]
    assert scenario.status("as-user") == scenario.status("exposed") == 1
    assert "every user can write /opt/corewalk/libexec/corewalk," in scenario["exposed.errors"]
    assert not any(scenario.status(name) for name in (
        "dry-run", "install", "install-again", "uninstall", "uninstall-again"))
    assert scenario["files"].split() == ["99-other.conf", "zzz.conf"]
    assert scenario["taken-over"].startswith("taken-over\n")


@shared_boot
def test_doctor_sees_what_would_win_at_boot(played: Path) -> None:
    scenario = Scenario(played / "hook")
    assert scenario.problems("doctor") == scenario.problems("doctor-masked") == []
    later_file, service = scenario.problems("doctor-rivals")
    assert "/usr/lib/sysctl.d/zzz.conf" in later_file and "apport" in service
    assert (scenario.status("doctor"), scenario.status("doctor-rivals")) == (0, 1)
