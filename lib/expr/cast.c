#include "expr/term.h"
#include "object/dynamic.h"
#include "value/decimal.h"

static bool is_class(const struct type *type)
{
    return type->kind == TYPE_STRUCT && type->die.addr;
}

/* Where the object that has a `from` at `address` has its `to`. Between unrelated classes a cast
 * keeps the address. */
static uint64_t adjusted_address(struct evaluator *self, struct type *from, struct type *to,
                                 uint64_t address)
{
    const struct scope *scope = &self->scope;
    struct object base = {from, view_of_address(scope, address), NULL}, whole;
    const char *name;
    uint64_t found;
    if (!address || !is_class(from) || !is_class(to))
        return address;
    if (class_find_base(scope, from, address, to, &found) ||
        (object_complete(scope, &base, SEARCH_ON_REQUEST, &whole, &name) &&
         class_find_base(scope, whole.type, view_address(whole.view), to, &found)))
        return found;
    return class_find_base(scope, to, 0, from, &found) ? address - found : address;
}

/* A long double or a half becomes a double by way of its digits. */
static bool narrow_float(struct evaluator *self, struct term *term)
{
    const struct type *type = term->object.type;
    uint8_t bytes[NUMBER_MAX_SIZE] = {0};
    char text[DECIMAL_TEXT_SIZE + 1];
    size_t size = type->format == FLOAT_X87 ? X87_SIZE : MIN(type->size, sizeof bytes);
    if (term->status != VALUE_OK || view_copy(&self->scope, term->object.view, bytes, size) != size)
        term_note_unreadable(self, term,
                             term->status ? term->status : view_unknown_status(term->object.view));
    *decimal_put_float(text, bytes, type->format, type->big_endian) = '\0';
    double value = decimal_read(text, NULL);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return term_become_number(self, term, builtin_named(self, "double"), bits);
}

static bool cast_to_scalar(struct evaluator *self, struct term *term, struct field *type,
                           bool adjusts)
{
    struct number number;
    bool truth;
    if (term->object.type->kind == TYPE_FLOAT &&
        number_type_of(term->object.type).kind == NUMBER_OPAQUE && !narrow_float(self, term))
        return false;
    if (type->type->kind == TYPE_BOOLEAN)
        return term_load_truth(self, term, &truth) && term_become_number(self, term, type, truth);
    if (!term_load(self, term, &number))
        return false;
    bool from_pointer = term->object.type->kind == TYPE_POINTER,
         to_pointer = type->type->kind == TYPE_POINTER;
    if ((from_pointer && type->type->kind == TYPE_FLOAT) ||
        (to_pointer && !number_is_integer(&number)))
        return term_refuse(self, term, "but pointers and floats cannot be cast to one another");
    if (from_pointer && to_pointer && adjusts) {
        const struct field *from = term_target(self, term);
        const struct field *to = term_target(self, &(struct term){.object.type = type->type});
        if (!from || !to)
            return false;
        number.bits = adjusted_address(self, from->type, to->type, (uint64_t)number.bits);
    }
    if (from_pointer) /* gcc extends a pointer with its sign */
        number.type.kind = NUMBER_SIGNED;
    if (!number_convert(&number, number_type_of(type->type)))
        term_note_trouble(self, term, term->span, "%s is out of the range of that type",
                          evaluator_quote(self, term->span));
    return term_become_number(self, term, type, number.bits);
}

bool term_cast(struct evaluator *self, struct term *term, struct field *type, bool adjusts)
{
    struct type *wanted = field_type(self->scope.types, type);
    if (term->is_untyped) { /* the cast says what is there */
        term_become(term, (struct object){wanted, term->object.view, type});
        return true;
    }
    if (!term_drop_reference(self, term))
        return false;
    if (number_type_of(wanted).kind != NUMBER_OPAQUE)
        return cast_to_scalar(self, term, type, adjusts);
    uint64_t address = view_address(term->object.view), base;
    if (!is_class(wanted) || !is_class(term->object.type) ||
        !class_find_base(&self->scope, term->object.type, address, wanted, &base))
        return term_refuse(self, term, "which cannot be cast to that; cast its address instead");
    term_become(term, (struct object){wanted, view_at(term->object.view, base - address), type});
    term->pointer.span = (struct span){0}; /* so that it is not shown as the complete object */
    return true;
}
