"""Random programs with one planted bad pointer, index or divisor each, and a judge of accusations.

Many programs share one source file, and its first argument chooses which of them runs. Each has its
own types, a chain of pointers among decoys, a statement that uses the chain, and code around that.
"""
import itertools
import random
import re
from dataclasses import dataclass, field

from support.reports import Json

PRELUDE = """
typedef __SIZE_TYPE__ size_t;
typedef __UINTPTR_TYPE__ uintptr_t;
#ifdef __cplusplus
extern "C" {
#endif
void *calloc(size_t, size_t), *memcpy(void *, const void *, size_t);
int atoi(const char *), strcmp(const char *, const char *);
size_t strlen(const char *);
#ifdef __cplusplus
}
#endif
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
volatile long sink;
volatile uintptr_t bad_value;
volatile int small = 1;
char scratch[64];
APART void note(long value) { sink += value; }
APART long fine(long value) { return value + sink; }
APART void *fresh(size_t size) { return calloc(1, size); }
#define MAKE(place, count) ((place) = (__typeof__(place))fresh((count) * sizeof *(place)))
#define SPOIL(place) ((place) = (__typeof__(place))bad_value)
"""
# Each is bad on every target, also where the top byte of an address is ignored.
BAD_POINTERS = {"null": 0, "small_integer": 0x28, "text": 0x6867666564636260,
                "poison": 0x5a5a5a5a5a5a5a5a, "unmapped": 0x7e0012345678}
FILLERS = ["char {};", "short {};", "int {};", "long {};", "double {};", "char {}[11];",
           "long {}[3];", "void *{};", "char *{};"]
SURROUNDINGS = [
    "{}", "{}", "note(j); {}", "if (j > 0) {{ {} }} else note(7);",
    "if (small > 5) note(j); {}", "for (int k = 0; k < j; k++) {{ note(k); {} }}",
    "for (int k = 0; k < j; k++) total += fine(k); {}",
    "switch (j) {{ case 0: note(1); break; case 1: total += fine(9); break; case 2: {} break; "
    "case 3: note(5); note(6); break; case 4: total = sink; break; case 5: sink = 3; }}"]
INDEXES = {"i": 1, "j": 2}


@dataclass
class Planted:
    """What is true of one program. `spellings` has every name of the bad value, by function."""
    number: int
    kind: str = "pointer"
    look: str = ""
    expression: str = ""
    function: str = ""
    member: str = ""
    origin: str = ""
    spellings: dict[str, set[str]] = field(default_factory=dict)
    source: str = ""


def plain(expression: str) -> str:
    """One spelling for what C spells in two ways."""
    expression = re.sub(r"\(\*([^()]+)\)", r"\1[0]", expression)
    return re.sub(r"^\*(.*)", r"\1[0]", expression).replace("[0].", "->")


def with_numbers(expression: str) -> set[str]:
    """It, and the same with the values of its indexes."""
    parts = re.split(r"(?<=\[)([ij])(?=\])", expression)
    choices = [(part, str(INDEXES[part])) if part in INDEXES else (part,) for part in parts]
    return {plain("".join(choice)) for choice in itertools.product(*choices)}


class Planter:
    def __init__(self, seed: str, number: int, is_cxx: bool, divides: bool) -> None:
        self.random = random.Random(f"{seed} {number}")
        self.truth = Planted(number)
        self.suffix, self.is_cxx, self.divides = f"_{number}", is_cxx, divides
        self.types: list[str] = []
        self.filler_count = 0

    def fillers(self) -> str:
        self.filler_count += 3
        return " ".join(self.random.choice(FILLERS).format(f"f{self.filler_count + index}")
                        for index in range(self.random.randrange(4)))

    def link(self, target: str, level: int) -> tuple[str, str, str]:
        """A member that leads to `target`: its declaration, its path, and what must be made."""
        name, index = f"m{level}", self.random.choice(["i", "j", "0", "3"])
        variable = self.random.choice(["i", "j"])
        return self.random.choice([
            (f"{target} *{name};", name, ""), (f"{target} *{name};", name, ""),
            (f"{target} *decoy, *{name}, *other;", name, ""),
            (f"struct {{ {self.fillers()} {target} *to; }} {name};", f"{name}.to", ""),
            (f"{target} *{name}[4];", f"{name}[{index}]", ""),
            (f"{target} **{name};", f"{name}[{index}]", name),
            (f"struct {{ {self.fillers()} {target} *to; }} {name}[4];", f"{name}[{index}].to", ""),
            (f"struct {{ int n; {target} *to; {self.fillers()} }} *{name};",
             f"{name}[{variable}].to", name)])

    def chain(self) -> tuple[str, list[tuple[str, str]]]:
        """The root's type, and the links from it to the last struct."""
        name = f"struct last{self.suffix}"
        methods = ("APART long get() const { return count + 1; } long peek() { return count; }"
                   if self.is_cxx else "")
        self.types.append(f"{name} {{ {self.fillers()} long count; {self.fillers()} int parts; "
                          f"char *label; long (*hook)(long); long *cells; {methods} }};")
        links: list[tuple[str, str]] = []
        for level in range(self.random.choice([0, 1, 1, 2, 2, 3]), 0, -1):
            declaration, path, made = self.link(name, level)
            name = f"struct s{level}{self.suffix}"
            self.types.append(f"{name} {{ {self.fillers()} {declaration} {self.fillers()} }};")
            links.insert(0, (path, made))
        return name, links

    def use(self) -> tuple[str, str]:
        """A statement about the last struct, and its member that is bad, if it is not itself."""
        uses = [("total += @->count;", ""), ("@->count = j;", ""), ("@->count += j;", ""),
                ("if (@->count > j) note(1);", ""), ("total += @->count;", ""),
                ("total += @->hook(j);", "hook"), ("return @->hook(total);", "hook"),
                ("total += strlen(@->label);", "label"), ("total += @->cells[j];", "cells"),
                ("memcpy(scratch, @->label, 3 * small + j);", "label"),
                ("memcpy(@->label, scratch, 9 * small);", "label"),
                ("total += strcmp(scratch, @->label);", "label"),
                ("total += @->cells[far];", "far"),
                ("total += callee#(@, j);", ""), ("total += relay#(j, @);", ""),
                ("total += inlined#(@);", "")]
        uses += [("total += sink / @->parts;", "parts")] * self.divides
        uses += [("total += @->get();", ""), ("total += @->peek();", "")] * 4 * self.is_cxx
        return self.random.choice(uses)

    def spell(self, paths: list[str], cut: int, depth: int) -> list[str]:
        """The pointer after `depth` links: as the source has it, and then without its temporary."""
        whole = "->".join(paths[:depth + 1])
        return ["->".join(["held", *paths[cut + 1:depth + 1]]), whole] if 0 <= cut <= depth else [
            whole]

    def state_truth(self, statement: str, names: list[str], is_last: bool) -> None:
        truth, main = self.truth, f"bug{self.suffix}"
        truth.expression, truth.function = names[0], main
        truth.spellings = {main: {each for name in names for each in with_numbers(name)}}
        callees = {"callee": (f"callee{self.suffix}", "given"),
                   "relay": (f"callee{self.suffix}", "given"),
                   "inlined": (f"inlined{self.suffix}", "given"),
                   "get(": (f"last{self.suffix}::get", "this"),
                   "peek(": (f"last{self.suffix}::peek", "this")}
        for word, (function, name) in callees.items():
            if is_last and word in statement:
                truth.origin, truth.expression, truth.function = names[0], name, function
                truth.spellings |= {function: {name}, f"relay{self.suffix}": {"passed"}}

    def plant(self) -> Planted:
        truth, suffix = self.truth, self.suffix
        root_type, links = self.chain()
        root = self.random.choice(["root", "root", f"global{suffix}", "found", f"table{suffix}[i]"])
        paths = [root, *(path for path, _ in links)]
        statement, member = self.use()
        depth = len(links) if member or self.random.random() < .6 else self.random.randrange(
            len(paths))
        cut = self.random.randrange(1, len(paths)) if links and self.random.random() < .3 else -1
        names = [f"{name}->{member}" if member else name for name in self.spell(paths, cut, depth)]
        truth.kind = {"far": "index", "parts": "divisor"}.get(member, "pointer")
        if truth.kind == "pointer":
            truth.look = self.random.choice(["null"] * 4 + list(BAD_POINTERS))
        if not member:
            truth.member = paths[depth + 1] if depth < len(links) else "count"
        self.state_truth(statement, ["far"] if member == "far" else names, depth == len(links))
        if member == "far":
            truth.spellings[f"run{suffix}"] = {"far", f"{2**44} * small", f"{2**29} * small"}
        elif root == "root" and not depth and not member:
            truth.spellings[f"run{suffix}"] = {"made", "bad_value"}

        setup, place = ["MAKE(made, 1);"], "made"
        for path, made in links[:depth]:
            setup += [f"MAKE({place}->{made}, 4);"] * bool(made) + [f"MAKE({place}->{path}, 1);"]
            place += f"->{path}"
        if truth.kind == "pointer":
            setup.append(f"SPOIL({place}->{member});" if member else f"SPOIL({place});")
        elif member == "far":
            setup.append(f"MAKE({place}->cells, 4);")
        held = "->".join(paths[:cut + 1])
        body = statement.replace("@", self.spell(paths, cut, len(links))[0]).replace("#", suffix)
        if cut >= 0:
            body = f"{{ __typeof__({held}) held = {held}; {body} }}"
        self.write(root_type, root, " ".join(setup), self.random.choice(SURROUNDINGS).format(body))
        return truth

    def write(self, root_type: str, root: str, setup: str, body: str) -> None:
        suffix, last = self.suffix, f"struct last{self.suffix}"
        found = f"{root_type} *found = find{suffix}();" if root == "found" else ""
        names = self.truth.spellings[f"bug{suffix}"]
        names |= {name.replace("found", f"find{suffix}(...)") for name in names}
        self.truth.source = "\n".join(self.types) + f"""
{root_type} *global{suffix}, *table{suffix}[3], *hidden{suffix};
APART {root_type} *find{suffix}(void) {{ return hidden{suffix}; }}
APART long callee{suffix}({last} *given, int j) {{ return given->count * j; }}
APART long relay{suffix}(int j, {last} *passed) {{ note(j); return callee{suffix}(passed, 3) + j; }}
static inline long inlined{suffix}({last} *given) {{ return given->count; }}
APART long bug{suffix}({root_type} *spare, int i, {root_type} *root, int j, long far)
{{
    long total = spare ? 4 : 0;
    {found}
    {body}
    return total;
}}
APART void run{suffix}(void)
{{
    int i = small, j = small + 1;
    long far = (long)small << (sizeof(long) == 8 ? 44 : 29);
    {root_type} *made;
    bad_value = (uintptr_t){BAD_POINTERS.get(self.truth.look, 0):#x}ULL;
    {setup}
    global{suffix} = table{suffix}[1] = hidden{suffix} = made;
    sink = bug{suffix}(0, i, made, j, far);
}}
"""


def plant(seed: str, count: int, is_cxx: bool, divides: bool) -> tuple[str, list[Planted]]:
    """`divides` is whether the target faults on a division by zero."""
    programs = [Planter(seed, number, is_cxx, divides).plant() for number in range(count)]
    runners = ", ".join(f"run_{each.number}" for each in programs)
    return (PRELUDE + "".join(each.source for each in programs) + f"""
void (*const runners[])(void) = {{{runners}}};
int main(int count, char **words) {{ runners[atoi(words[count - 1])](); }}
""", programs)


def is_spelling(truth: Planted, named: Json) -> bool:
    """An index that is not known is written as three dots."""
    pattern = re.escape(plain(named["expression"])).replace(re.escape("[...]"), r"\[\w\]")
    return any(re.fullmatch(pattern, each) for each in truth.spellings.get(named["function"], ()))


def judge(truth: Planted, crash: Json, word_mask: int) -> str:
    """The source's own spelling is "exact", and another name of the very same value "right"."""
    culprit = crash.get("culprit", {})
    value = hex(BAD_POINTERS[truth.look] & word_mask) if truth.look else None
    if "expression" not in culprit:
        return "silent"
    is_true = (is_spelling(truth, culprit) and is_spelling(truth, culprit.get("origin", culprit))
               and culprit["kind"] == truth.kind and value in (None, culprit["value"])
               and culprit.get("looks_like", "") == truth.look
               and ("member" not in culprit or any(
                   each == plain(culprit["member"]) or each.startswith(culprit["member"] + "[")
                   or each.startswith(culprit["member"] + "->")
                   for each in with_numbers(truth.member))))
    if not is_true:
        return "wrong"
    if "[...]" in culprit["expression"]:
        return "partial"
    is_exact = (plain(culprit["expression"]), culprit["function"]) == (plain(truth.expression),
                                                                       truth.function)
    return "exact" if is_exact else "right"
