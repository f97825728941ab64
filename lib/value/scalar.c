/* Numbers, characters, booleans and enums. */
#include "base/cursor.h"
#include "base/output.h"
#include "base/text.h"
#include "value/reading.h"

enum { SCALAR_MAX_SIZE = 32 }; /* a complex long double */

/* Room for a number and its NUL. Numbers are many and short, so they share allocations. */
static char *start_number(struct reading *reading)
{
    enum { BATCH_SIZE = 256 };
    if (reading->digit_room <= DECIMAL_TEXT_SIZE) {
        reading->digits = arena_grow(reading->scope.scratch, NULL, 0, BATCH_SIZE);
        reading->digit_room = reading->digits ? BATCH_SIZE : 0;
    }
    return reading->digits;
}

static void finish_number(struct reading *reading, char *end, struct value *out)
{
    *end = '\0';
    out->value = reading->digits;
    out->number_size = end - reading->digits;
    reading->digits = end + 1;
    reading->digit_room -= out->number_size + 1;
}

void show_address(struct reading *reading, uint64_t address, struct value *out)
{
    char *text = start_number(reading);
    out->shape = SHAPE_POINTER;
    if (text)
        finish_number(reading, text_put_hex(text, address), out);
}

static inline void show_integer(struct reading *reading, const struct type *type,
                                const uint8_t *bytes, struct value *out)
{
    char *text = start_number(reading);
    if (text)
        finish_number(
            reading,
            decimal_put_integer(text, bytes, type->size, type->big_endian, type->is_signed), out);
}

static void show_float(struct reading *reading, const struct type *type, const uint8_t *bytes,
                       struct value *out)
{
    char *text = start_number(reading);
    char *end = text ? decimal_put_float(text, bytes, type->format, type->big_endian) : NULL;
    if (end)
        finish_number(reading, end, out);
    else
        out->status = VALUE_UNSUPPORTED;
}

static const char *complex_text(struct reading *reading, const struct type *type,
                                const uint8_t *bytes)
{
    struct value real = {0}, imaginary = {0};
    show_float(reading, type, bytes, &real);
    show_float(reading, type, bytes + type->size / 2, &imaginary);
    if (!real.value || !imaginary.value)
        return NULL;
    bool negative = *imaginary.value == '-';
    return arena_printf(reading->scope.scratch, "%s %c %si", real.value, negative ? '-' : '+',
                        imaginary.value + negative);
}

/* "READ | WRITE | 0x40", or NULL if no bit has a name. */
static const char *flags_text(struct reading *reading, const struct type *type, uint64_t rest)
{
    struct output out = output_to_string(reading->scope.scratch);
    for (size_t i = 0; i < type->enumerators.count; i++) {
        const struct enumerator *flag = &type->enumerators.items[i];
        if ((flag->value & (flag->value - 1)) || !(flag->value & rest))
            continue;
        output_text(&out, out.size ? " | " : "");
        output_text(&out, flag->name);
        rest &= ~flag->value;
    }
    if (!out.size)
        return NULL;
    if (rest) {
        output_text(&out, " | ");
        output_hex(&out, rest);
    }
    return output_string(&out);
}

/* NULL if the number has no name. */
static const char *enum_text(struct reading *reading, const struct type *type, uint64_t number)
{
    for (size_t i = 0; i < type->enumerators.count; i++) {
        if (type->enumerators.items[i].value == number)
            return type->enumerators.items[i].name;
    }
    return type->is_flag_set ? flags_text(reading, type, number) : NULL;
}

/* An integer that may stand for something. */
static void show_code(struct reading *reading, const struct type *type, const uint8_t *bytes,
                      struct value *out)
{
    uint64_t number = bytes_load(bytes, type->size, type->big_endian);
    if (type->kind == TYPE_ENUM) {
        out->value = enum_text(reading, type, number);
    } else if (type->kind == TYPE_CHARACTER) {
        out->shape = SHAPE_CHARACTER;
        out->text = reading_glyph(reading, number, type->size, &out->text_size);
    } else if (number <= 1) {
        out->value = number ? "true" : "false";
    }
    if (!out->value)
        show_integer(reading, type, bytes, out);
}

static inline void show_scalar(struct reading *reading, const struct type *type,
                               const uint8_t *bytes, struct value *out)
{
    if (type->kind == TYPE_INTEGER)
        show_integer(reading, type, bytes, out);
    else if (type->kind == TYPE_FLOAT)
        show_float(reading, type, bytes, out);
    else if (type->kind == TYPE_COMPLEX)
        out->value = complex_text(reading, type, bytes);
    else if (type->kind == TYPE_BOOLEAN || type->kind == TYPE_CHARACTER || type->kind == TYPE_ENUM)
        show_code(reading, type, bytes, out);
    else
        out->status = VALUE_UNSUPPORTED;
}

void read_scalar(struct reading *reading, const struct item *item, struct value *out)
{
    const struct type *type = item->type;
    const struct storage *storage = item->view.storage;
    uint8_t copy[SCALAR_MAX_SIZE];
    /* A register holds an x87 number without its padding. */
    size_t size = type->kind == TYPE_FLOAT && type->format == FLOAT_X87 ? 10 : type->size;
    if (!storage->known && view_holds(item->view, size))
        show_scalar(reading, type, storage->bytes + item->view.offset, out);
    else if (view_copy(&reading->scope, item->view, copy, size) == size)
        show_scalar(reading, type, copy, out);
    else
        out->status = view_unknown_status(item->view);
}

void read_bit_field(struct reading *reading, struct view parent, const struct field *field,
                    struct value *out)
{
    uint8_t bytes[INTEGER_MAX_SIZE];
    if (!view_bit_field(&reading->scope, parent, field, bytes))
        out->status = view_unknown_status(parent);
    else if (field->type->kind == TYPE_CHARACTER)
        show_integer(reading, field->type, bytes, out);
    else
        show_scalar(reading, field->type, bytes, out);
}
