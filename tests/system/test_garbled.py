"""Cut and garbled cores and executables always end in valid output or a one-line error."""
import copy
import json
import os
import random
import re
import resource
from pathlib import Path
from typing import Literal, NamedTuple

import pytest

from support.commands import Argument, run
from support.core_image import committed_core
from support.elf_image import ElfImage, Part
from support.go import Build, go_crash, program_of
from support.goals import sample_size
from support.paths import BUILD, COREWALK, PLAIN_BUILD
from support.pythons import DEBIANS, bug_core
from support.reports import frames, parse_report, report
from support.slim import slim
from support.value_programs import core_of

SUBJECTS = ["x86_64", "aarch64", "s390x", "s390", pytest.param("glibc", marks=pytest.mark.slow)]
SANITIZED = BUILD != PLAIN_BUILD
# Processor time, since wall time depends on what else runs. The sanitizers need terabytes.
LIMITS = ({resource.RLIMIT_CPU: 30} if SANITIZED
          else {resource.RLIMIT_CPU: 5, resource.RLIMIT_AS: 1 << 30})
EDGES = (0, 1, 0x7f, 0x80, 0xff, 0xffff, 0x7fffffff, 0xffffffff, 1 << 40, 1 << 63, (1 << 64) - 1)


class Subject(NamedTuple):
    cores: list[ElfImage]  # whole, and slim
    program: ElfImage
    stack: list[Part]  # in each core, the bytes that are in use
    addresses: list[str]  # in the process
    offsets: list[str]  # in the program


def make_subject(directory: Path, core: Path, program: Path) -> Subject:
    analysis = report(core, program)
    registers = analysis["threads"][0]["registers"]
    pointer = int(next(registers[name] for name in ("rsp", "sp", "r15") if name in registers), 16)
    cores = [ElfImage(path.read_bytes()) for path in (core, slim(core, directory / "slim"))]
    stack = [next(Part(load.offset + pointer - load.address, min(load.address + load.size - pointer,
                                                                 8192))
                  for load in image.loads if 0 <= pointer - load.address < load.size)
             for image in cores]
    image = ElfImage(program.read_bytes())
    return Subject(cores, image, stack, [hex(pointer + 24), *(at["pc"] for at in frames(analysis))],
                   [hex(function.address + 4) for function in image.functions()])


def subjects_of(name: str, directory: Path) -> list[Subject]:
    if name != "glibc":
        return [make_subject(directory, *committed_core(directory, name, case))
                for case in ("demo", "values", "leaf_siginfo")]
    core = core_of("g++ -O2 -flto")
    program, packed = core.with_name("prog"), directory / "packed"
    run("objcopy", "--compress-debug-sections", program, packed)
    return [make_subject(directory, core, each) for each in (program, program, packed)]


def garble(image: ElfImage, parts: list[Part], generator: random.Random) -> bytes:
    data = bytearray(image.data)
    part = generator.choice([part for part in parts if part.size])
    if generator.random() < 0.08:
        return bytes(data[:part.offset + generator.randrange(part.size)])
    order: Literal["big", "little"] = "big" if image.order == ">" else "little"
    reach = generator.choice((part.size, part.size, min(part.size, 64)))
    for _ in range(generator.choice((1, 2, 4, 16, 1 + part.size // 64))):
        size = generator.choice((1, 1, 1, 2, 4, 8))
        at, source = (part.offset + generator.randrange(most) // size * size
                      for most in (reach, part.size))
        old, other = (int.from_bytes(data[i:i + size], order) for i in (at, source))
        new = generator.choice((
            generator.choice(EDGES), generator.getrandbits(64), other,
            old + generator.randint(-16, 16), old ^ 1 << generator.randrange(8)))
        data[at:at + size] = (new % (1 << 8 * size)).to_bytes(size, order)
    return bytes(data)


def set_limits() -> None:
    for kind, most in LIMITS.items():
        resource.setrlimit(kind, (most, most))


def check(*command: Argument) -> None:
    result = run(COREWALK, *command, status=None, preexec_fn=set_limits)
    assert result.returncode in (0, 1), result.stderr
    # libdw may die, and says so itself if that is for want of memory. Our own code may not.
    lines = [line for line in result.stderr.splitlines() if not re.search("warning: |libdw", line)]
    assert len(lines) <= 1 and all(line.startswith("corewalk: ") for line in lines), result.stderr
    assert not re.search(r"crashed \(SIG|made no progress", result.stdout + result.stderr)
    if result.returncode:
        assert lines and result.stdout == ""
    elif command[0] == "--json":
        parse_report(result.stdout, may_be_repeated=True)
    elif "--json" in command:
        assert [json.loads(line.encode()) for line in result.stdout.split("\n")[:-1]]
    else:
        assert not re.search("[\0-\10\13-\37]", result.stdout)


def play_round(subject: Subject, directory: Path, generator: random.Random) -> None:
    core, program = directory / "garbled.core", directory / "garbled"
    which = generator.randrange(len(subject.cores))
    image, elf = subject.cores[which], subject.program
    as_json: list[Argument] = ["--json", "--locals", "all", core, program]
    commands: list[list[Argument]] = [
        *[as_json] * 4, [core, program], ["--format", "sentry", core, program],
        ["explain", "--json", "--exe", program, core, *subject.addresses],
        ["heap", "--json", "--exe", program, core]]
    if generator.random() < 0.4:
        parts = [Part(0, 64), image.program_headers, *image.notes * 3, *[subject.stack[which]] * 4,
                 *generator.sample(image.loads, 2)]
        core.write_bytes(garble(image, parts, generator))
        program.write_bytes(elf.data)
        commands.append(["slim", core, "-o", directory / "out"])
    else:
        parts = [Part(0, 64), elf.program_headers, *[elf.section_headers] * 2,
                 *[elf.sections[".debug_info"]] * 5, *[elf.sections[".debug_abbrev"]] * 2,
                 *(part for name, part in elf.sections.items()
                   if re.search("debug|frame|tab|text", name))]
        core.write_bytes(image.data)
        program.write_bytes(garble(elf, parts, generator))
        offsets = generator.sample(subject.offsets, min(len(subject.offsets), 20))
        commands += [["frame", "--json", program, *offsets], ["cfi", "--json", program],
                     ["cfi", "--json", program, offsets[0]]]
    check(*generator.choice(commands))


@pytest.mark.sampled
def test_garbled_python(tmp_path: Path) -> None:
    """With no budget, the small pieces of a slim core are the frames, code objects and names."""
    whole, core = bug_core(DEBIANS, "export_report"), tmp_path / "garbled.core"
    images = [ElfImage(slim(whole, tmp_path / "slim", "--budget", budget).read_bytes())
              for budget in ("1", "16K")]
    commands: list[list[Argument]] = [["--json", "--sysroot", tmp_path, core], [core],
                                      ["slim", core, "-o", tmp_path / "out"]]
    for index in range(sample_size(8 if SANITIZED else 24, 2000)):
        generator = random.Random(f"{os.environ.get('COREWALK_SEED', '')} python {index}")
        image = copy.copy(generator.choice(images))
        for _ in range(generator.choice((2, 8, 32))):
            garbled = garble(image, [load for load in image.loads if load.size < 4096], generator)
            image.data = garbled + image.data[len(garbled):]
        core.write_bytes(image.data)
        check(*generator.choice(commands))


@pytest.mark.sampled
@pytest.mark.registry
def test_garbled_go(tmp_path: Path) -> None:
    """The program is garbled in its table of functions and in the descriptions of its types."""
    core, program = tmp_path / "garbled.core", tmp_path / "garbled"
    elf = ElfImage(program_of(Build()).read_bytes())
    images = [ElfImage(slim(go_crash(Build(), mode).core, tmp_path / "slim").read_bytes())
              for mode in ("values", "callback_fault")]
    commands: list[list[Argument]] = [["--json", "--locals", "all", core, program],
                                      ["--json", core, program], [core, program],
                                      ["slim", core, "-o", tmp_path / "out"]]
    for index in range(sample_size(4 if SANITIZED else 16, 2000)):
        generator = random.Random(f"{os.environ.get('COREWALK_SEED', '')} go {index}")
        image = copy.copy(generator.choice(images))
        for _ in range(generator.choice((1, 4, 16))):
            garbled = garble(image, image.loads, generator)
            image.data = garbled + image.data[len(garbled):]
        core.write_bytes(image.data)
        tables = [elf.sections[name] for name in (".gopclntab", ".rodata", ".typelink")]
        program.write_bytes(garble(elf, tables, generator) if index % 2 else elf.data)
        check(*generator.choice(commands))


@pytest.mark.sampled
@pytest.mark.parametrize("name", SUBJECTS)
def test_garbled_input(name: str, tmp_path: Path) -> None:
    """A failure leaves its files in tmp_path. COREWALK_SEED picks other rounds."""
    subjects, rounds = subjects_of(name, tmp_path), sample_size(40 if SANITIZED else 80, 2000)
    for index in range(rounds // 2 if name == "glibc" else rounds):
        generator = random.Random(f"{os.environ.get('COREWALK_SEED', '')} {name} {index}")
        play_round(generator.choice(subjects), tmp_path, generator)
