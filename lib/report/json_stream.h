/* JSON written as it is produced, with no tree in memory. json-c escapes the strings.
 *
 * `key` is a plain literal that needs no escaping, or NULL for an array's element or the top level.
 */
#pragma once

#include "base/output.h"

struct json_stream {
    struct output *out;
    bool after_value;
};

static inline void json_stream_key(struct json_stream *json, const char *key)
{
    if (json->after_value)
        output_char(json->out, ',');
    json->after_value = true;
    if (key) {
        output_char(json->out, '"');
        output_text(json->out, key);
        output_text(json->out, "\":");
    }
}

/* `bracket` is { or [. */
static inline void json_stream_open(struct json_stream *json, const char *key, char bracket)
{
    json_stream_key(json, key);
    output_char(json->out, bracket);
    json->after_value = false;
}

static inline void json_stream_close(struct json_stream *json, char bracket)
{
    output_char(json->out, bracket);
    json->after_value = true;
}

/* Ends a top-level value, so that another can follow as in JSON Lines. */
static inline void json_stream_end_line(struct json_stream *json)
{
    output_char(json->out, '\n');
    json->after_value = false;
}

/* Writes a string of any bytes, with its quotes, as valid UTF-8. */
void json_stream_quote(struct output *out, const char *bytes, size_t size);

/* An unknown field is left out: this writes nothing if `string` is NULL. */
static inline void json_stream_string(struct json_stream *json, const char *key, const char *string)
{
    if (string) {
        json_stream_key(json, key);
        json_stream_quote(json->out, string, strlen(string));
    }
}

/* A key that is data. The value that follows takes NULL for its own. */
static inline void json_stream_untrusted_key(struct json_stream *json, const char *key)
{
    json_stream_string(json, NULL, key);
    output_char(json->out, ':');
    json->after_value = false;
}

/* An address or register: "0x8". */
static inline void json_stream_hex(struct json_stream *json, const char *key, uint64_t number)
{
    json_stream_key(json, key);
    output_char(json->out, '"');
    output_hex(json->out, number);
    output_char(json->out, '"');
}

static inline void json_stream_number(struct json_stream *json, const char *key, int64_t number)
{
    json_stream_key(json, key);
    output_signed(json->out, number);
}

static inline void json_stream_bool(struct json_stream *json, const char *key, bool value)
{
    json_stream_key(json, key);
    output_text(json->out, value ? "true" : "false");
}
