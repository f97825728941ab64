/* Objects that LLVM places among the arguments on the stack.
 *
 * When it optimizes, it describes one that was passed by its address as lying in the slot that
 * holds the address. Nothing but the type tells that from one that was copied there.
 */
#include "value/container.h"
#include "value/type_die.h"

enum passing { PASSED_SOMEHOW, PASSED_AS_COPY, PASSED_BY_ADDRESS };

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
    /* Rust passes large objects by address, except to extern "C" functions: no place for a Vec. */
    if (language == LANGUAGE_RUST)
        return container && container->shape != SHAPE_SCALAR && type->size > 2u * arch->word_size
                   ? PASSED_BY_ADDRESS
                   : PASSED_SOMEHOW;
    /* Targets that push their arguments push structs of any size. */
    return arch->link_slot == NO_SLOT ? PASSED_AS_COPY : PASSED_SOMEHOW;
}

enum value_status argument_correct(struct types *types, struct type *type, struct object *object)
{
    if (type->is_vector)
        return VALUE_OK;
    enum passing passing = passing_of(types, type);
    if (passing == PASSED_BY_ADDRESS &&
        !memory_read_word(types->debug->memory, object->address, &object->address))
        return VALUE_UNAVAILABLE;
    return passing == PASSED_SOMEHOW ? VALUE_UNSUPPORTED : VALUE_OK;
}
