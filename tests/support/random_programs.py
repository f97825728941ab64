"""Random C programs whose variables change, for holding an optimised build against a plain one."""
import random

INTEGERS = ("signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long",
            "unsigned long")
STRUCTS = {"struct pair": ("first", "second"), "struct triple": ("first", "second", "third")}
PRELUDE = """volatile long sink, seed = 12345;
struct pair { int first; long second; };
struct triple { short first; int second; long third; };
static __attribute__((noinline)) long mix(long number) { sink = number; return number * 7 + seed; }
static __attribute__((noinline)) void touch(void *at) { __asm__("" :: "r"(at) : "memory"); }
"""


class Function:
    """Every variable has a value from its declaration on. Nothing is undefined under -fwrapv."""

    def __init__(self, generator: random.Random, name: str) -> None:
        self.random, self.name = generator, name
        self.scalars: list[str] = []
        self.names: list[str] = []
        self.parameters = [self.choose_type() for _ in range(generator.randint(1, 8))]

    def choose_type(self) -> str:
        return self.random.choice((*INTEGERS, *INTEGERS, *STRUCTS))

    def declare(self, kind: str) -> str:
        name = f"v{len(self.names)}"
        self.names.append(name)
        self.scalars += [f"{name}.{member}" for member in STRUCTS.get(kind, ())] or [name]
        return f"{kind} {name}"

    def number(self, depth: int = 2) -> str:
        pick = self.random.choice
        if not depth or self.random.random() < 0.3:
            return pick((*self.scalars, "seed", str(self.random.randint(-300, 70000))))
        left, right = self.number(depth - 1), self.number(depth - 1)
        return pick((f"({left} {pick('+-*^&|')} {right})",) * 4 + (
            f"({left} >> {self.random.randint(1, 7)})", f"({left} / {self.random.randint(2, 9)})",
            f"({left} < {right})", f"({pick(INTEGERS)}){left}", f"mix({left})"))

    def value(self, kind: str) -> str:
        parts = ", ".join(self.number(1) for _ in STRUCTS.get(kind, ()))
        return f"({kind}){{{parts}}}" if parts else self.number()

    def statement(self) -> str:
        pick = self.random.choice
        change = f"{pick(self.scalars)} {pick(('=', '+=', '^='))} {self.number()};"
        return pick((change, change, f"sink = {self.number()};", f"touch(&{pick(self.names)});",
                     f"if ({self.number(1)} & 1) {change}",
                     f"for (long turn = seed & 3; turn < 5; turn++) {change}"))

    def statements(self, most: int) -> str:
        return "\n".join(self.statement() for _ in range(self.random.randint(0, most)))

    def text(self, callee: "Function | None") -> str:
        inlining = self.random.choice(("noinline", "noinline", "always_inline"))
        lines = [f"static inline __attribute__(({inlining})) long",
                 f"{self.name}({', '.join(map(self.declare, self.parameters))}) {{"]
        for _ in range(self.random.randint(1, 5)):
            kind = self.choose_type()
            value = self.value(kind)
            lines += [f"{self.declare(kind)} = {value};", self.statements(2)]
        call = self.call(callee) if callee else "*(volatile long *)8"
        return "\n".join([*lines, f"sink = {call};", self.statements(3),
                          f"return {self.number()}; }}"])

    def call(self, callee: "Function") -> str:
        return f"{callee.name}({', '.join(map(self.value, callee.parameters))})"


def generate_program(seed: int, length: int = 30) -> str:
    """A chain of calls from f(length - 1) to f0, which crashes."""
    generator = random.Random(seed)
    chain = [Function(generator, f"f{level}") for level in range(length)]
    texts = [function.text(chain[level - 1] if level else None)
             for level, function in enumerate(chain)]
    start = Function(generator, "main").call(chain[-1])
    return "\n".join([PRELUDE, *texts, f"int main(void) {{ sink = {start}; return 0; }}\n"])
