/* Sharing a loop over many bytes with one more thread, which must use no libdw or libelf handle. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct second_thread {
    pthread_t id;
    bool is_running;
};

/* It does not start for few `bytes` or on one processor, so the caller must be able to finish the
 * work alone. */
struct second_thread second_thread_start(void *(*work)(void *), void *context, uint64_t bytes);
void second_thread_join(struct second_thread thread);
