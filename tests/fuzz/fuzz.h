/* What the libFuzzer targets share. docs/testing.md describes them. */
#pragma once

#include "base/array.h"
#include "base/cursor.h"
#include "base/output.h"
#include "target/arch.h"

#include <elfutils/libdw.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* A promise of the code under test, which must hold whatever the input. */
#define REQUIRE(condition)                                                                         \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: broken: %s\n", __FILE__, __LINE__, #condition), abort()))

/* Whether libFuzzer learns from what the code compares. It does, until a target says otherwise. */
extern bool fuzz_traces_comparisons;

/* The architectures in the order x86_64, aarch64, s390x, s390, and round again. */
const struct arch *fuzz_arch(unsigned choice);

/* A new file in memory with these bytes, read from its start. */
int fuzz_file(const void *bytes, size_t size);
/* A stream that takes everything and keeps nothing. */
FILE *fuzz_sink(void);

/* Memory that has the cursor's bytes at FUZZ_ADDRESS, and nothing else. */
enum { FUZZ_ADDRESS = 0x10000 };
struct memory fuzz_memory(const struct arch *arch, struct cursor *bytes);
/* Every register is known, and points into that memory. */
struct registers fuzz_registers(void);

/* libdw's handle for one unit of DWARF 5, which has these DIEs and this line table. The image lives
 * in the arena, and the handle is for fuzz_dwarf_close. */
struct fuzz_dwarf {
    struct cursor abbreviations, dies, lines;
};
enum { FUZZ_FIRST_DIE = 12 }; /* its offset */
Dwarf *fuzz_dwarf_open(const struct arch *arch, const struct fuzz_dwarf *parts,
                       struct arena *arena);
void fuzz_dwarf_close(Dwarf *dwarf);
void fuzz_put(struct output *out, const struct arch *arch, size_t size, uint64_t number);

/* Reads all of a string, which may be NULL, so that the sanitizer sees a bad one. */
void fuzz_touch(const char *string);
void fuzz_require_json(const char *bytes, size_t size);
