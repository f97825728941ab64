/* The scheduler's records: a `g` for each goroutine, and an `m` (machine) for each thread. */
#pragma once

#include "process/evidence.h"
#include "runtime/go/image.h"

/* A word of a record; 0 if it is not known. */
static inline uint64_t go_word(const struct go_image *image, uint64_t record, uint32_t offset)
{
    return record ? evidence_word(image->postmortem, record + offset, 0) : 0;
}

static inline bool go_stack_holds(const struct go_image *image, uint64_t goroutine, uint64_t sp)
{
    return sp >= go_word(image, goroutine, G_STACK_LOW) &&
           sp < go_word(image, goroutine, G_STACK_HIGH);
}

/* Pointers to every goroutine's record, dead ones included. Unless this is empty, the image has its
 * layout. */
struct go_slice go_goroutine_list(struct go_image *image);

/* 0 if the thread is not Go's, or is NULL. Otherwise the image has its layout. */
uint64_t go_machine_of(struct go_image *image, const struct core_thread *thread);
/* NULL if the core has no such thread. */
const struct core_thread *go_thread_of(struct go_image *image, uint64_t machine);
/* The goroutine that a thread is running; or 0. */
uint64_t go_current_goroutine(struct go_image *image, const struct core_thread *thread);
/* The record in which the signal handler noted a fault at `sp`: that goroutine's, or else the one
 * that stands for the thread's own stack. */
uint64_t go_faulted_goroutine(struct go_image *image, const struct core_thread *thread,
                              uint64_t sp);
