/* Just enough arithmetic on large unsigned numbers to print floats exactly. */
#pragma once

#include <stdint.h>

/* The smallest binary128 is 2^-16494, and printing scales by a few bits more. */
enum { NATURAL_WORDS = 528 };

struct natural {
    unsigned count;                /* the highest word is not zero */
    uint32_t words[NATURAL_WORDS]; /* least significant first */
};

void natural_set(struct natural *number, uint64_t high, uint64_t low);
void natural_multiply(struct natural *number, uint32_t factor);
/* Multiplies by `base` to the power of `exponent`. */
void natural_scale(struct natural *number, uint32_t base, unsigned exponent);
/* Returns the remainder. */
uint32_t natural_divide(struct natural *number, uint32_t divisor);
void natural_add(struct natural *sum, const struct natural *one, const struct natural *other);
/* `smaller` must not exceed `number`. */
void natural_subtract(struct natural *number, const struct natural *smaller);
int natural_compare(const struct natural *one, const struct natural *other);
