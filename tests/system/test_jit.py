"""Frames in generated code: perf maps, the GDB JIT interface, Node and a JVM."""
import random
import shutil
from pathlib import Path

import pytest

from support.causes import blamed_function
from support.commands import corewalk, need, run
from support.core_image import CoreImage
from support.crashes import build, crash, dump_with_kernel
from support.goals import sample_size
from support.paths import PROGRAMS
from support.reports import Json, frame, frames, functions, report, shown, warning_codes

SCRIPT = """function rejectOrder(id) { process.abort(); return id; }
const desk = { "take order"(id) { return rejectOrder(id) + 1; } };
desk["take order"](7);
"""
JAVA = """import java.lang.reflect.Field;
import sun.misc.Unsafe;

public class Shop {
    static Unsafe unsafe;

    static long priceAt(long address) { return unsafe.getLong(address) + 1; }
    static long total(long address) { return priceAt(address) * 2; }

    public static void main(String[] arguments) throws Exception {
        Field field = Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        unsafe = (Unsafe) field.get(null);
        long good = unsafe.allocateMemory(8), sum = 0;
        for (int i = 0; i < Integer.parseInt(arguments[0]); i++)
            sum += total(good);
        String pid = Long.toString(ProcessHandle.current().pid());
        new ProcessBuilder("jcmd", pid, "Compiler.perfmap").start().waitFor();
        System.out.println(total(8) + sum);
    }
}
"""


def generated(analysis: Json) -> list[Json]:
    return [each for each in frames(analysis) if "module" not in each]


def take_map(core: Path) -> Path:
    """Moves the map that the dead process left in /tmp to beside its core."""
    name = f"perf-{report('--locals', 'none', core)['process']['pid']}.map"
    return Path(shutil.move(Path("/tmp") / name, core.with_name(name)))


@pytest.fixture(scope="module")
def own_jit(tmp_path_factory: pytest.TempPathFactory) -> tuple[Path, int]:
    """A core with generated code on its stack, and the return address into that code."""
    core = crash(build(tmp_path_factory.mktemp("jit"), "unwind_jit.c"))
    return core, int(generated(report(core))[0]["pc"], 16)


def named_by(own_jit: tuple[Path, int], path: Path, text: str) -> Json:
    path.write_bytes(text.encode())
    return report("--perf-map", path, own_jit[0])


@pytest.mark.parametrize("name, wanted", [
    ("trace 12", {"function": "trace 12", "role": "program"}),
    ("JS:*get total /srv/my app/cart.js:12:3",
     {"function": "get total", "file": "/srv/my app/cart.js", "language": "javascript"}),
    ("LazyCompile:~ node:internal/main:1", {"function": "<anonymous>", "role": "runtime"}),
    ("long shop.Cart.total(int, java.lang.String)",
     {"function": "shop.Cart.total", "language": "java", "role": "program"}),
    ("int java.util.HashMap.size()", {"role": "runtime"}),
    ("StubRoutines (1)", {"function": "StubRoutines (1)", "role": "runtime"})])
def test_a_maps_names_are_understood(own_jit: tuple[Path, int], tmp_path: Path, name: str,
                                     wanted: Json) -> None:
    found = generated(named_by(own_jit, tmp_path / "map", f"{own_jit[1] - 4:x} 8 {name}\n"))[0]
    assert {key: found.get(key) for key in wanted} == wanted
    assert found["kind"] == "jit" and "line" not in found


@pytest.mark.sampled
def test_the_last_line_that_covers_a_call_names_it(own_jit: tuple[Path, int],
                                                   tmp_path: Path) -> None:
    """However the file was saved, and whatever else is in it."""
    core, pc = own_jit
    plain = report(core)["crash"]
    for seed in range(sample_size(10, 500)):
        generator = random.Random(seed)
        ranges = [(pc + generator.randint(-9, 3), generator.randrange(9)) for _ in range(4)]
        form = generator.choice(("{:x} {:x} {}", "0x{:016x} 0x{:016x} {}", "{:X}\t{:X}  {} "))
        lines = [form.format(start, size, f"f{i}") for i, (start, size) in enumerate(ranges)]
        lines.insert(generator.randrange(5), generator.choice(("", "# note", "1 2 " + "x" * 20000)))
        text = generator.choice(("", "\ufeff")) + generator.choice(("\n", "\r\n")).join(lines)
        analysis = named_by(own_jit, tmp_path / "map", text)
        covering = [f"f{i}" for i, (start, size) in enumerate(ranges) if start < pc <= start + size]
        assert generated(analysis)[0].get("function") == next(reversed(covering), None), text[:300]
        assert analysis["crash"]["previous_signatures"] == plain["previous_signatures"]


def test_a_map_that_is_of_no_use_is_said_to_be(own_jit: tuple[Path, int], tmp_path: Path) -> None:
    def complaint(analysis: Json) -> str:
        assert "function" not in generated(analysis)[0]
        return str(analysis["warnings"][0]["message"])
    line = f"{own_jit[1] - 4:x} 8 f\n"
    assert "own is perf-" in complaint(named_by(own_jit, tmp_path / "perf-1.map", line))
    assert "is no perf map" in complaint(named_by(own_jit, tmp_path / "map", "hello\n"))
    assert "No such file" in complaint(report("--perf-map", tmp_path / "none", own_jit[0]))
    assert "with --perf-map" in complaint(report(own_jit[0]))


def test_a_name_cannot_act_on_a_terminal(own_jit: tuple[Path, int], tmp_path: Path) -> None:
    named_by(own_jit, tmp_path / "map", f"{own_jit[1] - 4:x} 8 JS:~a\033[2J /b\033c.js:1:1\n")
    text = corewalk("--perf-map", tmp_path / "map", own_jit[0]).stdout
    assert "[2J in /b" in text and "\033" not in text


def crash_in_lli(directory: Path, kind: str, level: str) -> Path:
    need("clang", "lli")
    run("clang", "-g", level, "-S", "-emit-llvm", PROGRAMS / "jit_module.c", cwd=directory)
    return dump_with_kernel(directory, "lli", f"--jit-kind={kind}", "jit_module.ll")


@pytest.mark.slow
@pytest.mark.parametrize("kind, level", [("mcjit", "-O0"), ("orc", "-O2")])
def test_llvms_objects_give_names_lines_and_values(tmp_path: Path, kind: str, level: str) -> None:
    analysis = report(crash_in_lli(tmp_path, kind, level))
    assert [(each["function"], each["line"], each["kind"], each["trust"])
            for each in frames(analysis)[:3]] == [
        ("charge", 11, "jit", "context"), ("checkout", 17, "jit", "cfi"),
        ("main", 22, "jit", "cfi")]
    assert shown(analysis, "checkout.twice") == "42" and shown(analysis, "charge.card") == "0x0"
    assert blamed_function(analysis) == "charge" and "jit_unnamed" not in warning_codes(analysis)


@pytest.mark.slow
@pytest.mark.sampled
def test_a_garbled_object_leaves_the_stack(tmp_path: Path) -> None:
    image = CoreImage(crash_in_lli(tmp_path, "mcjit", "-O0"))
    relocatable = b"\x7fELF\2\1\1" + bytes(9) + b"\1\0"
    places = [(i, content) for i, (_, content) in enumerate(image.loads) if relocatable in content]
    assert places
    for seed in range(sample_size(3, 300)):
        generator = random.Random(seed)
        for index, content in places:
            garbled = bytearray(content)
            for _ in range(40):
                garbled[content.rindex(relocatable) + generator.randrange(4000)] ^= 0xff
            image.loads[index] = image.loads[index][0], bytes(garbled)
        output = corewalk(image.write(tmp_path / "garbled"), may_be_repeated=True).stdout
        assert "runFunction" in output


@pytest.mark.slow
def test_node_is_blamed_by_its_map_or_not_at_all(tmp_path: Path) -> None:
    need("node")
    (tmp_path / "my shop.js").write_text(SCRIPT)
    core = dump_with_kernel(tmp_path, "node", "--perf-basic-prof",
                            "--interpreted-frames-native-stack", "my shop.js")
    assert blamed_function(report(core)) != "node::Abort"
    take_map(core)
    analysis = report(core)
    assert analysis["crash"]["signature_frames"][:2] == ["rejectOrder", "take order"]
    assert blamed_function(analysis) == "rejectOrder"
    assert frame(analysis, "take order")["file"] == str(tmp_path / "my shop.js")


@pytest.mark.slow
@pytest.mark.plain_build
@pytest.mark.parametrize("calls, stack", [("30000", ["Shop.priceAt", "Shop.total"]),
                                          ("0", ["Unsafe_GetLong", "Interpreter"])])
def test_a_jvm_leads_with_the_frame_that_faulted(tmp_path: Path, calls: str,
                                                 stack: list[str]) -> None:
    """As the JVM's own error log does."""
    need("java", "javac", "jcmd")
    (tmp_path / "Shop.java").write_text(JAVA)
    run("javac", "-J-XX:TieredStopAtLevel=1", "Shop.java", cwd=tmp_path)
    core = dump_with_kernel(
        tmp_path, "java", "-Xmx16m", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=8m", "-Xbatch",
        "-XX:CompressedClassSpaceSize=4m", "-XX:CompileCommand=dontinline,Shop::*", "Shop", calls)
    take_map(core)
    analysis = report("--locals", "none", core)
    core.unlink()
    assert functions(analysis)[analysis["crash"]["frame"]:][:2] == stack
    log = next(tmp_path.glob("hs_err_pid*.log")).read_text()
    assert stack[0] in log.split("# Problematic frame:\n")[1].splitlines()[0]
