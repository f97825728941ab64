/* The DIEs that bear a name. Every search by name goes through here, and nothing is read before
 * the first.
 *
 * These are found: variables and static members, defined or only declared; functions that have
 * code; enumerators; and types that are defined. What is local to a function mostly is not. */
#pragma once

#include "dwarf/debug_info.h"

struct name_query {
    /* Scopes and template arguments are ignored: "std::vector<int>" finds every `vector`. */
    const char *name;
    /* Returns true to end the search. It may start another. */
    bool (*visit)(void *context, Dwarf_Die *die);
    void *context;
    unsigned unit_limit; /* if not 0, a module's search is of only so many of the units in use */
    /* If any of the DIEs that end the search is as good as another, these let the module's
     * .debug_names or .gdb_index lead to one. In the units that they list for the qualified name,
     * `visit_listed` is called first. It must change nothing unless it ends the search. */
    const char *qualified_name;
    bool (*visit_listed)(void *context, Dwarf_Die *die);
};

/* These return whether `visit` ended the search. */

/* The unit that holds `die`, and those that it imports. */
bool name_index_search_unit(struct debug_info *debug, Dwarf_Die *die,
                            const struct name_query *query);
/* Likewise, but it finds only the classes that no other class encloses. It is several times as
 * fast, since most of a C++ unit is members. */
bool name_index_search_outer_classes(struct debug_info *debug, Dwarf_Die *die,
                                     const struct name_query *query);
/* All units, starting with those that are in use, and then those that the file's index lists. */
bool name_index_search_module(struct debug_info *debug, struct module *module,
                              const struct name_query *query);

/* Whether a search of the module reads at most `budget` bytes of DWARF, even if it finds nothing.
 */
bool name_index_is_within(struct debug_info *debug, struct module *module, uint64_t budget);

/* The last part of a qualified name: "size_type" in "std::vector<ns::Item>::size_type". */
const char *name_last_part(const char *name);
