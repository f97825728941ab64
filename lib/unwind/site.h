/* The facts about a pc, each worked out once. */
#pragma once

#include "unwind/unwinder.h"

/* `pointer` is the pc with its mode bit. NULL only when out of memory. */
struct site *site_at(struct unwinder *unwinder, uint64_t pointer, enum site_kind kind);

void site_find_row(struct unwinder *unwinder, struct site *site);

/* From unwind tables, or else from the prologue of a function with known bounds. Sets
 * `is_outermost` too. */
static inline const struct cfi_row *site_row(struct unwinder *unwinder, struct site *site)
{
    if (!site->has_looked_for_row)
        site_find_row(unwinder, site);
    return site->row;
}
