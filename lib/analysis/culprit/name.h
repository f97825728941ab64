/* Terms as the source would spell them, in one function of a history: the real one, or one that is
 * inlined into it. A name is given only to the very value that the code used, never to an equal
 * one.
 */
#pragma once

#include "analysis/culprit/history.h"
#include "dwarf/holding.h"

struct name {
    const char *text;
    struct field *field; /* its type; NULL if that is not known */
    uint64_t size;
    bool is_pointee;  /* the thing is what `text` points to. Never so in a finished name. */
    bool is_variable; /* and nothing more */
    bool is_argument; /* likewise */
    bool is_global;   /* it starts from one */
    bool is_sequence; /* a pointer that stands for the std::vector whose elements it leads to */
};

/* A variable, or part of one, and the term that DWARF gives for it at some time. */
struct binding {
    const struct variable *variable;
    struct holding holding;
    struct term term;
};

struct bindings {
    ARRAY(struct binding) list;
};

struct namer {
    struct history *history;
    struct tracer *tracer;
    size_t level; /* of the history's place */
    struct scope scope;
    struct variable_list variables;
    struct map bindings_by_time;
    unsigned depth;
};

/* NULL when out of memory. */
struct namer *namer_create(struct history *history, size_t level);

/* These return NULL for what has no name. */
const struct name *name_of_atom(struct namer *self, struct atom *atom);
const struct name *name_of_term(struct namer *self, const struct term *term);
/* "&order->total", for a term that is no variable. */
const struct name *name_of_address(struct namer *self, const struct term *address);
/* The `size` bytes at an address. A size of 0 stands for the largest object that starts there. */
const struct name *name_of_place(struct namer *self, const struct term *address, uint64_t size);
/* The member that an access of `size` bytes, or of any if 0, meets at `offset` from a pointer. */
const char *name_of_member(struct namer *self, const struct name *pointer, struct term offset,
                           uint64_t size);

/* Replaces each atom that has no name, and is a copy of another term, by that term. */
struct term namer_settle(struct namer *self, const struct term *term);
bool name_is_pointer(struct namer *self, const struct name *name);

/* The variables of the function. See variables.c. */

/* The variable, or member of one, that holds the term. */
const struct name *variable_holding(struct namer *self, const struct term *term);
/* A variable that points to, or lies at, the address or a constant distance before it. */
const struct name *variable_leading_to(struct namer *self, const struct term *address,
                                       struct term *offset);
/* The local or global that covers an address. */
const struct name *variable_covering(struct namer *self, uint64_t address, uint64_t *offset);
/* The counter of the loop that made `steps`, if it has this value. */
const struct name *variable_counting(struct namer *self, const struct atom *steps, uint64_t value);

/* Goes from an object to the part of it that has `size` bytes at `offset`. See member.c. */
bool name_descend(struct namer *self, struct name *name, struct term offset, uint64_t size);
/* Goes from a pointer to the object that it leads to, and takes any index out of `offset`. */
bool name_follow(struct namer *self, struct name *name, struct term *offset);
const struct name *name_finish(struct namer *self, struct name name);
const char *namer_print(struct namer *self, const char *format, ...) PRINTF_LIKE(2);
