/* An object in memory, and how an address in or near it is described. */
#pragma once

#include "analysis/location.h"

struct memory_object {
    uint64_t start, size;
    const char *name; /* NULL for no object */
    const char *file; /* where it is declared, or NULL */
    uint32_t line;
    const struct variable *variable; /* for its members, or NULL */
};

/* An address further than this from an object is not "just outside" it. */
enum { OBJECT_NEARBY = 64 };

/* 0 inside the object, and 1 for the bytes that touch it. */
uint64_t object_distance(const struct memory_object *object, uint64_t address);
/* Keeps the nearer of the two in `best`. Overruns are more common than underruns, so of two equally
 * near objects the one that ends before the address wins. */
void object_keep_nearer(struct memory_object *best, const struct memory_object *other,
                        uint64_t address);

/* Takes the declaration and the members from DWARF. */
void object_set_variable(struct postmortem *postmortem, struct memory_object *object,
                         const struct variable *variable);

/* "0 bytes after", "4 bytes before" or "12 bytes into". Never NULL. */
const char *object_relation(const struct memory_object *object, uint64_t address,
                            struct arena *arena);
/* Fills in the location's object and its description. */
void object_describe(struct postmortem *postmortem, const struct memory_object *object,
                     uint64_t address, struct location *out);

/* The same for a block of the heap, which has no name. */
void object_describe_block(struct postmortem *postmortem, const struct memory_object *block,
                           bool freed, uint64_t address, struct location *out);

/* Starts the description or, after a comma, adds to it. */
void location_say(struct postmortem *postmortem, struct location *location, const char *format, ...)
    PRINTF_LIKE(3);
