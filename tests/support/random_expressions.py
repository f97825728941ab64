"""Random C expressions, and a program that stores what the compiler makes of each."""
import random

INTEGERS = ("char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned",
            "long", "unsigned long", "long long", "unsigned long long", "_Bool", "enum level",
            "enum sign")
LITERALS = ("0", "1", "7", "255", "3u", "5l", "9ul", "2ll", "0x7fffffff", "0x80000000",
            "2147483648", "0xffffffffffffffff", "017", "LOW", "HIGH", "BELOW", "sizeof(long)",
            "sizeof rows[1]")
PLACES = ("bits.narrow", "bits.negative", "bits.whole", "bits.almost", "cursor->count",
          "cursor[1].tag", "(*(cursor - 1)).cells[2]", "rows[3].cells[1]", "(cursor - rows)",
          "(rows - cursor)", "((char *)(cursor + 1) - (char *)rows)", "(cursor > rows)",
          "(&rows[2] == cursor)", "((unsigned char *)&cursor->count)[1]",
          "*(short *)&rows[1].count", "cursor[-1].count")
FLOATS = ("single", "twofold", "0.1", "2.5f", "1e3")
PRELUDE = """
enum level { LOW, HIGH = 200 };
enum sign { BELOW = -3, ABOVE };
struct { unsigned narrow : 5; int negative : 7; unsigned whole : 32, almost : 31; } bits
    = {29, -50, 0xfffffff0, 0x7ffffff0};
struct row { char tag; long count; short cells[3]; } rows[4]
    = {{1, 2}, {-3, 0x12345678, {4, 5, -6}}, {7, -0x1234567}, {-100, 9, {10, -11}}};
struct row *cursor = rows + 2;
float single = -1.7f;
double twofold = 1234.56789;
"""


class Expressions:
    """With -fwrapv, none has undefined behaviour. Brackets are left out at random."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.variables = [
            f"{kind} v{index} = ({kind}){self.random.getrandbits(self.random.choice((3, 64)))}ull;"
            for index, kind in enumerate(INTEGERS * 2)]

    def integer(self, depth: int) -> str:
        pick = self.random.choice
        if not depth:
            return pick((f"v{self.random.randrange(len(self.variables))}",) * 2
                        + (pick(LITERALS), pick(PLACES)))
        left, right, third = (self.integer(self.random.randrange(depth)) for _ in range(3))
        text = pick((
            *[f"{left} {pick('+ - * & | ^ < > <= >= == != && ||'.split())} {right}"] * 4,
            f"{left} {pick('/%')} ({pick('+-')}((({right}) & 15) + 2))",
            f"(({left}) {pick(('<<', '>>'))} (({right}) & 15))", f"{pick('-~!+')} {left}",
            f"({pick(INTEGERS)}){left}", f"{left} ? {right} : {third}", f"sizeof(+({left}))",
            f"(({left}) < {pick(FLOATS)})", f"(long long)((short)({left}) * {pick(FLOATS)})"))
        return f"({text})" if self.random.random() < 0.6 else text

    def any(self) -> str:
        text, pick = self.integer(self.random.randint(1, 4)), self.random.choice
        return pick((f"+({text})",) * 4 + (f"({text}) {pick('+-*/')} {pick(FLOATS)}",))


def generate_expressions(seed: int, count: int) -> tuple[str, list[str]]:
    """The program keeps the value of expression N in rN, which has its type."""
    source = Expressions(seed)
    texts = [source.any() for _ in range(count)]
    lines = [PRELUDE, *source.variables,
             *(f"__typeof__({text}) r{index};" for index, text in enumerate(texts)),
             "int main(void) {",
             *(f"r{index} = {text};" for index, text in enumerate(texts)),
             "*(volatile int *)8 = 1; return 0; }\n"]
    return "\n".join(lines), texts
