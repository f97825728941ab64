"""One program, indexed by each toolchain that can write .gdb_index or .debug_names."""
from pathlib import Path
from typing import NamedTuple

from support.commands import need, run
from support.crashes import crash
from support.shared import made_once

# `filler` comes before `shop`, and is large enough that reading it leaves an entry in the cache.
SOURCES = {
    "main": """
        namespace shop { extern int declared; struct Hidden; extern Hidden *hidden; }
        int main() { shop::Hidden *volatile own = shop::hidden; return *(volatile int *)0 +
                     shop::declared + !own; }""",
    "filler": f"""
        enum Wide {{ {", ".join(f"{'n' * 3000}{i}" for i in range(100))} }} wide;
        static int twice __attribute__((used)) = 1;
        extern int table[];
        int first() {{ return table[0]; }}
        int overloaded(int) {{ return 1; }}""",
    "shop": """
        int Total = 41, table[3] = {1, 2, 3};
        static int twice __attribute__((used)) = 2;
        int overloaded(char) { return 2; }
        namespace shop {
        struct Cart { long items[5]; struct Line { short n; } line; static const int LIMIT = 9; };
        struct Hidden { int secret; } only = {77}, *hidden = &only;
        enum Colour { RED, GREEN } colour = GREEN;
        Cart cart;
        int declared = 5, count = 6;
        }""",
    "late": "int late = 8;",
}
# These units have no tables of names, so a linker's index is partial.
PLAIN_UNITS, PLAIN_COMPILER = ("filler", "late"), "g++ -gdwarf-4 -fno-merge-debug-strings"


class Toolchain(NamedTuple):
    section: str
    compiler: str
    flags: str = ""  # that make the compiler write tables of names
    link: str = ""
    afterwards: str = ""


TOOLCHAINS = {
    "gdb": Toolchain(".gdb_index", "g++", afterwards="gdb-add-index"),
    "gdb-dwarf-5": Toolchain(".debug_names", "g++", afterwards="gdb-add-index -dwarf-5"),
    "gold": Toolchain(".gdb_index", "g++", "-gdwarf-4 -ggnu-pubnames",
                      "-fuse-ld=gold -Wl,--gdb-index"),
    "lld": Toolchain(".gdb_index", "clang++", "-ggnu-pubnames", "-fuse-ld=lld -Wl,--gdb-index"),
    "lld-split": Toolchain(".gdb_index", "clang++", "-ggnu-pubnames -gsplit-dwarf",
                           "-fuse-ld=lld -Wl,--gdb-index"),
    "clang": Toolchain(".debug_names", "clang++", "-gdwarf-5 -gpubnames"),
    "clang-compressed": Toolchain(".debug_names", "clang++", "-gdwarf-5 -gpubnames", "-gz"),
}


def objects(compiler: str, flags: str) -> list[Path]:
    def make(folder: Path) -> None:
        for name, text in SOURCES.items():
            (folder / f"{name}.cc").write_text(text)
            command = PLAIN_COMPILER if name in PLAIN_UNITS else f"{compiler} -g {flags}"
            run(*command.split(), "-c", f"{name}.cc", cwd=folder)

    folder = made_once(make, compiler, flags)
    return [folder / f"{name}.o" for name in SOURCES]


def indexed_program(name: str) -> Path:
    tools = TOOLCHAINS[name]
    need(tools.compiler, "gdb-add-index", "ld.gold", "ld.lld")

    def make(folder: Path) -> None:
        run(tools.compiler, "-o", folder / "prog", "-Wl,--build-id", *tools.link.split(),
            *objects(tools.compiler, tools.flags))
        if tools.afterwards:
            run(*tools.afterwards.split(), folder / "prog")

    return made_once(make, name) / "prog"


def indexed_core(name: str) -> Path:
    program = indexed_program(name)

    def make(folder: Path) -> None:
        crash(program).rename(folder / "core")

    return made_once(make, program) / "core"
