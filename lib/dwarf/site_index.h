/* A function's call sites, and where each of them goes. Private to this layer. */
#pragma once

#include "backends/code.h"
#include "dwarf/function.h"

struct destination {
    enum {
        DESTINATION_UNKNOWN,
        DESTINATION_KNOWN,
        DESTINATION_NEVER_TAKEN, /* through a GOT entry that is still unbound */
    } kind;
    uint64_t address;
};

struct call_site {
    uint64_t pc; /* as a return address: pc - 1 is in the instruction */
    Dwarf_Die die;
    bool is_tail;
    bool has_destination;
    struct destination destination;
    struct call_parameters *parameters; /* decoded when an entry value first needs them */
};

struct call_sites {
    ARRAY(struct call_site) list; /* by pc */
};

/* These return NULL for "none". `function` may be NULL. */
struct call_sites *site_index_of(struct debug_info *debug, struct function *function);
struct call_site *site_index_find(struct debug_info *debug, struct function *function, uint64_t pc);

/* Machine code comes first in all of these: only it tells apart the clones of a function, and the
 * definitions that the dynamic linker could have chosen. `site` may be NULL. */
struct destination destination_of_call(struct debug_info *debug, struct function *function,
                                       struct call_site *site, uint64_t return_address);
/* `branch` may be NULL too. */
struct destination destination_of_branch(struct debug_info *debug, struct function *function,
                                         struct call_site *site,
                                         const struct branch_target *branch);

/* Whether tail calls could lead from the function's entry back to it. True if that is not known. */
bool tail_calls_may_reenter(struct debug_info *debug, struct function *function);
