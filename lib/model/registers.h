/* A thread's registers by name, formatted as hexadecimal. */
#pragma once

#include "model/report.h"

struct named_register {
    const char *name;
    bool floating;
    char value[2 + 2 * REGISTER_MAX_SIZE + 1];
};

/* Start it with the report and the stack, and zeros for the rest. */
struct register_walk {
    const struct report *report;
    const struct stack *stack;
    unsigned next; /* 0 for the pc, then one more than a DWARF number */
};

/* The pc first, then every register of frame 0 that is known. False after the last. */
bool register_walk_next(struct register_walk *walk, struct named_register *out);
