/* Types that DWARF does not have. Each function returns NULL when out of memory. */
#pragma once

#include "object/type.h"

/* A struct starts with no fields. */
struct type *type_create(struct types *types, enum type_kind kind, uint64_t size);
/* A field of such a type, which `spelling` names. */
struct field *field_of_type(struct types *types, struct type *type, const char *spelling);

struct field *field_of_pointer_to(struct types *types, struct field *target);
/* Also NULL if its size would overflow. */
struct field *field_of_array(struct types *types, struct field *element, uint64_t count);
