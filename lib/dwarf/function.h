/* The functions that have code, found by address. */
#pragma once

#include "dwarf/unit.h"

struct function {
    struct unit *unit;
    Dwarf_Die die;
    uint64_t entry; /* in the process */
    uint64_t body;  /* where its prologue ends; 0 until that is needed */
    struct call_sites *call_sites;
    bool knows_reentry, may_reenter; /* the memo of tail_calls_may_reenter */
};

/* `address` is DWARF's own, with no bias. */
struct function *function_in_unit(struct debug_info *debug, struct unit *unit, uint64_t address);
/* `address` is the process's. */
struct function *function_at(struct debug_info *debug, uint64_t address);

/* Where a function's DIE says that it is entered, with no bias. */
bool function_die_entry(const struct debug_module *owner, Dwarf_Die *die, uint64_t *entry);
