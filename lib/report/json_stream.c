#include "report/json_stream.h"

#include "base/array.h"
#include "base/text.h"

#include <errno.h>
#include <json_object.h>
#include <limits.h>

typedef uint8_t byte_block __attribute__((vector_size(8)));

/* True or all ones, for a byte or for each byte of a block. */
#define NEEDS_ESCAPING(bytes)                                                                      \
    (((bytes) < ' ') | ((bytes) > '~') | ((bytes) == '"') | ((bytes) == '\\'))

static bool needs_no_escaping(const char *bytes, size_t size)
{
    byte_block block;
    uint64_t found = 0;
    if (size < sizeof block) {
        for (size_t i = 0; i < size; i++)
            found |= NEEDS_ESCAPING((uint8_t)bytes[i]);
        return !found;
    }
    for (size_t at = 0; at < size && !found; at += sizeof block) {
        memcpy(&block, bytes + MIN(at, size - sizeof block), sizeof block);
        found = (uint64_t)NEEDS_ESCAPING(block);
    }
    return !found;
}

/* JSON allows these, but terminals obey the C1 controls, and some readers end a line at U+0085,
 * U+2028 and U+2029. `quoted` is valid UTF-8. */
static void write_without_controls(struct output *out, const char *quoted, size_t length)
{
    const uint8_t *at = (const uint8_t *)quoted, *end = at + length, *written = at;
    for (; at < end; at++) {
        bool is_control = at[0] == 0xc2 && at[1] < 0xa0;
        if (!is_control && !(at[0] == 0xe2 && at[1] == 0x80 && (at[2] | 1) == 0xa9))
            continue;
        output_bytes(out, written, at - written);
        output_printf(out, "\\u%04x", is_control ? at[1] : 0x2000 | (at[2] & 0x3f));
        written = at + (is_control ? 2 : 3);
    }
    output_bytes(out, written, end - written);
}

static bool escape(struct output *out, const char *bytes, size_t size)
{
    struct arena scratch = {0};
    const char *valid = text_to_utf8(&scratch, bytes, &size);
    json_object *string =
        valid && size < INT_MAX / 8 ? json_object_new_string_len(valid, (int)size) : NULL;
    size_t length = 0;
    const char *quoted =
        string ? json_object_to_json_string_length(string, JSON_C_TO_STRING_NOSLASHESCAPE, &length)
               : NULL;
    /* json-c drops what it cannot allocate room for, and does not say so. */
    bool whole = quoted && length >= size + 2 && quoted[length - 1] == '"';
    if (whole)
        write_without_controls(out, quoted, length);
    json_object_put(string);
    arena_destroy(&scratch);
    return whole;
}

void json_stream_quote(struct output *out, const char *bytes, size_t size)
{
    if (!needs_no_escaping(bytes, size)) {
        if (!escape(out, bytes, size))
            out->failure = ENOMEM;
        return;
    }
    char *quoted = output_extend(out, size + 2);
    if (quoted) {
        quoted[0] = quoted[size + 1] = '"';
        memcpy(quoted + 1, bytes, size);
    }
}
