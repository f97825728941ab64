#include "api/pipeline.h"

#include "analysis/diagnose.h"
#include "report/write.h"
#include "runtime/runtimes.h"

bool crash_open(struct crash *crash, const struct crash_request *request,
                const struct report_options *options, struct error *error)
{
    const struct input *core = &request->core;
    struct analysis_options analysis = request->options;
    analysis.files.core_directory = core->directory;
    struct postmortem *postmortem =
        postmortem_open(core->fd, core->name, &analysis, RUNTIMES, error);
    *crash = (struct crash){.postmortem = postmortem, .options = *options};
    if (!postmortem)
        return false;
    core_withhold(postmortem->core, request->withheld_start, request->withheld_end);
    if (request->known_trouble.code)
        warnings_add(&postmortem->warnings, request->known_trouble.code, "%s",
                     request->known_trouble.message);
    diagnosis_make(postmortem, &crash->diagnosis);
    crash->report =
        report_of(postmortem, &crash->diagnosis, &crash->options, request->context, core->time);
    if (!postmortem_check(postmortem, error))
        crash_close(crash);
    return crash->postmortem != NULL;
}

void crash_close(struct crash *crash)
{
    postmortem_close(crash->postmortem);
    crash->postmortem = NULL;
}

bool crash_check(const struct crash *crash, struct error *error)
{
    return postmortem_check(crash->postmortem, error) &&
           module_set_check_files(crash->postmortem->modules, error);
}

bool crash_write(const struct crash *crash, FILE *stream, struct error *error)
{
    return postmortem_check(crash->postmortem, error) &&
           report_write(&crash->report, stream, error) && crash_check(crash, error);
}
