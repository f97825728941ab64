/* The blocks of the process's heap, whichever allocator keeps it. */
#pragma once

#include "process/postmortem.h"

struct inquest;

struct heap_block {
    uint64_t address; /* as the allocator handed it out */
    uint64_t size;    /* usable bytes */
    bool is_free;
    bool is_cached; /* free, but kept for one thread; the allocator's own totals count it as used */
    bool is_bookkeeping; /* the allocator has it for itself */
    bool is_mapped;      /* it has a mapping to itself */
};

enum heap_fault {
    HEAP_SOUND,
    HEAP_USE_AFTER_FREE,
    HEAP_DOUBLE_FREE,
    HEAP_INVALID_FREE,
    HEAP_OVERFLOW
};

/* As in crash.heap.finding; NULL for HEAP_SOUND. */
const char *heap_fault_name(enum heap_fault fault);

struct heap_referrer {
    const char *expression; /* a variable or member; NULL if the pointer is in a block */
    uint64_t address;       /* of the pointer; 0 if it is in a register */
    const char *function;   /* for a local */
    int32_t tid;            /* likewise */
    uint64_t block;         /* the one that holds the pointer; or 0 */
};

enum { HEAP_SPILL_LIMIT = 64 };

struct heap_finding {
    enum heap_fault fault;
    struct heap_block block; /* its address is 0 if it cannot be told */
    bool was_noticed_later;  /* by other code than did the damage */
    uint64_t pointer;        /* what was passed to free, if that was invalid */
    /* After an overflow: the block's last bytes, and from `spill_start` on what lies past its end.
     */
    uint8_t spill[HEAP_SPILL_LIMIT];
    uint8_t spill_start, spill_end;

    const char *type; /* of the block; or NULL */
    ARRAY(struct heap_referrer) referrers;
    bool has_more_referrers; /* or may have, since the search met a limit */
};

/* What a walk over the whole heap learns beside its blocks. */
struct heap_survey {
    ARRAY(struct code_range) spans; /* the allocator's memory, blocks and bookkeeping; sorted */
    uint64_t system_bytes;          /* that it has from the kernel */
    uint64_t unread_bytes;          /* of those, where no blocks could be told */
    bool was_busy;                  /* a thread may have been in the middle of changing it */
    struct heap_finding damage;     /* the first overflow that is certain */
};

/* False ends the walk. */
typedef bool heap_visitor(void *context, const struct heap_block *block);

/* What a runtime that can read its heap supplies. Each function says no rather than guess. */
struct allocator {
    /* Whether the process has used it. If not, only explain_failure is called. */
    bool (*is_in_use)(struct postmortem *postmortem);
    /* Whether it has any of the page that `address` is in, mappings of single blocks aside. */
    bool (*has_page)(struct postmortem *postmortem, uint64_t address);
    /* The free block that `address` is in. Cheap unless `insists`, and may then miss one. */
    bool (*find_free)(struct postmortem *postmortem, uint64_t address, bool insists,
                      struct heap_block *out);
    /* Any block. This walks the part of the heap that lies before it. */
    bool (*find_block)(struct postmortem *postmortem, uint64_t address, struct heap_block *out);
    /* Whether the bytes at `address` were overwritten by running off the end of a block, or could
     * not be accessed because they lie just past the heap. */
    bool (*find_overflow)(struct postmortem *postmortem, uint64_t address,
                          struct heap_finding *out);
    /* Why the allocator itself ended the process. */
    bool (*explain_failure)(const struct inquest *inquest, struct heap_finding *out);
    /* Visits the blocks in the order of their addresses. */
    void (*walk)(struct postmortem *postmortem, heap_visitor *visit, void *context,
                 struct heap_survey *out);
};

/* The runtime whose allocator is in use and can be read; or NULL. */
const struct runtime *heap_runtime(struct postmortem *postmortem);
/* For a value_reader. The context is the postmortem. */
enum heap_state heap_state_at(void *context, uint64_t address);
/* The name of an allocator that the process has, and that cannot be read; or NULL. */
const char *heap_unread_allocator(struct postmortem *postmortem);
