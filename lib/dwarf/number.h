/* The typed numbers on the stack of a DWARF expression, and their arithmetic. */
#pragma once

#include "dwarf/variable.h"

/* A 32-bit host has no wider integer than 64 bits, and does not compute with wider types. */
#ifdef __SIZEOF_INT128__
typedef unsigned __int128 wide_bits;
typedef __int128 wide_signed;
#else
typedef uint64_t wide_bits;
typedef int64_t wide_signed;
#endif

enum {
    NUMBER_MAX_SIZE = sizeof(wide_bits),
    WIDE_BITS = 8 * NUMBER_MAX_SIZE,
    X87_SIZE = 10,
    X87_PADDED_SIZE = 16
};

enum number_kind {
    NUMBER_GENERIC, /* an address-sized integer, signed or not as the operation has it */
    NUMBER_SIGNED,
    NUMBER_UNSIGNED,
    NUMBER_FLOAT,
    NUMBER_X87, /* the two formats of long double, which can only be converted to */
    NUMBER_BINARY128,
    NUMBER_OPAQUE, /* can be moved, but not computed with */
};

struct number_type {
    uint8_t kind; /* enum number_kind */
    uint8_t size; /* 1 to NUMBER_MAX_SIZE */
};

struct number {
    wide_bits bits; /* zero above the type's size */
    struct number_type type;
};

static inline struct number number_make(struct number_type type, wide_bits bits)
{
    if (type.size < NUMBER_MAX_SIZE)
        bits &= ((wide_bits)1 << 8 * type.size) - 1;
    return (struct number){bits, type};
}

static inline bool number_is_integer(const struct number *number)
{
    return number->type.kind < NUMBER_FLOAT;
}

struct number number_load(struct number_type type, const uint8_t *bytes, bool big_endian);
void number_store(const struct number *number, uint8_t *bytes, bool big_endian);

/* These replace their first number with the result, and fail if there is none. `opcode` is a
 * DW_OP_*; a comparison gives a number of the `generic` type. */
bool number_unary(uint8_t opcode, struct number *number);
bool number_binary(uint8_t opcode, struct number *left, const struct number *right,
                   struct number_type generic);
bool number_convert(struct number *number, struct number_type type);
