"""Abort CPython while N threads sit in deep, varied C call stacks."""
import functools
import json
import os
import pickle
import random
import re
import sys
import threading
import time
from typing import Any, Callable

Continuation = Callable[[], str]


def hook(method: str, go: Continuation) -> Any:
    return type("Hook", (), {method: lambda *_: go()})()


# Each calls `go` from inside another part of the interpreter.
THROUGH_C: list[Callable[[Continuation], Any]] = [
    lambda go: sorted([0], key=lambda _: go()),
    lambda go: list(map(lambda _: go(), [0])),
    lambda go: functools.reduce(lambda a, b: go(), ["", ""]),
    lambda go: json.dumps({"a": [{"b": object()}]}, default=lambda _: go()),
    lambda go: json.loads('[{"a": [{}]}]', object_hook=lambda _: go()),
    lambda go: re.sub("a", lambda _: go(), "a"),
    lambda go: pickle.dumps([{"k": hook("__reduce__", go)}]),
    lambda go: repr({"k": [(hook("__repr__", go),)]}),
    lambda go: "{}".format(hook("__format__", go)),
    lambda go: {hook("__hash__", go): 1},
    lambda go: hook("__getattr__", go).missing,
    lambda go: any(go() for _ in [0]),
    lambda go: eval("go()", {"go": go}),
    lambda go: functools.lru_cache(go)(),
]


def descend(chance: random.Random, depth: int, parked: threading.Barrier) -> str:
    if depth == 0:
        parked.wait()
        time.sleep(3600)
    chance.choice(THROUGH_C)(lambda: descend(chance, depth - 1, parked))
    return ""


def main(count: int) -> None:
    parked = threading.Barrier(count + 1)
    threading.stack_size(1 << 20)
    for seed in range(count):
        threading.Thread(target=descend, args=(random.Random(seed), 12, parked),
                         daemon=True).start()
    parked.wait()
    time.sleep(0.3)
    os.abort()


if __name__ == "__main__":
    main(int(sys.argv[1]))
