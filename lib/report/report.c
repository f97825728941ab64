#include "report/report.h"

#include "report/writers.h"

bool writer_shows_variables(const struct writer *writer, const struct stack *stack)
{
    return writer->options->locals == LOCALS_ALL ||
           (writer->options->locals == LOCALS_CRASHED && stack == writer->postmortem->stacks);
}

struct fold_walk writer_start_walk(const struct writer *writer, const struct stack *stack)
{
    struct fold_walk walk = {.stack = stack};
    if (writer->options->fold)
        walk.folds = folds_find(stack, writer->arena);
    return walk;
}

const char *writer_executable(const struct writer *writer)
{
    const struct module *executable = module_set_executable(writer->postmortem->modules);
    return executable ? executable->path : NULL;
}

const char *writer_command_line(const struct writer *writer)
{
    if (writer->context && writer->context->command_line)
        return writer->context->command_line;
    return writer->postmortem->core->process.command_line;
}

bool report_write(const struct report *report, FILE *stream, struct error *error)
{
    if (!postmortem_check(report->postmortem, error))
        return false;
    struct arena arena = {0}, scratch = {0};
    struct output out = output_to_stream(stream, &arena);
    struct writer writer = {report->postmortem,
                            report->diagnosis,
                            report->options,
                            report->context,
                            &out,
                            &arena,
                            &scratch};
    if (report->options->format == FORMAT_TEXT)
        text_report_write(&writer);
    else if (report->options->format == FORMAT_SENTRY)
        sentry_report_write(&writer);
    else
        json_report_write(&writer);
    bool whole = arena.failed || scratch.failed
                     ? error_set_no_memory(error)
                     : postmortem_check(report->postmortem, error) && output_finish(&out, error);
    arena_destroy(&scratch);
    arena_destroy(&arena);
    return whole;
}
