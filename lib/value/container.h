/* The standard libraries' types, shown as what they hold. Private to this layer.
 *
 * A recipe names the members that matter, and DWARF says where they are. Each reader checks the
 * container's invariants first, and declines if they do not hold: the raw members are shown then.
 */
#pragma once

#include "value/reading.h"

enum { CONTAINER_PART_LIMIT = 6 };

struct container {
    /* False, with `out` untouched, if the object is not a sound container. */
    bool (*read)(struct reading *reading, const struct item *item, struct value *out);
    enum value_shape shape; /* SHAPE_SCALAR for one that may show a `value` of its own */
    struct field parts[CONTAINER_PART_LIMIT];
    struct field *element;
    uint64_t element_offset; /* in a node */
};

void container_recognise(struct types *types, struct type *type);

/* Loads a struct's fields, and tells what container it is, if any. */
static inline const struct container *type_container(struct types *types, struct type *type)
{
    if (type->kind == TYPE_STRUCT && !type->has_container)
        container_recognise(types, type);
    return type->container;
}

/* Gives a declared std::string the layout that its library's ABI fixes. */
bool container_adopt_declared_string(struct types *types, struct type *type);
