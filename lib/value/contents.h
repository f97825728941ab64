/* What the standard libraries' containers and wrappers hold, as objects to compute with. */
#pragma once

#include "value/value.h"

struct contents {
    uint64_t length;
    bool is_endless;   /* a list that keeps no count has more than `length` elements */
    bool is_block;     /* the elements lie side by side */
    struct walk *walk; /* private to this layer */
};

/* SHAPE_STRING, SHAPE_SEQUENCE, or SHAPE_MAP, whose elements have the members "key" and "value";
 * anything else for a type that is no container. */
enum value_shape contents_shape(struct types *types, struct type *type);
bool contents_has_elements(struct types *types, struct type *type);
/* The type of its elements; NULL for a string. */
struct field *contents_element(struct types *types, struct type *type);

/* VALUE_UNSUPPORTED if the object is no container of elements or characters, or is not sound. */
enum value_status contents_open(struct value_reader *reader, const struct scope *scope,
                                const struct object *container, struct contents *out);
/* `index` must be less than the length. Going through all elements in order takes linear time. */
enum value_status contents_at(const struct contents *contents, uint64_t index, struct object *out);

enum unwrapping { NOT_A_WRAPPER, UNWRAPPED, WRAPPER_IS_EMPTY, WRAPPER_IS_UNREADABLE };

/* What a wrapper holds: a smart pointer's raw pointer, an optional's or an atomic's value, the
 * array in a std::array, the container in a queue. `out` may be `wrapper`. */
enum unwrapping contents_unwrap(const struct scope *scope, const struct object *wrapper,
                                struct object *out);
bool contents_is_optional(struct types *types, struct type *type);

/* The current alternative of a Rust enum or a std::variant, as a struct. */
bool contents_of_variant(struct value_reader *reader, const struct scope *scope,
                         const struct object *object, struct object *out);
