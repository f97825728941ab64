/* corewalk report: analyze a core. */
#include "base/file.h"
#include "cmd/corewalk/isolated.h"
#include "cmd/corewalk/terminal.h"
#include "cmd/isolation/isolation.h"

/* For gdb's order of operands, the executable first. */
static bool is_program(const char *path)
{
    CLOSED_AT_EXIT int fd = file_open_regular(FILE_NO_ROOT, path);
    return fd >= 0 && core_is_program(fd);
}

static bool write_report(const struct isolated_job *job, struct error *error)
{
    job->crash->options.run_batches = isolation_run_batches;
    return crash_write(job->crash, job->out, error);
}

static void write_trace_line(void *stream, const char *line)
{
    fprintf(stream, "%s\n", line);
}

static enum exit_status run(const struct invocation *given)
{
    struct invocation completed = *given, *invocation = &completed;
    if (invocation_option(invocation, "trace-unwind"))
        invocation->analysis.unwind_trace = (struct unwind_trace){write_trace_line, stderr};
    if (invocation->operand_count == 1)
        return isolated_run_on_core(invocation, invocation->operands[0], write_report);
    if (invocation->analysis.files.executable)
        return terminal_usage(NULL, "the executable is named twice, by --exe and as an argument");
    size_t core = is_program(invocation->operands[0]);
    invocation->analysis.files.executable = invocation->operands[!core];
    return isolated_run_on_core(invocation, invocation->operands[core], write_report);
}

static const struct command_option OPTIONS[] = {
    {"trace-unwind", 0, NULL, "tell on standard error why each frame was taken or rejected"},
    {0},
};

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
    .option_groups = OPTIONS_JSON | OPTIONS_HTML | OPTIONS_FILES | OPTIONS_REPORT,
    .options = OPTIONS,
    .run = run,
};
REGISTER_COMMAND(report);
