/* Finds the subcommand and runs it. */
#include "cmd/corewalk/arguments.h"
#include "cmd/corewalk/terminal.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    /* A closed pipe and a file size limit become failed writes, which are reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct arena arena = {0};
    struct invocation invocation = {.arena = &arena};
    enum exit_status status;
    if (arguments_parse(argc, argv, &invocation, &status))
        status = invocation.command->run(&invocation);
    arena_destroy(&arena);

    if (status == EXIT_DONE && (fflush(stdout) != 0 || ferror(stdout))) {
        struct error error;
        error_set_errno(&error, "cannot write the output");
        status = terminal_fail(&error);
    }
    return (int)status;
}
