/* AddressSanitizer's objects and redzones. A core holds no shadow memory, so they are rebuilt from
 * the descriptions that the compiler left for the runtime. */
#pragma once

#include "process/location/extent.h"

/* The instrumented global that is nearest to an address in or just before one, or in its redzone.
 * `redzone_owner` is the global whose redzone holds the address; its name is NULL if none does. */
bool asan_find_global(struct postmortem *postmortem, struct module *module, uint64_t address,
                      struct extent *nearest, struct extent *redzone_owner);

/* The nearest variable, if `address` is in the instrumented part of the frame. Otherwise its name
 * is NULL. */
struct extent asan_find_local(struct postmortem *postmortem, const struct frame *frame,
                              uint64_t address);

/* A variable of a frame that lies on no stack, as with detect_stack_use_after_return. */
bool asan_locate_local(struct postmortem *postmortem, uint64_t address, struct location *out);

/* A live or quarantined block of ASan's allocator, or the redzone beside one. */
bool asan_locate_block(struct postmortem *postmortem, uint64_t address, struct location *out);

/* The variable nearest to `offset` in a frame description such as "2 32 13 6 name:5 64 16 3 buf".
 * Its start is an offset too. False if the description is malformed, or the frame does not reach
 * that far. */
bool asan_parse_frame(const char *description, uint64_t offset, struct arena *arena,
                      struct extent *out);
