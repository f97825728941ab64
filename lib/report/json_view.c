#include "report/json_view.h"

#include <ctype.h>
#include <json_tokener.h>
#include <stdlib.h>

/* Each level of a variable is an object and an array, and --max-depth goes up to 64. */
enum { DEPTH_LIMIT = 512 };

struct checker {
    const char *at;
    struct arena *arena;
    ARRAY(struct json_extent) extents;
    unsigned depth;
};

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static const char *after_space(const char *at)
{
    while (is_space(*at))
        at++;
    return at;
}

static bool take(struct checker *checker, char wanted)
{
    bool found = *checker->at == wanted;
    checker->at += found;
    return found;
}

static bool take_token(struct checker *checker, char wanted)
{
    checker->at = after_space(checker->at);
    return take(checker, wanted);
}

static bool check_escape(struct checker *checker)
{
    if (!take(checker, 'u'))
        return *checker->at && strchr("\"\\/bfnrt", *checker->at) && take(checker, *checker->at);
    for (int i = 0; i < 4; i++, checker->at++)
        if (!isxdigit((uint8_t)*checker->at))
            return false;
    return true;
}

/* From just after the opening quote. */
static bool check_string(struct checker *checker)
{
    do {
        const char *at = checker->at;
        while ((uint8_t)*at >= ' ' && *at != '"' && *at != '\\')
            at++;
        checker->at = at;
        if (take(checker, '"'))
            return true;
    } while (take(checker, '\\') && check_escape(checker));
    return false;
}

static bool check_digits(struct checker *checker)
{
    const char *start = checker->at;
    while (isdigit((uint8_t)*checker->at))
        checker->at++;
    return checker->at > start;
}

static bool check_number(struct checker *checker)
{
    take(checker, '-');
    if (!(take(checker, '0') || check_digits(checker)) ||
        (take(checker, '.') && !check_digits(checker)))
        return false;
    if (!take(checker, 'e') && !take(checker, 'E'))
        return true;
    (void)(take(checker, '+') || take(checker, '-'));
    return check_digits(checker);
}

static bool check_word(struct checker *checker, const char *word)
{
    while (*word && take(checker, *word))
        word++;
    return !*word;
}

static bool check_value(struct checker *checker);

static bool check_container(struct checker *checker, char closer)
{
    const char *start = checker->at++;
    size_t index = checker->extents.count;
    if (++checker->depth > DEPTH_LIMIT ||
        !ARRAY_PUSH(checker->arena, &checker->extents, (struct json_extent){0}))
        return false;
    for (bool is_first = true; !take_token(checker, closer); is_first = false) {
        if (!is_first && !take(checker, ','))
            return false;
        if (closer == '}' &&
            !(take_token(checker, '"') && check_string(checker) && take_token(checker, ':')))
            return false;
        if (!check_value(checker))
            return false;
    }
    checker->depth--;
    checker->extents.items[index] =
        (struct json_extent){checker->at - start, checker->extents.count - index - 1};
    return true;
}

/* On failure, `at` is the first byte that does not fit. */
static bool check_value(struct checker *checker)
{
    if (take_token(checker, '"'))
        return check_string(checker);
    char first = *checker->at;
    if (first == '{' || first == '[')
        return check_container(checker, first == '{' ? '}' : ']');
    if (first == 't' || first == 'f' || first == 'n')
        return check_word(checker, first == 't' ? "true" : first == 'f' ? "false" : "null");
    return check_number(checker);
}

enum json_verdict json_view_open(const char *text, const char *end, struct arena *arena,
                                 struct json_view *out)
{
    struct checker checker = {.at = text, .arena = arena};
    bool is_whole = check_value(&checker);
    *out = (struct json_view){is_whole ? after_space(text) : NULL, checker.extents.items};
    return is_whole                      ? JSON_WHOLE
           : checker.depth > DEPTH_LIMIT ? JSON_TOO_DEEP
           : checker.at == end           ? JSON_UNFINISHED
                                         : JSON_INVALID;
}

static const char *after_string(const char *at)
{
    for (size_t backslashes = 1; backslashes % 2;) {
        at = strchr(at + 1, '"');
        for (backslashes = 0; *(at - 1 - backslashes) == '\\';)
            backslashes++;
    }
    return at + 1;
}

size_t json_size(struct json_view value)
{
    if (!value.at)
        return 0;
    if (*value.at == '{' || *value.at == '[')
        return value.extent->size;
    const char *end = *value.at == '"' ? after_string(value.at) : value.at;
    while (*value.at != '"' && *end > ' ' && *end != ',' && *end != ']' && *end != '}')
        end++;
    return end - value.at;
}

/* An object's items are its keys and its values, by turns. */
static struct json_items items_in(struct json_view container, char opener)
{
    bool fits = container.at && *container.at == opener;
    return fits ? (struct json_items){.next = container.at + 1, container.extent + 1}
                : (struct json_items){.next = "]"};
}

struct json_items json_items_of(struct json_view array)
{
    return items_in(array, '[');
}

bool json_items_next(struct json_items *items)
{
    const char *at = after_space(items->next);
    if (*at == ']' || *at == '}')
        return false;
    at = after_space(at + (*at == ',' || *at == ':'));
    items->value = (struct json_view){at, items->next_extent};
    items->next = at + json_size(items->value);
    if ((*at == '{' || *at == '[') && items->next_extent)
        items->next_extent += 1 + items->next_extent->nested;
    return true;
}

struct json_view json_get(struct json_view object, const char *path)
{
    size_t length = strcspn(path, ".");
    for (struct json_items items = items_in(object, '{'); json_items_next(&items);) {
        const char *key = items.value.at + 1;
        bool matches = key + length + 1 == items.next && memcmp(key, path, length) == 0;
        json_items_next(&items);
        if (matches && *items.value.at != 'n')
            return path[length] ? json_get(items.value, path + length + 1) : items.value;
    }
    return (struct json_view){0};
}

struct json_view json_element(struct json_view array, size_t index)
{
    JSON_FOR_EACH (items, array)
        if (index-- == 0)
            return items.value;
    return (struct json_view){0};
}

size_t json_count(struct json_view array)
{
    size_t count = 0;
    JSON_FOR_EACH (items, array)
        count++;
    return count;
}

struct json_view json_find(struct json_view array, const char *key, struct json_view wanted)
{
    JSON_FOR_EACH (items, array)
        if (json_same(json_get(items.value, key), wanted))
            return items.value;
    return (struct json_view){0};
}

bool json_same(struct json_view one, struct json_view other)
{
    size_t size = json_size(one);
    return one.at && other.at && size == json_size(other) && memcmp(one.at, other.at, size) == 0;
}

bool json_is(struct json_view value, const char *plain)
{
    size_t length = strlen(plain);
    return value.at && *value.at == '"' && strncmp(value.at + 1, plain, length) == 0 &&
           value.at[length + 1] == '"';
}

int64_t json_integer(struct json_view value)
{
    return value.at ? strtoll(value.at, NULL, 10) : 0;
}

static const char *decode(struct json_view string, struct arena *arena, size_t *size)
{
    json_tokener *tokener = json_tokener_new();
    json_object *decoded =
        tokener ? json_tokener_parse_ex(tokener, string.at, (int)json_size(string)) : NULL;
    *size = json_object_get_string_len(decoded);
    const char *bytes = decoded ? arena_copy(arena, json_object_get_string(decoded), *size) : NULL;
    arena->failed |= !bytes;
    json_object_put(decoded);
    if (tokener)
        json_tokener_free(tokener);
    return bytes;
}

const char *json_bytes(struct json_view value, struct arena *arena, size_t *size)
{
    size_t unwanted;
    size = size ? size : &unwanted;
    *size = 0;
    if (!value.at || (*value.at != '"' && *value.at != '-' && !isdigit((uint8_t)*value.at)))
        return NULL;
    size_t quote = *value.at == '"';
    *size = json_size(value) - 2 * quote;
    return memchr(value.at + quote, '\\', *size) ? decode(value, arena, size)
                                                 : arena_copy(arena, value.at + quote, *size);
}

void json_write_compact(struct json_view value, struct output *out)
{
    const char *unwritten = value.at, *end = value.at + json_size(value);
    for (const char *at = value.at; at < end;) {
        if (!is_space(*at)) {
            at = *at == '"' ? after_string(at) : at + 1;
            continue;
        }
        output_bytes(out, unwritten, at - unwritten);
        unwritten = at = after_space(at);
    }
    output_bytes(out, unwritten, end - unwritten);
}
