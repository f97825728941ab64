#include "api/settings.h"

#include <stdlib.h>
#include <string.h>

struct setting {
    const char *name;
    enum { TEXT, TEXT_CLEARED, SWITCH, TEXT_LIST, FLAG, LIMIT, FORMAT, LOCALS } kind;
    size_t offset;  /* in the analysis options up to TEXT_LIST, else in the report options */
    uint32_t value; /* what a flag is set to, or the most that a limit may be */
};

#define IN_ANALYSIS(field) offsetof(struct analysis_options, field)
#define IN_FILES(field) IN_ANALYSIS(files.field)
#define IN_REPORT(field) offsetof(struct report_options, field)

static const struct setting SETTINGS[] = {
    {"exe", TEXT, IN_FILES(executable), 0},
    {"sysroot", TEXT, IN_FILES(sysroot), 0},
    {"debug-dir", TEXT_LIST, IN_FILES(debug_directories), 0},
    {"cache-dir", TEXT, IN_FILES(cache_directory), 0},
    {"no-cache", TEXT_CLEARED, IN_FILES(cache_directory), 0},
    {"debuginfod-urls", TEXT, IN_FILES(debuginfod_urls), 0},
    {"ignore-frames", TEXT_LIST, IN_ANALYSIS(ignored_frames), 0},
    {"source-map", TEXT_LIST, IN_ANALYSIS(source_map), 0},
    {"perf-map", TEXT, IN_ANALYSIS(perf_map), 0},
    {"redact", SWITCH, IN_ANALYSIS(redact), 0},
    {"format", FORMAT, 0, 0},
    {"locals", LOCALS, 0, 0},
    {"no-fold", FLAG, IN_REPORT(fold), false},
    {"no-source", FLAG, IN_REPORT(source), false},
    {"registers", FLAG, IN_REPORT(registers), true},
    {"color", FLAG, IN_REPORT(color), true},
    {"max-depth", LIMIT, IN_REPORT(limits.depth), 64},
    {"max-elements", LIMIT, IN_REPORT(limits.elements), 1000000},
    {"max-string", LIMIT, IN_REPORT(limits.string_length), 1 << 24},
};

static const char *const FORMAT_NAMES[FORMAT_COUNT + 1] = REPORT_FORMAT_NAMES;
static const char *const LOCALS_NAMES[LOCALS_ALL + 2] = REPORT_LOCALS_NAMES;

static const struct setting *find_setting(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++)
        if (strcmp(SETTINGS[i].name, name) == 0)
            return &SETTINGS[i];
    return NULL;
}

bool settings_concern_analysis(const char *name)
{
    const struct setting *setting = find_setting(name);
    return setting && setting->kind <= TEXT_LIST;
}

static bool set_choice(struct report_options *report, const struct setting *setting,
                       const char *value, struct error *error)
{
    const char *const *names = setting->kind == FORMAT ? FORMAT_NAMES : LOCALS_NAMES;
    char list[64] = "", *end = list;
    for (int i = 0; names[i]; i++) {
        end = stpcpy(stpcpy(end, !i ? "" : names[i + 1] ? ", " : " or "), names[i]);
        if (strcmp(value, names[i]) != 0)
            continue;
        if (setting->kind == FORMAT)
            report->format = i;
        else
            report->locals = i;
        return true;
    }
    return error_set(error, ERROR_FORMAT, "--%s takes %s, not '%s'", setting->name, list, value);
}

static bool set_limit(uint32_t *limit, const struct setting *setting, const char *value,
                      struct error *error)
{
    char *end;
    unsigned long long number = strtoull(value, &end, 10);
    if (*end || number > setting->value)
        return error_set(error, ERROR_FORMAT, "--%s takes a number from 0 to %u, not '%s'",
                         setting->name, setting->value, value);
    *limit = number;
    return true;
}

static bool add_to_list(struct text_list *list, const char *text, struct arena *arena)
{
    size_t size = list->count * sizeof text;
    const char **items = arena_grow(arena, (void *)list->items, size, size + sizeof text);
    if (!items)
        return false;
    items[list->count++] = text;
    list->items = items;
    return true;
}

static bool set_text(const struct option_targets *settings, const struct setting *setting,
                     const char *value)
{
    void *field = (char *)settings->analysis + setting->offset;
    const char *copy = value ? arena_strdup(settings->arena, value) : NULL;
    if (value && !copy)
        return false;
    if (setting->kind == TEXT_LIST)
        return add_to_list(field, copy, settings->arena);
    *(const char **)field = copy;
    return true;
}

bool settings_apply(const struct option_targets *settings, const char *name, const char *value,
                    struct error *error)
{
    const struct setting *setting = find_setting(name);
    if (!setting)
        return error_set(error, ERROR_FORMAT, "unknown option '%s'", name);
    bool is_flag =
        setting->kind == FLAG || setting->kind == SWITCH || setting->kind == TEXT_CLEARED;
    if (is_flag ? value != NULL : !value || !*value)
        return error_set(error, ERROR_FORMAT, "--%s %s value", name,
                         is_flag ? "takes no" : "needs a");
    if (setting->offset == IN_ANALYSIS(source_map) && setting->kind == TEXT_LIST &&
        (*value == '=' || !strchr(value, '=')))
        return error_set(error, ERROR_FORMAT, "--%s takes FROM=TO, not '%s'", name, value);
    void *field = (char *)settings->report + setting->offset;
    if (setting->kind == FLAG) {
        *(bool *)field = setting->value;
        return true;
    }
    if (setting->kind == SWITCH) {
        *(bool *)((char *)settings->analysis + setting->offset) = true;
        return true;
    }
    if (setting->kind <= TEXT_LIST)
        return set_text(settings, setting, value) || error_set_no_memory(error);
    return setting->kind == LIMIT ? set_limit(field, setting, value, error)
                                  : set_choice(settings->report, setting, value, error);
}
