/* The keys of the settings file, their defaults and their values. */
#include "cmd/handler/settings.h"

#include "base/output.h"
#include "base/text.h"
#include "cmd/handler/settings_value.h"
#include "core/slim.h"

#include <ctype.h>
#include <inttypes.h>
#include <stddef.h>

#define GIB (UINT64_C(1) << 30)

enum kind {
    CHOICE,
    YES_NO,
    COUNT,
    SIZE,
    BUDGET,
    SHARE,
    FLOOR,
    AGE,
    TIMEOUT,
    PATH,
    PATHS,
    GLOBS,
    WORDS
};

struct key {
    const char *name;
    size_t offset;
    enum kind kind;
    const char *choices[3]; /* by the enumeration's values */
};

#define KEY(name, ...)                                                                             \
    {                                                                                              \
#name, offsetof(struct settings, name), __VA_ARGS__                                        \
    }

static const struct key KEYS[] = {
    KEY(core, CHOICE, {[CORE_NONE] = "none", [CORE_SLIM] = "slim", [CORE_FULL] = "full"}),
    KEY(locals, CHOICE, REPORT_LOCALS_NAMES),
    KEY(redact, .kind = YES_NO),
    KEY(ignore_frames, .kind = GLOBS),
    KEY(honor_ulimit, .kind = YES_NO),
    KEY(slim_budget, .kind = BUDGET),
    {"debug_dir", offsetof(struct settings, debug_directories), .kind = PATHS},
    KEY(max_core_size, .kind = SIZE),
    KEY(max_use, .kind = SHARE),
    KEY(keep_free, .kind = FLOOR),
    KEY(max_core_age, .kind = AGE),
    KEY(max_age, .kind = AGE),
    KEY(max_crashes, .kind = COUNT),
    KEY(rate_interval, .kind = TIMEOUT),
    KEY(crash_loop, .kind = COUNT),
    KEY(rate_limit, .kind = COUNT),
    KEY(max_workers, .kind = COUNT),
    KEY(worker_memory, .kind = SIZE),
    KEY(worker_timeout, .kind = TIMEOUT),
    KEY(json_lines, .kind = PATH),
    KEY(command, .kind = WORDS),
    KEY(command_input, CHOICE,
        {[FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", [FORMAT_SENTRY] = "sentry"}),
    KEY(command_timeout, .kind = TIMEOUT),
};

/* A limit of 0 is refused: some mean "no limit" by it, and would lose every crash. */
static const char *const VALID[] = {
    [YES_NO] = "yes or no",
    [COUNT] = "a number above 0, or unlimited",
    [SIZE] = "a size above 0 with its unit, such as 500M, or unlimited",
    [BUDGET] = "a size from 1 to 256M",
    [SHARE] = "a size above 0 with its unit, such as 10G or 5%, or unlimited",
    [FLOOR] = "a size with its unit, such as 2G or 5%, or 0",
    [AGE] = "a time above 0 with its unit, such as 12h or 30d, or unlimited",
    [TIMEOUT] = "a time above 0 such as 30s or 10m",
    [PATH] = "an absolute path",
    [PATHS] = "an absolute path",
    [GLOBS] = "a function's name or a glob",
    [WORDS] = "an absolute path and arguments, with closed quotes and no shell syntax",
};

void settings_set_defaults(struct settings *settings)
{
    *settings = (struct settings){
        .core = CORE_FULL,
        .locals = LOCALS_CRASHED,
        .max_core_size = UNLIMITED,
        .max_use = {10 * GIB, UNLIMITED},
        .keep_free = {2 * GIB, 5},
        .max_core_age = 14 * DAY,
        .max_age = 90 * DAY,
        .max_crashes = 10000,
        .rate_interval = 10 * MINUTE,
        .crash_loop = 5,
        .rate_limit = 100,
        .max_workers = 2,
        .worker_memory = 8 * GIB,
        .worker_timeout = 2 * MINUTE,
        .command_input = FORMAT_JSON,
        .command_timeout = 30,
    };
}

static int index_of(const char *word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(word, words[i]) == 0)
            return (int)i;
    return -1;
}

static bool set_words(string_list *field, const char *value, struct arena *arena)
{
    string_list words = {0};
    if (!settings_value_words(value, arena, &words) ||
        (words.count && (*words.items[0] != '/' || !ARRAY_PUSH(arena, &words, NULL))))
        return false;
    *field = words;
    return true;
}

static bool set_limit(uint64_t *field, const char *value, bool (*parse)(const char *, uint64_t *))
{
    uint64_t limit;
    if (!parse(value, &limit) || limit == 0)
        return false;
    *field = limit;
    return true;
}

static bool parse_timeout(const char *text, uint64_t *seconds)
{
    return (quantity_parse_duration(text, seconds) || quantity_parse_count(text, seconds)) &&
           *seconds != UNLIMITED;
}

static bool parse_budget(const char *text, uint64_t *size)
{
    return quantity_parse_size(text, size) && *size <= SLIM_LARGEST_BUDGET;
}

static bool set_share(struct disk_share *field, const char *value, bool is_floor)
{
    struct disk_share share;
    if (!quantity_parse_share(value, &share) ||
        MIN(share.bytes, share.percent) == (is_floor ? UNLIMITED : 0))
        return false;
    *field = share;
    return true;
}

static bool set_value(const struct key *key, void *field, const char *value, struct arena *arena)
{
    static const char *const no_yes[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    int index;
    switch (key->kind) {
    case CHOICE:
        if ((index = index_of(value, key->choices, COUNT_OF(key->choices))) >= 0)
            *(unsigned *)field = index;
        return index >= 0;
    case YES_NO:
        if ((index = index_of(value, no_yes, COUNT_OF(no_yes))) >= 0)
            *(bool *)field = index % 2;
        return index >= 0;
    case COUNT:
        return set_limit(field, value, quantity_parse_count);
    case SIZE:
        return set_limit(field, value, quantity_parse_space);
    case BUDGET:
        return set_limit(field, value, parse_budget);
    case SHARE:
    case FLOOR:
        return set_share(field, value, key->kind == FLOOR);
    case AGE:
        return set_limit(field, value, quantity_parse_duration);
    case TIMEOUT:
        return set_limit(field, value, parse_timeout);
    case PATH:
        if (*value && *value != '/')
            return false;
        *(const char **)field = *value ? value : NULL;
        return true;
    case PATHS:
    case GLOBS:
        return !*value || ((*value == '/' || key->kind == GLOBS) &&
                           ARRAY_PUSH(arena, (string_list *)field, value));
    default:
        return false;
    }
}

static bool set_from_line(const struct key *key, void *field, const char *rest, struct arena *arena)
{
    if (key->kind == WORDS)
        return set_words(field, rest, arena);
    /* The second reading is for `all; note`. A path such as `/a;b` is valid in the first. */
    const char *value = settings_value_text(rest, COMMENT_AFTER_SPACE, arena);
    const char *shorter = settings_value_text(rest, COMMENT_ANYWHERE, arena);
    return value && shorter &&
           (set_value(key, field, value, arena) || set_value(key, field, shorter, arena));
}

/* Case does not matter, nor whether words are joined by _, - or nothing. */
static bool is_spelling_of(const char *typed, const char *name)
{
    for (;; typed++, name++) {
        typed += strspn(typed, "_-");
        name += strspn(name, "_");
        if (tolower((unsigned char)*typed) != *name || !*name)
            return !*typed && !*name;
    }
}

bool settings_set(struct settings *settings, const char *name, const char *rest,
                  struct arena *arena, struct error *error)
{
    if (is_spelling_of(name, "honour_ulimit"))
        name = "honor_ulimit";
    for (const struct key *key = KEYS; key < KEYS + COUNT_OF(KEYS); key++) {
        if (!is_spelling_of(name, key->name))
            continue;
        if (set_from_line(key, (char *)settings + key->offset, rest, arena))
            return true;
        const char *value = settings_value_text(rest, COMMENT_AFTER_SPACE, arena);
        if (!value)
            return error_set_no_memory(error);
        if (key->kind == CHOICE)
            return error_set(error, ERROR_FORMAT, "%s takes %s, %s or %s, not '%s'", key->name,
                             key->choices[0], key->choices[1], key->choices[2], value);
        return error_set(error, ERROR_FORMAT, "%s takes %s, not '%s'", key->name, VALID[key->kind],
                         value);
    }
    return error_set(error, ERROR_FORMAT, "there is no setting '%s'; see corewalk.conf(5)", name);
}

static const char *describe_list(const string_list *list, struct arena *arena)
{
    struct output out = output_to_string(arena);
    for (size_t i = 0; i < list->count && list->items[i]; i++)
        output_printf(&out, strpbrk(list->items[i], " \t") ? "%s'%s'" : "%s%s", i ? " " : "",
                      list->items[i]);
    return output_string(&out);
}

static const char *describe_number(enum kind kind, uint64_t number, struct arena *arena)
{
    if (number == UNLIMITED)
        return "unlimited";
    if (kind == COUNT)
        return arena_printf(arena, "%" PRIu64, number);
    if (kind == AGE || kind == TIMEOUT)
        return quantity_duration_text(arena, number);
    return kind == BUDGET && number == 0 ? "default" : text_size(arena, number);
}

static const char *describe_share(enum kind kind, struct disk_share share, struct arena *arena)
{
    if (share.percent == UNLIMITED)
        return describe_number(kind, share.bytes, arena);
    return arena_printf(arena,
                        share.bytes == UNLIMITED ? "%" PRIu64 "%%" : "%" PRIu64 "%%, at most %s",
                        share.percent, text_size(arena, share.bytes));
}

static const char *describe(const struct key *key, const void *field, struct arena *arena)
{
    switch (key->kind) {
    case CHOICE:
        return key->choices[*(const unsigned *)field];
    case YES_NO:
        return *(const bool *)field ? "yes" : "no";
    case SHARE:
    case FLOOR:
        return describe_share(key->kind, *(const struct disk_share *)field, arena);
    case PATH:
        return *(const char *const *)field;
    case PATHS:
    case GLOBS:
    case WORDS:
        return describe_list(field, arena);
    default:
        return describe_number(key->kind, *(const uint64_t *)field, arena);
    }
}

void settings_describe(const struct settings *settings, struct arena *arena,
                       void (*each)(void *context, const char *key, const char *value),
                       void *context)
{
    for (const struct key *key = KEYS; key < KEYS + COUNT_OF(KEYS); key++) {
        const char *value = describe(key, (const char *)settings + key->offset, arena);
        each(context, key->name, value ? value : "");
    }
}
