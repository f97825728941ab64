/* Functions as machine code: where they begin and end, and what their prologues do. */
#pragma once

#include "unwind/unwinder.h"

struct routine {
    struct function_code code;
    const char *name; /* NULL if the bounds are those of a CFI entry */
    bool is_doubtful; /* a label without a size, which may not be where calls enter */
};

/* From symbols, or else from .eh_frame. NULL where neither tells. */
const struct routine *routine_at(struct unwinder *unwinder, uint64_t address);

static inline bool routine_contains(const struct routine *function, uint64_t address)
{
    const struct function_code *code = &function->code;
    return (address >= code->body.start && address < code->body.end) ||
           (address >= code->cold.start && address < code->cold.end);
}

bool routine_is_main(const struct routine *routine);

/* The row that prologue analysis finds for a site, or NULL. */
const struct cfi_row *routine_analyse(struct unwinder *unwinder, const struct function_code *code,
                                      const struct site *site);
/* The same for the site's own function, to hold against its CFI, if the thread can afford it. */
const struct cfi_row *routine_second_opinion(struct unwinder *unwinder, const struct site *site);
/* Where the frame ends, which its code may tell even though it has lost its return address. */
bool routine_cfa(struct unwinder *unwinder, const struct position *position, uint64_t *cfa);
