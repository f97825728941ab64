/* Slim cores: ordinary ELF cores that keep the stacks and what they point to. No DWARF is read. */
#pragma once

#include "core/core.h"

enum { SLIM_FORMAT_VERSION = 1, SLIM_LARGEST_BUDGET = 256 << 20 };

/* How a language's runtime names the memory that its reader will need. No symbols are at hand. */
struct slim_roots {
    const struct core *core;
    struct arena *arena;
    const struct memory *memory; /* for searching */
    struct memory keeping;       /* the same, but whatever is read through it is kept */
    uint64_t budget;             /* a measure for what variables may take, beyond the stacks */
    struct selection *selection; /* private, with the rest */
    uint64_t size_at_start;
};

typedef void slim_roots_finder(struct slim_roots *roots);

/* Keeps a range, and follows the pointers in it as it does those on a thread's stack. */
void slim_roots_add(struct slim_roots *roots, uint64_t address, uint64_t size);
/* How many bytes this runtime has added so far. */
uint64_t slim_roots_size(const struct slim_roots *roots);

struct slim_options {
    uint64_t budget;                   /* bytes reached through pointers; 0 for the default */
    slim_roots_finder *const *finders; /* up to a NULL; or NULL */
};

/* Writes a slim core to the empty file `fd`. `core` gives the headers and notes, and `memory` the
 * bytes: the core's own, or a live process's. Only what the segments mark as dumped is read. */
bool slim_write(const struct core *core, const struct memory *memory,
                const struct slim_options *options, int fd, struct error *error);

/* The same from a stream that can be read only once, in bounded memory and with no temporary copy.
 * `stream` stands at file offset `offset`, somewhere after the notes and before the first load. */
bool slim_write_from_stream(const struct core *core, int stream, uint64_t offset,
                            const struct slim_options *options, int fd, struct error *error);
