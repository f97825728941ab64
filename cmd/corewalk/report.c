/* corewalk report: analyze a core, through the public interface like any other user of it. */
#include "report/report.h"
#include "base/file.h"
#include "cmd/corewalk/terminal.h"
#include "corewalk.h"

/* For gdb's order of operands, the executable first. */
static bool is_program(const char *path)
{
    CLOSED_AT_EXIT int fd = file_open_regular(FILE_NO_ROOT, path);
    return fd >= 0 && core_is_program(fd);
}

static bool analyze(corewalk *analysis, const struct invocation *invocation)
{
    for (size_t i = 0; i < invocation->given.count; i++) {
        const struct given_option *given = &invocation->given.items[i];
        if (!corewalk_set_option(analysis, given->name, given->value))
            return false;
    }
    const struct progress *progress = &invocation->files.progress;
    corewalk_set_progress(analysis, progress->report, progress->context);
    bool has_program = invocation->operand_count == 2;
    size_t core = has_program && is_program(invocation->operands[0]);
    return (!has_program || corewalk_set_option(analysis, "exe", invocation->operands[!core])) &&
           corewalk_open(analysis, invocation->operands[core]) &&
           corewalk_write_report(analysis, stdout);
}

static enum exit_status run(const struct invocation *invocation)
{
    if (invocation->operand_count == 2 && invocation->files.executable)
        return terminal_usage(NULL, "the executable is named twice, by --exe and as an argument");
    corewalk *analysis = corewalk_create();
    bool written = analysis && analyze(analysis, invocation);
    if (!written)
        terminal_say("%s", analysis ? corewalk_error(analysis) : "out of memory");
    corewalk_destroy(analysis);
    return written ? EXIT_DONE : EXIT_FAILED;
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
