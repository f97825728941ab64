/* The public interface: creating, configuring and opening an analysis, and writing its report. */
#include "api/analysis.h"

#include "api/settings.h"
#include "base/file.h"
#include "core/input.h"

#include <stdlib.h>

corewalk *corewalk_create(void)
{
    corewalk *analysis = malloc(sizeof *analysis);
    if (analysis)
        *analysis = (corewalk){.report = REPORT_DEFAULT_OPTIONS, .fd = -1};
    return analysis;
}

void corewalk_destroy(corewalk *analysis)
{
    if (!analysis)
        return;
    postmortem_close(analysis->postmortem);
    file_close(&analysis->fd);
    arena_destroy(&analysis->arena);
    free(analysis);
}

const char *corewalk_error(const corewalk *analysis)
{
    return analysis->error.kind == ERROR_NONE ? NULL : analysis->error.message;
}

bool corewalk_set_option(corewalk *analysis, const char *name, const char *value)
{
    if (analysis->postmortem && settings_concern_files(name))
        return error_set(&analysis->error, ERROR_UNSUPPORTED, "set '%s' before the core is opened",
                         name);
    struct settings settings = {&analysis->files, &analysis->report, &analysis->arena};
    return settings_apply(&settings, name, value, &analysis->error);
}

void corewalk_set_progress(corewalk *analysis, corewalk_progress *progress, void *context)
{
    analysis->files.progress = (struct progress){progress, context};
}

bool corewalk_open(corewalk *analysis, const char *path)
{
    struct error *error = &analysis->error;
    if (analysis->postmortem)
        return error_set(error, ERROR_UNSUPPORTED,
                         "a core is open already; create another analysis");
    struct input input;
    if (!input_open_path(path, &analysis->files.progress, &analysis->arena, &input, error))
        return false;
    analysis->files.core_directory = input.directory;
    struct postmortem *postmortem = postmortem_open(input.fd, input.name, &analysis->files, error);
    if (postmortem)
        diagnosis_make(postmortem, &analysis->diagnosis);
    if (!postmortem || !postmortem_check(postmortem, error)) {
        postmortem_close(postmortem);
        file_close(&input.fd);
        return false;
    }
    postmortem->file_time = input.time;
    analysis->postmortem = postmortem;
    analysis->fd = input.fd;
    return true;
}

bool corewalk_write_report(corewalk *analysis, FILE *stream)
{
    if (!analysis->postmortem)
        return error_set(&analysis->error, ERROR_UNSUPPORTED, "no core is open");
    struct report report = {analysis->postmortem, &analysis->diagnosis, &analysis->report, NULL};
    return report_write(&report, stream, &analysis->error);
}
