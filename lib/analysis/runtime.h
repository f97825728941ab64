/* Whether code is the program's own, or belongs to what every program runs on: the C, C++ and Rust
 * libraries, the dynamic linker, sanitizers, and the abort paths of common logging libraries.
 *
 * The judgement goes by module, name and source file, so it holds for static programs and inlined
 * library code too. Other libraries count as the program's own. Nothing here opens a file. */
#pragma once

#include "unwind/stack.h"

bool runtime_owns_module(const struct module *module);
bool runtime_owns_level(const struct place *place, size_t level);

/* False for the runtime, a signal trampoline, and an address outside all modules. */
bool frame_level_is_own(const struct frame *frame, size_t level);

struct stack_position {
    size_t frame, level;
};

/* The innermost level of the program's own in frame `first` or its callers. */
bool stack_find_own(const struct stack *stack, size_t first, struct stack_position *out);

/* Whether `text` is one of `patterns`, which end with NULL. A final '*' matches anything. */
bool name_is_listed(const char *const *patterns, const char *text);
