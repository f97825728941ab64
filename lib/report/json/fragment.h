/* Pieces of JSON that are serialised once, and copied wherever they are needed. */
#pragma once

#include "report/json_stream.h"
#include "report/writer.h"

struct json_fragment {
    const char *bytes; /* NULL until it is first needed */
    size_t size;
};

/* Its length is known when it is compiled, which makes the copy a few moves. */
#define LITERAL(out, text) output_bytes(out, "" text, sizeof(text) - 1)

/* A copy that lasts for the report. */
static inline struct json_fragment json_fragment_of(const struct output *out,
                                                    const struct writer *writer)
{
    const char *bytes = out->failure ? NULL : arena_copy(writer->arena, out->bytes, out->size);
    writer->arena->failed |= !bytes;
    return bytes ? (struct json_fragment){bytes, out->size} : (struct json_fragment){"", 0};
}
