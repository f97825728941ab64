/* Operands that several commands take. */
#pragma once

#include "cmd/corewalk/command.h"

/* Hexadecimal with 0x, or decimal; hexadecimal without 0x too if it has a letter or a leading 0. */
bool operand_address(const char *text, uint64_t *address);

struct core_operand {
    int fd; /* of the plain core; the caller's to close */
    const char *name;
    struct module_options files; /* the invocation's, and the core's directory */
    int64_t time;
};

/* Opens a core that may be compressed, or standard input for "-". */
bool operand_core(const struct invocation *invocation, const char *path, struct core_operand *out,
                  struct error *error);
