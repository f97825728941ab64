/* corewalk report: analyze a core. */
#include "cmd/corewalk/operands.h"
#include "cmd/corewalk/terminal.h"

static enum exit_status run(const struct invocation *invocation)
{
    terminal_say("cannot report on %s: the report is not built yet", invocation->operands[0]);
    return EXIT_FAILED;
}

static const struct command report = {
    .name = "report",
    .operands = "CORE [EXE]",
    .least_operands = 1,
    .most_operands = 2,
    .summary = "analyze a core; the default command",
    .rank = 10,
    .option_groups = OPTIONS_JSON | OPTIONS_FILES | OPTIONS_REPORT,
    .run = run,
};
REGISTER_COMMAND(report);
