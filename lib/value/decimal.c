#include "value/decimal.h"

#include "base/array.h"
#include "base/cursor.h"
#include "base/text.h"
#include "value/natural.h"

#include <math.h>
#include <stdlib.h>

struct wide {
    uint64_t high, low;
};

/* Of 1 to 16 bytes. */
static struct wide wide_load(const uint8_t *bytes, size_t size, bool big_endian)
{
    if (size <= 8)
        return (struct wide){0, bytes_load(bytes, size, big_endian)};
    return (struct wide){bytes_load(bytes + (big_endian ? 0 : 8), size - 8, big_endian),
                         bytes_load(bytes + (big_endian ? size - 8 : 0), 8, big_endian)};
}

static char *put_wide_integer(char *out, struct wide number, size_t size, bool is_signed)
{
    int64_t high = sign_extend(number.high, (size - 8) * 8);
    if (is_signed && high < 0) {
        *out++ = '-';
        number = (struct wide){~(uint64_t)high + !number.low, -number.low};
    }
    struct natural rest;
    char digits[DECIMAL_TEXT_SIZE], *end = digits + sizeof digits, *first = end;
    natural_set(&rest, number.high, number.low);
    do
        *--first = '0' + natural_divide(&rest, 10);
    while (rest.count);
    return mempcpy(out, first, end - first);
}

char *decimal_put_integer(char *out, const uint8_t *bytes, size_t size, bool big_endian,
                          bool is_signed)
{
    if (size > 8)
        return put_wide_integer(out, wide_load(bytes, size, big_endian), size, is_signed);
    uint64_t number = bytes_load(bytes, size, big_endian);
    return is_signed ? text_put_signed(out, sign_extend(number, MAX(size, 1) * 8))
                     : text_put_unsigned(out, number);
}

static const struct layout {
    uint8_t size, exponent_bits;
    uint8_t fraction_bits; /* without the leading bit, which only x87 stores */
} layouts[] = {
    [FLOAT_BINARY16] = {2, 5, 10},  [FLOAT_BRAIN16] = {2, 8, 7}, [FLOAT_BINARY32] = {4, 8, 23},
    [FLOAT_BINARY64] = {8, 11, 52}, [FLOAT_X87] = {10, 15, 63},  [FLOAT_BINARY128] = {16, 15, 112},
};

/* significand * 2^exponent */
struct binary {
    struct wide significand;
    int exponent;
    bool closer_below; /* a power of two, whose lower neighbour is half as far away */
};

/* 0.digits * 10^exponent */
struct decimal {
    char digits[DECIMAL_TEXT_SIZE];
    int count, exponent;
};

/* Most numbers in programs are a small integer over a power of ten. Both are exact, so dividing
 * them rounds just as reading the digits would. The limit is where such decimals stop being
 * distinct in the format. */
static bool find_short_decimal(double number, bool single, struct decimal *out)
{
    double limit = single ? 1e6 : 1e15, power = 1;
    for (int places = 0; places <= (single ? 10 : 22) && number * power < limit; places++) {
        int64_t scaled = llrint(number * power);
        if (single ? (float)((float)scaled / (float)power) == number : scaled / power == number) {
            out->count = text_put_unsigned(out->digits, scaled) - out->digits;
            out->exponent = out->count - places;
            return true;
        }
        power *= 10;
    }
    return false;
}

/* The number is rest / scale, and reads back from anything between `below` under it and `above`
 * over it. */
struct interval {
    struct natural rest, scale, below, above;
    bool inclusive; /* ties round to even */
};

static bool reaches_next_digit(const struct interval *interval)
{
    struct natural top;
    natural_add(&top, &interval->rest, &interval->above);
    return natural_compare(&top, &interval->scale) >= !interval->inclusive;
}

static void magnify(struct interval *interval, uint32_t base, unsigned exponent)
{
    natural_scale(&interval->rest, base, exponent);
    natural_scale(&interval->below, base, exponent);
    natural_scale(&interval->above, base, exponent);
}

/* Scales the number to below 1, and returns the power of ten that this took. */
static int start_interval(struct interval *interval, const struct binary *number)
{
    struct wide significand = number->significand;
    interval->inclusive = !(significand.low & 1);
    natural_set(&interval->rest, significand.high, significand.low);
    natural_multiply(&interval->rest, 4);
    natural_set(&interval->scale, 0, 4);
    natural_set(&interval->above, 0, 2);
    natural_set(&interval->below, 0, number->closer_below ? 1 : 2);
    magnify(interval, 2, MAX(number->exponent, 0));
    natural_scale(&interval->scale, 2, MAX(-number->exponent, 0));

    int top_bit = significand.high ? 127 - __builtin_clzll(significand.high)
                                   : 63 - __builtin_clzll(significand.low);
    int exponent = (int)floor((top_bit + number->exponent) * (M_LN2 / M_LN10));
    magnify(interval, 10, MAX(-exponent, 0));
    natural_scale(&interval->scale, 10, MAX(exponent, 0));
    for (; reaches_next_digit(interval); exponent++)
        natural_multiply(&interval->scale, 10);
    return exponent;
}

/* Steele and White's free-format method: produce digits until they pin the number down. */
static void find_shortest_decimal(const struct binary *number, struct decimal *out)
{
    struct interval interval;
    out->exponent = start_interval(&interval, number);
    out->count = 0;
    for (bool may_stop = false, may_round_up = false; !may_stop && !may_round_up;) {
        char digit = '0';
        magnify(&interval, 10, 1);
        for (; natural_compare(&interval.rest, &interval.scale) >= 0; digit++)
            natural_subtract(&interval.rest, &interval.scale);
        may_stop = natural_compare(&interval.rest, &interval.below) < interval.inclusive;
        may_round_up = reaches_next_digit(&interval);
        if (may_stop && may_round_up) {
            natural_multiply(&interval.rest, 2);
            may_round_up = natural_compare(&interval.rest, &interval.scale) + (digit & 1) > 0;
        }
        out->digits[out->count++] = digit + may_round_up;
    }
}

static char *put_decimal(char *out, const struct decimal *number)
{
    enum { FIRST_PLAIN = -3, LAST_PLAIN = 17 };
    bool plain = number->exponent >= FIRST_PLAIN && number->exponent <= LAST_PLAIN;
    int point = plain ? number->exponent : 1;
    for (int i = MIN(point - 1, 0); i < MAX(number->count, point); i++) {
        if (i == point)
            *out++ = '.';
        *out++ = i >= 0 && i < number->count ? number->digits[i] : '0';
    }
    if (plain)
        return out;
    int exponent = number->exponent - 1;
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    if (exponent > -10 && exponent < 10)
        *out++ = '0';
    return text_put_unsigned(out, exponent < 0 ? -exponent : exponent);
}

static bool find_short_decimal_of(uint64_t bits, enum float_format format, struct decimal *out)
{
    union {
        uint64_t bits;
        double number;
    } wide = {bits};
    union {
        uint32_t bits;
        float number;
    } narrow = {bits};
    return format == FLOAT_BINARY64
               ? find_short_decimal(fabs(wide.number), false, out)
               : format == FLOAT_BINARY32 && find_short_decimal(fabsf(narrow.number), true, out);
}

static int exponent_of(uint64_t double_bits)
{
    return (int)(double_bits >> 52 & 0x7ff) - 1023;
}

/* IBM's format is a double, and another for what that one rounded away. The second is thus at least
 * 53 bits smaller, and seldom much more. Where binary128 is the format, its exponent stands in the
 * place of the second's. NULL if both readings make sense. */
static char *put_two_doubles(char *out, const uint8_t *bytes, bool big_endian)
{
    enum { DIGITS = 53, USUAL_GAP = DIGITS + 24, USUAL_EXPONENT = 16 };
    uint64_t first = bytes_load(bytes, 8, big_endian),
             second = bytes_load(bytes + 8, 8, big_endian);
    int exponent = exponent_of(first), gap = exponent - exponent_of(second);
    bool is_usual_binary128 = abs(exponent_of(second)) <= USUAL_EXPONENT;
    if (second << 1 && (gap < DIGITS || (is_usual_binary128 && gap > USUAL_GAP)))
        return decimal_put_float(out, bytes, FLOAT_BINARY128, big_endian);
    if (second << 1 && is_usual_binary128)
        return NULL;
    if (abs(exponent) > 1022) /* zero, infinite or no number */
        return decimal_put_float(out, bytes, FLOAT_BINARY64, big_endian);

    uint64_t high = (first & low_bits(52)) | UINT64_C(1) << 52;
    uint64_t low = second << 1 && gap < 2 * DIGITS
                       ? ((second & low_bits(52)) | UINT64_C(1) << 52) >> (gap - DIGITS)
                       : 0;
    if ((first ^ second) >> 63 && low) {
        high--;
        low = (UINT64_C(1) << DIGITS) - low;
    }
    struct decimal decimal;
    find_shortest_decimal(&(struct binary){{high >> (64 - DIGITS), high << DIGITS | low},
                                           exponent - 52 - DIGITS,
                                           false},
                          &decimal);
    if (first >> 63)
        *out++ = '-';
    return put_decimal(out, &decimal);
}

char *decimal_put_float(char *out, const uint8_t *bytes, enum float_format format, bool big_endian)
{
    if (format == FLOAT_TWO_DOUBLES)
        return put_two_doubles(out, bytes, big_endian);
    const struct layout *layout = &layouts[format];
    struct wide raw = wide_load(bytes, layout->size, big_endian), fraction = raw;
    unsigned top_shift = (layout->size * 8 - 1 - layout->exponent_bits) % 64;
    uint64_t top = (layout->size > 8 ? raw.high : raw.low) >> top_shift;
    int all_ones = low_bits(layout->exponent_bits), exponent = top & all_ones;
    uint64_t *leading_word = layout->fraction_bits > 64 ? &fraction.high : &fraction.low;
    uint64_t leading_bit = (uint64_t)1 << layout->fraction_bits % 64;
    if (layout->fraction_bits < 64)
        fraction.high = 0;
    bool is_normal = format == FLOAT_X87 ? raw.low & leading_bit : exponent != 0;
    *leading_word &= leading_bit - 1;
    bool has_fraction = fraction.high || fraction.low;

    /* The x87 treats a number that lacks its leading bit as it does a NaN. */
    if ((exponent == all_ones && has_fraction) || (exponent && !is_normal))
        return mempcpy(out, "nan", 3);
    if (top >> layout->exponent_bits)
        *out++ = '-';
    if (exponent == all_ones)
        return mempcpy(out, "inf", 3);
    if (!is_normal && !has_fraction)
        return mempcpy(out, "0", 1);

    struct decimal decimal;
    if (!find_short_decimal_of(raw.low, format, &decimal)) {
        *leading_word |= is_normal ? leading_bit : 0;
        struct binary number = {fraction, MAX(exponent, 1) - all_ones / 2 - layout->fraction_bits,
                                !has_fraction && exponent > 1};
        find_shortest_decimal(&number, &decimal);
    }
    return put_decimal(out, &decimal);
}
