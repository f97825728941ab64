/* The hooks of the GNU C library. Private to this folder. */
#pragma once

#include "process/inquest.h"
#include "process/runtime.h"

/* libc.so or, for a static program, the executable; or NULL. */
struct module *glibc_module(const struct postmortem *postmortem);

extern const struct allocator GLIBC_ALLOCATOR;

bool glibc_explain_abort(struct inquest *inquest);
bool glibc_describe_heap(struct postmortem *postmortem, uint64_t address, struct location *out);
bool glibc_find_wait(struct postmortem *postmortem, const struct stack *stack,
                     const struct futex_wait *futex, struct thread_wait *out);
