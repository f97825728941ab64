/* The standard libraries' types, shown as what they hold. Private to this layer.
 *
 * A recipe names the members that matter, and DWARF says where they are. Each reader checks the
 * container's invariants first, and declines if they do not hold: the raw members are shown then.
 */
#pragma once

#include "object/type_make.h"
#include "value/reading.h"

enum { CONTAINER_PART_LIMIT = 8 };

struct container {
    /* False, with `out` untouched, if the object is not a sound container. */
    bool (*read)(struct reading *reading, const struct item *item, struct value *out);
    enum value_shape shape; /* SHAPE_SCALAR for one that may show a `value` of its own */
    struct field parts[CONTAINER_PART_LIMIT];
    struct field *element;
    struct field **entries; /* of a map whose nodes hold several: one for each place in a node */
};

struct recipe {
    const char *scope; /* how the qualified name starts; or NULL */
    const char *name;  /* without template arguments; a prefix if it ends in "[", "," or " " */
    enum value_shape shape;
    bool (*read)(struct reading *reading, const struct item *item, struct value *out);
    /* Works out what the parts alone do not tell. May be NULL. */
    bool (*prepare)(struct types *types, struct type *type, struct container *container);
    /* Paths for type_find. One that starts with "?" may be absent, and then has no type. */
    const char *parts[CONTAINER_PART_LIMIT];
};

/* Each list ends with a recipe without a name. */
extern const struct recipe string_recipes[], block_recipes[], linked_recipes[], wrapper_recipes[],
    rust_recipes[];

/* The element is the template's first argument, or else what the first part points to. */
bool container_prepare_element(struct types *types, struct type *type, struct container *container);
/* A map's element, whose members are "key" and "value". NULL when out of memory. */
struct field *container_make_entry(struct types *types, struct field key, struct field value);
/* Adds a copy of `field` under another name to a type from type_create. */
bool container_add_field(struct types *types, struct type *type, const char *name,
                         struct field field);

/* The value of a part. False if it is absent or not known. */
bool container_number(struct reading *reading, const struct item *item, unsigned part,
                      uint64_t *out);
/* Those of the first `count` parts. */
bool container_numbers(struct reading *reading, const struct item *item, uint64_t *out,
                       unsigned count);
/* Whether memory was mapped there, but is not in the core. */
bool container_is_undumped(struct reading *reading, uint64_t address);
/* Whether `count` items could lie at `address`. */
bool container_block_exists(struct reading *reading, uint64_t address, uint64_t count,
                            uint64_t size);
/* Starts a sequence or map whose first element is at or near `address`. */
void container_start(struct reading *reading, const struct item *item,
                     void (*expand)(struct reading *reading, const struct job *job),
                     uint64_t address, uint64_t length, struct value *out);
void container_start_walk(struct reading *reading, const struct item *item, element_finder *find,
                          uint64_t address, uint64_t length, struct value *out);
/* The job of a std::vector<bool>, and one of its elements. */
void container_expand_bits(struct reading *reading, const struct job *job);
bool container_bit(const struct memory *memory, uint64_t words, uint64_t index, bool *out);

/* The hooks of struct library_types. */
void container_recognise(struct types *types, struct type *type);
bool container_adopt_declared_string(struct types *types, struct type *type);
