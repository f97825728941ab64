"""Expressions over the programs of the value tests, and what `corewalk print` must make of them.

A value is as support.value_checks.brief writes it. An error is the part of the expression that it
points at, and words of its message.
"""
import json
import re

from support.commands import Argument, corewalk
from support.reports import Json, validator_of_variables
from support.value_checks import brief

# In the function `pointers` of values_c.c.
C_VALUES = {
    "followed->width * followed->height": "12", "first.next.radius": "20",
    "(*followed).next->name[1]": "101 'e'", "&followed->height - &followed->width": "1",
    "*text": "99 'c'", "text + 2": "@ 'fé'", "text@3": "'caf'", "element[-1] == table[1]": "1",
    "table[1]@2 ": "{2, 3}", "table@2": "{1, 2}", "element@2": "{3, 4}",
    "*indirect@1": "{@ 'café'}",
    "element - table": "2",
    "(*row)[7]": "8",
    "sizeof table / sizeof *table": "8",
    "sizeof(struct point [3])": "12",
    "sizeof null->next->id": "4",
    "*(short (*)[2])table": "{1, 0}",
    "(enum colour)2": "BLUE",
    "(char)321": "65 'A'",
    "(uint8_t)-1": "255",
    "(const unsigned long int)-1 > 0": "1",
    "-1 < 1u": "0",
    "7 / 2.": "3.5",
    "0x10 + 010 + 0b11 + '\\n'": "37",
    "1 << 2 + 1": "8",
    "null && null->id": "0",
    "null ? null->id : -1": "-1",
    "!bad + !null": "1",
    'text == "café"': "1",
    'null == NULL': "1", "function == twice": "1", "&((struct point *)0)->y": "0x2 bad",
    "$sp <= &first": "1", "((struct opaque *)opaque)->secret": "77", "opaque->secret": "77"}

C_ERRORS = {
    "followed->widht": ("widht", "no member `widht`; it has id"), "frist": ("frist", "no variable"),
    "1 + null->next->id": ("null", "`null` is null"), "*bad": ("*bad", "nothing is mapped"),
    "1 / (followed->width - 3)": ("(followed->width - 3)", "division by zero"),
    "1 << 32": ("32", "0 to 31 bits"), "followed * 2": ("followed", "needs a number"),
    "1.5 % 2": ("1.5", "needs an integer"), "*followed + 1": ("*followed", "no number or pointer"),
    "*followed->id": ("followed->id", "no pointer"),
    "*(void *)followed": ("(void *)followed",
                          "cast it"), "(struct nothing *)followed": ("nothing", "no type"),
    "(nothing *)followed": ("nothing", "no type"), "(1 + 2": ("", "expected `)` at the end"),
    "1 2": ("2", "expected an operator"), "": ("", "expected a value"),
    "followed = 0": ("=", "`==` compares"), "twice(2)": ("twice", "be run"),
    "09": ("09", "not a number"), "99999999999999999999": ("99999999999999999999", "too large"),
    '"open': ('"open', "not closed"), "1 # 2": ("#", "no meaning"),
    "$nothing": ("$nothing", "no register"), "&1": ("1", "no address"),
    "table@-1": ("-1", "must be 0 to"), "table@99999999": ("99999999", "must be"),
    "(int)1e30": ("1e30", "out of the range"), "point": ("point", "is a type"),
    "(" * 65 + "1" + ")" * 65: ("(", "nested more than 64")}

# In the function `containers` of values_cxx.cc.
CONTAINER_VALUES = {
    "numbers[1]": "2", "rows[1][1]": "3", "many[99999]": "7", "bits[69]": "true", "array[2]": "6",
    "deque[149]": "149", "list[1]": "9", "endless[4999]": "1", "endless.size()": "5000",
    "set[4]": "9", "span[1]": "3", "words[1][0]": "116 't'", "lengthy[4]@6": "'beyond'",
    "view[0]": "98 'b'",
    'stock["kiwi"]': "7", 'prices["tea"]': "2.5", "nested[1]['a']": "0.5", "tuple[2]": "'three'",
    "variant[1]": "'second'", "pair.second": "'first'", "unique->name": "'pear'",
    "(*unique).id": "1", "unique.get() != nullptr": "true", "*shared + 1": "100", "*some": "42",
    "some.value() + 1": "43", "!nothing && !no_unique": "true", "counter + 1": "18",
    "numbers.size()": "3", "none.empty()": "true", "vector_pointer->back()": "3",
    "array.front()": "4", "some_text->size()": "5",
    'brief == "bob"': "true", "brief != *string_pointer": "false", 'with_nul == "a"': "false",
    "sizeof(std::vector<int>) == sizeof numbers": "true", "stock.front().key": "'fig'",
    "((std::vector<int> *)&numbers)->size()": "3", "1 < 2 > 0": "true"}

CONTAINER_ERRORS = {
    "numbers[3]": ("3", "its length is 3"), 'stock["lime"]': ('"lime"', "has no key"),
    "stock[1]": ("1", "cannot be compared"), "*nothing": ("nothing", "holds no value"),
    "no_unique->id": ("no_unique", "is null"), "variant[0]": ("0", "holds no element 0"),
    "list[0]@2": ("list[0]", "does not lie after it"),
    "numbers.clear()": ("clear", "no code can be run"), "none.front()": ("front", "no element 0")}

# In values_collections.rs.
RUST_VALUES = {
    'stock["kiwi"]': "7", "squares[100]": "10000", "deep[999]": "1000", "deep.len()": "1000",
    "ordered[2]": "'two'", "letters[39]": "39", "ring[0]": "2", "square.side * 2": "8",
    "(u8)257": "1"}


def printed(*arguments: Argument) -> list[Json]:
    values = [json.loads(line) for line in corewalk("print", "--json",
                                                    *arguments).stdout.splitlines()]
    for value in values:
        validator_of_variables()(value)
    return values


def check_values(expected: dict[str, str], *arguments: Argument) -> None:
    values = printed(*arguments, "--", *expected)
    assert {value["name"]: brief(value) for value in values} == expected


def check_errors(expected: dict[str, tuple[str, str]], *arguments: Argument) -> None:
    result = corewalk("print", *arguments, "--", *expected, status=1)
    found = re.findall(r"corewalk: (.*)\ncorewalk:   (.*)\ncorewalk:   ( *)(\^~*)\n", result.stderr)
    assert not result.stdout and len(found) == len(expected), result.stderr
    for (message, shown, indent, marks), (place, words) in zip(found, expected.values()):
        assert words in message and shown[len(indent):len(indent + marks)] == place, (shown,
                                                                                      message)
