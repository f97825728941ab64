#include "dwarf/number.h"

#include "base/cursor.h"

#include <dwarf.h>
#include <math.h>
#include <string.h>

struct number number_load(struct number_type type, const uint8_t *bytes, bool big_endian)
{
    wide_bits bits = 0;
    for (size_t i = 0; i < type.size; i++)
        bits = bits << 8 | bytes[big_endian ? i : type.size - 1 - i];
    return (struct number){bits, type};
}

void number_store(const struct number *number, uint8_t *bytes, bool big_endian)
{
    wide_bits bits = number->bits;
    if (number->type.size <= sizeof(uint64_t)) {
        bytes_store(bytes, number->type.size, big_endian, (uint64_t)bits);
        return;
    }
    for (size_t i = 0; i < number->type.size; i++, bits >>= 8)
        bytes[big_endian ? number->type.size - 1 - i : i] = (uint8_t)bits;
}

static wide_signed as_signed(const struct number *number)
{
    unsigned spare = WIDE_BITS - 8 * number->type.size;
    return (wide_signed)(number->bits << spare) >> spare;
}

/* A double holds any float, and rounding twice through it gives what float arithmetic would. */
static double as_double(const struct number *number)
{
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)number->bits};
    union {
        uint64_t bits;
        double value;
    } wide = {(uint64_t)number->bits};
    return number->type.size == 4 ? narrow.value : wide.value;
}

static struct number from_double(struct number_type type, double value)
{
    union {
        float value;
        uint32_t bits;
    } narrow = {(float)value};
    union {
        double value;
        uint64_t bits;
    } wide = {value};
    return (struct number){type.size == 4 ? narrow.bits : wide.bits, type};
}

bool number_unary(uint8_t opcode, struct number *number)
{
    if (number->type.kind == NUMBER_FLOAT && opcode != DW_OP_not) {
        double value = as_double(number);
        *number = from_double(number->type, opcode == DW_OP_neg ? -value : fabs(value));
        return true;
    }
    if (!number_is_integer(number))
        return false;
    bool negative = number->type.kind != NUMBER_UNSIGNED && as_signed(number) < 0;
    if (opcode == DW_OP_not)
        *number = number_make(number->type, ~number->bits);
    else if (opcode == DW_OP_neg || negative)
        *number = number_make(number->type, -number->bits);
    return true;
}

static bool is_comparison(uint8_t opcode)
{
    return opcode >= DW_OP_eq && opcode <= DW_OP_ne;
}

static bool compare(uint8_t opcode, const struct number *left, const struct number *right)
{
    bool less = left->bits<right->bits, greater = left->bits> right->bits;
    bool equal = left->bits == right->bits;
    if (left->type.kind == NUMBER_FLOAT) {
        double a = as_double(left), b = as_double(right);
        less = a<b, greater = a> b, equal = a == b;
    } else if (left->type.kind != NUMBER_UNSIGNED) {
        less = as_signed(left) < as_signed(right);
        greater = !less && !equal;
    }
    switch (opcode) {
    case DW_OP_eq:
        return equal;
    case DW_OP_ne:
        return !equal;
    case DW_OP_lt:
        return less;
    case DW_OP_le:
        return less || equal;
    case DW_OP_gt:
        return greater;
    default:
        return greater || equal;
    }
}

static bool compute_float(uint8_t opcode, struct number *left, const struct number *right)
{
    double a = as_double(left), b = as_double(right);
    if (opcode != DW_OP_plus && opcode != DW_OP_minus && opcode != DW_OP_mul && opcode != DW_OP_div)
        return false;
    *left = from_double(left->type, opcode == DW_OP_plus    ? a + b
                                    : opcode == DW_OP_minus ? a - b
                                    : opcode == DW_OP_mul   ? a * b
                                                            : a / b);
    return true;
}

/* The generic type is signed for DW_OP_div, and unsigned for DW_OP_mod. */
static wide_bits divide(bool remainder, const struct number *left, const struct number *right)
{
    if (left->type.kind == NUMBER_UNSIGNED || (remainder && left->type.kind == NUMBER_GENERIC))
        return remainder ? left->bits % right->bits : left->bits / right->bits;
    wide_signed a = as_signed(left), b = as_signed(right);
    if (b == -1) /* the one divisor that can overflow */
        return remainder ? 0 : -left->bits;
    return remainder ? a % b : a / b;
}

static bool compute_integer(uint8_t opcode, const struct number *left, const struct number *right,
                            wide_bits *result)
{
    wide_bits a = left->bits, b = right->bits;
    if (opcode >= DW_OP_shl && opcode <= DW_OP_shra && as_signed(right) < 0)
        return false; /* gcc's sum for the width of a type has gone wrong */
    switch (opcode) {
    case DW_OP_plus:
        return *result = a + b, true;
    case DW_OP_minus:
        return *result = a - b, true;
    case DW_OP_mul:
        return *result = a * b, true;
    case DW_OP_and:
        return *result = a & b, true;
    case DW_OP_or:
        return *result = a | b, true;
    case DW_OP_xor:
        return *result = a ^ b, true;
    case DW_OP_shl:
        return *result = b < WIDE_BITS ? a << b : 0, true;
    case DW_OP_shr:
        return *result = b < WIDE_BITS ? a >> b : 0, true;
    case DW_OP_shra:
        return *result = as_signed(left) >> MIN(b, WIDE_BITS - 1), true;
    default:
        *result = b ? divide(opcode == DW_OP_mod, left, right) : 0;
        return b != 0;
    }
}

bool number_binary(uint8_t opcode, struct number *left, const struct number *right,
                   struct number_type generic)
{
    /* DWARF wants equal types, but LLVM mixes converted integers with generic constants. */
    bool floats = left->type.kind == NUMBER_FLOAT && right->type.kind == NUMBER_FLOAT &&
                  left->type.size == right->type.size;
    if (!floats && !(number_is_integer(left) && number_is_integer(right)))
        return false;
    if (is_comparison(opcode)) {
        *left = (struct number){compare(opcode, left, right), generic};
        return true;
    }
    if (floats)
        return compute_float(opcode, left, right);
    wide_bits result;
    if (!compute_integer(opcode, left, right, &result))
        return false;
    *left = number_make(left->type, result);
    return true;
}

static bool float_to_integer(struct number *number, struct number_type type)
{
    double value = trunc(as_double(number)), limit = ldexp(1, 8 * type.size - 1);
    double lowest = type.kind == NUMBER_UNSIGNED ? 0 : -limit;
    if (!(value >= lowest && value < (type.kind == NUMBER_SIGNED ? limit : 2 * limit)))
        return false; /* what the machine made of it is not defined */
    *number = number_make(type, value < 0 ? (wide_bits)(wide_signed)value : (wide_bits)value);
    return true;
}

/* Exact for every double and 64-bit integer. */
static bool to_long_double(struct number *number, struct number_type type)
{
    enum { EXPONENT_BIAS = 16383 };
    bool negative = number->type.kind == NUMBER_SIGNED && as_signed(number) < 0;
    uint64_t digits = (uint64_t)(negative ? -(wide_bits)as_signed(number) : number->bits);
    int exponent = 64;
    if (number->type.kind == NUMBER_FLOAT) {
        double value = as_double(number);
        if (!isfinite(value))
            return false;
        negative = signbit(value);
        digits = (uint64_t)ldexp(frexp(fabs(value), &exponent), 64);
    }
    int shift = digits ? __builtin_clzll(digits) : 0;
    digits <<= shift;
    wide_bits top = (unsigned)negative << 15 | (digits ? exponent - shift - 1 + EXPONENT_BIAS : 0);
    /* x87 stores the leading one, and binary128 does not. */
    enum { HALF = WIDE_BITS / 2 }; /* 64, wherever a type this wide is let in */
    *number = number_make(type, type.kind == NUMBER_X87
                                    ? top << HALF | digits
                                    : (top << 48 | digits << 1 >> 16) << HALF | digits << 49);
    return true;
}

bool number_convert(struct number *number, struct number_type type)
{
    if (number->type.kind > NUMBER_FLOAT || type.kind == NUMBER_OPAQUE)
        return false;
    if (type.kind > NUMBER_FLOAT)
        return number->type.size <= 8 && to_long_double(number, type);
    if (number->type.kind == NUMBER_FLOAT) {
        if (type.kind != NUMBER_FLOAT)
            return float_to_integer(number, type);
        *number = from_double(type, as_double(number));
        return true;
    }
    bool negative = number->type.kind == NUMBER_SIGNED && as_signed(number) < 0;
    wide_bits bits = negative ? (wide_bits)as_signed(number) : number->bits;
    if (type.kind != NUMBER_FLOAT) {
        *number = number_make(type, bits);
        return true;
    }
    wide_bits magnitude = negative ? -bits : bits;
    double value = type.size == 4 ? (float)magnitude : (double)magnitude;
    *number = from_double(type, negative ? -value : value);
    return true;
}
