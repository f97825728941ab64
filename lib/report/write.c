#include "report/write.h"

#include "report/writer.h"

#define WRITER(constant, name) name##_report_write,
static void (*const WRITERS[])(const struct writer *) = {REPORT_FORMATS(WRITER)};

/* False when out of memory. */
static bool write_to(const struct report *report, struct output *out)
{
    struct arena scratch = {0};
    struct map made = {0};
    WRITERS[report->options->format](&(struct writer){report, report->diagnosis, report->options,
                                                      out, out->arena, &scratch, &made});
    bool whole = !out->arena->failed && !scratch.failed;
    arena_destroy(&scratch);
    return whole;
}

bool report_write(const struct report *report, FILE *stream, struct error *error)
{
    struct arena arena = {0};
    struct output out = output_to_stream(stream, &arena);
    /* The report's end is held back if part of it could not be read. */
    bool whole = (write_to(report, &out) || error_set_no_memory(error)) &&
                 (!report->postmortem || postmortem_check(report->postmortem, error)) &&
                 output_finish(&out, error);
    arena_destroy(&arena);
    return whole;
}

const char *report_to_string(const struct report *report, struct arena *arena)
{
    struct output out = output_to_string(arena);
    return write_to(report, &out) ? output_string(&out) : NULL;
}
