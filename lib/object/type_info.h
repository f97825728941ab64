/* C++'s run-time type information. None of this needs DWARF or symbols. */
#pragma once

#include "base/array.h"
#include "target/memory.h"

enum type_info_kind { TYPE_INFO_OTHER, TYPE_INFO_NO_BASE, TYPE_INFO_ONE_BASE, TYPE_INFO_BASES };

/* TYPE_INFO_OTHER unless the std::type_info of a class lies at this address. */
enum type_info_kind type_info_kind(const struct memory *memory, uint64_t type_info);
/* The mangled name, such as "St13runtime_error"; "" if there is none. */
const char *type_info_name(const struct memory *memory, struct arena *arena, uint64_t type_info);

/* An object or one of its bases. */
struct subobject {
    uint64_t type_info, address;
};

enum { SUBOBJECT_LIMIT = 64 };

/* Fills in the bases of `all[0]` after it, nearest first, and returns the count of all. */
size_t type_info_subobjects(const struct memory *memory, struct subobject all[SUBOBJECT_LIMIT]);
