"""Run inside gdb: write every scalar that `bt full` shows to $GDB_VALUES, a line for each frame.

A scalar is [path, kind, value]. Paths are corewalk's: members of bases and of anonymous members
are direct children, and containers are opened by libstdc++'s own pretty-printers.
$GDB_VALUES_LEFT_OUT names the functions to pass over.
"""
import collections
import importlib
import itertools
import json
import os
import re
from collections.abc import Iterator
from typing import Any

gdb: Any = importlib.import_module("gdb")  # exists only inside gdb

ELEMENT_LIMIT = 200  # gdb's default
SEQUENCES = re.compile(r"std::(__cxx11::)?(vector|list|deque|(unordered_)?(multi)?(set|map))<")
STRINGS = re.compile(r"std::(__cxx11::)?basic_string(_view)?<char,")
# Both sides show these in a shape of their own, which leaves no paths to compare.
RESHAPED = re.compile(r"std::(__\w+::)?(basic_string(_view)?|vector|list|deque|array|span|optional"
                      r"|(unordered_)?(multi)?(set|map)|(unique|shared)_ptr|tuple|variant|atomic"
                      r"|initializer_list|reference_wrapper|(priority_)?queue|stack)<")
Scalars = Iterator[tuple[list[str], str, Any]]


def members(value: Any, kind: Any) -> dict[str, Any]:
    """A derived class's members hide those of its bases."""
    found = {}
    for field in kind.fields():
        if not hasattr(field, "bitpos"):
            continue
        inner = field.type.strip_typedefs()
        try:
            if field.name and not field.is_base_class:
                found[field.name] = value[field]
            elif not RESHAPED.match(inner.tag or "") and (field.is_base_class or not field.bitsize):
                found.update(members(value[field], inner))
        except gdb.error:
            continue
    return found


def container(value: Any, name: str, path: list[str]) -> Scalars:
    printer = gdb.default_visualizer(value)
    if printer and STRINGS.match(name):
        text = printer.to_string()
        if 0 <= text.length <= ELEMENT_LIMIT:
            data = gdb.selected_inferior().read_memory(text.address, text.length)
            yield [*path, "<container>"], "text", bytes(data).hex()
    elif printer and SEQUENCES.match(name):
        is_map = "map<" in name.split("<")[0] + "<"
        for index, (_, child) in enumerate(itertools.islice(printer.children(), ELEMENT_LIMIT)):
            step = [f"[{index // 2}]", ("key", "value")[index % 2]] if is_map else [f"[{index}]"]
            yield from scalars(gdb.Value(child), [*path, "<container>", *step])


def array(value: Any, kind: Any, path: list[str]) -> Scalars:
    count = min(kind.range()[1] + 1, ELEMENT_LIMIT)
    element = kind.target().strip_typedefs()
    is_text = (element.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR) and element.sizeof == 1)
    if is_text and count > 0:
        yield path, "bytes", bytes(int(value[i]) & 255 for i in range(count)).hex()
    elif not re.search(r"wchar_t|char16_t|char32_t", str(kind.target())):
        for index in range(count):
            yield from scalars(value[index], [*path, f"[{index}]"])


def scalar(value: Any, kind: Any, path: list[str]) -> Scalars:
    shown = value.format_string(raw=True)
    if value.is_optimized_out or shown.startswith(("<synthetic", "<unavailable")):
        return
    if kind.code == gdb.TYPE_CODE_FLT:
        yield path, f"float{kind.sizeof}", shown
    elif kind.code == gdb.TYPE_CODE_ENUM:
        yield path, "enum", [int(value), {field.name.split("::")[-1]: field.enumval
                                          for field in kind.fields()}]
    elif kind.code == gdb.TYPE_CODE_PTR:
        yield path, "integer", int(value)
        if str(kind.target().strip_typedefs().unqualified()) == "char" and int(value):
            text = value.string("latin-1")[:ELEMENT_LIMIT]
            yield path, "prefix", text.encode("latin-1").hex()
    elif kind.code in (gdb.TYPE_CODE_INT, gdb.TYPE_CODE_CHAR, gdb.TYPE_CODE_BOOL):
        yield path, "integer", int(value) if kind.sizeof <= 8 else int(shown, 0)


def scalars(value: Any, path: list[str]) -> Scalars:
    try:
        kind = value.type.strip_typedefs()
        if kind.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
            # A backtrace shows the referents of variables, but only the addresses in members.
            if len(path) == 1:
                yield from scalars(value.referenced_value(), path)
        elif kind.code == gdb.TYPE_CODE_ARRAY:
            yield from array(value, kind, path)
        elif kind.code not in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
            yield from scalar(value, kind, path)
        elif RESHAPED.match(name := kind.unqualified().tag or ""):
            yield from container(value, name, path)
        else:
            for name, member in members(value, kind).items():
                yield from scalars(member, [*path, name])
    except (gdb.error, ValueError, TypeError, OverflowError, RuntimeError):
        return


def frame_scalars(frame: Any) -> Scalars:
    try:
        block = frame.block()
    except RuntimeError:
        return
    seen = set()
    while block:
        for symbol in block:
            is_constant = symbol.is_constant and symbol.type.code != gdb.TYPE_CODE_ENUM
            is_shown = symbol.is_variable or symbol.is_argument or is_constant
            if is_shown and symbol.name not in seen:
                seen.add(symbol.name)
                try:
                    yield from scalars(symbol.value(frame), [symbol.name])
                except (gdb.error, TypeError):
                    continue
        block = None if block.function else block.superblock


def thread_frames() -> Iterator[dict[str, Any]]:
    """A frame is known by its pc, by how often that came before, and by its depth of inlining."""
    visits: collections.Counter[int] = collections.Counter()
    frame, levels = gdb.newest_frame(), []
    while frame:
        levels.append(frame)
        if frame.type() != gdb.INLINE_FRAME:
            pc = frame.pc()
            for depth, level in enumerate(reversed(levels)):
                if level.name() not in os.environ["GDB_VALUES_LEFT_OUT"].split():
                    level.select()
                    yield {"key": [pc, visits[pc], depth], "function": level.name(),
                           "scalars": list(frame_scalars(level))}
            visits[pc] += 1
            levels = []
        frame = frame.older()


def main() -> None:
    with open(os.environ["GDB_VALUES"], "w") as out:
        threads = sorted(gdb.selected_inferior().threads(), key=lambda each: int(each.num))
        for thread in threads:
            thread.switch()
            for record in thread_frames():
                print(json.dumps({"tid": thread.ptid[1], **record}), file=out)


main()
