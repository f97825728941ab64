/* Numbers, characters, booleans and enums. */
#include "base/cursor.h"
#include "base/output.h"
#include "base/text.h"
#include "value/reading.h"

enum { SCALAR_MAX_SIZE = 32 }; /* a complex long double */

/* Room for a number and its NUL, not zeroed. */
static char *number_room(struct reading *reading, size_t size)
{
    return arena_grow(reading->scratch, NULL, 0, size + 1);
}

const char *reading_hex(struct reading *reading, uint64_t number)
{
    char *text = number_room(reading, TEXT_NUMBER_SIZE);
    if (text)
        *text_put_hex(text, number) = '\0';
    return text;
}

static const char *integer_text(struct reading *reading, const struct type *type,
                                const uint8_t *bytes)
{
    char *text = number_room(reading, type->size > 8 ? DECIMAL_TEXT_SIZE : TEXT_NUMBER_SIZE);
    if (text)
        *decimal_put_integer(text, bytes, type->size, type->big_endian, type->is_signed) = '\0';
    return text;
}

static const char *float_text(struct reading *reading, const struct type *type,
                              const uint8_t *bytes)
{
    char *text = number_room(reading, DECIMAL_TEXT_SIZE);
    if (text)
        *decimal_put_float(text, bytes, type->format, type->big_endian) = '\0';
    return text;
}

static const char *complex_text(struct reading *reading, const struct type *type,
                                const uint8_t *bytes)
{
    const char *real = float_text(reading, type, bytes);
    const char *imaginary = float_text(reading, type, bytes + type->size / 2);
    if (!real || !imaginary)
        return NULL;
    bool negative = *imaginary == '-';
    return arena_printf(reading->scratch, "%s %c %si", real, negative ? '-' : '+',
                        imaginary + negative);
}

/* "READ | WRITE | 0x40", or NULL if no bit has a name. */
static const char *flags_text(struct reading *reading, const struct type *type, uint64_t rest)
{
    struct output out = output_to_string(reading->scratch);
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

static const char *enum_text(struct reading *reading, const struct type *type, const uint8_t *bytes)
{
    uint64_t number = bytes_load(bytes, type->size, type->big_endian);
    for (size_t i = 0; i < type->enumerators.count; i++) {
        if (type->enumerators.items[i].value == number)
            return type->enumerators.items[i].name;
    }
    const char *flags = type->is_flag_set ? flags_text(reading, type, number) : NULL;
    return flags ? flags : integer_text(reading, type, bytes);
}

static void format_scalar(struct reading *reading, const struct type *type, const uint8_t *bytes,
                          struct value *out)
{
    uint64_t number;
    switch (type->kind) {
    case TYPE_INTEGER:
        out->value = integer_text(reading, type, bytes);
        break;
    case TYPE_BOOLEAN:
        number = bytes_load(bytes, type->size, type->big_endian);
        out->value = number > 1 ? integer_text(reading, type, bytes) : number ? "true" : "false";
        break;
    case TYPE_CHARACTER:
        number = bytes_load(bytes, type->size, type->big_endian);
        out->shape = SHAPE_CHARACTER;
        out->value = integer_text(reading, type, bytes);
        out->text = reading_glyph(reading, number, type->size, &out->text_size);
        break;
    case TYPE_FLOAT:
        out->value = float_text(reading, type, bytes);
        break;
    case TYPE_COMPLEX:
        out->value = complex_text(reading, type, bytes);
        break;
    case TYPE_ENUM:
        out->value = enum_text(reading, type, bytes);
        break;
    default:
        out->status = VALUE_UNSUPPORTED;
    }
}

void read_scalar(struct reading *reading, const struct item *item, struct value *out)
{
    const struct type *type = item->type;
    const struct object *object = item->view.object;
    uint8_t copy[SCALAR_MAX_SIZE + 1];
    /* A register holds an x87 number without its padding. */
    size_t size = type->kind == TYPE_FLOAT && type->format == FLOAT_X87 ? 10 : type->size;
    if (!object->known && view_holds(item->view, size))
        format_scalar(reading, type, object->bytes + item->view.offset, out);
    else if (view_copy(reading, item->view, copy, size) == size)
        format_scalar(reading, type, copy, out);
    else
        out->status = view_unknown_status(item->view);
}

void read_bit_field(struct reading *reading, struct view parent, const struct field *field,
                    struct value *out)
{
    uint8_t bytes[INTEGER_MAX_SIZE];
    if (!view_bit_field(reading, parent, field, bytes))
        out->status = view_unknown_status(parent);
    else if (field->type->kind == TYPE_CHARACTER)
        out->value = integer_text(reading, field->type, bytes);
    else
        format_scalar(reading, field->type, bytes, out);
}
