/* The operands that have no parts: literals, registers and names. */
#include "base/text.h"
#include "expr/term.h"
#include "object/type_make.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>

double decimal_read(const char *text, char **end)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); /* which allocates nothing */
    double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}

static bool refuse_number(struct evaluator *self, const struct term *term, const char *why)
{
    return evaluator_fail(self, term->span, "%s %s", evaluator_quote(self, term->span), why);
}

static bool term_of_float(struct evaluator *self, const char *text, struct term *out)
{
    char *suffix;
    double value = decimal_read(text, &suffix);
    if (*suffix && strcasecmp(suffix, "f") != 0)
        return refuse_number(self, out, "is not a number");
    if (isinf(value))
        return refuse_number(self, out, "is too large");
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    struct number number = {bits, {NUMBER_FLOAT, sizeof bits}};
    number_convert(&number, (struct number_type){NUMBER_FLOAT, *suffix ? 4 : 8});
    return term_become_number(self, out, builtin_named(self, *suffix ? "float" : "double"),
                              number.bits);
}

/* The first type that holds it, from the one that its suffix asks for. Only a `u` makes a decimal
 * number unsigned, unless it is too large for any signed type. */
static struct field *type_of_literal(struct evaluator *self, uint64_t value, bool is_decimal,
                                     size_t longs, bool is_unsigned)
{
    static const char *const names[][2] = {
        {"int", "unsigned int"}, {"long", "unsigned long"}, {"long long", "unsigned long long"}};
    for (size_t rank = longs; rank < COUNT_OF(names); rank++) {
        for (int kind = is_unsigned; kind <= (is_unsigned || !is_decimal); kind++) {
            struct field *type = builtin_named(self, names[rank][kind]);
            if (!type || value <= low_bits(8 * type->type->size - !kind))
                return type;
        }
    }
    return builtin_named(self, "unsigned long long");
}

bool term_of_number(struct evaluator *self, const char *text, struct term *out)
{
    static const char *const suffixes[] = {"", "u", "l", "ul", "lu", "ll", "ull", "llu"};
    bool is_hex = !strncasecmp(text, "0x", 2), is_binary = !strncasecmp(text, "0b", 2);
    if (strpbrk(text, is_hex ? "pP" : ".eE"))
        return term_of_float(self, text, out);
    const char *digits = is_binary ? text + 2 : text;
    char *suffix;
    errno = 0;
    uint64_t value = strtoull(digits, &suffix, is_binary ? 2 : 0);
    if (errno == ERANGE)
        return refuse_number(self, out, "is too large");
    for (size_t i = 0; suffix > digits && i < COUNT_OF(suffixes); i++) {
        if (strcasecmp(suffix, suffixes[i]) != 0)
            continue;
        bool is_unsigned = strchr(suffixes[i], 'u');
        struct field *type =
            type_of_literal(self, value, *text != '0', strlen(suffix) - is_unsigned, is_unsigned);
        return term_become_number(self, out, type, value);
    }
    return refuse_number(self, out, "is not a number");
}

bool term_of_string(struct evaluator *self, const char *bytes, size_t size, struct term *out)
{
    struct field *character = builtin_named(self, "char");
    struct field *array = character ? field_of_array(self->scope.types, character, size + 1) : NULL;
    if (array)
        out->object = object_of_bytes(&self->scope, array, (const uint8_t *)bytes);
    return array;
}

static struct field *void_pointer(struct evaluator *self)
{
    struct field *nothing = builtin_named(self, "void");
    return nothing ? field_of_pointer_to(self->scope.types, nothing) : NULL;
}

/* A register of 8 bytes is taken for a double. A wider one is an array of them. */
static bool term_of_floating_register(struct evaluator *self, unsigned number, struct term *out)
{
    enum { NAMED_SIZE = 16 }; /* xmm0 is the low end of ymm0 and zmm0 */
    const struct arch *arch = self->scope.debug->arch;
    const struct saved_registers *saved = self->scope.activation->registers;
    struct field *type = builtin_named(self, "double");
    uint8_t bytes[REGISTER_MAX_SIZE];
    uint64_t bits;
    size_t size =
        saved && saved->origin.whole_context && arch->read_wide_register
            ? arch->read_wide_register(&saved->origin, self->scope.debug->memory, number, bytes)
            : 0;
    if (type && size >= NAMED_SIZE)
        type = field_of_array(self->scope.types, type, NAMED_SIZE / sizeof(double));
    else if (size == sizeof(float))
        type = builtin_named(self, "float");
    if (type && size && size != X87_SIZE) {
        out->object = object_of_bytes(&self->scope, type, bytes);
        return true;
    }
    if (saved && saved_registers_get(saved, arch->registers[number].slot, &bits))
        return term_become_number(self, out, type, bits);
    out->status = size ? VALUE_UNSUPPORTED : VALUE_UNAVAILABLE;
    return term_become_unknown(self, out, type);
}

static bool term_of_slot(struct evaluator *self, int slot, bool is_address, struct term *out)
{
    const struct saved_registers *saved = self->scope.activation->registers;
    struct field *type = is_address ? void_pointer(self) : builtin_named(self, "long");
    uint64_t value;
    if (saved && saved_registers_get(saved, slot, &value))
        return term_become_number(self, out, type, value);
    out->status = VALUE_UNAVAILABLE;
    return term_become_unknown(self, out, type);
}

bool term_of_register(struct evaluator *self, const char *name, struct term *out)
{
    const struct arch *arch = self->scope.debug->arch;
    if (!self->scope.activation)
        return evaluator_fail(self, out->span, "the thread's registers are not known");
    if (!strcmp(name, "pc") || !strcmp(name, arch->pc_name))
        return term_become_number(self, out, void_pointer(self), self->scope.activation->pc);
    if (!strcmp(name, "sp") || !strcmp(name, "fp"))
        return term_of_slot(self, *name == 's' ? arch->sp_slot : arch->fp_slot, true, out);
    for (unsigned number = 0; number < arch->register_count; number++) {
        const struct register_info *each = &arch->registers[number];
        if (each->name && !strcmp(each->name, name))
            return each->floating
                       ? term_of_floating_register(self, number, out)
                       : term_of_slot(self, each->slot, each->slot == arch->sp_slot, out);
    }
    return evaluator_fail(self, out->span,
                          "%s has no register %s; --registers lists them in a report", arch->name,
                          evaluator_quote(self, out->span));
}

static bool refuse_unknown(struct evaluator *self, const char *name, const char *what,
                           struct span span)
{
    const struct place *place = self->scope.activation ? self->scope.activation->place : NULL;
    const struct place_level *level = place ? &place->levels[self->level] : NULL;
    if (!level || !level->function)
        return evaluator_fail(self, span, "no %s is called `%s`", what, name);
    return evaluator_fail(
        self, span,
        level->scopes ? "no %s is called `%s` in %s, or outside functions"
                      : "no %s is called `%s` outside functions, and %s has no debug information",
        what, name, level->function);
}

bool term_of_meaning(struct evaluator *self, const struct meaning *meaning, const char *name,
                     const char *what, struct term *out)
{
    if (meaning->kind == MEANS_NOTHING)
        return refuse_unknown(self, name, what, out->span);
    if (meaning->kind == MEANS_SEVERAL)
        return evaluator_fail(self, out->span, "%s and %s each have a `%s`; choose as in '%s'::%s",
                              meaning->files[0], meaning->files[1], name,
                              text_file_name(meaning->files[0]), name);
    term_become(out, meaning->object);
    out->variable = meaning->variable;
    out->is_enumerator = meaning->is_enumerator;
    out->is_untyped = meaning->kind == MEANS_SYMBOL;
    if (meaning->kind == MEANS_TYPE || meaning->status != VALUE_OK)
        out->object.view = view_of_bytes(&self->scope, (const uint8_t *)"", 0);
    if (meaning->status != VALUE_OK)
        out->status = meaning->status;
    type_complete(self->scope.types, out->object.type, SEARCH_ON_REQUEST);
    return true;
}

bool term_of_name(struct evaluator *self, const char *name, const char *file, struct term *out)
{
    if (!strcmp(name, "true") || !strcmp(name, "false"))
        return term_become_number(self, out, builtin_named(self, "bool"), *name == 't');
    if (!strcmp(name, "NULL") || !strcmp(name, "nullptr"))
        return term_become_number(self, out, void_pointer(self), 0);
    struct name_request request = {name, NAME_OF_OBJECT, self->level, file};
    struct meaning meaning = lookup_name(&self->scope, &request);
    if (meaning.kind == MEANS_NOTHING && file)
        return evaluator_fail(self, out->span, "no file called %s has a `%s`", file, name);
    request.kinds = NAME_OF_TYPE;
    if (meaning.kind == MEANS_NOTHING && lookup_name(&self->scope, &request).kind)
        return evaluator_fail(self, out->span, "`%s` is a type, not a value", name);
    if (!term_of_meaning(self, &meaning, name, "variable", out)) {
        self->error->unknown_name = meaning.kind == MEANS_NOTHING ? name : NULL;
        return false;
    }
    uint64_t address;
    if (out->is_untyped && object_address(&out->object, &address) && meaning.is_code)
        return term_become_number(self, out, void_pointer(self), address);
    return true;
}

bool term_at_entry(struct evaluator *self, struct term *argument)
{
    struct object earlier;
    bool is_known = object_at_entry(&self->scope, argument->variable, &earlier);
    argument->status = is_known ? VALUE_OK : VALUE_OPTIMIZED_OUT;
    if (!is_known)
        return term_become_unknown(self, argument, argument->object.field);
    term_become(argument, earlier);
    return true;
}
