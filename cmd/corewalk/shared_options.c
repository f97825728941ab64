#include "cmd/corewalk/shared_options.h"

#include "api/settings.h"
#include "cmd/corewalk/terminal.h"

#include <stdlib.h>
#include <string.h>

const struct shared_option SHARED_OPTIONS[] = {
    {{"json", 0, NULL, "write JSON"}, OPTIONS_JSON},
    {{"format", 0, "FORMAT", "text (the default), json, html, or for a report sentry"},
     OPTIONS_JSON},
    {{"exe", 0, "FILE", "the executable, if it is not where the core says"}, OPTIONS_FILES},
    {{"sysroot", 0, "DIR", "look for the core's paths inside DIR"}, OPTIONS_FILES},
    {{"debug-dir", 0, "DIR", "look for debug files in DIR too; may be repeated"}, OPTIONS_FILES},
    {{"cache-dir", 0, "DIR", "keep decompressed debug data in DIR"}, OPTIONS_FILES},
    {{"no-cache", 0, NULL, "neither read nor write that cache"}, OPTIONS_FILES},
    {{"perf-map", 0, "FILE", "names for JIT code, as in /tmp/perf-PID.map"}, OPTIONS_FILES},
    {{"ignore-frames", 0, "GLOB", "functions that are never blamed or hashed; may be repeated"},
     OPTIONS_REPORT},
    {{"source-map", 0, "FROM=TO", "sources that were in FROM are now in TO; may be repeated"},
     OPTIONS_REPORT},
    {{"locals", 0, "WHICH", "threads that show variables: none, crashed (the default), all"},
     OPTIONS_REPORT},
    {{"no-fold", 0, NULL, "leave nothing out: every frame, thread, name and variable"},
     OPTIONS_REPORT},
    {{"max-depth", 0, "N", "levels shown inside a value (8)"}, OPTIONS_REPORT | OPTIONS_VALUES},
    {{"max-elements", 0, "N", "elements shown of an array or container (200)"},
     OPTIONS_REPORT | OPTIONS_VALUES},
    {{"max-string", 0, "N", "characters shown of a string (256)"}, OPTIONS_REPORT | OPTIONS_VALUES},
    {{"redact", 0, NULL, "leave out the contents of strings and buffers, and the arguments"},
     OPTIONS_REPORT | OPTIONS_VALUES},
    {{"no-source", 0, NULL, "leave out the source lines around the crash"}, OPTIONS_REPORT},
    {{"registers", 0, NULL, "show the crashed thread's registers in text too"}, OPTIONS_REPORT},
    {{0}, 0},
};

static const char *default_cache_directory(struct arena *arena)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        return arena_printf(arena, "%s/corewalk", cache);
    return home && *home == '/' ? arena_printf(arena, "%s/.cache/corewalk", home) : NULL;
}

bool shared_options_apply(struct invocation *invocation, const char *name, const char *value,
                          struct error *error)
{
    if (strcmp(name, "json") == 0)
        name = "format", value = "json";
    struct option_targets settings = {&invocation->analysis, &invocation->report,
                                      invocation->arena};
    if (!settings_apply(&settings, name, value, error))
        return false;
    unsigned groups = invocation->command->option_groups;
    if ((invocation->report.format == FORMAT_SENTRY && !(groups & OPTIONS_REPORT)) ||
        (invocation->report.format == FORMAT_HTML && !(groups & OPTIONS_HTML)))
        return error_set(error, ERROR_FORMAT, "--format takes %s here",
                         groups & OPTIONS_HTML ? "text, json or html" : "text or json");
    return true;
}

void shared_options_set_defaults(struct invocation *invocation)
{
    invocation->analysis = (struct analysis_options){.files.progress = terminal_progress()};
    invocation->report = REPORT_DEFAULT_OPTIONS;
    /* These can fail only for want of memory, which the arena remembers. */
    struct error ignored;
    const char *cache = default_cache_directory(invocation->arena);
    if (cache)
        shared_options_apply(invocation, "cache-dir", cache, &ignored);
    const char *urls = getenv("DEBUGINFOD_URLS");
    if (urls && *urls)
        shared_options_apply(invocation, "debuginfod-urls", urls, &ignored);
    if (terminal_wants_color())
        shared_options_apply(invocation, "color", NULL, &ignored);
}
