#include "dwarf/indexes.h"

struct debug_info *debug_info_create(struct module_set *modules, struct arena *arena,
                                     struct warnings *warnings)
{
    struct debug_info *debug = ARENA_NEW(arena, struct debug_info);
    struct debug_indexes *indexes = ARENA_NEW(arena, struct debug_indexes);
    if (!debug || !indexes)
        return NULL;
    *debug = (struct debug_info){
        .arena = arena,
        .warnings = warnings,
        .modules = modules,
        .arch = module_set_arch(modules),
        .memory = module_set_memory(modules),
        .indexes = indexes,
    };
    return debug;
}
