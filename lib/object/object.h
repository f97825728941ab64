/* A typed place in the crashed process: the currency of everything that computes with its data.
 *
 * Nothing here formats or guesses. An operation that the core cannot support says why in its
 * status. Objects live as long as their scope's scratch arena. */
#pragma once

#include "object/view.h"

struct object {
    struct type *type;
    struct view view;
    /* How it was declared, with the type's own spelling. For a bit-field, `view` is the struct that
     * holds it, and this says which bits. */
    struct field *field;
};

static inline bool object_is_bit_field(const struct object *object)
{
    return object->field->bit_size != 0;
}

/* False for an object in registers, a constant or a bit-field. */
static inline bool object_address(const struct object *object, uint64_t *address)
{
    *address = view_address(object->view);
    return object->view.storage->in_memory && !object_is_bit_field(object);
}

/* A variable's name and type, which are the same each time. NULL when out of memory. */
struct field *variable_field(struct types *types, const struct variable *variable);

/* `out->field` is set whatever the status, unless memory ran out. */
enum value_status object_of_variable(const struct scope *scope, const struct variable *variable,
                                     struct object *out);
/* A scalar argument as it was when its function was called. False if that is not known. */
bool object_at_entry(const struct scope *scope, const struct variable *variable,
                     struct object *out);
/* Memory at `address`, taken to be of the field's type. */
struct object object_at(const struct scope *scope, struct field *field, uint64_t address);

/* A value that lies nowhere in the process. `bytes` are as the target would store it. */
struct object object_of_bytes(const struct scope *scope, struct field *field, const uint8_t *bytes);
/* The same for an integer, enum or pointer, which is cut or extended to the field's size. */
struct object object_of_number(const struct scope *scope, struct field *field, uint64_t number);

/* `field` is one of the parent's type's. It may be inherited, also from a virtual base. */
enum value_status object_field(const struct scope *scope, const struct object *parent,
                               struct field *field, struct object *out);
/* The member of a struct that the source would mean by `name`; NULL if it has none. */
struct field *type_member(struct types *types, struct type *type, const char *name);
/* The member of a struct that covers a byte offset, the first one in a union; or NULL. */
struct field *type_member_at(struct types *types, struct type *type, uint64_t offset);

/* An element of an array, or what a pointer or reference leads to, `index` elements on. */
enum value_status object_index(const struct scope *scope, const struct object *object,
                               int64_t index, struct object *out);

static inline enum value_status object_dereference(const struct scope *scope,
                                                   const struct object *pointer, struct object *out)
{
    return object_index(scope, pointer, 0, out);
}

/* An integer, enum or pointer of at most 8 bytes. A signed one is extended to 64 bits. */
enum value_status object_number(const struct scope *scope, const struct object *object,
                                uint64_t *out);

/* The innermost member or element at a byte offset in a field, as ".slots[3].id"; "" if the field
 * has no parts. */
const char *field_path_at(struct types *types, struct field *field, uint64_t offset,
                          struct arena *arena);
