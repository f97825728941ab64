/* Shared libraries that are opened on first use, because linking them would slow every start. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct library_function {
    const char *name;
    void *pointer; /* the address of the function pointer to fill */
};

/* The entry for `function`, whose pointer is the member of the same name in `table`. */
#define LIBRARY_FUNCTION(table, function)                                                          \
    {                                                                                              \
#function, &(table)->function                                                              \
    }
/* Declares that member. */
#define LIBRARY_MEMBER(function) __typeof__ (&(function))(function)

/* The library stays loaded. */
bool library_load(const char *soname, const struct library_function *functions, size_t count,
                  struct error *error);
