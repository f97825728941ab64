/* A .dwo file made in memory, for split units that libdw cannot read where they are: in a package,
 * compressed with zstd, or spread over several sections of one name. */
#pragma once

#include "base/output.h"
#include "module/elf_file.h"

enum dwo_section {
    DWO_INFO,
    DWO_TYPES,
    DWO_ABBREV,
    DWO_LINE,
    DWO_LOC,
    DWO_LOCLISTS,
    DWO_RNGLISTS,
    DWO_STR_OFFSETS,
    DWO_STR,
    DWO_SECTION_COUNT,
};

struct dwo_image {
    struct output sections[DWO_SECTION_COUNT];
};

const char *dwo_section_name(enum dwo_section section);
struct dwo_image dwo_image_create(struct arena *arena);
void dwo_image_append(struct dwo_image *image, enum dwo_section section, struct bytes bytes);
/* A nameless file for the same target as `like`, or -1. */
int dwo_image_write(const struct dwo_image *image, const struct elf_file *like);
