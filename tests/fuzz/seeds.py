"""seeds.py DIRECTORY: makes each fuzz target's first inputs, mostly from the committed corpus."""
import json
import random
import re
import shutil
import struct
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.commands import corewalk, run
from support.core_image import committed_core
from support.crashes import build, kernel_dumps_here
from support.elf_image import ElfImage
from support.expressions import C_ERRORS, C_VALUES, CONTAINER_ERRORS, CONTAINER_VALUES, RUST_VALUES
from support.go import Build, go_crash, program_of
from support.indexed import TOOLCHAINS, indexed_program
from support.paths import ROOT
from support.pythons import DEBIANS, subject_folder
from support.value_programs import core_of, rust_collections_core

TARGETS = ("x86_64", "aarch64", "s390x", "s390", "i386", "arm", "ppc64le", "riscv64")  # fuzz_arch's
Seeds = Iterator[bytes]


def programs() -> Iterator[tuple[int, Path, ElfImage]]:
    for arch, target in enumerate(TARGETS):
        for name in ("demo", "values", "siginfo"):
            path = ROOT / "corpus" / "cores" / target / name
            yield arch, path, ElfImage(path.read_bytes())


def core(work: Path) -> Seeds:
    for target in TARGETS:
        whole, _ = committed_core(work, target)
        corewalk("slim", whole, "--budget", "1K", "-o", work / "slim")
        yield (work / "slim").read_bytes()
        image = ElfImage(whole.read_bytes())
        yield image.data[:image.notes[0].offset + image.notes[0].size]


def stream(work: Path) -> Seeds:
    yield from core(work)
    for target in TARGETS:
        yield committed_core(work, target)[0].read_bytes()


def prologue(_: Path) -> Seeds:
    for arch, _, image in programs():
        for function in image.functions():
            yield struct.pack("<BHB", arch, function.size // 8 * 4, 0) + image.bytes_of(function)


def culprit(_: Path) -> Seeds:
    """Each target as it is, and with other instructions copied over those before the fault."""
    for arch, path, image in programs():
        if path.name == "demo":
            code = image.bytes_of(image.sections[".text"])
            yield bytes([arch])
            for distance in range(0, 96, 12):
                yield bytes([arch, distance, 11]) + code[2 * distance:2 * distance + 12]


def cfi(work: Path) -> Seeds:
    forms = build(work, "cfi_forms.s", "-c", name="forms.o")
    for arch, _, image in [*programs(), (8, forms, ElfImage(forms.read_bytes()))]:
        for name, flag in ((".eh_frame", 4), (".debug_frame", 0)):
            if name in image.sections:
                yield bytes([arch + flag]) + image.bytes_of(image.sections[name])


def lines(work: Path) -> Seeds:
    old = build(work, "three_bugs.c", "-gdwarf-3", "-O2")
    for arch, _, image in [*programs(), (0, old, ElfImage(old.read_bytes()))]:
        yield (struct.pack("<BQ", arch, image.functions()[0].address + 4)
               + image.bytes_of(image.sections[".debug_line"]))


def name_tables(_: Path) -> Seeds:
    for name in ("gold", "lld", "clang"):
        image = ElfImage(indexed_program(name).read_bytes())
        strings = image.bytes_of(image.sections[".debug_str"])[:2000]
        for wanted in (b"Total", b"shop::Cart", b"missing"):
            yield (b"\0" + wanted + b"\0" + struct.pack("<H", len(strings)) + strings
                   + image.bytes_of(image.sections[TOOLCHAINS[name].section]))


def expression(_: Path) -> Seeds:
    for arch, path, _image in programs():
        listing = run("readelf", "--debug-dump=info", path).stdout
        for block in sorted(set(re.findall(r"byte block: ([0-9a-f ]+)\t\(DW_OP", listing))):
            yield bytes([arch, 8, 0, *(int(word, 16) for word in block.split())])
    # What only larger programs have: types, pieces, branches, and references to the DIE at 0x41.
    for second, first in (
            ("", "35 a8 29 36 a8 29 1b a8 31 9f"), ("", "50 93 04 9e 02 01 02 9d 09 03"),
            ("", "35 12 28 01 00 96 31 1c 12 28 f9 ff 9f"), ("31 22", "32 98 41 00 9f"),
            ("91 00", "a0 41 00 00 00 00"), ("91 00", "fd 41 00 00 00 9f"),
            ("", "a3 01 55 9f"), ("", "a4 0d 04 01 02 03 04 a9 25 9f")):
        yield bytes([0, 8, len(bytes.fromhex(second))]) + bytes.fromhex(second + first)


def sanitizer(work: Path) -> Seeds:
    source = work / "overflows.c"
    source.write_text("#include <stdlib.h>\nint main(int count, char **words) { char name[8], "
                      "other[40], *at[] = {other, name, malloc(8)}; return at[count][8]; }\n")
    program = build(work, source, "-fsanitize=address")
    for arguments in ((), ("heap",)):
        for color in ("never", "always"):
            options = {"ASAN_OPTIONS": f"symbolize=0:print_legend=0:color={color}"}
            yield run(program, *arguments, env=options, status=1).stderr.encode()
    yield (b"==1==ERROR: HWAddressSanitizer: tag-mismatch on address 0x10 at pc 0x20\n"
           b"    #0 0x20 (prog+0x20)\nMemory tags around the buggy address (one tag a granule):\n"
           b"  0x100: 00  00  7c  7c\n=>0x110: 7c [08] 00  00\n")
    yield from re.findall(rb"\d+ \d+ \d+ \d+ [ -~]+", program.read_bytes())


def stored(work: Path) -> Seeds:
    for target in TARGETS[:2]:
        text = corewalk("--json", "--locals", "none", *committed_core(work, target)).stdout
        report = json.loads(text)
        context = {"time": "2026-01-02T03:04:05Z"}
        brief = {**report, "threads": [], "context": context}
        yield f"\1{text}{json.dumps(brief, indent=1)}\n".encode()
        record = {"id": "20260102-030405-123-4711", "uid": 1000, "state": "analyzed",
                  **context, **report["process"], **report["crash"]}
        yield b"\0" + json.dumps(record).encode()
    example = (ROOT / "packaging" / "corewalk.conf").read_bytes()
    for setting in re.findall(rb"^#? *(\w+ *=.*\n)", example, re.MULTILINE):
        yield b"\2" + setting


def values(work: Path) -> Seeds:
    cores = work.parent / "cores"
    shutil.rmtree(cores, ignore_errors=True)
    cores.mkdir()
    commands = ("g++ -O0", "clang++ -O0 -stdlib=libc++", "gcc -O0", "rustc")
    with ThreadPoolExecutor() as pool:
        for command, made in zip(commands, pool.map(core_of, commands)):
            (cores / command.split()[0]).symlink_to(made.parent)
    (cores / "collections").symlink_to(rust_collections_core().parent)
    for variable in range(320):
        yield struct.pack("<HBBQ", variable, 1, 1, 0)


def question(_: Path) -> Seeds:
    """For the cores that `values` makes."""
    for text in (*C_VALUES, *C_ERRORS, *CONTAINER_VALUES, *CONTAINER_ERRORS, *RUST_VALUES):
        yield text.encode()


def python(work: Path) -> Seeds:
    folder = work.parent / "python"
    folder.mkdir(exist_ok=True)
    corewalk("slim", subject_folder(DEBIANS) / "core", "-o", folder / "debian")
    yield from (b"\0", b"\1")  # a whole analysis, in JSON and in text
    for word in range(0, 2000, 251):
        yield struct.pack("<BHBQ", 0, word, word % 4, 8)


def go(work: Path) -> Seeds:
    folder = work.parent / "go"
    folder.mkdir(exist_ok=True)
    corewalk("slim", go_crash(Build(), "values").core, "-o", folder / "core")
    shutil.copy(program_of(Build()), folder / "prog")
    for index in range(4):
        yield random.Random(index).randbytes(index * 1001)


MAKERS: tuple[Callable[[Path], Seeds], ...] = (
    core, culprit, stream, prologue, name_tables,
    cfi, lines, expression, sanitizer, stored, values, question, python)


def main(directory: Path) -> None:
    work = directory / "work"
    work.mkdir(parents=True, exist_ok=True)
    for maker in MAKERS + (go,) * bool(shutil.which("micromamba") and kernel_dumps_here()):
        seeds = list(dict.fromkeys(maker(work)))
        assert seeds, maker.__name__
        folder = directory / "seeds" / maker.__name__
        folder.mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(seeds):
            (folder / str(index)).write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
