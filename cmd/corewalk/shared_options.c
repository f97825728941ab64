#include "cmd/corewalk/shared_options.h"

#include "cmd/corewalk/terminal.h"

#include <stdlib.h>
#include <string.h>

static int choice(const char *value, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(value, names[i]) == 0)
            return (int)i;
    return -1;
}

static const char *set_format(struct invocation *invocation, const char *value)
{
    static const char *const names[] = {
        [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", [FORMAT_SENTRY] = "sentry"};
    bool is_report = invocation->command->option_groups & OPTIONS_REPORT;
    int format = choice(value, names, is_report ? COUNT_OF(names) : FORMAT_SENTRY);
    if (format < 0)
        return is_report ? "text, json or sentry" : "text or json";
    invocation->report.format = format;
    return NULL;
}

static const char *set_json(struct invocation *invocation, const char *value)
{
    (void)value;
    return set_format(invocation, "json");
}

static const char *set_locals(struct invocation *invocation, const char *value)
{
    static const char *const names[] = {
        [LOCALS_NONE] = "none", [LOCALS_CRASHED] = "crashed", [LOCALS_ALL] = "all"};
    int locals = choice(value, names, COUNT_OF(names));
    if (locals < 0)
        return "none, crashed or all";
    invocation->report.locals = locals;
    return NULL;
}

static const char *add_debug_directory(struct invocation *invocation, const char *value)
{
    struct module_options *files = &invocation->files;
    size_t size = files->debug_directory_count * sizeof value;
    const char **directories =
        arena_grow(invocation->arena, (void *)files->debug_directories, size, size + sizeof value);
    if (directories) {
        directories[files->debug_directory_count++] = value;
        files->debug_directories = directories;
    }
    return NULL;
}

static const char *set_limit(uint32_t *limit, const char *value, uint32_t most, const char *valid)
{
    char *end;
    unsigned long number = strtoul(value, &end, 10);
    if (end == value || *end || number > most)
        return valid;
    *limit = number;
    return NULL;
}

#define LIMIT_SETTER(name, field, most)                                                            \
    static const char *name(struct invocation *invocation, const char *value)                      \
    {                                                                                              \
        return set_limit(&invocation->report.limits.field, value, most,                            \
                         "a number from 0 to " #most);                                             \
    }
LIMIT_SETTER(set_depth, depth, 64)
LIMIT_SETTER(set_elements, elements, 1000000)
LIMIT_SETTER(set_string_length, string_length, 16777216)

#define SETTER(name, field, to)                                                                    \
    static const char *name(struct invocation *invocation, const char *value)                      \
    {                                                                                              \
        (void)value;                                                                               \
        invocation->field = to;                                                                    \
        return NULL;                                                                               \
    }
SETTER(set_executable, files.executable, value)
SETTER(set_sysroot, files.sysroot, value)
SETTER(set_cache_directory, files.cache_directory, value)
SETTER(set_no_cache, files.cache_directory, NULL)
SETTER(set_no_fold, report.fold, false)
SETTER(set_no_source, report.source, false)
SETTER(set_registers, report.registers, true)

const struct shared_option SHARED_OPTIONS[] = {
    {{"json", 0, NULL, "write JSON"}, OPTIONS_JSON, set_json},
    {{"format", 0, "FORMAT", "text (the default), json or, for a report, sentry"},
     OPTIONS_JSON,
     set_format},
    {{"exe", 0, "FILE", "the executable, if it is not where the core says"},
     OPTIONS_FILES,
     set_executable},
    {{"sysroot", 0, "DIR", "look for the core's paths inside DIR"}, OPTIONS_FILES, set_sysroot},
    {{"debug-dir", 0, "DIR", "look for debug files in DIR too; may be repeated"},
     OPTIONS_FILES,
     add_debug_directory},
    {{"cache-dir", 0, "DIR", "keep decompressed debug data in DIR"},
     OPTIONS_FILES,
     set_cache_directory},
    {{"no-cache", 0, NULL, "neither read nor write that cache"}, OPTIONS_FILES, set_no_cache},
    {{"locals", 0, "WHICH", "threads that show variables: none, crashed (the default), all"},
     OPTIONS_REPORT,
     set_locals},
    {{"no-fold", 0, NULL, "print every frame of a recursion, and every thread"},
     OPTIONS_REPORT,
     set_no_fold},
    {{"max-depth", 0, "N", "levels shown inside a value (4)"}, OPTIONS_REPORT, set_depth},
    {{"max-elements", 0, "N", "elements shown of an array or container (32)"},
     OPTIONS_REPORT,
     set_elements},
    {{"max-string", 0, "N", "bytes shown of a string (256)"}, OPTIONS_REPORT, set_string_length},
    {{"no-source", 0, NULL, "leave out the source lines around the crash"},
     OPTIONS_REPORT,
     set_no_source},
    {{"registers", 0, NULL, "show the crashed thread's registers in text too"},
     OPTIONS_REPORT,
     set_registers},
    {{0}, 0, NULL},
};

static const char *default_cache_directory(struct arena *arena)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        return arena_printf(arena, "%s/corewalk", cache);
    return home && *home == '/' ? arena_printf(arena, "%s/.cache/corewalk", home) : NULL;
}

void shared_options_set_defaults(struct invocation *invocation)
{
    const char *urls = getenv("DEBUGINFOD_URLS");
    invocation->files = (struct module_options){
        .cache_directory = default_cache_directory(invocation->arena),
        .debuginfod_urls = urls && *urls ? urls : NULL,
        .progress = terminal_progress(),
    };
    invocation->report = REPORT_DEFAULT_OPTIONS;
    invocation->report.color = terminal_wants_color();
}
