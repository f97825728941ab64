/* Which pointer lies at an offset in a typed object, and the variables that may hold one. Private
 * to this folder. */
#pragma once

#include "base/output.h"
#include "process/heap.h"

struct typed_pointer {
    struct field *target; /* NULL for void, a union's member, or a word that is no pointer */
    bool starts_array;    /* it is a std::vector's */
};

/* `path`, if not NULL, gets the members that lead there, short of a library's own: ".items[2]". */
struct typed_pointer pointer_at(struct types *types, struct field *field, uint64_t offset,
                                struct output *path);

/* Whether a block is as large as an allocator would make it for one object of this size. */
static inline bool block_fits_one(uint64_t block_size, uint64_t object_size)
{
    enum { MOST_SLACK = 40 }; /* rounding, and a rest that is too small to split off */
    return object_size && object_size <= block_size && block_size - object_size < MOST_SLACK;
}

/* One word of a variable. */
struct held_word {
    uint64_t value;
    uint64_t address;                /* 0 in a register */
    const struct variable *variable; /* a global may have none */
    uint64_t offset;                 /* in it */
    const struct stack *stack;       /* for a local */
    const struct place_level *level;
};

/* False ends the search. */
typedef bool word_visitor(void *context, const struct held_word *word);

/* Visits the words of the variables in the program's own frames, from `first`, in `frame_limit`
 * frames at most. False if a limit or the visitor ended it. */
bool locals_visit(struct postmortem *postmortem, const struct stack *stack, size_t first,
                  size_t *frame_limit, word_visitor *visit, void *context);
/* Finds the variable that holds the word at `word->address`, and returns its symbol; or NULL. */
const struct symbol *global_identify(struct postmortem *postmortem, struct held_word *word);

/* Fills in the finding's type and referrers. */
void referrers_find(struct postmortem *postmortem, const struct allocator *allocator,
                    struct heap_finding *finding);
