/* What a report says, whatever its format.
 *
 * Writers see only this model. Whatever needs debug information is read through `reader` when it is
 * written, so a report streams, and a program without libdw can write one that has no analysis. */
#pragma once

#include "model/options.h"
#include "process/diagnosis.h"

enum { REPORT_SCHEMA_VERSION = 1 };

/* What the core_pattern handler knew at the time of the crash. Any string may be NULL. */
struct crash_context {
    const char *id;
    int64_t time; /* seconds since the epoch */
    const char *host;
    uint32_t uid;
    const char *command_line;
    const char *cgroup, *unit, *container_id;
};

struct source_frame;
struct source_file;
struct report;

struct frame_reader {
    /* False if nothing describes the frame's variables. */
    bool (*variables)(const struct report *report, const struct source_frame *frame,
                      struct variable_list *out);
    /* `frame` may be NULL for a variable that is invariant. False when out of memory. */
    bool (*value)(const struct report *report, const struct source_frame *frame,
                  const struct variable *variable, struct arena *scratch, struct value *out);
    /* False if the value has to be read in order to be known. */
    bool (*identify)(const struct report *report, const struct source_frame *frame,
                     const struct variable *variable, struct arena *scratch,
                     struct value_identity *out);
    /* A number that rises whenever the analysis keeps something new, which may change how it reads
     * later frames. */
    uint64_t (*knowledge)(const struct report *report);
    bool (*source)(const struct report *report, const struct source_frame *frame,
                   struct arena *scratch, struct source_file *out);
    /* The exception object. False if there is none, or no variables are wanted. */
    bool (*thrown)(const struct report *report, struct arena *scratch, struct value *out);
};

struct report {
    const struct report_options *options;
    const struct crash_context *context; /* or NULL */
    int64_t time;                        /* of the crash; 0 if unknown */
    struct core_process process;
    const char *arch, *executable; /* either may be NULL */
    bool executable_is_deleted, is_redacted;
    int32_t crashed_tid;
    const struct diagnosis *diagnosis;
    const struct warnings *warnings; /* reading variables can add to them */

    /* The rest is all zeros if the crash was not analyzed. */
    const struct core *core;
    const struct stack *stacks; /* the crashed thread's is the first */
    size_t stack_count;
    const struct goroutine *goroutines; /* by id */
    size_t goroutine_count;
    struct module *const *modules;
    size_t module_count;
    const struct frame_reader *reader;
    struct postmortem *postmortem; /* private to this layer */
};

/* `context` may be NULL. `file_time` stands in for its time. */
struct report report_of(struct postmortem *postmortem, const struct diagnosis *diagnosis,
                        const struct report_options *options, const struct crash_context *context,
                        int64_t file_time);

/* Whether the options ask for this thread's variables. */
static inline bool report_shows_variables(const struct report *report, const struct stack *stack)
{
    return report->options->locals == LOCALS_ALL ||
           (report->options->locals == LOCALS_CRASHED &&
            (stack == report->stacks || stack == report->diagnosis->lead_stack));
}

static inline const struct thread_wait *report_wait_of(const struct report *report,
                                                       const struct stack *stack)
{
    return &report->diagnosis->waits[stack - report->stacks];
}

/* What a thread waits for: "the mutex cache_lock (0x4040), held by thread 7". NULL if the thread
 * waits for nothing. */
const char *report_describe_wait(const struct report *report, const struct thread_wait *wait,
                                 struct arena *arena);
/* Without the padding that a process leaves when it sets its title; or NULL. */
const char *report_command_line(const struct report *report, struct arena *arena);
/* The first word of a command line, which may be NULL. */
const char *report_program_of(const char *command_line, struct arena *arena);
/* "ENOENT"; NULL if errno was 0 or is not known. */
const char *report_error_name(const struct report *report);
