/* Operands that several commands take. */
#pragma once

#include "cmd/corewalk/command.h"
#include "core/input.h"

/* Hexadecimal with 0x, or decimal; hexadecimal without 0x too if it has a letter or a leading 0. */
bool operand_address(const char *text, uint64_t *address);

/* Opens a core that may be compressed, or standard input for "-". The descriptor is the caller's
 * to close. */
bool operand_core(const struct invocation *invocation, const char *path, struct input *out,
                  struct error *error);

/* The time that one of the command's options gives, if it was given; see moment_parse. False, after
 * telling the user, if it is no time. */
bool operand_moment(const struct invocation *invocation, const char *option, bool is_end,
                    int64_t *moment);
