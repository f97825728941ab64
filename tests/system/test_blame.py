"""Whose frame is blamed, what reason is given, and what is on the first screen."""
import json
import re
from pathlib import Path

import pytest

from support.causes import Programs, blamed_function
from support.commands import corewalk, need, run
from support.crashes import build, crash, dump_with_kernel
from support.debuginfod_servers import Server, serving
from support.paths import PROGRAMS
from support.reports import Json, frames, functions, report, shown

pytestmark = pytest.mark.xdist_group("blame")

FLAGS = ("-std=c++20", "-D_GLIBCXX_ASSERTIONS")
BUILDS = {"gcc": ("g++", "-O2", "-D_FORTIFY_SOURCE=2"), "clang": ("clang++", "-O0")}
V0 = "-Csymbol-mangling-version=v0"


@pytest.fixture(scope="module")
def programs(tmp_path_factory: pytest.TempPathFactory) -> Programs:
    return Programs(tmp_path_factory)


def cxx(programs: Programs, name: str = "gcc") -> Path:
    compiler, *flags = BUILDS[name]
    return programs.get("blame.cc", *FLAGS, *flags, compiler=compiler)


def rust(programs: Programs, *flags: str) -> Path:
    return programs.get("blame_rust.rs", *flags)


def first_screen(core: Path, *options: str) -> str:
    return "\n".join(corewalk(*options, core).stdout.splitlines()[:24])


@pytest.mark.parametrize("name", BUILDS)
@pytest.mark.parametrize("case, function", [
    ("through_logger", "through_logger"), ("through_bail", "through_bail"),
    ("through_nothing_known", "stop_everything"), ("abort_transfer", "abort_transfer"),
    ("through_server", "through_server"), ("through_check", "stop_everything"),
    ("serve_for_ever", "serve_for_ever"), ("own_hash", "std::hash<Key>::operator()"),
    ("fortified", "fortified"), ("out_of_range", "out_of_range")])
def test_blamed_function(programs: Programs, name: str, case: str, function: str) -> None:
    analysis = programs.analyze(cxx(programs, name), case)
    assert blamed_function(analysis) == function
    assert f" in {function}" in analysis["crash"]["summary"]
    assert analysis["crash"]["signature_frames"][0] == function.replace("<Key>", "")


def test_roles(programs: Programs) -> None:
    analysis = programs.analyze(cxx(programs, "clang"), "through_logger")
    roles = {each.get("function"): (each["role"], each.get("language"))
             for each in frames(analysis)}
    assert roles["abort"][0] == roles["Logger::finish"][0] == "machinery"
    assert roles["through_logger"] == ("program", "c++") and roles["_start"][0] == "runtime"
    faulted = frames(programs.analyze(cxx(programs, "clang"), "fortified"))
    assert [each["role"] for each in faulted[:2]] == ["runtime", "program"]


def test_ignored_frames(programs: Programs) -> None:
    core = crash(cxx(programs), "through_nothing_known")
    plain, ignoring = report(core), report("--ignore-frames", "no", "--ignore-frames=stop_*", core)
    assert blamed_function(ignoring) == "through_nothing_known"
    assert ignoring["crash"]["signature_frames"] == ["through_nothing_known"]
    assert ignoring["crash"]["previous_signatures"] == plain["crash"]["previous_signatures"]
    group = json.loads(corewalk("triage", "--json", "--ignore-frames", "stop_*", core).stdout)
    assert group["signature"] == ignoring["crash"]["signature"] != plain["crash"]["signature"]


@pytest.mark.parametrize("name", BUILDS)
@pytest.mark.parametrize("case, cause, words", [
    ("out_of_range", "assertion_failed", "Assertion '__n < this->size()' failed"),
    ("nested", "uncaught_exception",
     "std::runtime_error: cannot load\ncaused by std::out_of_range: no row 7"),
    ("forbidden", "uncaught_exception", "QuotaError through noexcept"),
    ("shadow_stack", "stack_corruption", "control flow violation"),
    ("late_tag", "invalid_address", "memory tag mismatch"),
    ("guarded", "stack_overflow", "stack overflow in descend")])
def test_reason(programs: Programs, name: str, case: str, cause: str, words: str) -> None:
    found = programs.analyze(cxx(programs, name), case)["crash"]
    assert found["cause"] == cause
    assert words in found["summary"] + "\n" + found.get("message", "")
    assert ("address" in found) == (case == "guarded")


def test_errno(programs: Programs) -> None:
    core = crash(cxx(programs), "no_file")
    assert report(core)["crash"]["errno"] == "ENOENT"
    assert "errno      ENOENT (No such file or directory)" in corewalk(core).stdout


def test_a_huge_name(programs: Programs) -> None:
    core = crash(cxx(programs), "long_name")
    analysis = report(core)
    assert len(frames(analysis)[0]["linkage_name"]) > 4096
    assert re.fullmatch(r"List<1000000, .*, 1000599>::fail", frames(analysis)[0]["function"])
    assert analysis["crash"]["signature_frames"] == ["List::fail", "long_name"]
    assert max(map(len, corewalk("--no-source", core).stdout.splitlines())) < 250


def test_rust_has_one_signature_under_either_mangling(programs: Programs) -> None:
    builds = [rust(programs, "-Cpanic=abort"), rust(programs, "-Cpanic=abort", "-O", V0)]
    bugs = [["parser"], ["socket"], ["from"], ["key red", "key /etc/a.conf"]]
    signatures = [{programs.analyze(program, *words.split())["crash"]["signature"]
                   for program in builds for words in runs} for runs in bugs]
    assert [len(each) for each in signatures] == [1] * len(bugs)
    assert len(set.union(*signatures)) == len(bugs)
    own_impl = blamed_function(programs.analyze(builds[1], "from"))
    assert own_impl and "From<blame_rust::Packet>" in own_impl


@pytest.mark.parametrize("flags", [(), ("-O", V0)])
def test_panics_under_one_extern_function(programs: Programs, flags: tuple[str, ...]) -> None:
    found = [programs.analyze(rust(programs, *flags), "event", case)["crash"] for case in "17"]
    if "cannot unwind" in found[0]["message"]:  # older compilers leave a bare trap
        assert "unknown key colour" in found[0]["summary"]
        assert found[0]["signature"] != found[1]["signature"]
    else:
        assert "on_event" in found[0]["summary"]


def test_rust_out_of_memory(programs: Programs) -> None:
    found = programs.analyze(rust(programs, "-Cpanic=abort"), "reserve")["crash"]
    assert found["summary"] == ("out of memory in blame_rust::reserve: "
                                f"memory allocation of {2 << 46} bytes failed")


def test_the_first_screen_has_the_blamed_frame(programs: Programs) -> None:
    screen = first_screen(crash(rust(programs, "-Cpanic=abort"), "pick"))
    assert "wanted_row = 7" in screen and "rows[wanted_row]" in screen
    assert re.search(r"#0-\d+ .*panic_bounds_check \[machinery\]", screen)
    screen = first_screen(crash(cxx(programs, "clang"), "through_bail", "disk full"))
    assert 'why = "disk full"' in screen and "> #" in screen and "save_stage" not in screen


def test_text_is_tidy(tmp_path: Path) -> None:
    (tmp_path / "src").mkdir()
    (tmp_path / "src" / "prog.c").write_text("""
        #include <string.h>
        struct job { long id, owner, deadline, priority, attempts, queue; } job, *volatile none;
        long inner(struct job *job) { return none->id; }
        long outer(struct job *job) { return inner(job); }
        int main(int argc, char **argv) {
            memset(argv[1], ' ', strlen(argv[1]));
            return outer(&job);
        }""")
    need("gcc")
    run("gcc", "-g", "-o", "prog", "src/../src/./prog.c", cwd=tmp_path)
    core = crash(tmp_path / "prog", "x" * 2000)
    text = corewalk(core).stdout
    assert "inner at src/prog.c:4" in text and "../" not in text and "   " * 20 not in text
    assert text.count("deadline = 0") == 1 and "-> (as in #0)" in text
    assert corewalk("--no-fold", core).stdout.count("deadline = 0") == 2


def test_source_map(tmp_path: Path) -> None:
    program = build(tmp_path, "shared_code.c", f"-fdebug-prefix-map={PROGRAMS}=/build/42")
    core, line = crash(program), "/* the cents */"
    assert line not in corewalk(core).stdout
    for rule in (f"/build/42={PROGRAMS}", f"/build/42/={PROGRAMS}/"):
        assert line in corewalk("--source-map", "/other=/", "--source-map", rule, core).stdout
    assert line not in corewalk("--source-map", f"/build/4={PROGRAMS}", core).stdout
    assert "FROM=TO" in corewalk("--source-map", "/build", core, status=2).stderr


def test_source_from_debuginfod(tmp_path: Path) -> None:
    core = crash(build(tmp_path, "shared_code.c", f"-fdebug-prefix-map={PROGRAMS}=/build/42"))
    path = f"{report(core)['modules'][0]['build_id']}/source/build/42/shared_code.c"
    with serving(Server({path: (PROGRAMS / "shared_code.c").read_bytes()})) as server:
        env = {"DEBUGINFOD_URLS": server.url, "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")}
        corewalk("--json", core, env=env)
        assert not [each for each in server.requests if "/source/" in each]
        assert "/* the cents */" in corewalk(core, env=env).stdout


def line_of(words: str) -> int:
    lines = (PROGRAMS / "shared_code.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if words in line)


@pytest.mark.parametrize("compiler, linker", [("clang", "lld"), ("gcc", "gold"), ("gcc", "mold")])
def test_folded_functions(tmp_path: Path, compiler: str, linker: str) -> None:
    need(f"ld.{linker}")
    program = build(tmp_path, "shared_code.c", "-O2", "-ffunction-sections", f"-fuse-ld={linker}",
                    "-Wl,--icf=all", *["-fno-ipa-icf"] * (compiler == "gcc"), compiler=compiler)
    for words, function, line, name in (((), "cents_of", "the cents", "order"),
                                        (("age",), "age_of", "the age", "user")):
        analysis = report(crash(program, *words))
        assert functions(analysis)[:2] == [function, "main"]
        assert frames(analysis)[0].get("line") in (line_of(line), None)
        assert shown(analysis, f"{function}.{name}") == "0x0"
    unknown: Json = frames(report(crash(program, "pointer")))[0]
    assert unknown["function_candidates"] == ["age_of", "cents_of"]
    assert unknown["function"] == "age_of or cents_of" and "line" not in unknown


def test_cut_cores_are_not_one_bug(programs: Programs, tmp_path: Path) -> None:
    program = programs.get("causes.c", "-O0")
    for case in ("plain_abort", "fail_assert", "double_free"):
        whole = dump_with_kernel(program.parent, program, case).read_bytes()
        (tmp_path / f"{case}.whole").write_bytes(whole)
        (tmp_path / f"{case}.cut").write_bytes(whole[:-160_000])
    lines = corewalk("triage", "--json", tmp_path).stdout.splitlines()
    groups = [{Path(member).stem for member in json.loads(line)["members"]} for line in lines]
    assert all(len(group) == 1 for group in groups)
    assert report(tmp_path / "plain_abort.cut")["crash"]["signature_basis"]["lacks"] == "stack"


def test_too_many_locals_are_marked(tmp_path: Path) -> None:
    source = tmp_path / "prog.c"
    source.write_text("int main(void) { %s return *(volatile int *)8; }"
                      % "".join(f"int v{i};" for i in range(4100)))
    core = crash(build(tmp_path, source))
    assert frames(report(core))[0]["variables_truncated"]
    assert "more variables than corewalk's limit" in corewalk(core).stdout


def test_more_inline_levels_than_one_walk_takes(tmp_path: Path) -> None:
    source = tmp_path / "prog.c"
    inline = "static inline __attribute__((always_inline)) int"
    source.write_text(f"{inline} f0(void) {{ return *(volatile int *)8; }}\n" + "".join(
        f"{inline} f{i + 1}(void) {{ return f{i}() + 1; }}\n" for i in range(530))
        + "int main(void) { return f530(); }")
    names = functions(report("--no-fold", "--locals", "none", crash(build(tmp_path, source))))
    assert names[:532] == [f"f{i}" for i in range(531)] + ["main"]


@pytest.mark.parametrize("arguments, cause", [((), "abort"), (("glib",), "assertion_failed")])
def test_a_busy_lock_and_glib_take_no_blame(programs: Programs, arguments: tuple[str, ...],
                                            cause: str) -> None:
    program = programs.get("busy_abort.c", "-pthread", "-l:libglib-2.0.so.0")
    analysis = report(crash(program, *arguments))
    assert (analysis["crash"]["cause"], blamed_function(analysis)) == (cause, "load_config")
    assert analysis["crash"]["signature_frames"][0] == "load_config"
    assert "hang" not in analysis["crash"]
