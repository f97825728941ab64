/* The sections in which a toolchain has indexed a module's DWARF. Each is empty if the module has
 * none, or if it cannot be decompressed. */
#pragma once

#include "base/cursor.h"
#include "module/module.h"

struct cursor module_gdb_index(struct module *module);
/* Few runs need it, so it is decompressed on first use, and not with the other sections. */
struct cursor module_debug_names(struct module *module);
