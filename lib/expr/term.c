#include "expr/term.h"

#include "base/short_name.h"
#include "object/type_make.h"
#include "value/contents.h"

#include <dwarf.h>
#include <inttypes.h>

enum { WRAPPER_LIMIT = 16 };

static struct expr_error error_at(struct evaluator *self, struct span span, const char *format,
                                  va_list arguments)
{
    const char *message = arena_vprintf(self->scope.scratch, format, arguments);
    return (struct expr_error){message ? message : "out of memory", span, NULL};
}

bool evaluator_fail(struct evaluator *self, struct span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *self->error = error_at(self, span, format, arguments);
    va_end(arguments);
    return false;
}

const char *evaluator_quote(struct evaluator *self, struct span span)
{
    enum { LONGEST = 80 };
    size_t length = span.end - span.start;
    const char *quoted = arena_printf(self->scope.scratch, "`%.*s%s`", (int)MIN(length, LONGEST),
                                      self->text + span.start, length > LONGEST ? "..." : "");
    return quoted ? quoted : "it";
}

const char *term_type_name(struct evaluator *self, const struct term *term)
{
    field_prepare(self->scope.types, term->object.field);
    const char *name = term->object.field->label.type;
    return name                                   ? short_name_of(name, self->scope.scratch)
           : term->object.type->kind == TYPE_VOID ? "void"
                                                  : "struct {...}";
}

bool term_refuse(struct evaluator *self, const struct term *term, const char *complaint)
{
    const char *quoted = evaluator_quote(self, term->span);
    if (term->is_untyped)
        return evaluator_fail(self, term->span,
                              "no debug information gives the type of %s; cast it, as in (int)name",
                              quoted);
    if (term->object.type->kind == TYPE_DECLARED)
        complaint = "which no debug information defines";
    return evaluator_fail(self, term->span, "%s has the type `%s`, %s", quoted,
                          term_type_name(self, term), complaint);
}

void term_note_trouble(struct evaluator *self, struct term *term, struct span span,
                       const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!term->trouble.message)
        term->trouble = error_at(self, span, format, arguments);
    va_end(arguments);
}

void term_note_unreadable(struct evaluator *self, struct term *term, enum value_status status)
{
    const char *quoted = evaluator_quote(self, term->span);
    uint64_t address = view_address(term->object.view);
    bool was_followed = term->pointer.span.end;
    struct span pointer = was_followed ? term->pointer.span : term->span;
    if (term->status != VALUE_OK || !term->object.view.storage->in_memory)
        term_note_trouble(self, term, term->span, "%s %s", quoted,
                          status == VALUE_OPTIMIZED_OUT ? "is optimized out"
                          : status == VALUE_UNAVAILABLE ? "is unavailable in this frame"
                                                        : "has a location that cannot be read");
    else if (was_followed && !term->pointer.address)
        term_note_trouble(self, term, pointer, "%s is null", evaluator_quote(self, pointer));
    else
        term_note_trouble(self, term, term->span, "%s would lie at 0x%" PRIx64 ", %s", quoted,
                          address,
                          module_set_is_unmapped(self->scope.debug->modules, address)
                              ? "where nothing is mapped"
                              : "which the core does not hold");
}

void term_become(struct term *term, struct object object)
{
    *term = (struct term){.object = object,
                          .span = term->span,
                          .status = term->status,
                          .trouble = term->trouble,
                          .pointer = term->pointer};
}

bool term_become_number(struct evaluator *self, struct term *term, struct field *type,
                        wide_bits bits)
{
    if (!type)
        return false;
    uint8_t bytes[NUMBER_MAX_SIZE];
    const struct type *compiled = field_type(self->scope.types, type);
    struct number number = number_make(number_type_of(compiled), bits);
    number_store(&number, bytes, compiled->big_endian);
    *term = (struct term){.object = object_of_bytes(&self->scope, type, bytes),
                          .span = term->span,
                          .trouble = term->trouble};
    return true;
}

bool term_become_unknown(struct evaluator *self, struct term *term, struct field *type)
{
    if (type)
        term_become(term,
                    (struct object){field_type(self->scope.types, type),
                                    view_of_bytes(&self->scope, (const uint8_t *)"", 0), type});
    return type;
}

bool term_drop_reference(struct evaluator *self, struct term *term)
{
    for (unsigned i = 0; i < WRAPPER_LIMIT && term->object.type->kind == TYPE_REFERENCE; i++) {
        struct field *target = term_target(self, term);
        struct object referent;
        enum value_status status = term->status;
        if (status == VALUE_OK)
            status = object_dereference(&self->scope, &term->object, &referent);
        if (status == VALUE_OK) {
            term_become(term, referent);
            term->pointer.span = term->span;
            term->pointer.address = view_address(referent.view);
            continue;
        }
        term_note_unreadable(self, term, status);
        if (!term_become_unknown(self, term, target))
            return false;
    }
    return true;
}

bool term_unwrap(struct evaluator *self, struct term *term)
{
    struct object held;
    enum unwrapping outcome = contents_unwrap(&self->scope, &term->object, &held);
    if (outcome == NOT_A_WRAPPER)
        return false;
    if (outcome == WRAPPER_IS_UNREADABLE)
        term_note_unreadable(self, term, view_unknown_status(term->object.view));
    else if (outcome == WRAPPER_IS_EMPTY)
        term_note_trouble(self, term, term->span, "%s holds no value",
                          evaluator_quote(self, term->span));
    term_become(term, held);
    return term_drop_reference(self, term);
}

static bool decay(struct evaluator *self, struct term *term)
{
    struct type *type = term->object.type;
    if (type->kind == TYPE_ARRAY)
        term->object = (struct object){type->element, term->object.view, type->target};
    return (type->kind != TYPE_ARRAY && type->kind != TYPE_FUNCTION) ||
           term_take_address(self, term);
}

bool term_load(struct evaluator *self, struct term *term, struct number *out)
{
    if (!term_drop_reference(self, term))
        return false;
    for (unsigned i = 0; i < WRAPPER_LIMIT && term_unwrap(self, term);)
        i++;
    if (!decay(self, term))
        return false;
    const struct object *object = &term->object;
    const struct type *type = object->type;
    *out = (struct number){0, number_type_of(type)};
    if (out->type.kind == NUMBER_OPAQUE)
        return term_refuse(self, term,
                           type->kind == TYPE_FLOAT ? "which can only be shown, or cast to double"
                                                    : "which is no number or pointer");
    uint8_t bytes[16];
    if (term->status != VALUE_OK)
        term_note_unreadable(self, term, term->status);
    else if (object_is_bit_field(object)
                 ? view_bit_field(&self->scope, object->view, object->field, bytes)
                 : view_copy(&self->scope, object->view, bytes, type->size) == type->size)
        *out = number_load(out->type, bytes, type->big_endian);
    else
        term_note_unreadable(self, term, view_unknown_status(object->view));
    return true;
}

bool term_load_integer(struct evaluator *self, struct term *term, int64_t *out)
{
    struct number number;
    if (!term_load(self, term, &number))
        return false;
    if (!type_is_integral(term->object.type))
        return term_refuse(self, term, "but an integer is needed");
    number_convert(&number, (struct number_type){NUMBER_SIGNED, sizeof *out});
    *out = (int64_t)number.bits;
    return true;
}

bool term_load_truth(struct evaluator *self, struct term *term, bool *out)
{
    struct object held;
    struct number number;
    if (!term_drop_reference(self, term))
        return false;
    if (contents_is_optional(self->scope.types, term->object.type)) {
        enum unwrapping outcome = contents_unwrap(&self->scope, &term->object, &held);
        if (outcome == WRAPPER_IS_UNREADABLE)
            term_unwrap(self, term);
        *out = outcome == UNWRAPPED;
        return true;
    }
    if (!term_load(self, term, &number))
        return false;
    number_binary(DW_OP_ne, &number, &(struct number){0, number.type}, number.type);
    *out = number.bits;
    return true;
}
