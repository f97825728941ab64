/* What the standard libraries' containers and wrappers hold, as objects to compute with. */
#pragma once

#include "value/value.h"

struct contents {
    uint64_t length;
    bool is_endless;   /* a list that keeps no count has more than `length` elements */
    bool is_map;       /* each element has the members "key" and "value" */
    bool is_string;    /* the elements are characters */
    struct walk *walk; /* private to this layer */
};

/* VALUE_UNSUPPORTED if the object is no container of elements or characters, or is not sound. */
enum value_status contents_open(struct value_reader *reader, const struct scope *scope,
                                const struct object *container, struct contents *out);
/* `index` must be less than the length. Going through all elements in order takes linear time. */
enum value_status contents_at(const struct contents *contents, uint64_t index, struct object *out);

enum unwrapping { NOT_A_WRAPPER, UNWRAPPED, WRAPPER_IS_EMPTY };

/* What a wrapper holds: a smart pointer's raw pointer, an optional's or an atomic's value, the
 * array in a std::array, the container in a queue. `out` may be `wrapper`. */
enum unwrapping contents_unwrap(const struct scope *scope, const struct object *wrapper,
                                struct object *out);
