/* Talking to the person on standard error. Everything is escaped, and prefixed with our name. */
#pragma once

#include "cmd/corewalk/command.h"

void terminal_say(const char *format, ...) PRINTF_LIKE(1);
void terminal_say_warnings(const struct warnings *warnings);

/* These return the exit status, so that a command can end in `return terminal_fail(&error)`. */
enum exit_status terminal_fail(const struct error *error);
enum exit_status terminal_usage(const struct command *command, const char *format, ...)
    PRINTF_LIKE(2);

/* Shows slow tasks on one line if standard error is a terminal, and does nothing otherwise. */
struct progress terminal_progress(void);
/* Whether standard output is a terminal whose user has not asked for no colour. */
bool terminal_wants_color(void);
