/* Decompressed debug sections, kept on disk from one run to the next. Trouble with the cache is
 * never an error: the sections are just decompressed again.
 *
 * An entry is named BUILD-ID.sections, and appears whole, by renaming. Version 1 is the
 * decompressed sections in the file's order, each padded to 64 bytes, and then cache.c's `struct
 * trailer`: a magic word, the version, the identity of the source file (size, inode and times),
 * and a sum of the CRC-32s of each 64 KiB. Each use checks the trailer. The sum is checked after a
 * new boot, and if anything else has written to the entry. An entry of another version is replaced.
 *
 * BUILD-ID.TOPIC.findings holds what has been found in the file (see findings.h), with the same
 * trailer.
 */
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

struct cached_findings {
    const uint64_t *words;
    size_t count;
};

/* The same for findings. They are mapped until they are released, and empty if there are none. */
struct cached_findings cache_load_findings(const struct cache *cache, const struct elf_file *file,
                                           const char *topic, uint64_t version);
void cache_release_findings(struct cached_findings findings);
void cache_store_findings(struct cache *cache, const struct elf_file *file, const char *topic,
                          uint64_t version, struct cached_findings findings);
