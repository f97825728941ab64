/* What an ELF object's program headers say, read from a file or from the process's memory.
 * Addresses are the object's own, without the load bias. */
#pragma once

#include "base/array.h"
#include "target/arch.h"

#include <gelf.h>

enum { BUILD_ID_MAX_SIZE = 128 };

struct build_id {
    const uint8_t *bytes;
    size_t size; /* 0 if there is none */
};

struct extent {
    uint64_t address, memory_size;
    uint64_t offset, file_size;
    uint32_t flags; /* PF_R, PF_W, PF_X */
};

struct layout {
    uint16_t type, header_count;
    uint64_t entry;
    ARRAY(struct extent) loads; /* ascending; empty if nothing is known */
    struct extent dynamic, tls;
    uint64_t load_alignment, tls_alignment;
    struct build_id build_id;
};

/* False unless a loadable object for `arch` has its ELF header at `address`. */
bool layout_from_memory(const struct memory *memory, const struct arch *arch, uint64_t address,
                        struct arena *arena, struct layout *out);
/* The build ID points into `elf`. */
bool layout_from_elf(Elf *elf, struct arena *arena, struct layout *out);

const struct extent *layout_load_at(const struct layout *layout, uint64_t address);
/* Where the file's first byte would lie, and where the last load ends. Both need a load. */
uint64_t layout_origin(const struct layout *layout);
uint64_t layout_end(const struct layout *layout);
/* The value of a tag in the dynamic section as the process had it. */
bool layout_dynamic_value(const struct layout *layout, const struct memory *memory, uint64_t bias,
                          uint64_t tag, uint64_t *value);

bool build_id_equal(struct build_id a, struct build_id b);
/* In hex; never NULL. */
const char *build_id_text(struct arena *arena, struct build_id id);
