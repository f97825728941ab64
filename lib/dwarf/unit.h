/* A module's compilation units, found by address. Addresses here are DWARF's own, with no bias. */
#pragma once

#include "base/cursor.h"
#include "dwarf/die.h"
#include "dwarf/indexes.h"
#include "dwarf/range_index.h"
#include "module/findings.h"

/* A module that has DWARF. */
struct debug_module {
    struct module *module;
    Dwarf *dwarf;
    uint64_t bias;
    struct cursor info, alt_info; /* .debug_info, and that of its dwz file */
    /* Linkers leave what they discard at or near address 0, where it can overlap real code. */
    uint64_t code_start;
    struct range_index listed;   /* from .debug_aranges: the offsets of unit headers */
    struct range_index unlisted; /* the same from the units themselves, once `listed` has missed */
    struct map listed_units;
    bool has_unlisted;
    const char *unreadable; /* why libdw refused one of the units; NULL if it refused none */
    ARRAY(struct unit *) opened_units;
    struct global_index *globals;
    struct map bound_entries; /* of the global offset table; see interposition.c */
    bool has_bound_entries;
};

struct unit {
    struct debug_module *owner;
    Dwarf_Die skeleton; /* has the line table; the same as `die` unless the unit is split */
    Dwarf_Die die;
    struct range_index functions; /* see function.c for the values */
    ARRAY(Dwarf_Die) imported_functions;
    unsigned function_searches; /* how many of the ever deeper ones have been made */
    struct line_table *lines;
    struct map statics; /* DIEs outside all code, by the key of their abstract origin */
    bool has_read_lines, has_statics;
};

/* NULL if `module` is, or has no DWARF. */
struct debug_module *debug_module_of(struct debug_info *debug, struct module *module);
struct debug_module *debug_module_of_unit(struct debug_info *debug, Dwarf_CU *unit);

/* Where the cache files a finding about a DIE. Nothing is kept for a small module, for a DIE in a
 * file of split DWARF, or if `owner` is NULL. */
struct finding_key finding_about(const struct debug_module *owner, const struct topic *topic,
                                 const Dwarf_Die *die);

struct unit *unit_at(struct debug_info *debug, struct debug_module *owner, uint64_t address);
struct unit *unit_open(struct debug_info *debug, struct debug_module *owner, Dwarf_Die *skeleton);

bool unit_is_from_gcc(struct unit *unit);

/* Adds the ranges of a DIE, less those that the linker discarded. False if none is left. */
bool unit_index_ranges(struct debug_info *debug, const struct debug_module *owner, Dwarf_Die *die,
                       struct range_index *index, uint64_t value);

/* The bytes of .debug_NAME as libdw sees them, decompressed and relocated; empty if absent. */
struct cursor debug_section(Dwarf *dwarf, const char *name);
/* Steps over a table that starts with DWARF's initial length, and returns what follows that. */
struct cursor debug_section_table(struct cursor *section, uint8_t *offset_size);
