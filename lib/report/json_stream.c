#include "report/json_stream.h"

#include "base/text.h"

#include <errno.h>
#include <json_object.h>
#include <limits.h>

static bool needs_no_escaping(const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = bytes[i];
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
            return false;
    }
    return true;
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
        output_bytes(out, quoted, length);
    json_object_put(string);
    arena_destroy(&scratch);
    return whole;
}

void json_stream_quote(struct output *out, const char *bytes, size_t size)
{
    if (needs_no_escaping(bytes, size)) {
        output_char(out, '"');
        output_bytes(out, bytes, size);
        output_char(out, '"');
    } else if (!escape(out, bytes, size)) {
        out->failure = ENOMEM;
    }
}
