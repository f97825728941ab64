/* What the writers of the formats share. Private to this layer. */
#pragma once

#include "analysis/folds.h"
#include "report/report.h"

struct writer {
    struct postmortem *postmortem;
    const struct diagnosis *diagnosis;
    const struct report_options *options;
    const struct crash_context *context;
    struct output *out;
    struct arena *arena;   /* lasts for the report */
    struct arena *scratch; /* reset between frames */
};

void json_report_write(const struct writer *writer);
void sentry_report_write(const struct writer *writer);
void text_report_write(const struct writer *writer);

/* Whether the options ask for this thread's variables. */
bool writer_shows_variables(const struct writer *writer, const struct stack *stack);
/* A walk over the frames that the options ask for. */
struct fold_walk writer_start_walk(const struct writer *writer, const struct stack *stack);
/* The program's path, and its command line; NULL if unknown. */
const char *writer_executable(const struct writer *writer);
const char *writer_command_line(const struct writer *writer);
