/* Readable names for C++ and Rust symbols. */
#pragma once

#include "base/arena.h"

/* The qualified name alone: no return type, parameter list, Rust hash, or suffix such as .isra.0
 * or .cold. A plain C name only loses its suffix. The result may be `symbol` itself. */
const char *demangle_name(struct arena *arena, const char *symbol);
/* A type as std::type_info::name gives it, such as "St13runtime_error". */
const char *demangle_type(struct arena *arena, const char *mangled);
