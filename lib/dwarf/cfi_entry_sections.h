/* Finding a file's sections of call frame information. */
#pragma once

#include "base/array.h"
#include "dwarf/cfi_entry.h"
#include "module/module.h"

struct cfi_sections {
    ARRAY(struct cfi_section) list;
};

/* Each .eh_frame and .debug_frame of the module's file, and the .debug_frame of its debug file if
 * it has none itself. One that cannot be read gets a warning. The bytes are the module's. */
void cfi_sections_find(struct module *module, const struct arch *arch, struct arena *arena,
                       struct warnings *warnings, struct cfi_sections *out);
