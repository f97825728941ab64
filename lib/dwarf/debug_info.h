/* The indexes and memos over every module's DWARF, built as they are needed. */
#pragma once

#include "module/module.h"

struct place;

struct debug_info {
    struct arena *arena;
    struct warnings *warnings;
    struct module_set *modules;
    const struct arch *arch;
    const struct memory *memory;
    /* Told of each new place, to add what neither symbols nor DWARF know; or NULL. */
    void (*revise_place)(void *context, struct place *place);
    void *revise_context;
    struct debug_indexes *indexes; /* private to this layer */
};

/* Lives in the arena, and needs no destroying. NULL when out of memory. */
struct debug_info *debug_info_create(struct module_set *modules, struct arena *arena,
                                     struct warnings *warnings);

/* "shop::Cart::checkout" for a function, variable or type, through its specification, abstract
 * origin and enclosing namespaces and classes. NULL if it has no name. */
const char *debug_info_qualified_name(struct debug_info *debug, Dwarf_Die *die);
/* The DIE that encloses `die` in its unit. */
bool debug_info_parent(struct debug_info *debug, Dwarf_Die *die, Dwarf_Die *parent);
