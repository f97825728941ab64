/* What lives at an address. */
#pragma once

#include "process/postmortem.h"

struct location {
    const char *region; /* one of the names in docs/values.md; NULL if nothing can be said */
    const char *object; /* the function, variable or file; or NULL */
    const char *member; /* the path inside it, as ".slots[3].id"; or NULL */
    const struct variable *variable; /* the object, if DWARF describes it */
    bool has_offset, has_size;
    int64_t offset; /* from the object's start: negative or at least `size` when outside it */
    uint64_t size;
    const char *file; /* where the object is declared; or NULL */
    uint32_t line;
    const char *module;   /* its path; or NULL */
    int32_t tid;          /* whose stack it is; or 0 */
    const char *function; /* whose frame it is; or NULL */
    bool has_frame;
    uint32_t frame;
    const char *description; /* "0 bytes after `table` (40 bytes, declared at prog.c:1)" */
};

/* The strings live in the postmortem's arena. */
void location_explain(struct postmortem *postmortem, uint64_t address, struct location *out);
