/* Small, bounded ways to read and walk DIEs. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    DIE_MAX_DEPTH = 512,     /* of nesting */
    DIE_MAX_REFERENCES = 16, /* origins and specifications followed in a row */
};

/* Declares `child`. */
#define FOR_EACH_CHILD(child, parent)                                                              \
    for (Dwarf_Die child, *more_##child = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL;    \
         more_##child; more_##child = dwarf_siblingof(&(child), &(child)) == 0 ? &(child) : NULL)

/* Unique among all open files, and rising within a unit. */
static inline uint64_t die_key(const Dwarf_Die *die)
{
    return (uintptr_t)die->addr;
}

/* The DIE that lies `distance` bytes after another of its unit. */
static inline Dwarf_Die die_after(const Dwarf_Die *die, uint64_t distance)
{
    return (Dwarf_Die){.addr = (char *)die->addr + distance, .cu = die->cu};
}

/* These three read the DIE's own attributes, not those of its origin. */
bool die_reference(Dwarf_Die *die, unsigned name, Dwarf_Die *target);
bool die_flag(Dwarf_Die *die, unsigned name);
bool die_number(Dwarf_Die *die, unsigned name, uint64_t *number);

/* The end of the chain of abstract origins, which may be `die` itself. */
Dwarf_Die die_origin(Dwarf_Die *die);
/* The DIE that stands where the source declared the thing. */
Dwarf_Die die_declaration(Dwarf_Die *die);
const char *die_linkage_name(Dwarf_Die *die);
bool die_has_code(Dwarf_Die *die);
bool die_is_class(Dwarf_Die *die);
/* Whether its unit says that it is written in C or assembly, where names have no scope. */
bool die_is_c(Dwarf_Die *die);

enum die_step { DIE_SKIP, DIE_ENTER, DIE_STOP };

/* Visits the descendants of `root` in order, each at most once however its sibling links are
 * damaged. `parents[0]` is `root`, and `parents[depth]` encloses `die`. Returns how many bytes it
 * has passed over. */
typedef enum die_step die_visitor(void *context, Dwarf_Die *die, Dwarf_Die *parents, size_t depth);
uint64_t die_walk(Dwarf_Die *root, die_visitor *visit, void *context);
