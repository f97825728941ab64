/* What --help prints. */
#pragma once

#include "cmd/corewalk/command.h"

/* With `overview`, the list of all commands comes too. */
void help_print(const struct command *command, bool overview);
