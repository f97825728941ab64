/* A value as the code made it: a constant plus multiples of atoms, which are the values that no sum
 * explains. Two terms that are equal have the same value, whether or not that is known. */
#pragma once

#include "base/arena.h"

enum { TERM_SHARES = 4 };

struct share {
    struct atom *atom;
    int64_t scale;
};

struct term {
    uint64_t constant; /* it and the scales are extended from the target's word, with their sign */
    size_t count;
    struct share shares[TERM_SHARES];
};

enum atom_kind {
    ATOM_UNKNOWN,
    ATOM_ENTRY,    /* what `slot` held when the function was entered */
    ATOM_LOAD,     /* `size` bytes from the address `operand` */
    ATOM_RESULT,   /* of a call to `operand` */
    ATOM_SPARED,   /* a scratch register after a call: `operand`, if the code relies on it at all */
    ATOM_STEPS,    /* how far a loop or a branch has moved a register, by multiples of `stride` */
    ATOM_ROUNDING, /* what aligning a register has added to it */
    ATOM_OPERATION, /* `operation` on `operand` */
    ATOM_PRODUCT,   /* `operand` times `factor` */
};

/* As in `struct computation`. */
struct operation {
    uint64_t mask, set_bits;
    uint8_t shift, bits;
    bool is_signed;
};

struct atom {
    enum atom_kind kind;
    struct history *history;
    size_t time; /* of the instruction that made it */
    struct term operand;
    const struct term *factor;
    struct operation operation;
    int slot;
    unsigned size;
    int64_t stride;                    /* negative unless all steps go forward */
    struct atom *first_use, *next_use; /* the operations whose operand starts with this atom */

    bool has_fact; /* its value follows from the registers in the core */
    uint64_t fact;
    bool is_doubted; /* the core's memory does not lead to the value that it must have had */

    const struct namer *named_by; /* a memo of name_of_atom */
    const struct name *name;
};

#define FOR_EACH_SHARE(each, term)                                                                 \
    for (const struct share *(each) = (term)->shares; (each) < (term)->shares + (term)->count;     \
         (each)++)

static inline struct term term_constant(uint64_t constant)
{
    return (struct term){.constant = constant};
}

static inline struct term term_of_atom(struct atom *atom)
{
    return (struct term){.count = 1, .shares = {{atom, 1}}};
}

/* The atom that is the whole term; or NULL. */
static inline struct atom *term_atom(const struct term *term)
{
    return term->count == 1 && !term->constant && term->shares[0].scale == 1 ? term->shares[0].atom
                                                                             : NULL;
}

/* sum += scale * other, in words of `bits`. False, with `sum` spoilt, if it has too many atoms. */
bool term_add(struct term *sum, const struct term *other, int64_t scale, unsigned bits);
bool term_equal(const struct term *one, const struct term *other);
/* 0 if the atom is not in it. */
int64_t term_scale_of(const struct term *term, const struct atom *atom);
struct term term_without(const struct term *term, const struct atom *atom);

bool operation_equal(struct operation one, struct operation other);
uint64_t operation_apply(struct operation operation, uint64_t value);
/* The number of low bits that the atom keeps of its operand, if it does nothing else; or 0. */
unsigned atom_narrowing(const struct atom *atom);
/* Removes narrowings that leave a value of `size` bytes as it is. */
const struct term *term_widened(const struct term *term, uint64_t size);
