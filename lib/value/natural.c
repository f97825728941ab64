#include "value/natural.h"

static void trim(struct natural *number)
{
    while (number->count && !number->words[number->count - 1])
        number->count--;
}

static uint32_t word_at(const struct natural *number, unsigned index)
{
    return index < number->count ? number->words[index] : 0;
}

void natural_set(struct natural *number, uint64_t high, uint64_t low)
{
    number->count = 4;
    number->words[0] = low;
    number->words[1] = low >> 32;
    number->words[2] = high;
    number->words[3] = high >> 32;
    trim(number);
}

void natural_multiply(struct natural *number, uint32_t factor)
{
    uint64_t carry = 0;
    for (unsigned i = 0; i < number->count; i++, carry >>= 32)
        number->words[i] = carry += (uint64_t)number->words[i] * factor;
    if (carry)
        number->words[number->count++] = carry;
}

void natural_scale(struct natural *number, uint32_t base, unsigned exponent)
{
    uint32_t largest = 1;
    unsigned step = 0;
    for (; step < exponent && (uint64_t)largest * base <= UINT32_MAX; step++)
        largest *= base;
    for (; step && exponent >= step; exponent -= step)
        natural_multiply(number, largest);
    if (exponent)
        natural_scale(number, base, exponent);
}

uint32_t natural_divide(struct natural *number, uint32_t divisor)
{
    uint64_t rest = 0;
    for (unsigned i = number->count; i--; rest %= divisor) {
        rest = rest << 32 | number->words[i];
        number->words[i] = rest / divisor;
    }
    trim(number);
    return rest;
}

void natural_add(struct natural *sum, const struct natural *one, const struct natural *other)
{
    unsigned i = 0;
    for (uint64_t carry = 0; carry || i < one->count || i < other->count; i++, carry >>= 32)
        sum->words[i] = carry += (uint64_t)word_at(one, i) + word_at(other, i);
    sum->count = i;
}

void natural_subtract(struct natural *number, const struct natural *smaller)
{
    uint64_t borrow = 0;
    for (unsigned i = 0; i < number->count; i++) {
        uint64_t difference = (uint64_t)number->words[i] - word_at(smaller, i) - borrow;
        number->words[i] = difference;
        borrow = difference >> 63;
    }
    trim(number);
}

int natural_compare(const struct natural *one, const struct natural *other)
{
    if (one->count != other->count)
        return one->count < other->count ? -1 : 1;
    for (unsigned i = one->count; i--;) {
        if (one->words[i] != other->words[i])
            return one->words[i] < other->words[i] ? -1 : 1;
    }
    return 0;
}
