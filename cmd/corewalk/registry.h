/* The table that the linker makes of every REGISTER_COMMAND. */
#pragma once

#include "cmd/corewalk/command.h"

extern const struct command *const __start_corewalk_commands[];
extern const struct command *const __stop_corewalk_commands[];

#define FOR_EACH_COMMAND(each)                                                                     \
    for (const struct command *const *(each) = __start_corewalk_commands;                          \
         (each) < __stop_corewalk_commands; (each)++)

#define DEFAULT_COMMAND "report"
