/* What the targets that take whole cores share. */
#pragma once

#include "api/pipeline.h"
#include "tests/fuzz/fuzz.h"

/* A real file, and a copy in which little-endian words are changed. */
enum { FUZZ_WORD = 8 };
struct fuzz_subject {
    const uint8_t *bytes;
    size_t size;
    int fd; /* the copy */
};
struct fuzz_subject fuzz_subject_load(const char *path);
/* As it is in the real file. */
uint64_t fuzz_subject_word(const struct fuzz_subject *subject, uint64_t offset);
void fuzz_subject_put(const struct fuzz_subject *subject, uint64_t offset, uint64_t value);

/* A number below `count`, for an input to pick one job by. Every mutation picks anew, so damage
 * that one job found is tried on the others, and no job crowds out the rest. */
unsigned fuzz_choose(const uint8_t *bytes, size_t size, unsigned count);

/* NULL if it is refused. */
const struct core *fuzz_core_open(int fd, struct arena *arena);
/* Writes a slim core and reads it back. False if none can be written. */
bool fuzz_slim(const struct core *core, uint64_t budget);
/* Analyzes a core that fuzz_core_open takes. */
void fuzz_crash_open(struct crash *crash, int fd, const struct module_options *files,
                     struct report_options options);
/* Writes the report, and requires valid JSON or text without escapes. */
void fuzz_crash_write(const struct crash *crash);
