/* Finding a file's sections of call frame information. */
#pragma once

#include "base/array.h"
#include "dwarf/cfi_entry.h"
#include "module/module.h"

struct cfi_sections {
    ARRAY(struct cfi_section) list;
    bool code_overlaps; /* a relocatable file with several sections of code, each at address 0 */
};

/* Each .eh_frame and .debug_frame of the module's file, and the .debug_frame of its debug file if
 * it has none itself. One that cannot be read gets a warning. The bytes are the module's. */
void cfi_sections_find(struct module *module, const struct arch *arch, struct arena *arena,
                       struct warnings *warnings, struct cfi_sections *out);
/* Fills in the starts of a relocatable file's FDEs, in its private copy, for libdw to find rows. */
void cfi_sections_link(const struct cfi_sections *sections);
