/* Writing a long report on several processors, with the very bytes that one would write.
 *
 * libdw is not thread-safe, and an analysis fills its tables as it goes, so threads cannot share
 * one. But stacks soon repeat the same functions, and then nothing more is learnt. From there on,
 * forked helpers make the batches, and each writes its own when their turn comes. A helper that
 * learns anything, or fails in any way, drops its batch, and the parent goes on from that one
 * alone. */
#pragma once

#include "base/batches.h"

struct relay_plan {
    unsigned helpers;  /* at most RELAY_MOST_HELPERS */
    size_t batch_size; /* in items */
    size_t patience;   /* batches in a row that must teach nothing before helpers are started */
    bool (*may_start)(void); /* whether a helper's writes to the stream will reach the reader */
    void (*on_start)(void);  /* called in each helper */
    bool (*is_sound)(void);  /* whether a helper can trust the batch that it has made */
};

enum { RELAY_MOST_HELPERS = 4 };

/* The process must have no other thread, and no child. Returns how many batches the helpers wrote.
 */
size_t relay_run(const struct relay_plan *plan, const struct batches *batches);
