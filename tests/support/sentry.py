"""Getting Sentry events, always checked against the rules of Sentry's protocol."""
import functools
import gzip
import json
import uuid
from typing import Any

import fastjsonschema

from support.commands import Argument, corewalk
from support.reports import Json

SIZE_LIMIT = 200_000
FRAME_LIMIT = 250


def fields(*required: str, **properties: Json) -> Json:
    return {"type": "object", "required": list(required), "properties": properties,
            "additionalProperties": False}


def each(item: Json, **rules: int) -> Json:
    return {"type": "array", "items": item, **rules}


def any_keys(value: Json) -> Json:
    return {"type": "object", "additionalProperties": value}


def matching(pattern: str) -> Json:
    return {"type": "string", "pattern": f"^{pattern}$"}


TEXT, FLAG, OBJECT = {"type": "string"}, {"type": "boolean"}, {"type": "object"}
COUNT, ADDRESS = {"type": "integer", "minimum": 0}, matching("0x[0-9a-f]{1,16}")

# The fields that we write, with the types and required keys that Sentry's relay/event.schema.json
# gives them. Look a new field up there before adding it here. It lacks `trust` and `data`,
# which Relay passes on to the processing in sentry/lang/native.
FRAME = fields(platform={"const": "python"},
               instruction_addr=ADDRESS, image_addr=ADDRESS, function=TEXT, symbol=TEXT,
               package=TEXT, filename=TEXT, abs_path=TEXT, lineno=COUNT, colno=COUNT, in_app=FLAG,
               vars=OBJECT, data=fields(symbolicator_status={"const": "symbolicated"}),
               trust={"enum": ["scan", "fp"]})
STACK = fields("frames", frames=each(FRAME, minItems=1, maxItems=FRAME_LIMIT),
               registers=any_keys(ADDRESS))
SIGNAL = fields(number=COUNT, name=TEXT, code={"type": "integer"}, code_name=TEXT)
MECHANISM = fields("type", type=TEXT, handled=FLAG, synthetic=FLAG, data=OBJECT,
                   meta=fields(signal=SIGNAL))
EXCEPTION = fields("type", type=TEXT, value=TEXT, thread_id=COUNT, mechanism=MECHANISM,
                   stacktrace=STACK)
THREAD = fields(id={"anyOf": [COUNT, matching("g[0-9]+")]}, name=TEXT,
                crashed=FLAG, current=FLAG, main=FLAG, state=TEXT, stacktrace=STACK)
IMAGE = fields("type", "code_file", "debug_id", "image_addr", "image_size", type={"const": "elf"},
               code_file=TEXT, code_id=matching("[0-9a-f]+"), image_addr=ADDRESS, image_size=COUNT,
               debug_id=matching("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"), arch=TEXT)
EVENT = fields(
    "event_id", "platform", "exception", event_id=matching("[0-9a-f]{32}"), timestamp=COUNT,
    platform={"const": "native"}, level={"enum": ["fatal", "info"]}, server_name=TEXT,
    sdk=fields("name", "version", name=TEXT, version=TEXT), fingerprint=each(TEXT),
    exception=fields("values", values=each(EXCEPTION)),
    threads=fields("values", values=each(THREAD)), debug_meta=fields(images=each(IMAGE)),
    tags=any_keys(matching("[^\n]{1,199}")), extra=OBJECT,
    contexts=fields(os=fields(name=TEXT), device=fields(arch=TEXT), process=OBJECT))


@functools.cache
def validator() -> Any:
    return fastjsonschema.compile(EVENT)


def without_repeated_keys(pairs: list[tuple[str, Json]]) -> Json:
    assert len(dict(pairs)) == len(pairs)
    return dict(pairs)


def parse_event(text: str) -> Json:
    data = text.encode()
    assert data.index(b"\n") == len(data) - 1
    assert max(len(data), len(gzip.compress(data))) < SIZE_LIMIT
    found = json.loads(data, object_pairs_hook=without_repeated_keys)
    validator()(found)
    assert uuid.UUID(found["event_id"]).version == 4
    first, threads = [exception(found)["thread_id"]], found["threads"]["values"]
    assert [thread["id"] for thread in threads if thread.get("current")] == first
    crashed = [thread["id"] for thread in threads if thread["crashed"]]
    assert crashed == ([] if found["tags"]["cause"] == "snapshot" else first)
    return found


def event(*arguments: Argument, **options: Json) -> Json:
    return parse_event(corewalk("--format", "sentry", *arguments, **options).stdout)


def exception(found: Json) -> Json:
    (only,) = found["exception"]["values"]
    return only


def crashed_frames(found: Json) -> list[Json]:
    return list(exception(found)["stacktrace"]["frames"])
