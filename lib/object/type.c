#include "object/type.h"

#include "base/text.h"
#include "object/go_type.h"
#include "object/type_die.h"

enum { DIMENSION_LIMIT = 16 };

/* Never written to: only structs and pointers are completed later. */
static const struct type unsupported_type = {.kind = TYPE_UNSUPPORTED};
static const struct type void_type = {.kind = TYPE_VOID};
#define UNSUPPORTED ((struct type *)&unsupported_type)

enum language die_language(const struct types *types, Dwarf_Die *die)
{
    Dwarf_Die user = types->user;
    enum language language = die_unit_language(die);
    if (!language && user.addr)
        language = die_unit_language(&user);
    return language == LANGUAGE_CXX || language == LANGUAGE_RUST ? language : LANGUAGE_C;
}

static bool choose_float_format(const struct arch *arch, struct type *type, uint64_t size)
{
    const char *name = die_name(&type->die);
    bool x87 = arch->long_double == LONG_DOUBLE_X87 && !strstr(name, "128");
    if (size == 2)
        type->format = strstr(name, "bf16") ? FLOAT_BRAIN16 : FLOAT_BINARY16;
    else if (size == 4 || size == 8)
        type->format = size == 4 ? FLOAT_BINARY32 : FLOAT_BINARY64;
    else if (size == 16 && arch->long_double == LONG_DOUBLE_TWO_DOUBLES &&
             (strstr(name, "long double") || strstr(name, "ibm128") || !strcmp(name, "complex")))
        type->format = FLOAT_TWO_DOUBLES;
    else if (size == 16 || (size == 12 && x87))
        type->format = x87 ? FLOAT_X87 : FLOAT_BINARY128;
    else
        return false;
    return true;
}

static bool is_wide_character_name(const char *name)
{
    return !strcmp(name, "wchar_t") || !strcmp(name, "char16_t") || !strcmp(name, "char32_t");
}

/* clang 14 gives only the bytes that a _BitInt takes, and leaves the spare bits undefined. */
static bool has_unknown_width(const char *name)
{
    return text_ends_with(name, "_BitInt") || text_ends_with(name, "_ExtInt");
}

static enum type_kind base_kind(const struct arch *arch, struct type *type, uint64_t encoding)
{
    const char *name = die_name(&type->die);
    bool character_sized = type->size == 1 || type->size == 2 || type->size == 4;
    if (!type->size)
        return TYPE_UNIT;
    switch (encoding) {
    case DW_ATE_float:
        return choose_float_format(arch, type, type->size) ? TYPE_FLOAT : TYPE_UNSUPPORTED;
    case DW_ATE_complex_float:
        return choose_float_format(arch, type, type->size / 2) ? TYPE_COMPLEX : TYPE_UNSUPPORTED;
    case DW_ATE_boolean:
        return type->size <= 8 ? TYPE_BOOLEAN : TYPE_UNSUPPORTED;
    case DW_ATE_signed_char:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
        type->is_byte = type->size == 1 && !text_starts_with(name, "char");
        return character_sized ? TYPE_CHARACTER : TYPE_UNSUPPORTED;
    case DW_ATE_signed:
    case DW_ATE_unsigned:
        if (has_unknown_width(name))
            return TYPE_UNSUPPORTED;
        if (character_sized && is_wide_character_name(name))
            return TYPE_CHARACTER;
        return type->size <= INTEGER_MAX_SIZE ? TYPE_INTEGER : TYPE_UNSUPPORTED;
    default:
        return TYPE_UNSUPPORTED;
    }
}

static void compile_base(const struct arch *arch, struct type *type)
{
    uint64_t encoding = 0;
    die_number(&type->die, DW_AT_encoding, &encoding);
    type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    type->kind = base_kind(arch, type, encoding);
}

/* Flags are single bits, with at most a few names for combinations. */
static bool enumerates_flags(const struct type *type)
{
    const struct enumerator *items = type->enumerators.items;
    uint64_t singles = 0, all = 0;
    int combinations = 0;
    bool counts = type->enumerators.count > 2; /* as 0, 1, 2 does */
    for (size_t i = 0; i < type->enumerators.count; i++) {
        uint64_t value = items[i].value;
        counts &= value == items[0].value + i;
        all |= value;
        if (value & (value - 1))
            combinations++;
        else
            singles |= value;
    }
    return !counts && all == singles && combinations < __builtin_popcountll(singles);
}

static void compile_enum(struct types *types, struct type *type)
{
    Dwarf_Die underlying_die = die_type(&type->die);
    const struct type *underlying = type_of(types, &underlying_die);
    type->is_signed = underlying->is_signed;
    if (!type->size)
        type->size = underlying->size;
    if (!type->size || type->size > 8)
        return;
    type->kind = TYPE_ENUM;
    FOR_EACH_CHILD (child, &type->die) {
        Dwarf_Attribute attribute;
        struct enumerator enumerator = {.name = dwarf_diename(&child)};
        if (dwarf_tag(&child) != DW_TAG_enumerator || !enumerator.name ||
            dwarf_formudata(dwarf_attr(&child, DW_AT_const_value, &attribute), &enumerator.value))
            continue;
        /* Before DWARF 3 only a negative enumerator tells that the type is signed. */
        if (!underlying_die.addr && attribute.form == DW_FORM_sdata)
            type->is_signed |= (int64_t)enumerator.value < 0;
        enumerator.value &= low_bits(type->size * 8);
        if (!ARRAY_PUSH(types->arena, &type->enumerators, enumerator))
            return;
    }
    type->is_flag_set = enumerates_flags(type);
}

static enum value_status bound_evaluate(struct debug_info *debug, Dwarf_Attribute *bound,
                                        const struct activation *activation, uint64_t *value)
{
    if (attribute_constant(bound, value))
        return VALUE_OK;
    return activation ? attribute_evaluate(debug, bound, activation, 0, false, value)
                      : VALUE_UNAVAILABLE;
}

enum value_status subrange_count(struct debug_info *debug, Dwarf_Die *subrange,
                                 const struct activation *activation, uint64_t *count)
{
    Dwarf_Attribute bound;
    if (dwarf_attr_integrate(subrange, DW_AT_count, &bound))
        return bound_evaluate(debug, &bound, activation, count);
    if (!dwarf_attr_integrate(subrange, DW_AT_upper_bound, &bound))
        return VALUE_OPTIMIZED_OUT;
    uint64_t lower = 0, upper = 0;
    enum value_status status = bound_evaluate(debug, &bound, activation, &upper);
    if (status == VALUE_OK && dwarf_attr_integrate(subrange, DW_AT_lower_bound, &bound))
        status = bound_evaluate(debug, &bound, activation, &lower);
    *count = (upper + 1 - lower) & low_bits(debug->arch->word_size * 8);
    return status;
}

static void set_array_size(struct type *array)
{
    if (__builtin_mul_overflow(array->count, array->element->size, &array->size))
        array->kind = TYPE_UNSUPPORTED;
}

static void compile_dimension(struct types *types, struct type *array, struct field *element)
{
    array->kind = TYPE_ARRAY;
    array->target = element;
    array->element = field_type(types, element);
    enum value_status status = subrange_count(types->debug, &array->subrange, NULL, &array->count);
    array->variable_length = status == VALUE_UNAVAILABLE || array->element->variable_length;
    if (status != VALUE_OK)
        array->count = 0;
    /* In C, [0] is the older way to write []. */
    array->has_count = array->count || die_language(types, &array->die) == LANGUAGE_RUST ||
                       die_unit_language(&array->die) == LANGUAGE_GO;
    set_array_size(array);
    if (array->element->kind == TYPE_STRUCT && !array->element->size &&
        !die_constant(&array->element->die, DW_AT_byte_size, &array->size))
        array->kind = TYPE_UNSUPPORTED; /* GNU C's structs of variable size */
}

/* An array of several dimensions becomes arrays of arrays, from the inside out. */
static void compile_array(struct types *types, struct type *type)
{
    Dwarf_Die subranges[DIMENSION_LIMIT], element_die = die_type(&type->die);
    unsigned count = 0;
    FOR_EACH_CHILD (child, &type->die) {
        if (count == DIMENSION_LIMIT || dwarf_tag(&child) != DW_TAG_subrange_type)
            return;
        subranges[count++] = child;
    }
    if (!count || dwarf_hasattr(&type->die, DW_AT_byte_stride) ||
        dwarf_hasattr(&type->die, DW_AT_data_location))
        return;
    struct field *element = field_create(types, NULL, &element_die);
    while (element && --count) {
        struct type *row = ARENA_NEW(types->arena, struct type);
        if (!row)
            return;
        *row = (struct type){.die = type->die, .subrange = subranges[count]};
        compile_dimension(types, row, element);
        if ((element = field_create(types, NULL, &type->die))) {
            element->type = row;
            element->dimension = count;
        }
    }
    uint64_t padded_size = type->size; /* a vector of three takes the room of four */
    type->subrange = subranges[0];
    type->is_vector = dwarf_hasattr(&type->die, DW_AT_GNU_vector);
    type->is_never_text = type->is_vector || (element && field_type(types, element)->size > 1 &&
                                              die_language(types, &type->die) == LANGUAGE_RUST);
    if (element)
        compile_dimension(types, type, element);
    type->size = MAX(type->size, padded_size);
}

static void compile_pointer(struct types *types, struct type *type, enum type_kind kind)
{
    const char *name = die_name(&type->die);
    Dwarf_Die target = die_type(&type->die);
    bool to_function = target.addr && dwarf_tag(&target) == DW_TAG_subroutine_type;
    bool is_method = kind == TYPE_MEMBER_POINTER && to_function;
    type->may_be_item = to_function && die_language(types, &type->die) == LANGUAGE_RUST;
    if (name[0] == '&' || text_starts_with(name, "alloc::boxed::Box<"))
        kind = TYPE_REFERENCE;
    type->kind = kind;
    type->size = types->debug->arch->word_size * (is_method ? 2 : 1);
}

static void compile(struct types *types, struct type *type)
{
    uint64_t order = DW_END_default;
    die_number(&type->die, DW_AT_endianity, &order);
    type->big_endian =
        order == DW_END_default ? types->debug->arch->big_endian : order == DW_END_big;
    die_constant(&type->die, DW_AT_byte_size, &type->size);
    int tag = dwarf_tag(&type->die);
    if (tag == DW_TAG_base_type)
        compile_base(types->debug->arch, type);
    else if (tag == DW_TAG_enumeration_type)
        compile_enum(types, type);
    else if (tag == DW_TAG_array_type)
        compile_array(types, type);
    else if (tag == DW_TAG_pointer_type ||
             (tag == DW_TAG_unspecified_type && strstr(die_name(&type->die), "nullptr")))
        compile_pointer(types, type, TYPE_POINTER);
    else if (tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type)
        compile_pointer(types, type, TYPE_REFERENCE);
    else if (tag == DW_TAG_ptr_to_member_type)
        compile_pointer(types, type, TYPE_MEMBER_POINTER);
    else if (tag == DW_TAG_subroutine_type || tag == DW_TAG_subprogram)
        type->kind = TYPE_FUNCTION;
    else if (die_is_class(&type->die))
        type->kind = dwarf_hasattr(&type->die, DW_AT_declaration) ? TYPE_DECLARED : TYPE_STRUCT;
}

/* C has wide characters, and bytes that are not characters, only as typedefs. */
static struct type *apply_typedef(struct types *types, const char *name, struct type *type)
{
    bool wide = type->kind == TYPE_INTEGER && (type->size == 2 || type->size == 4) &&
                is_wide_character_name(name);
    bool number = type->kind == TYPE_CHARACTER && type->is_byte && strchr(name, '8');
    struct type *copy = wide || number ? ARENA_NEW(types->arena, struct type) : NULL;
    if (!copy)
        return type;
    *copy = *type;
    copy->kind = wide ? TYPE_CHARACTER : TYPE_INTEGER;
    return copy;
}

static struct type *create(struct types *types, Dwarf_Die *die)
{
    Dwarf_Die other;
    struct type *built_in = go_type_create(types, die);
    if (built_in)
        return built_in;
    switch (dwarf_tag(die)) {
    case DW_TAG_typedef:
        other = die_type(die);
        return apply_typedef(types, die_name(die), type_of(types, &other));
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
    case DW_TAG_template_alias:
        other = die_type(die);
        return type_of(types, &other);
    default:
        if (die_reference(die, DW_AT_signature, &other))
            return type_of(types, &other);
    }
    struct type *type = ARENA_NEW(types->arena, struct type);
    if (!type)
        return UNSUPPORTED;
    type->die = *die;
    compile(types, type);
    return type;
}

struct type *type_of(struct types *types, Dwarf_Die *die)
{
    if (!die->addr)
        return (struct type *)&void_type;
    struct type **slot = map_get(&types->by_die, (uintptr_t)die->addr);
    if (slot)
        return *slot;
    if (types->nesting >= TYPE_NESTING_LIMIT || !(slot = ARENA_NEW(types->arena, struct type *)) ||
        !map_put(&types->by_die, types->arena, (uintptr_t)die->addr, slot))
        return UNSUPPORTED;
    *slot = UNSUPPORTED; /* what a cycle finds */
    types->nesting++;
    *slot = create(types, die);
    types->nesting--;
    return *slot;
}

struct type *type_complete(struct types *types, struct type *type, enum search_effort effort)
{
    Dwarf_Die definition;
    if (type->kind != TYPE_DECLARED || type->sought >= effort)
        return type;
    type->sought = effort;
    types->revisions++;
    if (!types->library->adopt_declared(types, type) &&
        type_find_definition(types, &type->die, effort, &definition)) {
        type->die = definition;
        compile(types, type);
    }
    return type;
}

/* rustc describes a function item, which has no bytes, as a function pointer. Only the alignment
 * of what holds it differs. */
static struct type *apply_alignment(struct types *types, uint8_t alignment, struct type *type)
{
    const struct type *element = type;
    while (element->kind == TYPE_ARRAY)
        element = element->element;
    if (alignment == 1 && element->may_be_item)
        return UNSUPPORTED;
    struct type *copy =
        alignment && type->may_be_item ? ARENA_NEW(types->arena, struct type) : NULL;
    if (!copy)
        return type;
    *copy = *type;
    copy->may_be_item = false;
    return copy;
}

struct type *field_compile(struct types *types, struct field *field)
{
    struct type *type = type_complete(types, type_of(types, &field->type_die), SEARCH_FOR_OBJECT);
    return field->type = apply_alignment(types, field->alignment, type);
}

struct field *field_create(struct types *types, const char *name, const Dwarf_Die *type_die)
{
    struct field *field = ARENA_NEW(types->arena, struct field);
    if (field)
        *field = (struct field){.label.name = name, .name = name, .type_die = *type_die};
    return field;
}

void field_make_label(struct types *types, struct field *field)
{
    field_type(types, field);
    if (field->type_die.addr)
        field->label.type = type_name(types, &field->type_die, field->dimension);
    const struct type *type = field->type;
    field->label.is_byte =
        type && type->size == 1 &&
        (type->kind == TYPE_INTEGER || type->kind == TYPE_CHARACTER || type->kind == TYPE_ENUM);
    field->label.id = types->label_count++;
    field->labelled = true;
}

struct field *type_target(struct types *types, struct type *pointer)
{
    if (pointer->target)
        return pointer->target;
    Dwarf_Die die = die_type(&pointer->die);
    if ((pointer->target = field_create(types, "*", &die)))
        pointer->target->type = type_complete(types, type_of(types, &die), SEARCH_FOR_POINTER);
    return pointer->target;
}

enum value_status type_settle(struct types *types, struct type **type,
                              const struct activation *activation, struct arena *scratch)
{
    if (!(*type)->variable_length)
        return VALUE_OK;
    types->settlements++;
    struct type *copy = ARENA_NEW(scratch, struct type);
    if (!copy)
        return VALUE_UNSUPPORTED;
    *copy = **type;
    enum value_status status =
        subrange_count(types->debug, &copy->subrange, activation, &copy->count);
    if (status == VALUE_OK)
        status = type_settle(types, &copy->element, activation, scratch);
    if (status != VALUE_OK)
        return status;
    copy->variable_length = false;
    copy->has_count = true;
    set_array_size(copy);
    *type = copy;
    return VALUE_OK;
}
