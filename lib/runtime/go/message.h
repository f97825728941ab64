/* The texts of panics and fatal errors, as the runtime printed them. */
#pragma once

#include "runtime/go/image.h"

struct go_panic {
    uint64_t address; /* of its record, which lies in the frame of runtime.gopanic */
    const char *text; /* or NULL */
    bool is_recovered;
    bool is_repeated; /* the next one has the same value */
};

enum { GO_PANIC_LIMIT = 16 };

/* A goroutine's panics, the newest first. Returns their count. */
size_t go_read_panics(const struct go_image *image, uint64_t goroutine,
                      struct go_panic out[GO_PANIC_LIMIT]);
/* "panic: first [recovered]\n\tpanic: second". NULL if a text is missing. */
const char *go_join_panics(const struct go_panic *panics, size_t count, struct arena *arena);

/* The text that a frame of runtime.throw or runtime.fatal was given; or NULL. */
const char *go_read_fatal_error(const struct go_image *image, const struct frame *frame);
