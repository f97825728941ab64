/* The public interface: creating, configuring and opening an analysis, and writing its report. */
#include "api/analysis.h"

#include "api/settings.h"
#include "base/file.h"

#include <stdlib.h>

/* An open core has a copy of the options, which must not outlive the caller's function. */
static void relay_progress(void *context, const char *task, uint64_t done, uint64_t total)
{
    const corewalk *analysis = context;
    progress_report(&analysis->progress, task, done, total);
}

corewalk *corewalk_create(void)
{
    corewalk *analysis = malloc(sizeof *analysis);
    if (analysis)
        *analysis = (corewalk){.options.files.progress = {relay_progress, analysis},
                               .crash.options = REPORT_DEFAULT_OPTIONS,
                               .fd = -1};
    return analysis;
}

void corewalk_destroy(corewalk *analysis)
{
    if (!analysis)
        return;
    crash_close(&analysis->crash);
    file_close(&analysis->fd);
    arena_destroy(&analysis->arena);
    free(analysis);
}

const char *corewalk_error(const corewalk *analysis)
{
    if (!analysis)
        return "out of memory";
    return analysis->error.kind == ERROR_NONE ? NULL : analysis->error.message;
}

/* An old failure must not make the end of a list look like a new one. */
static bool succeed(corewalk *analysis)
{
    analysis->error.kind = ERROR_NONE;
    return true;
}

bool corewalk_set_option(corewalk *analysis, const char *name, const char *value)
{
    if (!analysis)
        return false;
    if (!name)
        return error_set(&analysis->error, ERROR_FORMAT, "the option has no name");
    if (analysis->crash.postmortem && settings_concern_analysis(name))
        return error_set(&analysis->error, ERROR_UNSUPPORTED, "set '%s' before the core is opened",
                         name);
    struct option_targets settings = {&analysis->options, &analysis->crash.options,
                                      &analysis->arena};
    return settings_apply(&settings, name, value, &analysis->error) && succeed(analysis);
}

void corewalk_set_progress(corewalk *analysis, corewalk_progress *progress, void *context)
{
    if (analysis)
        analysis->progress = (struct progress){progress, context};
}

void corewalk_trace_unwind(corewalk *analysis, corewalk_trace *trace, void *context)
{
    if (analysis)
        analysis->options.unwind_trace = (struct unwind_trace){trace, context};
}

bool corewalk_open(corewalk *analysis, const char *path)
{
    if (!analysis)
        return false;
    struct error *error = &analysis->error;
    if (!path)
        return error_set(error, ERROR_FORMAT, "the core has no path");
    if (analysis->crash.postmortem)
        return error_set(error, ERROR_UNSUPPORTED,
                         "a core is open already; create another analysis");
    struct crash_request request = {.options = analysis->options};
    if (!input_open_path(path, &analysis->options.files.progress, &analysis->arena, &request.core,
                         error))
        return false;
    struct report_options options = analysis->crash.options;
    bool opened = crash_open(&analysis->crash, &request, &options, error);
    analysis->fd = request.core.fd;
    if (!opened)
        file_close(&analysis->fd);
    return opened && succeed(analysis);
}

static bool write_with(bool (*write)(const struct crash *, FILE *, struct error *),
                       corewalk *analysis, FILE *stream)
{
    if (!analysis)
        return false;
    if (!analysis->crash.postmortem)
        return error_set(&analysis->error, ERROR_UNSUPPORTED, "no core is open");
    if (!stream)
        return error_set(&analysis->error, ERROR_IO, "there is no stream to write to");
    return write(&analysis->crash, stream, &analysis->error) && succeed(analysis);
}

bool corewalk_write_report(corewalk *analysis, FILE *stream)
{
    return write_with(crash_write, analysis, stream);
}

bool corewalk_write_heap(corewalk *analysis, FILE *stream)
{
    return write_with(crash_write_census, analysis, stream);
}
