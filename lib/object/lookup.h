/* What a name means at a place in the source.
 *
 * Names may be qualified: "shop::count", "::count", "Cart::LIMIT", and "checkout::calls" for a
 * function's static. The scope's activation, if any, is the frame. */
#pragma once

#include "object/object.h"

enum name_kind {
    NAME_OF_OBJECT = 1, /* a variable, function or enumerator */
    NAME_OF_TYPE = 2,   /* in C, a tag counts only if the name means nothing else */
    NAME_OF_TAG = 4,    /* a struct, class, union or enum */
};

struct name_request {
    const char *name;
    unsigned kinds;   /* those that will do */
    size_t level;     /* of the activation's place */
    const char *file; /* if not NULL, the name is meant in the unit whose path ends so */
};

struct meaning {
    enum {
        MEANS_NOTHING,
        MEANS_OBJECT,
        MEANS_TYPE,    /* only `object.field` and `object.type` are set */
        MEANS_SYMBOL,  /* an object that no DWARF describes, so that its type is void */
        MEANS_SEVERAL, /* other files each have their own */
    } kind;
    enum value_status status; /* whether the object could be located */
    struct object object;
    const struct variable *variable; /* if the object is one */
    bool is_enumerator, is_code;
    const char *files[2]; /* two of the several */
};

/* Looks in the frame's blocks, `this`, the enclosing classes and namespaces, the frame's unit, its
 * module, the executable and all other modules, and last in their symbol tables. A name that is
 * not there makes it read all the DWARF of the process. */
struct meaning lookup_name(const struct scope *scope, const struct name_request *request);

/* A member, a static member, an enumerator or a type of an object's class or its bases. */
struct meaning lookup_member(const struct scope *scope, const struct object *parent,
                             const char *name, unsigned kinds);

/* The class of this qualified name, as a demangler or DWARF spells it, in one module. */
bool lookup_class(struct types *types, struct module *module, const char *name,
                  enum search_effort effort, Dwarf_Die *out);
