#include "object/type_make.h"

struct type *type_create(struct types *types, enum type_kind kind, uint64_t size)
{
    struct type *type = ARENA_NEW(types->arena, struct type);
    if (type)
        *type = (struct type){.kind = kind,
                              .size = size,
                              .big_endian = types->debug->arch->big_endian,
                              .has_fields = true,
                              .has_container = true};
    return type;
}

struct field *field_of_type(struct types *types, struct type *type, const char *spelling)
{
    struct field *field = type ? field_create(types, NULL, &(Dwarf_Die){0}) : NULL;
    if (field) {
        field->type = type;
        field->label.type = spelling;
    }
    return field;
}

/* Where a name would stand in a C type: after the star in "int (*)[4]", and before the bracket in
 * "int [4]". Template arguments may hold anything. */
static size_t declarator_position(const char *spelling)
{
    static const char unnamed[] = "(anonymous namespace)";
    size_t at = 0;
    for (int depth = 0; spelling[at]; at++) {
        if (!strncmp(spelling + at, unnamed, strlen(unnamed)))
            at += strlen(unnamed) - 1;
        else if (spelling[at] == '<' || spelling[at] == '>')
            depth += spelling[at] == '<' ? 1 : -1;
        else if (!depth && (spelling[at] == '[' || spelling[at] == ')' ||
                            (spelling[at] == '(' && !strchr("*&", spelling[at + 1]))))
            break;
    }
    return at;
}

static const char *spell_with(struct types *types, struct field *inner, const char *declarator)
{
    field_prepare(types, inner);
    const char *spelling = inner->label.type ? inner->label.type : "void";
    size_t at = declarator_position(spelling);
    bool binds_less = *declarator == '*' && spelling[at] && spelling[at] != ')';
    bool needs_space = at && !strchr("*&( ", spelling[at - 1]) && spelling[at] != ')';
    return arena_printf(types->arena, "%.*s%s%s%s", (int)at, spelling, needs_space ? " " : "",
                        binds_less ? "(*)" : declarator, spelling + at);
}

/* The same type under the name that an element or a target has. */
static struct field *copy_as(struct types *types, const struct field *field, const char *name)
{
    struct field *copy = field_create(types, name, &field->type_die);
    if (copy) {
        copy->type = field->type;
        copy->dimension = field->dimension;
        copy->label.type = field->label.type;
    }
    return copy;
}

struct field *field_of_pointer_to(struct types *types, struct field *target)
{
    const char *spelling = spell_with(types, target, "*");
    struct type *type = type_create(types, TYPE_POINTER, types->debug->arch->word_size);
    return type && (type->target = copy_as(types, target, "*"))
               ? field_of_type(types, type, spelling)
               : NULL;
}

struct field *field_of_array(struct types *types, struct field *element, uint64_t count)
{
    const char *brackets = arena_printf(types->arena, "[%llu]", (unsigned long long)count);
    const char *spelling = brackets ? spell_with(types, element, brackets) : NULL;
    struct type *type = spelling ? type_create(types, TYPE_ARRAY, 0) : NULL;
    if (!type || __builtin_mul_overflow(count, element->type->size, &type->size) ||
        !(type->target = copy_as(types, element, NULL)))
        return NULL;
    type->element = element->type;
    type->count = count;
    type->has_count = true;
    return field_of_type(types, type, spelling);
}
