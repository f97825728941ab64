/* From one object to another: targets, addresses, members and elements. */
#include "base/output.h"
#include "expr/term.h"
#include "object/dynamic.h"
#include "object/type_make.h"
#include "value/contents.h"

#include <dwarf.h>
#include <inttypes.h>

enum { INDIRECTION_LIMIT = 16 };

struct field *term_target(struct evaluator *self, const struct term *pointer)
{
    struct field *target = type_target(self->scope.types, pointer->object.type);
    if (target)
        type_complete(self->scope.types, target->type, SEARCH_ON_REQUEST);
    return target;
}

/* What lies `index` targets on from where a pointer points. */
static bool follow(struct evaluator *self, struct term *term, int64_t index)
{
    struct number address;
    if (!term_load(self, term, &address))
        return false;
    if (term->object.type->kind != TYPE_POINTER)
        return term_refuse(self, term, "which is no pointer");
    struct field *target = term_target(self, term);
    if (!target)
        return false;
    if (target->type->kind == TYPE_VOID)
        return term_refuse(self, term, "so cast it to say what it points to");
    if (index && !target->type->size)
        return term_refuse(self, term, "and the size of its target is not known");
    struct number element =
        number_make(address.type, address.bits + (uint64_t)index * target->type->size);
    term_become(term, object_at(&self->scope, target, (uint64_t)element.bits));
    term->status = VALUE_OK;
    term->pointer.span = term->span;
    term->pointer.address = (uint64_t)address.bits;
    term->is_target = true;
    return true;
}

/* An array need not lie in memory to be indexed. C checks no bounds, and nor does this. */
static bool index_array(struct evaluator *self, struct term *term, int64_t index)
{
    struct object element;
    uint64_t address;
    object_index(&self->scope, &term->object, index, &element);
    if (object_address(&element, &address))
        element.view = view_of_address(&self->scope, address);
    term_become(term, element);
    term->is_target = true;
    return true;
}

bool term_dereference(struct evaluator *self, struct term *term)
{
    /* Rust's references and boxes are pointers to DWARF, and are followed with a star. */
    struct type *type = term->object.type;
    bool is_rust = type->kind == TYPE_REFERENCE && dwarf_tag(&type->die) == DW_TAG_pointer_type;
    if (!term_drop_reference(self, term))
        return false;
    if (is_rust)
        return true;
    if (contents_is_optional(self->scope.types, term->object.type))
        return term_unwrap(self, term);
    return term->object.type->kind == TYPE_ARRAY ? index_array(self, term, 0)
                                                 : follow(self, term, 0);
}

bool term_take_address(struct evaluator *self, struct term *term)
{
    uint64_t address = 0;
    if (!term_drop_reference(self, term))
        return false;
    if (object_is_bit_field(&term->object))
        return evaluator_fail(self, term->span, "%s is a bit-field, which has no address",
                              evaluator_quote(self, term->span));
    if (term->status != VALUE_OK)
        term_note_unreadable(self, term, term->status);
    else if (!object_address(&term->object, &address))
        term_note_trouble(self, term, term->span, "%s is not in memory, so it has no address",
                          evaluator_quote(self, term->span));
    struct field *pointer = field_of_pointer_to(self->scope.types, term->object.field);
    if (pointer)
        pointer->type->target->type = term->object.type; /* a variable-length array has its own */
    return term_become_number(self, term, pointer, address);
}

/* A member of the declared class, of the complete object, or of an enum's current variant. */
static bool find_member(struct evaluator *self, struct term *term, const char *name,
                        struct meaning *out)
{
    const struct scope *scope = &self->scope;
    struct object other;
    const char *class;
    *out = lookup_member(scope, &term->object, name, NAME_OF_OBJECT);
    if (!out->kind && (object_complete(scope, &term->object, SEARCH_ON_REQUEST, &other, &class) ||
                       contents_of_variant(self->reader, scope, &term->object, &other)))
        *out = lookup_member(scope, &other, name, NAME_OF_OBJECT);
    return out->kind;
}

static bool refuse_member(struct evaluator *self, const struct term *term, const char *name,
                          struct span name_span)
{
    enum { MOST_LISTED = 12 };
    const struct type *type = term->object.type;
    if (type->kind != TYPE_STRUCT)
        return term_refuse(self, term, "which has no members");
    struct output others = output_to_string(self->scope.scratch);
    for (size_t i = 0; i < MIN(type->fields.count, MOST_LISTED); i++)
        output_printf(&others, "%s%s", i ? ", " : "; it has ", type->fields.items[i].label.name);
    output_text(&others, type->fields.count > MOST_LISTED ? ", ..." : "");
    const char *listed = output_string(&others);
    return evaluator_fail(self, name_span, "`%s` has no member `%s`%s%s",
                          term_type_name(self, term), name,
                          type->is_cut ? " among the first 4,096" : "", listed ? listed : "");
}

/* As in gdb, `.` and `->` each do for the other. They differ for a smart pointer, whose own members
 * come first after a dot. */
bool term_member(struct evaluator *self, struct term *term, bool is_arrow, const char *name,
                 struct span name_span)
{
    struct meaning member;
    bool was_followed = false;
    if (!term_drop_reference(self, term))
        return false;
    for (unsigned steps = 0; steps < INDIRECTION_LIMIT; steps++) {
        enum type_kind kind = term->object.type->kind;
        bool is_pointer = kind == TYPE_POINTER || (kind == TYPE_ARRAY && is_arrow);
        if (is_pointer && !was_followed) {
            was_followed = true;
            if (!term_dereference(self, term))
                return false;
            continue;
        }
        if (is_arrow && !was_followed && term_unwrap(self, term))
            continue;
        if (!is_pointer && find_member(self, term, name, &member)) {
            if (member.variable || member.is_enumerator) /* a static one needs no object */
                *term = (struct term){.span = term->span};
            return term_of_meaning(self, &member, name, "member", term);
        }
        if (!term_unwrap(self, term))
            break;
    }
    return refuse_member(self, term, name, name_span);
}

/* The elements of a tuple and a variant are members with names such as "[0]". */
static bool index_tuple(struct evaluator *self, struct term *term, struct term *index)
{
    int64_t number;
    struct meaning element;
    if (!term_load_integer(self, index, &number))
        return false;
    const char *name = arena_printf(self->scope.scratch, "[%" PRId64 "]", number);
    if (name && find_member(self, term, name, &element))
        return term_of_meaning(self, &element, name, "member", term);
    return term->object.type->variants.count ||
                   type_member(self->scope.types, term->object.type, "[0]")
               ? evaluator_fail(self, index->span, "%s holds no element %" PRId64,
                                evaluator_quote(self, term->span), number)
               : term_refuse(self, term, "which has no elements");
}

static bool index_term(struct evaluator *self, struct term *term, struct term *index)
{
    int64_t number;
    for (unsigned steps = 0; steps < INDIRECTION_LIMIT && term_unwrap(self, term);)
        steps++;
    struct type *type = term->object.type;
    if (contents_has_elements(self->scope.types, type))
        return term_index_container(self, term, index);
    if (type->kind == TYPE_STRUCT)
        return index_tuple(self, term, index);
    if (type->kind != TYPE_ARRAY && type->kind != TYPE_POINTER)
        return term_refuse(self, term, "which has no elements");
    return term_load_integer(self, index, &number) &&
           (type->kind == TYPE_ARRAY ? index_array(self, term, number)
                                     : follow(self, term, number));
}

bool term_index(struct evaluator *self, struct term *term, struct term *index)
{
    if (!term_drop_reference(self, term) || !index_term(self, term, index))
        return false;
    if (!term->trouble.message)
        term->trouble = index->trouble;
    return true;
}

bool term_repeat(struct evaluator *self, struct term *first, struct term *count)
{
    int64_t number;
    if (!term_load_integer(self, count, &number) || !term_drop_reference(self, first))
        return false;
    if (count->trouble.message)
        number = 1;
    if (number < 0 || number > EXPR_COUNT_LIMIT)
        return evaluator_fail(self, count->span, "the count is %" PRId64 ", but must be 0 to %d",
                              number, EXPR_COUNT_LIMIT);
    enum type_kind kind = first->object.type->kind;
    bool is_pointer = kind == TYPE_POINTER || kind == TYPE_ARRAY;
    if (is_pointer && !first->is_target && !term_dereference(self, first))
        return false;
    if (first->lies_apart || object_is_bit_field(&first->object))
        return evaluator_fail(self, first->span, "what follows %s does not lie after it in memory",
                              evaluator_quote(self, first->span));
    struct field *array = first->object.type->size
                              ? field_of_array(self->scope.types, first->object.field, number)
                              : NULL;
    if (!array)
        return term_refuse(self, first, "of which there can be no array");
    term_become(first, (struct object){array->type, first->object.view, array});
    if (!first->trouble.message)
        first->trouble = count->trouble;
    return true;
}

bool term_size(struct evaluator *self, struct term *term)
{
    if (!term_drop_reference(self, term))
        return false;
    const struct type *type = term->object.type;
    if (term->is_untyped || type->kind == TYPE_DECLARED || type->kind == TYPE_FUNCTION ||
        type->kind == TYPE_VOID || (type->kind == TYPE_UNSUPPORTED && !type->size) ||
        (type->kind == TYPE_ARRAY && (!type->has_count || type->variable_length)))
        return term_refuse(self, term, "whose size is not known");
    term->trouble = (struct expr_error){0};
    return term_become_number(self, term, builtin_named(self, "unsigned long"), type->size);
}
