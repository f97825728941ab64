/* Types that hold one thing, or a few: smart pointers, optional, variant, tuple, atomics, cells. */
#include "object/type_die.h"
#include "value/container.h"
#include "value/contents.h"

#include <stdlib.h>

enum { ALTERNATIVE_LIMIT = 256 };

static bool read_wrapped(struct reading *reading, const struct item *item, struct value *out)
{
    struct field wrapped = item->type->container->parts[0];
    read_field(reading, item, &wrapped, out);
    return true;
}

static bool read_optional(struct reading *reading, const struct item *item, struct value *out)
{
    uint64_t engaged;
    if (!container_number(reading, item, 1, &engaged))
        out->status = view_unknown_status(item->view);
    else if (engaged)
        return engaged == 1 && read_wrapped(reading, item, out);
    else
        out->value = "nullopt";
    return true;
}

static bool read_smart_pointer(struct reading *reading, const struct item *item, struct value *out)
{
    const struct field *part = &item->type->container->parts[0];
    struct item pointer = {part->type, view_at(item->view, part->offset), item->depth,
                           item->followed};
    if (pointer.type->kind != TYPE_POINTER)
        return false;
    read_owning_pointer(reading, &pointer, out);
    return true;
}

bool contents_is_optional(struct types *types, struct type *type)
{
    const struct container *container = type_container(types, type);
    return container && container->read == read_optional;
}

/* What Rust's Rc and Arc point to has their counts, and last the value. */
static struct field *counted_value(struct type *type)
{
    const char *name = type->fields.count ? die_name(&type->die) : "";
    return is_instance_of(name, "RcBox") || is_instance_of(name, "RcInner") ||
                   is_instance_of(name, "ArcInner")
               ? &type->fields.items[type->fields.count - 1]
               : NULL;
}

enum unwrapping contents_unwrap(const struct scope *scope, const struct object *wrapper,
                                struct object *out)
{
    const struct container *container = type_container(scope->types, wrapper->type);
    struct field *part =
        container ? (struct field *)container->parts : counted_value(wrapper->type);
    if (!part || (container && container->read != read_wrapped &&
                  container->read != read_optional && container->read != read_smart_pointer))
        return NOT_A_WRAPPER;
    uint64_t engaged = 1;
    bool is_known =
        !container || container->read != read_optional ||
        (view_number(scope, wrapper->view, &container->parts[1], &engaged) && engaged <= 1);
    *out =
        (struct object){field_type(scope->types, part), view_at(wrapper->view, part->offset), part};
    return !is_known ? WRAPPER_IS_UNREADABLE : engaged ? UNWRAPPED : WRAPPER_IS_EMPTY;
}

/* A pointer and a vtable. Rc and Arc point to their counts, which the value follows. */
static bool read_wide_pointer(struct reading *reading, const struct item *item, struct value *out)
{
    uint64_t part[2];
    return container_numbers(reading, item, part, 2) &&
           read_trait_object(reading, item, part[0], part[1], out);
}

/* Each element of a tuple is in a base class whose first template argument is its index. */
static long tuple_index(const struct field *field)
{
    bool is_element =
        is_instance_of(field->owner, "_Head_base") || is_instance_of(field->owner, "__tuple_leaf");
    const char *arguments = is_element ? strchr(field->owner, '<') : NULL;
    return arguments ? strtol(arguments + 1, NULL, 10) : -1;
}

static bool prepare_tuple(struct types *types, struct type *type, struct container *container)
{
    struct field *holder = &container->parts[0];
    struct type *from = holder->type ? holder->type : type;
    type_load_fields(types, from);
    holder->type = type_create(types, TYPE_STRUCT, type->size);
    size_t count = from->fields.count;
    /* libstdc++ has them last to first. */
    bool reversed =
        count && tuple_index(&from->fields.items[0]) > tuple_index(&from->fields.items[count - 1]);
    for (size_t i = 0; i < count; i++) {
        const struct field *field = &from->fields.items[reversed ? count - 1 - i : i];
        long index = tuple_index(field);
        if (index < 0 || !container_add_field(types, holder->type,
                                              arena_printf(types->arena, "[%ld]", index), *field))
            return false;
    }
    return count > 0;
}

/* libstdc++ keeps the pointer and the deleter in a tuple. */
static bool prepare_pointer_in_tuple(struct types *types, struct type *type,
                                     struct container *container)
{
    (void)type;
    struct field *part = &container->parts[0];
    uint64_t offset = part->offset;
    const struct container *tuple = type_container(types, part->type);
    if (!tuple || !tuple->parts[0].type || !type_find(types, tuple->parts[0].type, "[0]", part))
        return false;
    part->offset += offset;
    return true;
}

/* Both libraries nest unions of the first alternative and the rest. */
static bool prepare_variant(struct types *types, struct type *type, struct container *container)
{
    struct field rest = container->parts[1], first;
    uint64_t offset = rest.offset;
    if (!(type->tag = ARENA_NEW(types->arena, struct field)))
        return false;
    *type->tag = container->parts[0];
    for (unsigned index = 0; index < ALTERNATIVE_LIMIT; index++) {
        struct field held = {0};
        if (!type_find(types, rest.type, "_M_first|__head", &first))
            break;
        struct variant variant = {.tag = index, .payload.offset = offset + first.offset};
        variant.payload.type = type_create(types, TYPE_STRUCT, first.type->size);
        if ((type_find(types, first.type, "__value", &held) ||
             type_argument(first.type, 0, &held.type_die)) &&
            container_add_field(types, variant.payload.type,
                                arena_printf(types->arena, "[%u]", index), held))
            (void)ARRAY_PUSH(types->arena, &type->variants, variant);
        if (!type_find(types, rest.type, "_M_rest|__tail", &rest))
            break;
        offset += rest.offset;
    }
    return true;
}

/* clang-format off */
#define WRAPPER(scope, name, path) {scope, name, SHAPE_SCALAR, read_wrapped, NULL, {path}}
#define TRAIT_OBJECT(name) {"", name, SHAPE_SCALAR, read_wide_pointer, NULL, {"pointer", "vtable"}}

const struct recipe wrapper_recipes[] = {
    {"std::", "array", SHAPE_SEQUENCE, read_wrapped, NULL, {"_M_elems|__elems"}},
    {"std::", "optional", SHAPE_SCALAR, read_optional, NULL,
     {"_M_payload._M_payload._M_value|_M_payload._M_payload|__val",
      "_M_payload._M_engaged|__engaged"}},
    {"std::", "unique_ptr", SHAPE_SCALAR, read_smart_pointer, prepare_pointer_in_tuple,
     {"_M_t._M_t|_M_t"}},
    {"std::", "unique_ptr", SHAPE_SCALAR, read_smart_pointer, NULL, {"__ptr.__value|__ptr"}},
    {"std::", "shared_ptr", SHAPE_SCALAR, read_smart_pointer, NULL, {"_M_ptr|__ptr"}},
    {"std::", "tuple", SHAPE_STRUCT, read_wrapped, prepare_tuple, {"?__base"}},
    {"std::", "variant", SHAPE_STRUCT, read_variant, prepare_variant,
     {"_M_index|__impl.__index", "_M_u|__impl.__data"}},
    WRAPPER("std::", "atomic", "_M_i|_M_base._M_i|_M_b._M_p|_M_fp|__a.__a_value"),
    WRAPPER("std::", "reference_wrapper", "_M_data|__f"),
    WRAPPER("std::", "queue", "c"),
    WRAPPER("std::", "stack", "c"),
    WRAPPER("std::", "priority_queue", "c"),
    WRAPPER("core::cell::", "Cell", "value"),
    WRAPPER("core::cell::", "UnsafeCell", "value"),
    WRAPPER("core::mem::", "ManuallyDrop", "value"),
    WRAPPER("core::ptr::", "NonNull", "pointer"),
    TRAIT_OBJECT("&dyn "), TRAIT_OBJECT("&(dyn "), TRAIT_OBJECT("&mut dyn "),
    TRAIT_OBJECT("&mut (dyn "), TRAIT_OBJECT("*const dyn "), TRAIT_OBJECT("*const (dyn "),
    TRAIT_OBJECT("*mut dyn "), TRAIT_OBJECT("*mut (dyn "),
    TRAIT_OBJECT("alloc::boxed::Box<dyn "), TRAIT_OBJECT("alloc::boxed::Box<(dyn "),
    {"alloc::rc::", "Rc", SHAPE_SCALAR, read_wide_pointer, NULL,
     {"ptr.pointer.pointer", "ptr.pointer.vtable"}},
    {"alloc::sync::", "Arc", SHAPE_SCALAR, read_wide_pointer, NULL,
     {"ptr.pointer.pointer", "ptr.pointer.vtable"}},
    {"alloc::rc::", "Rc", SHAPE_SCALAR, read_smart_pointer, NULL, {"ptr.pointer"}},
    {"alloc::sync::", "Arc", SHAPE_SCALAR, read_smart_pointer, NULL, {"ptr.pointer"}},
    {0},
};
/* clang-format on */
