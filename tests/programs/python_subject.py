"""Parks a thread in each situation, writes what Python itself says of them to truth.json, and
crashes. The argument seeds the random values and lines."""
import asyncio
import collections
import ctypes
import itertools
import json
import random
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any

chance = random.Random(sys.argv[1])
gate = threading.Lock()
parked: list[int] = []
TRUTH: dict[str, Any] = {"threads": {}, "values": {}}


def park() -> None:
    parked.append(1), gate.acquire()  # type: ignore[func-returns-value]  # one line for both


class Account:
    def __init__(self, **attributes: Any) -> None:
        for name, value in attributes.items():
            setattr(self, name, value)


class Point:
    __slots__ = ("x", "y", "unset")
    x: Any
    y: Any


class Label(str):
    pass


def described(value: Any) -> Any:
    """A value's class, and its repr, text or parts."""
    inside: Any
    if isinstance(value, (bytes, bytearray)):
        inside = value.decode(errors="backslashreplace")
    elif isinstance(value, str):
        inside = str(value)
    elif isinstance(value, dict):
        inside = [[described(key), described(item)] for key, item in value.items()]
    elif isinstance(value, (list, tuple, set, frozenset)):
        inside = [described(item) for item in value]
    elif isinstance(value, (Account, Point, Exception)):
        inside = {name: described(getattr(value, name))
                  for name in ("args", "owner", "cents", "x", "y") if hasattr(value, name)}
    else:
        inside = repr(value)
    return [type(value).__name__, inside]


def random_scalar() -> Any:
    letters = chance.choice(("abc \"\n", "aé", "a€", "a\U0001f40d"))
    text = "".join(chance.choices(letters, k=chance.randrange(12)))
    return chance.choice((
        None, True, False, text, text.encode(), chance.randint(-3, 300),
        chance.choice((1, -1)) * chance.getrandbits(chance.choice((29, 31, 61, 64, 900))),
        chance.uniform(-1000, 1000), float(chance.randrange(100))))


def random_value(depth: int = 0) -> Any:
    kind = chance.choice((list, tuple, set, frozenset, dict, None, None)) if depth < 3 else None
    count = range(chance.randrange(5))
    if kind is dict:
        return {random_scalar(): random_value(depth + 1) for _ in count}
    if kind in (set, frozenset):
        return kind(random_scalar() for _ in count)
    return kind(random_value(depth + 1) for _ in count) if kind else random_scalar()


def special_values() -> dict[str, Any]:
    point, with_dict, thinned, holes = Point(), Account(cents=2), set(range(40)), {"a": 1, "b": 2}
    point.x, point.y = 1.5, Account(owner="inner")
    vars(with_dict)["owner"] = "later"
    thinned -= set(range(5, 38))
    del holes["a"]
    return {"account": Account(owner="Ada", cents=[1, 2]), "point": point, "with_dict": with_dict,
            "thinned": thinned, "holes": holes, "label": Label("naïve"), "raw": b"\xff\0x",
            "buffer": bytearray(b"abc"), "error": KeyError("missing"),
            "wide": {f"k{index}": index for index in range(190)},
            "counter": collections.Counter("aab"), "zero": 0, "huge": 10 ** 200}


def hold_values() -> None:
    values = {**special_values(), **{f"random{index}": random_value() for index in range(60)}}
    TRUTH["values"] = {name: described(value) for name, value in values.items()}
    scope = {"park": park}
    exec(f"def holder({', '.join(values)}): park()", scope)
    scope["holder"](**values)


def every_kind_of_variable(first: int, /, captured: str, *rest: int, key: int, **more: int) -> None:
    shared, deleted = 7, 8
    del deleted
    itself: list[Any] = ["loop"]
    itself.append(itself)
    long = list(range(1000))

    def closure(own: int) -> object:
        park()
        return captured, shared, own
    closure(len(long))


def in_generator() -> None:
    def produce() -> Iterator[int]:
        yield 1
        park()
        yield 2

    def relay() -> Iterator[int]:
        yield from produce()
    sum(each for each in relay())


def in_coroutine() -> None:
    async def fetch() -> None:
        await asyncio.sleep(0)
        park()

    async def serve() -> None:
        await fetch()
    asyncio.run(serve())


def in_callback() -> None:
    def compare(one: int, other: int) -> int:
        sorted([1], key=lambda _: park())  # type: ignore[arg-type,return-value]
        return one - other
    kind = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, kind(compare))


def in_class_body() -> None:
    class Eager:
        def __init__(self) -> None:
            [park() for _ in "x"]  # type: ignore[func-returns-value]

    class Body:
        size = 3
        instance = Eager()


def descend(depth: int) -> None:
    descend(depth - 1) if depth else park()


def over_random_lines() -> None:
    """Line tables have other forms for long jumps, long lines and long runs of code."""
    source = ""
    for index in range(20):
        filler = ["\n" * chance.choice((0, 1, 3, 200, 5000)) + "    x = "
                  + " + ".join(["len('')"] * chance.choice((1, 4, 90))) + "\n" for _ in range(4)]
        gap = "\n" * chance.choice((0, 0, 2, 300))
        filler.insert(chance.randrange(5), f"    (step{index + 1}({gap}*[{gap}]))\n")
        source += f"def step{index}():\n{''.join(filler)}"
    scope = {"step20": park}
    exec(compile(source, "lines.py", "exec"), scope)
    scope["step0"]()


SITUATIONS: dict[str, Callable[[], object]] = {
    "values": hold_values, "generator": in_generator, "coroutine": in_coroutine,
    "variables": lambda: every_kind_of_variable(1, "two", 3, 4, key=5, extra=6),
    "callback": in_callback, "class body": in_class_body, "recursion": lambda: descend(40),
    "línes": over_random_lines}


def write_truth() -> None:
    for thread in threading.enumerate():
        assert thread.ident
        frames = traceback.walk_stack(sys._current_frames()[thread.ident])
        mine = 1 if thread is threading.current_thread() else 0
        TRUTH["threads"][thread.name] = {"tid": thread.native_id, "frames": [
            [frame.f_code.co_name, frame.f_code.co_filename, line]
            for frame, line in itertools.islice(frames, mine, None)]}
    with open("truth.json", "w") as out:
        json.dump(TRUTH, out)


def settle(account: str, cents: int) -> None:
    write_truth(), ctypes.string_at(8, cents)  # type: ignore[func-returns-value]


gate.acquire()
threading.stack_size(1 << 20)
for count, (title, situation) in enumerate(SITUATIONS.items(), 1):
    threading.Thread(target=situation, name=title, daemon=True).start()
    while len(parked) < count:
        time.sleep(0.002)
settle("harbour", 1250)
