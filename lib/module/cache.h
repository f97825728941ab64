/* Decompressed debug sections, kept on disk from one run to the next. docs/symbols.md has the
 * format. Trouble with the cache is never an error: the sections are just decompressed again. */
#pragma once

#include "module/elf_file.h"

struct cache {
    const char *directory; /* NULL for no cache */
    bool trimmed;
    uint64_t added_since_trim;
};

/* Fills the file's room from an intact entry that was made from this very file. */
bool cache_load(const struct cache *cache, struct elf_file *file);
/* Keeps the file's filled room. */
void cache_store(struct cache *cache, const struct elf_file *file);
