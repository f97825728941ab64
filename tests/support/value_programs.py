"""The programs of the value tests, each built and crashed once."""
import itertools
import random
from pathlib import Path

from support.commands import Argument
from support.crashes import shared_core
from support.paths import PROGRAMS

C_SOURCES = (PROGRAMS / "values_c.c", PROGRAMS / "values_c_other.c")
CXX_SOURCE = PROGRAMS / "values_cxx.cc"


def core_of(command: str) -> Path:
    """The core of the program for a compiler's language, built by e.g. "clang++ -O2"."""
    compiler, *flags = command.split()
    arguments: list[Argument] = [*C_SOURCES]
    if compiler == "rustc":
        arguments = [PROGRAMS / "values_rust.rs", "--edition=2018"]
    elif compiler.endswith("++"):
        arguments = [CXX_SOURCE, "-std=c++20"]
    return shared_core(*arguments, *flags, compiler=compiler)


def rust_collections_core() -> Path:
    return shared_core("values_collections.rs", "--edition=2018", "-Awarnings")


SEED = 1000
SCALAR_TYPES = ("short", "int", "unsigned", "long", "unsigned long long", "float", "double",
                "long double")


def generate_chain(seed: int, length: int, scalars: tuple[str, ...] = SCALAR_TYPES) -> str:
    """C for a chain of calls, some inlined, that ends in a crash.

    Every variable vN, and each member of one, holds SEED + N, which no compiler can foresee.
    """
    generator, numbers = random.Random(seed), itertools.count(1)
    lines = ["volatile long sink;", f"volatile int seed = {SEED};",
             "struct pair { int first; double second; };", "struct small { short first, second; };"]

    def declare(source: str, held: int) -> tuple[str, int, str, str]:
        """A declaration, its N, a value for it from a scalar that holds `held`, and a use."""
        number = next(numbers)
        kind = generator.choice((*scalars, "struct pair", "struct small"))
        value = f"{source} + {number - held}"
        if kind in scalars:
            return f"{kind} v{number}", number, f"({kind})({value})", f"v{number}"
        member = generator.choice(("first", "second"))
        return f"{kind} v{number}", number, f"({kind}){{{value}, {value}}}", f"v{number}.{member}"

    call = "*(volatile int *)8 = 1"
    for level in range(length):
        parameters = [declare("(long)seed", 0) for _ in range(generator.randint(1, 7))]
        _, held, _, source = parameters[0]
        own = [declare(f"(long){source}", held) for _ in range(generator.randint(1, 5))]
        inlining = generator.choice(("noinline", "noinline", "always_inline"))
        before, after = ("".join(f"sink = {each[3]}; " for each in parameters + own
                                 if generator.random() < chance) for chance in (0.3, 0.6))
        lines += [f"static inline __attribute__(({inlining})) void",
                  f"f{level}({', '.join(each[0] for each in parameters)}) {{",
                  *(f"{each[0]} = {each[2]};" for each in own),
                  before, call + ";", after + "sink = 0; }"]
        call = f"f{level}({', '.join(each[2] for each in parameters)})"
    return "\n".join([*lines, f"int main(void) {{ {call}; return 0; }}\n"])
