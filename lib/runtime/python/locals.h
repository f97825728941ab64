/* The variables of one call. */
#pragma once

#include "runtime/python/threads.h"

struct python_local {
    const char *name;
    uint64_t object; /* 0 if it cannot be read */
    bool is_argument;
};

struct python_locals {
    ARRAY(struct python_local) list;
    bool is_cut;
};

/* Those that are bound, the arguments first. For a module's or a class's body, the names that it
 * has bound to data so far. */
struct python_locals python_locals_read(struct cpython *python, const struct python_call *call);
