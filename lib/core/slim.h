/* Slim cores: ordinary ELF cores that keep the stacks and what they point to. No DWARF is read. */
#pragma once

#include "core/core.h"

enum { SLIM_FORMAT_VERSION = 1, SLIM_LARGEST_BUDGET = 256 << 20 };

struct slim_options {
    uint64_t budget; /* bytes of memory reached through pointers; 0 for the default */
};

/* Writes a slim core to the empty file `fd`. `core` gives the headers and notes, and `memory` the
 * bytes: the core's own, or a live process's. Only what the segments mark as dumped is read. */
bool slim_write(const struct core *core, const struct memory *memory,
                const struct slim_options *options, int fd, struct error *error);

/* The same from a stream that can be read only once, in bounded memory and with no temporary copy.
 * `stream` stands at file offset `offset`, somewhere after the notes and before the first load. */
bool slim_write_from_stream(const struct core *core, int stream, uint64_t offset,
                            const struct slim_options *options, int fd, struct error *error);
