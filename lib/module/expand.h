/* Decompressing a file's debug sections, which libdw would do more slowly, and for zstd not at all
 * before 0.189. */
#pragma once

#include "module/elf_file.h"

/* Makes the compressed sections ordinary ones, once. `cache_directory` may be NULL. On failure
 * they all stay hidden, and errno is ENOMEM or, for damaged data, EBADMSG. */
bool expand_sections(struct elf_file *file, const char *cache_directory);
