/* A C++ class is defined in the unit that has its constructors (clang) or its first virtual
 * function (gcc), which is mostly the destructor. Their symbols lead there without any search. */
#include "base/text.h"
#include "dwarf/function.h"
#include "object/type_die.h"

#include <stdlib.h>

enum { ATTEMPT_LIMIT = 12 };

struct structor {
    uint64_t address;
    struct structor *next; /* of the same plain class name */
};

/* The "Cart" in _ZN4shop4CartC2Ev or _ZN4shop4CartD1Ev. */
static const char *structor_class(const char *symbol, size_t *length)
{
    if (!text_starts_with(symbol, "_ZN"))
        return NULL;
    const char *name = NULL, *at = symbol + (text_starts_with(symbol, "_ZNSt") ? 5 : 3);
    while (*at >= '1' && *at <= '9') {
        char *end;
        *length = strtoul(at, &end, 10);
        if (strnlen(end, *length) < *length)
            return NULL;
        name = end;
        at = end + *length;
    }
    return (at[0] == 'C' || at[0] == 'D') && (at[1] == '1' || at[1] == '2') ? name : NULL;
}

static struct structor *structors_named(struct types *types, struct module *module,
                                        const char *name)
{
    struct map *by_class = map_get(&types->structors, module->index);
    if (by_class)
        return map_get_bytes(by_class, name, strlen(name));
    if (!(by_class = ARENA_NEW(types->arena, struct map)) ||
        !map_put(&types->structors, types->arena, module->index, by_class))
        return NULL;
    size_t count = 0, length;
    const struct symbol *symbols = module_symbols(module, &count);
    for (size_t i = 0; i < count; i++) {
        const char *class = structor_class(symbols[i].name, &length);
        struct structor *added = class ? ARENA_NEW(types->arena, struct structor) : NULL;
        if (!added)
            continue;
        struct structor *first = map_get_bytes(by_class, class, length);
        *added = (struct structor){symbols[i].start, first ? first->next : NULL};
        if (first)
            first->next = added;
        else
            map_put_bytes(by_class, types->arena, class, length, added);
    }
    return map_get_bytes(by_class, name, strlen(name));
}

bool type_of_method(struct types *types, uint64_t address, Dwarf_Die *out)
{
    struct function *function = function_at(types->debug, address);
    if (!function)
        return false;
    Dwarf_Die origin = die_origin(&function->die);
    FOR_EACH_CHILD (child, &origin) {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter)
            continue;
        Dwarf_Die pointer = die_type(&child);
        if (!pointer.addr || dwarf_peel_type(&pointer, &pointer) != 0 ||
            !die_reference(&pointer, DW_AT_type, out))
            return false;
        dwarf_peel_type(out, out); /* that of a const method */
        die_reference(out, DW_AT_signature, out);
        return die_is_class(out) && !die_flag(out, DW_AT_declaration);
    }
    return false;
}

static bool find_among(struct types *types, const struct structor *each, Dwarf_Die *declaration,
                       Dwarf_Die *out)
{
    for (unsigned tried = 0; each && tried < ATTEMPT_LIMIT; each = each->next, tried++) {
        if (type_of_method(types, each->address, out) && type_same_name(types, out, declaration))
            return true;
    }
    return false;
}

bool type_find_home(struct types *types, Dwarf_Die *declaration, enum search_effort effort,
                    Dwarf_Die *out)
{
    const char *name = die_name(declaration);
    const struct structor *own = structors_named(types, type_module(types, declaration), name);
    /* A class that is only pointed to may be a stranger to another module's of that name. */
    if (own || effort == SEARCH_FOR_POINTER)
        return find_among(types, own, declaration, out);
    for (size_t i = 0; i < module_set_count(types->debug->modules); i++) {
        struct module *module = module_set_at(types->debug->modules, i);
        if (module->symbols == SYMBOLS_DWARF &&
            find_among(types, structors_named(types, module, name), declaration, out))
            return true;
    }
    return false;
}
