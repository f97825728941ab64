/* The standard libraries' types, shown as what they hold. Private to this layer.
 *
 * A recipe names the members that matter, and DWARF says where they are. Each reader checks the
 * container's invariants first, and declines if they do not hold: the raw members are shown then.
 */
#pragma once

#include "value/reading.h"

enum { CONTAINER_PART_LIMIT = 8 };

struct container {
    /* False, with `out` untouched, if the object is not a sound container. */
    bool (*read)(struct reading *reading, const struct item *item, struct value *out);
    enum value_shape shape; /* SHAPE_SCALAR for one that may show a `value` of its own */
    struct field parts[CONTAINER_PART_LIMIT];
    struct field *element;
};

struct recipe {
    const char *scope; /* how the qualified name starts */
    const char *name;  /* without template arguments; a prefix if it ends in "[" or "," */
    enum value_shape shape;
    bool (*read)(struct reading *reading, const struct item *item, struct value *out);
    /* Works out what the parts alone do not tell. May be NULL. */
    bool (*prepare)(struct types *types, struct type *type, struct container *container);
    /* Paths for type_find. One that starts with "?" may be absent, and then has no type. */
    const char *parts[CONTAINER_PART_LIMIT];
};

/* Each list ends with a recipe without a name. */
extern const struct recipe string_recipes[], block_recipes[], linked_recipes[], wrapper_recipes[];

/* The element is the template's first argument, or else what the first part points to. */
bool container_prepare_element(struct types *types, struct type *type, struct container *container);
/* A type that DWARF does not have; NULL when out of memory. */
struct type *container_make_type(struct types *types, enum type_kind kind, uint64_t size);
/* Adds a copy of `field` under another name to such a type. */
bool container_add_field(struct types *types, struct type *type, const char *name,
                         struct field field);

/* The value of a part. False if it is absent or not known. */
bool container_number(struct reading *reading, const struct item *item, unsigned part,
                      uint64_t *out);
/* Whether `count` items could lie at `address`. */
bool container_block_exists(struct reading *reading, uint64_t address, uint64_t count,
                            uint64_t size);
/* Starts a sequence or map whose first element is at or near `address`. */
void container_start(struct reading *reading, const struct item *item,
                     void (*expand)(struct reading *reading, const struct job *job),
                     uint64_t address, uint64_t length, struct value *out);

/* The hooks of struct library_types. */
void container_recognise(struct types *types, struct type *type);
bool container_adopt_declared_string(struct types *types, struct type *type);
