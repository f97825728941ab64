/* Deciding whether a file is the one that a process ran. */
#pragma once

#include "module/internal.h"

struct verdict {
    enum module_status status; /* matched, unverified or mismatch */
    const char *reason;        /* unless matched: completes "the file ..." */
};

/* By build ID, or else by all that the core holds of the file. */
struct verdict verify_file(const struct module *module, const struct elf_file *file);
/* The bias that `file` had, if it is the module's. */
uint64_t verify_bias(const struct module *module, const struct elf_file *file);
/* For a file whose build ID is not the wanted one: completes "the file ...". */
const char *verify_other_build(const struct elf_file *file, struct arena *arena);
