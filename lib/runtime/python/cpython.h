/* A CPython runtime in a process's memory. It is found and read without symbols or files, so that
 * the handler's collector can do it too, and so that a missing interpreter loses no script frame.
 */
#pragma once

#include "base/map.h"
#include "core/core.h"
#include "runtime/python/layout.h"

enum { CPYTHON_WORD = 8 };

struct cpython {
    const struct memory *memory;
    struct arena *arena;
    const char *path;    /* of the program or library that has the interpreter */
    const char *version; /* "3.12.4"; NULL if it was not found */
    unsigned minor;
    uint64_t runtime;
    int32_t at[LAYOUT_FIELD_COUNT];
    struct map classes, codes, names, member_names; /* each by its address */
    uint64_t effort; /* left for searches whose length the core dictates */
};

enum cpython_finding {
    CPYTHON_ABSENT,
    CPYTHON_FOUND,
    CPYTHON_UNREADABLE, /* its data is not in the core, or it was never started */
    CPYTHON_UNKNOWN_VERSION,
    CPYTHON_UNKNOWN_BUILD,
};

/* Whether the names of the mapped files show an interpreter. This reads no memory. */
bool cpython_is_mapped(const struct core *core);
/* Whether it is "python", "python3.12" or the like. */
bool cpython_is_program_name(const char *path);

/* Searches `searched`. What it finds there is read once more from `memory`, as is all else. */
enum cpython_finding cpython_find(const struct core *core, const struct memory *searched,
                                  const struct memory *memory, struct arena *arena,
                                  struct cpython *out);

static inline bool cpython_has(const struct cpython *python, enum layout_field field)
{
    return python->at[field] != ABSENT;
}

/* False if `base` is null, this version has no such field, or the memory is missing. */
static inline bool cpython_read(const struct cpython *python, uint64_t base,
                                enum layout_field field, size_t size, uint64_t *out)
{
    return base && cpython_has(python, field) &&
           memory_read_unsigned(python->memory, base + python->at[field], size, out);
}

/* The same, with 0 for false. */
static inline uint64_t cpython_number(const struct cpython *python, uint64_t base,
                                      enum layout_field field, size_t size)
{
    uint64_t number;
    return cpython_read(python, base, field, size, &number) ? number : 0;
}

static inline uint64_t cpython_word(const struct cpython *python, uint64_t base,
                                    enum layout_field field)
{
    return cpython_number(python, base, field, CPYTHON_WORD);
}

static inline uint64_t cpython_word_at(const struct cpython *python, uint64_t address)
{
    uint64_t word;
    return memory_read_word(python->memory, address, &word) ? word : 0;
}

static inline bool cpython_spend(struct cpython *python, uint64_t effort)
{
    bool has_enough = effort <= python->effort;
    python->effort -= has_enough ? effort : 0;
    return has_enough;
}
