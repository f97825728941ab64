/* Which registers hold a variable, for telling whose value a register has without knowing it. */
#pragma once

#include "dwarf/variable.h"

/* The `size` bytes at `offset` in a variable are a register plus a constant. */
struct holding {
    uint64_t offset, size; /* the size is 0 for the whole variable */
    int slot;
    uint64_t addend;
    bool at_entry;   /* the register as it was when the function was entered */
    bool is_address; /* the sum is where the bytes lie, and not their value */
};

enum { HOLDING_LIMIT = 8 };

/* Parts that are computed in any other way are left out. */
size_t variable_holdings(const struct arch *arch, const struct variable *variable,
                         struct holding out[HOLDING_LIMIT]);
/* A bit for each slot that its location reads. */
uint64_t variable_slots_read(const struct arch *arch, const struct variable *variable);

/* The same local or argument, located for another place in its function. NULL if that cannot be. */
const struct variable *variable_elsewhere(struct debug_info *debug, const struct variable *variable,
                                          const struct place *place, struct arena *arena);
