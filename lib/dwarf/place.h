/* What the symbols and DWARF say about one code address. Worked out once for each address. */
#pragma once

#include "dwarf/debug_info.h"
#include "dwarf/language.h"

/* One source-level function at a place: the real one, or one inlined into it. */
struct place_level {
    const char *function;       /* demangled and qualified; any of these may be NULL */
    const char *linkage_name;   /* only where it differs from `function` */
    const char *qualified_name; /* for a language whose tracebacks leave the class out */
    const char *file;           /* as the line table names it */
    const char *directory;      /* the compilation's, which a relative `file` starts from */
    uint32_t line, column;      /* 0 if unknown */
    enum language language;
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
    /* A script's line has no address, and only its interpreter can tell whose it is. */
    enum { NO_SCRIPT, SCRIPT_OF_PROGRAM, SCRIPT_OF_RUNTIME } script;
    /* Functions with identical code may share one copy of it: see dwarf/shared_code.h. */
    bool may_be_shared;
    struct text_list candidates;    /* their names, if nothing tells which of them ran */
    const struct place *unresolved; /* the place that this one was chosen for; or NULL */
};

/* NULL only when out of memory. */
const struct place *place_at(struct debug_info *debug, uint64_t address);

/* A new place that place_at never returns, for the caller to fill in. NULL when out of memory. */
struct place *place_create(struct debug_info *debug, uint64_t address, size_t level_count);

/* An optimiser may credit an instruction of an inlined function to the line that calls it. This is
 * the one function that is inlined on the place's line, but not at its address; or NULL. */
const char *place_function_inlined_nearby(struct debug_info *debug, const struct place *place);

/* What DWARF declares of a level's function. All false without DWARF. */
struct level_traits {
    bool never_returns, has_parameters, is_variadic;
    bool is_told_line;      /* it has a parameter for its caller's __LINE__ */
    bool is_artificial;     /* a wrapper that the programmer should not have to see */
    bool is_in_main_source; /* defined in the file that was compiled, not in a header */
    uint64_t entry;         /* where its code starts, also if it is inlined; or 0 */
};

struct level_traits place_level_traits(const struct place_level *level);
