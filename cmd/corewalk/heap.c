/* corewalk heap: what fills the heap, and what nothing points to. */
#include "cmd/corewalk/isolated.h"
#include "cmd/corewalk/terminal.h"

static bool write_census(const struct isolated_job *job, struct error *error)
{
    job->crash->options.fold = !invocation_option(job->invocation, "no-fold");
    bool written = crash_write_census(job->crash, job->out, error);
    terminal_say_warnings(&job->crash->postmortem->warnings);
    return written;
}

static enum exit_status run(const struct invocation *invocation)
{
    return isolated_run_on_core(invocation, invocation->operands[0], write_census);
}

static const struct command heap = {
    .name = "heap",
    .operands = "CORE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "say what fills the heap, by type and size, and what has leaked",
    .examples = "  gcore -o snapshot PID && corewalk heap snapshot.PID\n",
    .rank = 25,
    .option_groups = OPTIONS_JSON | OPTIONS_FILES,
    .options =
        (const struct command_option[]){{"no-fold", 0, NULL, "show every type and size"}, {0}},
    .run = run,
};
REGISTER_COMMAND(heap);
