/* The bytes that a named object takes up, and how an address in or near them is described. */
#pragma once

#include "process/location.h"

struct extent {
    uint64_t start, size;
    const char *name; /* NULL for no object */
    const char *file; /* where it is declared, or NULL */
    uint32_t line;
    const struct variable *variable; /* for its members, or NULL */
};

/* An address further than this from an object is not "just outside" it. */
enum { EXTENT_NEARBY = 64 };

/* 0 inside the object, and 1 for the bytes that touch it. */
uint64_t extent_distance(const struct extent *object, uint64_t address);
/* Keeps the nearer of the two in `best`. Overruns are more common than underruns, so of two equally
 * near objects the one that ends before the address wins. */
void extent_keep_nearer(struct extent *best, const struct extent *other, uint64_t address);

/* Takes the declaration and the members from DWARF. */
void extent_set_variable(struct postmortem *postmortem, struct extent *object,
                         const struct variable *variable);

/* "0 bytes after", "4 bytes before" or "12 bytes into". Never NULL. */
const char *extent_relation(const struct extent *object, uint64_t address, struct arena *arena);
/* Fills in the location's object and its description. */
void extent_describe(struct postmortem *postmortem, const struct extent *object, uint64_t address,
                     struct location *out);

/* The same for a block of the heap, which has no name. */
void extent_describe_block(struct postmortem *postmortem, const struct extent *block, bool freed,
                           uint64_t address, struct location *out);

/* Starts the description or, after a comma, adds to it. */
void location_say(struct postmortem *postmortem, struct location *location, const char *format, ...)
    PRINTF_LIKE(3);
