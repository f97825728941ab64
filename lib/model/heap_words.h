/* A finding in the heap, in the words that every format uses. Each is NULL where there is nothing
 * to say, and holds bytes from the core. */
#pragma once

#include "process/heap.h"

static inline const char *heap_block_state_name(const struct heap_block *block)
{
    return block->is_free ? "free" : "allocated";
}

/* "a freed block of 40 bytes at 0x5e0, which held a Session". */
const char *heap_describe_block(const struct heap_finding *finding, struct arena *arena);
/* "\"too long\" was written past its end, after \"a label that is \"". */
const char *heap_describe_spill(const struct heap_finding *finding, struct arena *arena);
/* "current_session, session in audit, and 2 blocks". */
const char *heap_describe_referrers(const struct heap_finding *finding, struct arena *arena);
