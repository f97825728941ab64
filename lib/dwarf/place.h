/* What the symbols and DWARF say about one code address. Worked out once for each address. */
#pragma once

#include "dwarf/debug_info.h"

/* One source-level function at a place: the real one, or one inlined into it. */
struct place_level {
    const char *function;        /* demangled and qualified; any of these may be NULL */
    const char *linkage_name;    /* only where it differs from `function` */
    const char *file;            /* as the line table names it */
    const char *directory;       /* the compilation's, which a relative `file` starts from */
    uint32_t line, column;       /* 0 if unknown */
    struct level_scopes *scopes; /* private to this layer; NULL without DWARF */
};

struct place {
    uint64_t address;            /* inside the instruction: a return address less one */
    uint32_t id;                 /* counts up from 0, for tables indexed by place */
    struct module *module;       /* NULL outside all modules */
    const struct symbol *symbol; /* or NULL */
    uint64_t function_entry;     /* where the real function is entered; 0 if unknown */
    size_t level_count;          /* at least 1 */
    struct place_level *levels;  /* the innermost inlined function first, the real one last */
};

/* NULL only when out of memory. */
const struct place *place_at(struct debug_info *debug, uint64_t address);
