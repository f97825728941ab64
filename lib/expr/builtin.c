/* C's own types, which a cast may name whether or not the program uses them. */
#include "expr/term.h"
#include "object/type_make.h"

enum { WORD = 0xff };

/* An integer's usual name is the first of its size. */
static const struct builtin {
    const char *name;
    enum type_kind kind;
    uint8_t size;
    enum { UNSIGNED, SIGNED, AS_TARGET } sign;
} BUILTINS[] = {
    {"int", TYPE_INTEGER, 4, SIGNED},
    {"unsigned int", TYPE_INTEGER, 4, UNSIGNED},
    {"long", TYPE_INTEGER, WORD, SIGNED},
    {"unsigned long", TYPE_INTEGER, WORD, UNSIGNED},
    {"long long", TYPE_INTEGER, 8, SIGNED},
    {"unsigned long long", TYPE_INTEGER, 8, UNSIGNED},
    {"short", TYPE_INTEGER, 2, SIGNED},
    {"unsigned short", TYPE_INTEGER, 2, UNSIGNED},
    {"__int128", TYPE_INTEGER, 16, SIGNED},
    {"unsigned __int128", TYPE_INTEGER, 16, UNSIGNED},
    {"char", TYPE_CHARACTER, 1, AS_TARGET},
    {"signed char", TYPE_CHARACTER, 1, SIGNED},
    {"unsigned char", TYPE_CHARACTER, 1, UNSIGNED},
    {"bool", TYPE_BOOLEAN, 1, UNSIGNED},
    {"_Bool", TYPE_BOOLEAN, 1, UNSIGNED},
    {"float", TYPE_FLOAT, 4, SIGNED},
    {"double", TYPE_FLOAT, 8, SIGNED},
    {"void", TYPE_VOID, 0, UNSIGNED},
    {"int8_t", TYPE_INTEGER, 1, SIGNED},
    {"uint8_t", TYPE_INTEGER, 1, UNSIGNED},
    {"int16_t", TYPE_INTEGER, 2, SIGNED},
    {"uint16_t", TYPE_INTEGER, 2, UNSIGNED},
    {"int32_t", TYPE_INTEGER, 4, SIGNED},
    {"uint32_t", TYPE_INTEGER, 4, UNSIGNED},
    {"int64_t", TYPE_INTEGER, 8, SIGNED},
    {"uint64_t", TYPE_INTEGER, 8, UNSIGNED},
    {"intptr_t", TYPE_INTEGER, WORD, SIGNED},
    {"uintptr_t", TYPE_INTEGER, WORD, UNSIGNED},
    {"ptrdiff_t", TYPE_INTEGER, WORD, SIGNED},
    {"ssize_t", TYPE_INTEGER, WORD, SIGNED},
    {"size_t", TYPE_INTEGER, WORD, UNSIGNED},
};

static const struct builtin *find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(BUILTINS); i++)
        if (!strcmp(BUILTINS[i].name, name))
            return &BUILTINS[i];
    return NULL;
}

static size_t size_of(const struct evaluator *self, const struct builtin *builtin)
{
    return builtin->size == WORD ? self->scope.debug->arch->word_size : builtin->size;
}

bool builtin_exists(const char *name)
{
    return find(name);
}

struct field *builtin_named(struct evaluator *self, const char *name)
{
    struct types *types = self->scope.types;
    const struct builtin *builtin = find(name);
    struct field *field = builtin ? map_get(&types->builtins, builtin - BUILTINS) : NULL;
    if (field || !builtin)
        return field;
    struct type *type = type_create(types, builtin->kind, size_of(self, builtin));
    if (!(field = field_of_type(types, type, builtin->name)))
        return NULL;
    type->is_signed =
        builtin->sign == AS_TARGET ? types->debug->arch->char_is_signed : builtin->sign == SIGNED;
    type->is_byte = type->size == 1 && type->kind != TYPE_BOOLEAN && builtin->sign != AS_TARGET;
    type->format = type->size == 4 ? FLOAT_BINARY32 : FLOAT_BINARY64;
    return map_put(&types->builtins, types->arena, builtin - BUILTINS, field) ? field : NULL;
}

struct field *builtin_integer(struct evaluator *self, size_t size, bool is_signed)
{
    for (const struct builtin *each = BUILTINS; each < BUILTINS + COUNT_OF(BUILTINS); each++)
        if (each->kind == TYPE_INTEGER && size_of(self, each) >= size &&
            size_of(self, each) < 2 * size && (each->sign == SIGNED) == is_signed)
            return builtin_named(self, each->name);
    return NULL;
}

struct field *builtin_truth(struct evaluator *self)
{
    return builtin_named(self, self->is_c ? "int" : "bool");
}

struct number_type number_type_of(const struct type *type)
{
    if (type->kind == TYPE_FLOAT && (type->size == 4 || type->size == 8))
        return (struct number_type){NUMBER_FLOAT, type->size};
    if ((type_is_integral(type) || type->kind == TYPE_POINTER) && type->size &&
        type->size <= NUMBER_MAX_SIZE)
        return (struct number_type){type->is_signed ? NUMBER_SIGNED : NUMBER_UNSIGNED, type->size};
    return (struct number_type){NUMBER_OPAQUE, 1};
}
