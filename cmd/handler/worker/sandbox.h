/* What the worker may still do once it reads a core: compute, and read the debug folders. */
#pragma once

#include "cmd/handler/account.h"

#include <stddef.h>

struct sandbox {
    struct account account;
    uint64_t memory_limit, seconds;
    const char *const *readable; /* folders, besides /usr/lib/debug */
    size_t readable_count;
    bool has_landlock; /* filled in */
};

/* There is no way back. After a failure the process must not go on. */
bool sandbox_enter(struct sandbox *sandbox, struct error *error);

/* Its two halves: the limits, the account and the paths; and then the system calls. */
bool sandbox_prepare(struct sandbox *sandbox, struct error *error);
bool sandbox_seal(struct error *error);
