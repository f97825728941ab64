/* The type that an object really has, from its vtable. C++'s is as the Itanium ABI lays it out. */
#pragma once

#include "object/object.h"

/* What a vtable pointer tells. Lives as long as the types. */
struct vtable {
    uint64_t address;       /* as objects hold it */
    int64_t offset_to_top;  /* from this pointer to the complete object; 0 or negative */
    uint64_t type_info;     /* 0 without RTTI */
    const char *name;       /* of the class. It comes from RTTI or a symbol, and needs no DWARF. */
    const char *short_name; /* as people write it */
    struct field *class;    /* see vtable_class */
    const struct type *own_type; /* a type that was lately found to be this very class */
    uint8_t sought;              /* how hard that has been looked for */
};

/* NULL unless `address` is surely a vtable. Memoised; an address in no module costs next to
 * nothing. */
struct vtable *vtable_at(struct types *types, uint64_t address);
/* The class's type; NULL if no DWARF defines it. */
struct field *vtable_class(struct types *types, struct vtable *vtable, enum search_effort effort);

/* The vtable of the complete object that has a vtable pointer at `address`, and where that object
 * starts. NULL if there is no such object. */
struct vtable *vtable_of_object(struct types *types, uint64_t address, uint64_t *start);

/* The object of which `object` is a base, or the same with its definition if it is only declared.
 * False if there is none, or that cannot be told. `*class_name` is that of the derived class, even
 * if DWARF lacks it; or NULL. */
bool object_complete(const struct scope *scope, const struct object *object,
                     enum search_effort effort, struct object *out, const char **class_name);

/* Where an object of the class `derived` at `address` has the base `base`, or the first of them. A
 * virtual base is found through the object's vtable. */
bool class_find_base(const struct scope *scope, struct type *derived, uint64_t address,
                     struct type *base, uint64_t *out);

/* The class of a complete object whose std::type_info is known, as a thrown one's is. NULL if it is
 * no class that DWARF defines. */
struct field *class_of_object(struct types *types, uint64_t address, uint64_t type_info,
                              enum search_effort effort);

/* The type behind a Rust trait object with this vtable; NULL if DWARF does not tell. Memoised. */
struct field *trait_object_type(struct types *types, uint64_t vtable);
