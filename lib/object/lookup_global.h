/* Look-up outside functions. Private to this layer. */
#pragma once

#include "object/lookup.h"

/* Where a name is used. All zeros is nowhere in particular. */
struct name_use {
    struct module *module;
    Dwarf_Die function;
};

struct meaning lookup_global(const struct scope *scope, const struct name_request *request,
                             struct name_use use);

/* Which of `kinds` a DIE is; 0 if none. */
unsigned lookup_kind_of(Dwarf_Die *die, unsigned kinds);
/* What a DIE of `module` stands for. A declaration leads to its definition, wherever that is. */
struct meaning lookup_meaning_of(const struct scope *scope, struct module *module, Dwarf_Die *die);
struct meaning lookup_meaning_of_variable(const struct scope *scope,
                                          const struct variable *variable);
/* The modules in the order in which they are searched: `first`, the executable, and the rest.
 * `*position` starts at 0. NULL after the last. */
struct module *lookup_next_module(struct debug_info *debug, struct module *first, size_t *position);
/* The symbol that the linker would bind `name` to, or else a local one of `first`. */
const struct symbol *lookup_symbol(struct debug_info *debug, const char *name, struct module *first,
                                   struct module **owner);
