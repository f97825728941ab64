/* DWARF package files (.dwp), in GNU's version 2 and the standard's version 5. */
#pragma once

#include "module/dwo_image.h"

/* Fills an empty image with the unit that has this ID, and the type units that came with it.
 * The package's sections must have been expanded. */
bool package_extract(const struct elf_file *package, uint64_t id, struct dwo_image *image);
