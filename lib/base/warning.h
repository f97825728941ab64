/* Damage that leaves a report partial: a stable code, and a message that says what to do. */
#pragma once

#include "base/array.h"
#include "base/map.h"

struct warning {
    const char *code; /* a string literal, listed in docs/json.md */
    const char *message;
};

struct warnings {
    struct arena *arena;
    ARRAY(struct warning) list;
    struct map seen;
};

/* A message that is already in the list is not added again. */
void warnings_add(struct warnings *warnings, const char *code, const char *format, ...)
    PRINTF_LIKE(3);
