/* Go's table of functions (.gopclntab). The runtime needs it, so stripping leaves it in. */
#pragma once

#include "runtime/go/image.h"

struct go_function {
    const struct go_image *image;
    uint64_t entry;
    uint64_t record;   /* its offset among the table's functions */
    const char *name;  /* never NULL */
    bool is_outermost; /* it starts a stack */
    bool moves_sp;     /* in ways that the table does not describe */
};

bool go_function_at(const struct go_image *image, uint64_t address, struct go_function *out);

/* How far the function has moved the stack pointer by the time it gets to `address`. */
bool go_function_frame_size(const struct go_function *function, uint64_t address, uint32_t *out);

enum { GO_LEVEL_LIMIT = 128 };

/* Sets the function, file and line of each level at `address`, the innermost inlined function
 * first, and returns their count. */
size_t go_function_levels(const struct go_function *function, uint64_t address,
                          struct place_level out[GO_LEVEL_LIMIT]);
