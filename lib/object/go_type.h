/* What Go's compiler adds to DWARF's description of a type. */
#pragma once

#include "object/type.h"

/* The numbers of reflect.Kind, for the types that are more than DWARF's tags can say. */
enum go_type_kind {
    GO_TYPE_PLAIN,
    GO_TYPE_CHANNEL = 18,
    GO_TYPE_FUNCTION,
    GO_TYPE_INTERFACE,
    GO_TYPE_MAP,
    GO_TYPE_SLICE = 23,
    GO_TYPE_STRING,
};

/* GO_TYPE_PLAIN also for every type of another language. */
enum go_type_kind go_type_kind(Dwarf_Die *die);
/* The type of a slice's, channel's or map's elements, and of a map's keys. */
bool go_type_element(Dwarf_Die *die, Dwarf_Die *out);
bool go_type_key(Dwarf_Die *die, Dwarf_Die *out);

/* Maps, channels, functions and interfaces are described as other names for what implements them.
 * This makes each a struct of its own: an interface has its two words, and the others the one
 * member "pointer". NULL for any other type. */
struct type *go_type_create(struct types *types, Dwarf_Die *die);

/* The type that the runtime's description at `address` stands for, in the unit of `neighbour`; NULL
 * if DWARF lacks it. `is_direct` tells whether an interface holds the value and not its address. */
struct field *go_type_described_at(struct types *types, Dwarf_Die *neighbour, uint64_t address,
                                   bool *is_direct);
