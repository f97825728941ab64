#include "api/pipeline.h"

#include "analysis/diagnose.h"
#include "report/json/heap.h"
#include "report/text/census.h"
#include "report/write.h"
#include "runtime/runtimes.h"

#include <string.h>

/* A core alone suggests a size limit. Its file may tell better. */
static void correct_advice(const struct input *core, struct postmortem *postmortem,
                           struct error *error)
{
    const char *advice = core->ending == INPUT_STILL_GROWING
                             ? "it is still being written, so try again when it is whole"
                             : "its compressed data ends early, so copy or compress it again";
    if (!postmortem && strstr(error->message, "ulimit"))
        error_set(error, ERROR_FORMAT, "%s cannot be read: %s", core->name, advice);
    for (size_t i = 0; postmortem && i < postmortem->warnings.list.count; i++) {
        struct warning *warning = &postmortem->warnings.list.items[i];
        const char *corrected =
            strcmp(warning->code, "core_truncated") == 0
                ? arena_printf(&postmortem->arena, "%.*s; %s", (int)strcspn(warning->message, ";"),
                               warning->message, advice)
                : NULL;
        warning->message = corrected ? corrected : warning->message;
    }
}

static void name_threads(struct postmortem *postmortem, const struct crash_request *request)
{
    for (size_t i = 0; i < request->thread_name_count; i++) {
        const struct thread_name *each = &request->thread_names[i];
        struct stack *stack = (struct stack *)postmortem_stack_of(postmortem, each->tid);
        if (stack && !stack->name && *each->name)
            stack->name = arena_copy(&postmortem->arena, each->name, sizeof each->name);
    }
}

static const struct crash_context *context_of(struct crash *crash,
                                              const struct crash_request *request)
{
    const struct provenance *file = &request->core.provenance;
    crash->context =
        (struct crash_context){.time = file->time, .host = file->host, .uid = file->uid};
    return request->context ? request->context : file->time ? &crash->context : NULL;
}

bool crash_open(struct crash *crash, const struct crash_request *request,
                const struct report_options *options, struct error *error)
{
    const struct input *core = &request->core;
    struct analysis_options analysis = request->options;
    analysis.files.core_directory = core->directory;
    struct postmortem *postmortem =
        postmortem_open(core->fd, core->name, &analysis, RUNTIMES, error);
    *crash = (struct crash){.postmortem = postmortem, .options = *options};
    if (core->ending != INPUT_WHOLE)
        correct_advice(core, postmortem, error);
    if (!postmortem)
        return false;
    core_withhold(postmortem->core, request->withheld_start, request->withheld_end);
    if (request->known_trouble.code)
        warnings_add(&postmortem->warnings, request->known_trouble.code, "%s",
                     request->known_trouble.message);
    value_reader_set_heap(postmortem->values, (struct heap_oracle){heap_state_at, postmortem});
    name_threads(postmortem, request);
    diagnosis_make(postmortem, &crash->diagnosis);
    crash->report = report_of(postmortem, &crash->diagnosis, &crash->options,
                              context_of(crash, request), core->time);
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

static bool refuse_census(const struct core *core, struct error *error)
{
    if (core->slim_version)
        return error_set(error, ERROR_UNSUPPORTED,
                         "a slim core has no heap; take a snapshot with gcore, "
                         "or set core = full for the handler");
    return error_set(error, ERROR_UNSUPPORTED, "found no heap of glibc's malloc: %s",
                     core->lost_bytes
                         ? "the core is truncated"
                         : "the process never used it, or the core leaves out libc's data");
}

bool crash_write_census(const struct crash *crash, FILE *stream, struct error *error)
{
    struct postmortem *postmortem = crash->postmortem;
    struct output out = output_to_stream(stream, &postmortem->arena);
    struct census census;
    census_take(postmortem, &census);
    if (!postmortem_check(postmortem, error))
        return false;
    if (!census.allocator && !census.unread_allocator)
        return refuse_census(postmortem->core, error);
    if (crash->options.format == FORMAT_JSON)
        json_census_write(&census, &out);
    else
        text_census_write(&census, crash->options.fold, &out);
    return crash_check(crash, error) && output_finish(&out, error);
}
