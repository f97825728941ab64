/* Reading a report back where its text lies.
 *
 * json-c's tree takes 13 times the size of a report, and most readers want a few fields of it. So
 * the text is only checked, and the extent of each object and array noted. json-c decodes the
 * strings that are asked for. Whatever is absent, or of another type, reads as NULL, 0 or empty. */
#pragma once

#include "base/array.h"
#include "base/output.h"

struct json_extent {
    uint32_t size;   /* in bytes */
    uint32_t nested; /* how many objects and arrays are inside */
};

/* All zeros is an absent value. */
struct json_view {
    const char *at;
    const struct json_extent *extent; /* an object's or array's */
};

enum json_verdict { JSON_WHOLE, JSON_UNFINISHED, JSON_INVALID, JSON_TOO_DEEP };

/* Checks the value that starts `text`, which is under 4 GiB and has a NUL at `end`. The view lives
 * as long as the text and the arena, whose failure makes the verdict meaningless. */
enum json_verdict json_view_open(const char *text, const char *end, struct arena *arena,
                                 struct json_view *out);

struct json_items {
    struct json_view value;
    const char *next;
    const struct json_extent *next_extent;
};

struct json_items json_items_of(struct json_view array);
bool json_items_next(struct json_items *items);
/* The body sees each element as `items.value`. */
#define JSON_FOR_EACH(items, array)                                                                \
    for (struct json_items items = json_items_of(array); json_items_next(&(items));)

/* `path` is a key, or several with dots between them. */
struct json_view json_get(struct json_view object, const char *path);
struct json_view json_element(struct json_view array, size_t index);
size_t json_count(struct json_view array);
/* The element whose member `key` is spelled as `wanted` is. */
struct json_view json_find(struct json_view array, const char *key, struct json_view wanted);

/* The length of the value's text. */
size_t json_size(struct json_view value);
bool json_same(struct json_view one, struct json_view other);
/* Whether it is this string, which must need no escaping. */
bool json_is(struct json_view value, const char *plain);
int64_t json_integer(struct json_view value);

static inline bool json_is_true(struct json_view value)
{
    return value.at && *value.at == 't';
}

/* A string's contents, which may have NULs, or a number's digits. `size` may be NULL. */
const char *json_bytes(struct json_view value, struct arena *arena, size_t *size);

static inline const char *json_text(struct json_view object, const char *path, struct arena *arena)
{
    return json_bytes(json_get(object, path), arena, NULL);
}

/* The value's text without the space between its tokens, and so on one line. */
void json_write_compact(struct json_view value, struct output *out);
