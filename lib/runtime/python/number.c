/* An int is a sign and digits of 30 bits, the least significant first. */
#include "base/output.h"
#include "runtime/python/object.h"
#include "value/decimal.h"

#include <inttypes.h>

enum { DIGIT_BITS = 30, DIGIT_LIMIT = 32, BILLION = 1000000000 };

struct integer {
    bool is_negative;
    uint64_t count;
    uint32_t digits[DIGIT_LIMIT]; /* if there are no more than this */
};

static bool read_integer(struct cpython *python, uint64_t object, struct integer *out)
{
    enum { TAG_BITS = 3, SIGN_MASK = 3, NEGATIVE = 2 };
    const struct python_class *class = class_of(python, object);
    uint64_t size;
    if (!class || (class->kind != KIND_INT && class->kind != KIND_BOOL) ||
        cpython_word(python, class->address, TYPE_ITEM_SIZE) != sizeof *out->digits ||
        !cpython_read(python, object, OBJECT_COUNT, CPYTHON_WORD, &size))
        return false;
    bool is_tag = python->minor >= 12;
    out->is_negative = is_tag ? (size & SIGN_MASK) == NEGATIVE : (int64_t)size < 0;
    out->count = is_tag ? size >> TAG_BITS : out->is_negative ? -size : size;
    for (uint64_t i = 0, digit; out->count <= DIGIT_LIMIT && i < out->count; i++) {
        if (!cpython_read(python, object + i * sizeof *out->digits, INTEGER_DIGITS,
                          sizeof *out->digits, &digit) ||
            digit >> DIGIT_BITS)
            return false;
        out->digits[i] = digit;
    }
    return out->count <= UINT32_MAX;
}

bool integer_of(struct cpython *python, uint64_t object, uint64_t *out)
{
    struct integer integer;
    if (!read_integer(python, object, &integer) || integer.is_negative || integer.count > 3)
        return false;
    *out = 0;
    for (size_t i = integer.count; i-- > 0;) {
        if (*out >> (64 - DIGIT_BITS))
            return false;
        *out = *out << DIGIT_BITS | integer.digits[i];
    }
    return true;
}

static const char *integer_text(const struct integer *integer, struct arena *arena)
{
    if (integer->count > DIGIT_LIMIT)
        return arena_printf(arena, "<%sint of over %" PRIu64 " bits>",
                            integer->is_negative ? "negative " : "",
                            (integer->count - 1) * DIGIT_BITS);
    uint32_t groups[DIGIT_LIMIT + 2] = {0}; /* of nine decimal digits, the lowest first */
    size_t count = 1;
    for (size_t i = integer->count; i-- > 0;) {
        uint64_t carry = integer->digits[i];
        for (size_t k = 0; k < count || carry; k++, carry /= BILLION) {
            carry += (uint64_t)groups[k] << DIGIT_BITS;
            groups[k] = carry % BILLION;
            count = MAX(count, k + 1);
        }
    }
    struct output out = output_to_string(arena);
    output_text(&out, integer->is_negative ? "-" : "");
    output_unsigned(&out, groups[--count]);
    while (count--)
        output_printf(&out, "%09" PRIu32, groups[count]);
    return output_string(&out);
}

static const char *float_text(struct cpython *python, uint64_t object, struct arena *arena)
{
    uint8_t bytes[8];
    char text[DECIMAL_TEXT_SIZE + 1];
    if (!memory_read(python->memory, object + python->at[FLOAT_VALUE], bytes, sizeof bytes))
        return NULL;
    *decimal_put_float(text, bytes, FLOAT_BINARY64, false) = '\0';
    return arena_printf(arena, "%s%s", text, text[strspn(text, "-0123456789")] ? "" : ".0");
}

const char *number_text(struct cpython *python, uint64_t object, struct arena *arena)
{
    struct integer integer;
    if (object_is(python, object, KIND_FLOAT))
        return float_text(python, object, arena);
    if (!read_integer(python, object, &integer))
        return NULL;
    if (object_is(python, object, KIND_BOOL))
        return integer.count ? "True" : "False";
    return integer_text(&integer, arena);
}
