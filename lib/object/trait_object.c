/* rustc describes each vtable as a global variable, whose type names the type that it is for. */
#include "dwarf/function.h"
#include "object/dynamic.h"
#include "object/type_die.h"

enum { DESTRUCTOR_SLOT, SIZE_SLOT, ALIGNMENT_SLOT, METHOD_SLOT };

static struct field *find_type(struct types *types, uint64_t vtable)
{
    const struct memory *memory = types->debug->memory;
    uint64_t slots[METHOD_SLOT + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if (!memory_read_word(memory, vtable + i * memory->word_size, &slots[i]) && i < METHOD_SLOT)
            return NULL;
    if (!slots[ALIGNMENT_SLOT] || slots[ALIGNMENT_SLOT] & (slots[ALIGNMENT_SLOT] - 1) ||
        slots[SIZE_SLOT] % slots[ALIGNMENT_SLOT])
        return NULL;
    /* The units in use are searched first, and those of its functions are the likeliest. */
    function_at(types->debug, slots[DESTRUCTOR_SLOT]);
    function_at(types->debug, slots[METHOD_SLOT]);
    struct module *module = module_set_find(types->debug->modules, vtable);
    const struct variable *variable = sole_variable_at_address(
        types->debug, vtable, type_search_is_affordable(types, module, SEARCH_FOR_OBJECT));
    Dwarf_Die die = variable ? variable->die : (Dwarf_Die){0}, own = die_type(&die);
    struct field *field = own.addr && die_reference(&own, DW_AT_containing_type, &die)
                              ? field_create(types, "*", &die)
                              : NULL;
    return field && field_type(types, field)->size == slots[SIZE_SLOT] ? field : NULL;
}

struct field *trait_object_type(struct types *types, uint64_t vtable)
{
    if (!module_set_find(types->debug->modules, vtable))
        return NULL;
    struct field **memo = map_get(&types->trait_vtables, vtable);
    if (!memo && (memo = ARENA_NEW(types->arena, struct field *)) &&
        map_put(&types->trait_vtables, types->arena, vtable, memo))
        *memo = find_type(types, vtable);
    return memo ? *memo : NULL;
}
