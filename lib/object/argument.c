/* Objects that LLVM places among the arguments on the stack.
 *
 * When it optimizes, it describes one that was passed by its address as lying in the slot that
 * holds the address. Nothing but the type tells that from one that was copied there.
 */
#include "object/argument.h"

#include "object/object.h"
#include "object/type_die.h"

enum { WIDEST_FLOAT = 16, PART_LIMIT = 256 };

/* The size of the widest float or vector in a type, or 0 if it surely holds something else too. */
static uint64_t float_width(struct types *types, struct type *type, unsigned *parts)
{
    if (++*parts > PART_LIMIT || type->kind == TYPE_UNSUPPORTED || type->kind == TYPE_DECLARED)
        return WIDEST_FLOAT;
    if (type->kind == TYPE_FLOAT || type->is_vector)
        return type->size;
    if (type->kind == TYPE_COMPLEX)
        return type->size / 2;
    if (type->kind == TYPE_ARRAY && type->size)
        return float_width(types, type->element, parts);
    if (type->kind != TYPE_STRUCT && type->size)
        return 0;
    uint64_t widest = 1; /* an empty member does not count */
    type_load_fields(types, type);
    for (size_t i = 0; widest && i < type->fields.count; i++) {
        uint64_t width = float_width(types, field_type(types, &type->fields.items[i]), parts);
        widest = width ? MAX(widest, width) : 0;
    }
    return widest;
}

static enum passing passing_of_plain_struct(struct types *types, struct type *type)
{
    const struct copied_structs *copied = &types->debug->arch->copied_structs;
    unsigned parts = 0;
    if (type->size <= copied->largest &&
        !(copied->only_powers_of_two && type->size & (type->size - 1)))
        return PASSED_AS_COPY;
    return type->kind == TYPE_STRUCT &&
                   type->size > copied->float_members * float_width(types, type, &parts)
               ? PASSED_BY_ADDRESS
               : PASSED_SOMEHOW;
}

/* Whether no extern "C" function would take it: it holds a container, a tuple or an enum with data,
 * or rustc has reordered its fields. */
static bool has_rust_layout(struct types *types, struct type *type, unsigned *parts)
{
    if (type->kind == TYPE_ARRAY)
        return has_rust_layout(types, type->element, parts);
    if (type->kind != TYPE_STRUCT || ++*parts > PART_LIMIT)
        return false;
    type_container(types, type);
    if (type->is_collection || *die_name(&type->die) == '(' ||
        (type->variants.count && type->size > types->debug->arch->word_size))
        return true;
    for (size_t i = 0; i < type->fields.count; i++) {
        struct field *field = &type->fields.items[i];
        if (has_rust_layout(types, field_type(types, field), parts) ||
            (i && field->type->size && field->offset < field[-1].offset))
            return true;
    }
    return false;
}

/* Rust passes large objects by address, except to extern "C" functions, which DWARF does not mark.
 */
static enum passing passing_in_rust(struct types *types, struct type *type)
{
    unsigned parts = 0;
    if (type->size <= 2u * types->debug->arch->word_size)
        return PASSED_SOMEHOW;
    return type->kind == TYPE_ARRAY || has_rust_layout(types, type, &parts) ||
                   passing_of_plain_struct(types, type) == PASSED_BY_ADDRESS
               ? PASSED_BY_ADDRESS
               : PASSED_AS_SLOT_SHOWS;
}

static bool starts_with_address(struct types *types, struct type *type)
{
    for (unsigned depth = 0; depth < TYPE_NESTING_LIMIT; depth++) {
        struct field *first =
            type->kind == TYPE_ARRAY ? type->target : type_member_at(types, type, 0);
        if (!first)
            break;
        type = field_type(types, first);
    }
    return type->kind != TYPE_FLOAT && type->kind != TYPE_BOOLEAN && type->kind != TYPE_ENUM &&
           type->kind != TYPE_CHARACTER &&
           (type->kind != TYPE_INTEGER || strstr(die_name(&type->die), "size"));
}

/* A slot that holds no address holds a copy. One that points a little way into the callers' frames,
 * where the object itself would have a plain number, holds the object's address. */
static enum passing passing_by_slot(struct types *types, struct type *type, uint64_t slot)
{
    enum { CALLERS_REACH = 1 << 20 };
    uint64_t word;
    if (!memory_read_word(types->debug->memory, slot, &word))
        return PASSED_SOMEHOW;
    if (!module_set_is_mapped(types->debug->modules, word))
        return PASSED_AS_COPY;
    return word > slot && word - slot < CALLERS_REACH && !starts_with_address(types, type)
               ? PASSED_BY_ADDRESS
               : PASSED_SOMEHOW;
}

static enum passing passing_of(struct types *types, struct type *type)
{
    const struct arch *arch = types->debug->arch;
    const struct container *container = type_container(types, type);
    enum language language = die_language(types, &type->die);
    uint64_t convention = 0;
    die_number(&type->die, DW_AT_calling_convention, &convention);
    if (convention == DW_CC_pass_by_reference ||
        (container && dwarf_hasattr(&type->die, DW_AT_declaration))) /* a std::string */
        return PASSED_BY_ADDRESS;
    if (language == LANGUAGE_CXX && convention != DW_CC_pass_by_value)
        return PASSED_SOMEHOW;
    if (type->size <= arch->word_size && !(type->size & (type->size - 1)))
        return PASSED_AS_COPY;
    if (language == LANGUAGE_RUST)
        return passing_in_rust(types, type);
    return passing_of_plain_struct(types, type);
}

enum value_status argument_correct(struct types *types, struct type *type, struct storage *storage)
{
    if (type->is_vector)
        return VALUE_OK;
    if (type->passing == PASSING_NOT_KNOWN_YET)
        type->passing = passing_of(types, type);
    enum passing passing = type->passing == PASSED_AS_SLOT_SHOWS
                               ? passing_by_slot(types, type, storage->address)
                               : type->passing;
    if (passing == PASSED_BY_ADDRESS &&
        !memory_read_word(types->debug->memory, storage->address, &storage->address))
        return VALUE_UNAVAILABLE;
    return passing == PASSED_SOMEHOW ? VALUE_UNSUPPORTED : VALUE_OK;
}
