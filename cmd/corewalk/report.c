/* corewalk report: analyze a core. */
#include "report/report.h"
#include "cmd/corewalk/operands.h"
#include "cmd/corewalk/terminal.h"

static enum exit_status run(const struct invocation *invocation)
{
    struct error error;
    struct core_operand core;
    if (!operand_core(invocation, invocation->operands[0], &core, &error))
        return terminal_fail(&error);
    if (invocation->operand_count > 1)
        core.files.executable = invocation->operands[1];
    struct postmortem *postmortem = postmortem_open(core.fd, core.name, &core.files, &error);
    if (!postmortem)
        return terminal_fail(&error);
    struct diagnosis diagnosis = {0};
    diagnosis_make(postmortem, &diagnosis);
    struct report report = {postmortem, &diagnosis, &invocation->report, NULL};
    bool written = report_write(&report, stdout, &error);
    postmortem_close(postmortem);
    return written ? EXIT_DONE : terminal_fail(&error);
}

static const struct command report = {
    .name = "report",
    .operands = "CORE [EXE]",
    .least_operands = 1,
    .most_operands = 2,
    .summary = "analyze a core; the default command",
    .examples =
        "  corewalk core                     the cause, the stacks and the crash's variables\n"
        "  corewalk core.zst ./server        a compressed core, and its executable\n"
        "  corewalk --sysroot rootfs core    a core from a container or another machine\n"
        "  corewalk --json --locals all core every thread's variables, for a script\n"
        "  coredumpctl dump | corewalk -     the last crash that systemd kept\n",
    .rank = 10,
    .option_groups = OPTIONS_JSON | OPTIONS_FILES | OPTIONS_REPORT,
    .run = run,
};
REGISTER_COMMAND(report);
