/* Go's built-in types, which are known by their kind and not by a name. Private to this layer. */
#pragma once

#include "object/go_type.h"
#include "value/container.h"

/* The list ends with GO_TYPE_PLAIN. */
extern const struct go_recipe {
    enum go_type_kind kind;
    struct recipe recipe;
} go_recipes[];

/* Finds members of what `pointer` points to, and returns that struct; NULL if one is missing. */
struct type *go_find_in_target(struct types *types, struct type *pointer, const char *const *paths,
                               struct field *parts);
/* The value of such a part, in the struct at `address`. */
bool go_part_at(struct reading *reading, const struct item *item, uint64_t address, unsigned part,
                uint64_t *out);

/* container_go_map.c */
bool go_prepare_bucket_map(struct types *types, struct type *type, struct container *container);
bool go_read_bucket_map(struct reading *reading, const struct item *item, struct value *out);
bool go_prepare_swiss_map(struct types *types, struct type *type, struct container *container);
bool go_read_swiss_map(struct reading *reading, const struct item *item, struct value *out);
