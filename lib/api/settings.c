#include "api/settings.h"

#include <stdlib.h>
#include <string.h>

struct setting {
    const char *name;
    enum { FILE_PATH, FILE_PATH_CLEARED, FILE_PATH_LIST, FLAG, LIMIT, FORMAT, LOCALS } kind;
    size_t offset;  /* in the module options for the FILE_ kinds, else in the report options */
    uint32_t value; /* what a flag is set to, or the most that a limit may be */
};

#define IN_FILES(field) offsetof(struct module_options, field)
#define IN_REPORT(field) offsetof(struct report_options, field)

static const struct setting SETTINGS[] = {
    {"exe", FILE_PATH, IN_FILES(executable), 0},
    {"sysroot", FILE_PATH, IN_FILES(sysroot), 0},
    {"debug-dir", FILE_PATH_LIST, 0, 0},
    {"cache-dir", FILE_PATH, IN_FILES(cache_directory), 0},
    {"no-cache", FILE_PATH_CLEARED, IN_FILES(cache_directory), 0},
    {"debuginfod-urls", FILE_PATH, IN_FILES(debuginfod_urls), 0},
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

enum { CHOICE_COUNT = 3 };
static const char *const FORMAT_NAMES[CHOICE_COUNT] = REPORT_FORMAT_NAMES;
static const char *const LOCALS_NAMES[CHOICE_COUNT] = REPORT_LOCALS_NAMES;

static const struct setting *find_setting(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(SETTINGS); i++)
        if (strcmp(SETTINGS[i].name, name) == 0)
            return &SETTINGS[i];
    return NULL;
}

bool settings_concern_files(const char *name)
{
    const struct setting *setting = find_setting(name);
    return setting && setting->kind <= FILE_PATH_LIST;
}

static bool set_choice(struct report_options *report, const struct setting *setting,
                       const char *value, struct error *error)
{
    const char *const *names = setting->kind == FORMAT ? FORMAT_NAMES : LOCALS_NAMES;
    for (int i = 0; i < CHOICE_COUNT; i++) {
        if (strcmp(value, names[i]) != 0)
            continue;
        if (setting->kind == FORMAT)
            report->format = i;
        else
            report->locals = i;
        return true;
    }
    return error_set(error, ERROR_FORMAT, "--%s takes %s, %s or %s, not '%s'", setting->name,
                     names[0], names[1], names[2], value);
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

static bool add_debug_directory(struct module_options *files, const char *path, struct arena *arena)
{
    size_t size = files->debug_directory_count * sizeof path;
    const char **directories =
        arena_grow(arena, (void *)files->debug_directories, size, size + sizeof path);
    if (!directories)
        return false;
    directories[files->debug_directory_count++] = path;
    files->debug_directories = directories;
    return true;
}

static bool set_path(const struct option_targets *settings, const struct setting *setting,
                     const char *value)
{
    const char *copy = value ? arena_strdup(settings->arena, value) : NULL;
    if (value && !copy)
        return false;
    if (setting->kind == FILE_PATH_LIST)
        return add_debug_directory(settings->files, copy, settings->arena);
    *(const char **)((char *)settings->files + setting->offset) = copy;
    return true;
}

bool settings_apply(const struct option_targets *settings, const char *name, const char *value,
                    struct error *error)
{
    const struct setting *setting = find_setting(name);
    if (!setting)
        return error_set(error, ERROR_FORMAT, "unknown option '%s'", name);
    bool is_flag = setting->kind == FLAG || setting->kind == FILE_PATH_CLEARED;
    if (is_flag ? value != NULL : !value || !*value)
        return error_set(error, ERROR_FORMAT, "--%s %s value", name,
                         is_flag ? "takes no" : "needs a");
    void *field = (char *)settings->report + setting->offset;
    if (setting->kind == FLAG) {
        *(bool *)field = setting->value;
        return true;
    }
    if (setting->kind <= FILE_PATH_LIST)
        return set_path(settings, setting, value) || error_set_no_memory(error);
    return setting->kind == LIMIT ? set_limit(field, setting, value, error)
                                  : set_choice(settings->report, setting, value, error);
}
