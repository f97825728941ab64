/* Decompressing a file's debug sections, which libdw would do more slowly, and for zstd not at all
 * before 0.189. */
#pragma once

#include "module/cache.h"

struct module;

/* Work for the caller's thread while another finishes the largest section. It must not read the
 * compressed sections, and is not done if they come from the cache. */
struct pastime {
    void (*run)(struct module *module); /* or NULL */
    struct module *module;
};

/* Fills in the compressed sections, once. Call this before anything reads them. On failure they
 * are all hidden, and errno is ENOMEM or, for damaged data, EBADMSG. */
bool expand_sections(struct elf_file *file, struct cache *cache, struct pastime pastime);

/* One section, from its stream at `in`. Returns 0 or such an errno. */
int expand_section(const struct packed_section *section, const uint8_t *in, uint8_t *out);
