/* The command line, turned into an invocation. */
#pragma once

#include "cmd/corewalk/command.h"

/* False if there is nothing to run: help or a usage error was printed, and `status` is set. */
bool arguments_parse(int argc, char **argv, struct invocation *invocation,
                     enum exit_status *status);
