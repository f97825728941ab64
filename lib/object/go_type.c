#include "object/go_type.h"

#include "object/type_die.h"
#include "object/type_make.h"

enum { AT_GO_KIND = 0x2900, AT_GO_KEY, AT_GO_ELEMENT, AT_GO_DESCRIPTION = 0x2904 };

enum go_type_kind go_type_kind(Dwarf_Die *die)
{
    uint64_t kind;
    if (!die->addr || !die_constant(die, AT_GO_KIND, &kind))
        return GO_TYPE_PLAIN;
    bool is_special = (kind >= GO_TYPE_CHANNEL && kind <= GO_TYPE_MAP) || kind == GO_TYPE_SLICE ||
                      kind == GO_TYPE_STRING;
    return is_special ? kind : GO_TYPE_PLAIN;
}

bool go_type_element(Dwarf_Die *die, Dwarf_Die *out)
{
    return die_reference(die, AT_GO_ELEMENT, out);
}

bool go_type_key(Dwarf_Die *die, Dwarf_Die *out)
{
    return die_reference(die, AT_GO_KEY, out);
}

struct type *go_type_create(struct types *types, Dwarf_Die *die)
{
    enum go_type_kind kind = go_type_kind(die);
    if (kind < GO_TYPE_CHANNEL || kind > GO_TYPE_MAP)
        return NULL;
    Dwarf_Die inner_die = kind == GO_TYPE_FUNCTION ? (Dwarf_Die){0} : die_type(die);
    struct type *inner = kind == GO_TYPE_FUNCTION
                             ? type_create(types, TYPE_POINTER, types->debug->arch->word_size)
                             : type_of(types, &inner_die);
    struct type *type = inner ? type_create(types, TYPE_STRUCT, inner->size) : NULL;
    if (!type)
        return NULL;
    type->die = *die;
    type->name = die_name(die);
    type->has_container = false;
    type_load_fields(types, inner);
    if (kind == GO_TYPE_INTERFACE)
        type->fields = inner->fields;
    else
        (void)ARRAY_PUSH(types->arena, &type->fields,
                         (struct field){.label.name = "pointer",
                                        .type = inner,
                                        .name = "pointer",
                                        .owner = type->name,
                                        .type_die = inner_die});
    return type;
}

/* The linker puts all types into one unit. Each has the offset of its description. */
static const struct map *index_unit(struct types *types, Dwarf_Die *neighbour)
{
    struct map *index = map_get(&types->go_units, (uintptr_t)neighbour->cu);
    Dwarf_Die unit;
    if (index || !dwarf_diecu(neighbour, &unit, NULL, NULL) ||
        !(index = ARENA_NEW(types->arena, struct map)) ||
        !map_put(&types->go_units, types->arena, (uintptr_t)neighbour->cu, index))
        return index;
    FOR_EACH_CHILD (child, &unit) {
        Dwarf_Attribute attribute;
        Dwarf_Addr offset;
        if (dwarf_formaddr(dwarf_attr(&child, AT_GO_DESCRIPTION, &attribute), &offset) == 0 &&
            offset && !map_get(index, offset))
            map_put(index, types->arena, offset, field_create(types, "*", &child));
    }
    return index;
}

/* A description starts with two words and a hash, and then has a byte of flags and, three on, the
 * kind. Go 1.26 has moved the bit for a direct value from the second to the first. */
struct field *go_type_described_at(struct types *types, Dwarf_Die *neighbour, uint64_t address,
                                   bool *is_direct)
{
    enum { DIRECT = 1 << 5 };
    const struct memory *memory = types->debug->memory;
    struct module *module = module_set_find(types->debug->modules, address);
    const struct symbol *base = module && module == type_module(types, neighbour)
                                    ? module_symbol_named(module, "runtime.types")
                                    : NULL;
    const struct map *index = base ? index_unit(types, neighbour) : NULL;
    struct field *field = index ? map_get(index, address - base->start) : NULL;
    uint8_t flags[4];
    uint64_t size;
    if (!field || !memory_read_word(memory, address, &size) ||
        !memory_read(memory, address + 2ul * memory->word_size + 4, flags, sizeof flags) ||
        field_type(types, field)->size != size)
        return NULL;
    *is_direct = (flags[0] | flags[3]) & DIRECT;
    return field;
}
