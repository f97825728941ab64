/* corewalk slim: write a small core that keeps the stacks and what they point to. */
#include "core/slim.h"

#include "base/file.h"
#include "cmd/corewalk/operands.h"
#include "cmd/corewalk/output_file.h"
#include "cmd/corewalk/terminal.h"
#include "cmd/handler/quantity.h"
#include "runtime/slim_roots.h"

static bool parse_budget(const char *text, uint64_t *budget)
{
    return quantity_parse_size(text, budget) && *budget > 0 && *budget <= SLIM_LARGEST_BUDGET;
}

static bool write_slim_core(const struct invocation *invocation, const struct slim_options *options,
                            int output, struct error *error)
{
    struct input operand;
    if (!operand_core(invocation, invocation->operands[0], &operand, error))
        return false;
    CLOSED_AT_EXIT int fd = operand.fd;
    struct warnings warnings = {.arena = invocation->arena};
    const struct core *core = core_open(fd, operand.name, invocation->arena, &warnings, error);
    if (!core)
        return false;
    terminal_say_warnings(&warnings);
    return slim_write(core, &core->memory, options, output, error) && core_check_reads(core, error);
}

static enum exit_status run(const struct invocation *invocation)
{
    const char *path = invocation_option(invocation, "output");
    const char *budget = invocation_option(invocation, "budget");
    struct slim_options options = {.finders = SLIM_ROOTS_FINDERS};
    if (!path || !*path)
        return terminal_usage(invocation->command, "name the slim core with -o OUT");
    if (budget && !parse_budget(budget, &options.budget))
        return terminal_usage(invocation->command,
                              "--budget takes a size from 1 to 256M, such as 64K, not '%s'",
                              budget);
    struct error error;
    struct output_file output;
    if (!output_file_open_for_core(&output, path, invocation->operands[0], invocation->arena,
                                   &error))
        return terminal_fail(&error);
    bool written = write_slim_core(invocation, &options, output.fd, &error);
    return output_file_close(&output, written, &error) ? EXIT_DONE : terminal_fail(&error);
}

static const struct command_option OPTIONS[] = {
    {"output", 'o', "OUT", "the file to write, or - for standard output"},
    {"budget", 0, "SIZE", "memory to keep behind pointers (512K, and 8K a thread)"},
    {0},
};

static const struct command slim = {
    .name = "slim",
    .operands = "CORE -o OUT",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "write a small core that keeps the stacks and what they point to",
    .examples = "  corewalk slim core.zst -o core.slim\n"
                "  corewalk slim --budget 16M core -o core.slim\n",
    .rank = 60,
    .options = OPTIONS,
    .run = run,
};
REGISTER_COMMAND(slim);
