/* Decompressing a file's debug sections, which libdw would do more slowly, and for zstd not at all
 * before 0.189. */
#pragma once

#include "module/cache.h"

/* Makes the compressed sections ordinary ones, once. On failure
 * they all stay hidden, and errno is ENOMEM or, for damaged data, EBADMSG. */
bool expand_sections(struct elf_file *file, struct cache *cache);
