/* Decompressing a file's debug sections, which libdw would do more slowly, and for zstd not at all
 * before 0.189. */
#pragma once

#include "module/cache.h"

/* Fills in the compressed sections, once. Call this before anything reads them. On failure they
 * are all hidden, and errno is ENOMEM or, for damaged data, EBADMSG. */
bool expand_sections(struct elf_file *file, struct cache *cache);
