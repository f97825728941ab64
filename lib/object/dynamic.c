#include "object/dynamic.h"

#include "base/cursor.h"
#include "base/text.h"
#include "dwarf/function.h"
#include "dwarf/name_index.h"
#include "module/demangle.h"
#include "object/lookup.h"
#include "object/type_die.h"
#include "object/type_info.h"

enum { OBJECT_SIZE_LIMIT = 1 << 30, SLOT_LIMIT = 256, METHOD_ATTEMPTS = 8, BASE_VISIT_LIMIT = 256 };

/* As a method's name has it. `mangled` is what follows the _ZTV of a vtable's symbol. */
static const char *class_name_of(struct arena *arena, const char *mangled)
{
    static const char prefix[] = "vtable for ";
    const char *symbol = *mangled ? arena_printf(arena, "_ZTV%s", mangled) : NULL;
    const char *name = symbol ? demangle_name(arena, symbol) : NULL;
    return name && text_starts_with(name, prefix) ? name + strlen(prefix) : NULL;
}

/* Without RTTI only the symbol tells a vtable, and a function must follow the two words. */
static const char *name_by_symbol(struct types *types, struct module *module, uint64_t address)
{
    const struct debug_info *debug = types->debug;
    uint64_t first;
    if (!memory_read_word(debug->memory, address, &first) ||
        !module_set_is_code(debug->modules, first & debug->arch->address_mask))
        return NULL;
    const struct symbol *symbol = module_symbol_at(module, address);
    if (!symbol || !text_starts_with(symbol->name, "_ZTV") ||
        address - symbol->start < 2u * debug->memory->word_size)
        return NULL;
    return class_name_of(types->arena, symbol->name + strlen("_ZTV"));
}

static void describe_vtable(struct types *types, struct module *module, struct vtable *vtable)
{
    const struct memory *memory = types->debug->memory;
    uint64_t word = memory->word_size, offset;
    if (!memory_read_word(memory, vtable->address - 2 * word, &offset) ||
        !memory_read_word(memory, vtable->address - word, &vtable->type_info))
        return;
    vtable->offset_to_top = sign_extend(offset, 8 * word);
    if (vtable->offset_to_top > 0 || vtable->offset_to_top < -OBJECT_SIZE_LIMIT)
        return;
    if (!vtable->type_info)
        vtable->name = name_by_symbol(types, module, vtable->address);
    else if (type_info_kind(memory, vtable->type_info) != TYPE_INFO_OTHER)
        vtable->name =
            class_name_of(types->arena, type_info_name(memory, types->arena, vtable->type_info));
}

struct vtable *vtable_at(struct types *types, uint64_t address)
{
    struct module *module = address % types->debug->memory->word_size
                                ? NULL
                                : module_set_find(types->debug->modules, address);
    struct vtable *vtable = module ? map_get(&types->vtables, address) : NULL;
    if (module && !vtable && (vtable = ARENA_NEW(types->arena, struct vtable)) &&
        map_put(&types->vtables, types->arena, address, vtable)) {
        vtable->address = address;
        describe_vtable(types, module, vtable);
        vtable->short_name = vtable->name ? type_name_shorten(types->arena, vtable->name) : NULL;
    }
    return vtable && vtable->name ? vtable : NULL;
}

static bool is_method_of(const char *method, const char *class)
{
    return method && text_starts_with(method, class) &&
           text_starts_with(method + strlen(class), "::") &&
           name_last_part(method) == method + strlen(class) + 2;
}

/* Linkers fold identical functions, so the DWARF at a method's address may be another's. */
static bool is_described_as_method_of(struct types *types, uint64_t address, const char *class)
{
    struct function *function = function_at(types->debug, address);
    const char *linked = function ? die_linkage_name(&function->die) : NULL;
    return function &&
           is_method_of(linked ? demangle_name(types->arena, linked)
                               : debug_info_qualified_name(types->debug, &function->die),
                        class);
}

/* A virtual function that the class itself defines, as its destructor, leads to its unit. */
static bool find_by_method(struct types *types, const struct vtable *vtable, Dwarf_Die *out)
{
    const struct debug_info *debug = types->debug;
    uint64_t address, word = debug->memory->word_size;
    for (unsigned slot = 0, attempts = 0; slot < SLOT_LIMIT && attempts < METHOD_ATTEMPTS; slot++) {
        if (!memory_read_word(debug->memory, vtable->address + slot * word, &address))
            return false;
        struct module *module = module_set_find(debug->modules, address);
        const struct symbol *symbol = module ? module_symbol_at(module, address) : NULL;
        if (address && (!symbol || symbol->kind != SYMBOL_FUNCTION))
            return false; /* past the end. An abstract class may have null for its destructors. */
        if (!symbol || !is_method_of(demangle_name(types->arena, symbol->name), vtable->name))
            continue;
        attempts++;
        if (is_described_as_method_of(types, address, vtable->name) &&
            type_of_method(types, address, out))
            return true;
    }
    return false;
}

static bool find_by_name(struct types *types, uint64_t home, const char *name,
                         enum search_effort effort, Dwarf_Die *out)
{
    struct module *module = module_set_find(types->debug->modules, home);
    return module && lookup_class(types, module, name, effort, out);
}

static struct field *class_field(struct types *types, Dwarf_Die *die)
{
    struct field *field = field_create(types, "*", die);
    return field && field_type(types, field)->kind == TYPE_STRUCT ? field : NULL;
}

struct field *vtable_class(struct types *types, struct vtable *vtable, enum search_effort effort)
{
    Dwarf_Die die;
    if (!vtable->class && vtable->sought < effort &&
        ((!vtable->sought && find_by_method(types, vtable, &die)) ||
         find_by_name(types, vtable->address, vtable->name, effort, &die)))
        vtable->class = class_field(types, &die);
    types->revisions += vtable->sought < effort;
    vtable->sought = MAX(vtable->sought, effort);
    return vtable->class;
}

static struct vtable *vtable_held_at(struct types *types, uint64_t address)
{
    uint64_t pointer;
    return memory_read_word(types->debug->memory, address, &pointer) ? vtable_at(types, pointer)
                                                                     : NULL;
}

struct vtable *vtable_of_object(struct types *types, uint64_t address, uint64_t *start)
{
    struct vtable *own = vtable_held_at(types, address);
    *start = address + (own ? own->offset_to_top : 0);
    if (*start == address)
        return own;
    struct vtable *top = vtable_held_at(types, *start);
    return top && !top->offset_to_top && !strcmp(top->name, own->name) ? top : NULL;
}

struct field *class_of_object(struct types *types, uint64_t address, uint64_t type_info,
                              enum search_effort effort)
{
    const struct memory *memory = types->debug->memory;
    struct vtable *vtable = vtable_held_at(types, address);
    if (vtable && vtable->type_info == type_info)
        return vtable_class(types, vtable, effort);
    const char *name = class_name_of(types->arena, type_info_name(memory, types->arena, type_info));
    Dwarf_Die die;
    return name && type_info_kind(memory, type_info) != TYPE_INFO_OTHER &&
                   find_by_name(types, type_info, name, effort, &die)
               ? class_field(types, &die)
               : NULL;
}

struct base_search {
    const struct scope *scope;
    struct type *base;
    bool at_any_address;
    uint64_t address;
    unsigned visits;
};

static bool search_bases(struct base_search *search, struct type *class, uint64_t address)
{
    const struct scope *scope = search->scope;
    if (!class->die.addr || ++search->visits > BASE_VISIT_LIMIT)
        return false;
    if ((search->at_any_address || address == search->address) &&
        (class == search->base || type_same_name(scope->types, &class->die, &search->base->die))) {
        search->address = address;
        return true;
    }
    FOR_EACH_CHILD (child, &class->die) {
        Dwarf_Attribute location;
        uint64_t inner = 0;
        if (dwarf_tag(&child) != DW_TAG_inheritance)
            continue;
        if (!dwarf_attr(&child, DW_AT_data_member_location, &location) ||
            attribute_constant(&location, &inner))
            inner += address;
        else if (attribute_evaluate(scope->debug, &location, NULL, address, true, &inner))
            continue;
        struct field base = {.type_die = die_type(&child)};
        if (search_bases(search, field_type(scope->types, &base), inner))
            return true;
    }
    return false;
}

bool class_find_base(const struct scope *scope, struct type *derived, uint64_t address,
                     struct type *base, uint64_t *out)
{
    struct base_search search = {scope, base, .at_any_address = true};
    bool found = base->die.addr && search_bases(&search, derived, address);
    *out = search.address;
    return found;
}

static bool have_same_plain_name(const char *one, const char *other)
{
    one = name_last_part(one);
    size_t length = strcspn(one, "<");
    return length == strcspn(other, "<") && !strncmp(one, other, length);
}

/* Whether a base of this name lies at `address`. RTTI also knows the bases of the classes that
 * DWARF only declares. */
static bool rtti_has_base(const struct scope *scope, struct subobject whole, uint64_t address,
                          const char *name)
{
    const struct memory *memory = scope->debug->memory;
    struct subobject all[SUBOBJECT_LIMIT] = {whole};
    for (size_t i = 1, count = type_info_subobjects(memory, all); i < count; i++) {
        const char *base =
            all[i].address == address
                ? class_name_of(scope->scratch,
                                type_info_name(memory, scope->scratch, all[i].type_info))
                : NULL;
        if (base && have_same_plain_name(base, name))
            return true;
    }
    return false;
}

static bool may_have_vtable(struct types *types, struct type *type)
{
    if (type->kind == TYPE_DECLARED)
        return die_language(types, &type->die) == LANGUAGE_CXX;
    type_load_fields(types, type);
    return type->may_have_vtable;
}

bool object_complete(const struct scope *scope, const struct object *object,
                     enum search_effort effort, struct object *out, const char **class_name)
{
    struct types *types = scope->types;
    struct type *type = object->type;
    uint64_t address = view_address(object->view), start;
    struct vtable *vtable = object->view.storage->in_memory && may_have_vtable(types, type)
                                ? vtable_of_object(types, address, &start)
                                : NULL;
    *class_name = NULL;
    if (!vtable || (vtable->own_type == type && start == address))
        return false;
    if (start == address && type->kind == TYPE_STRUCT && !strchr(vtable->name, '<')) {
        const char *declared = debug_info_qualified_name(types->debug, &type->die);
        if (declared && !strcmp(declared, vtable->name)) {
            vtable->own_type = type;
            return false;
        }
    }
    struct field *class = vtable_class(types, vtable, effort);
    if (class && type->kind == TYPE_STRUCT && type_same_name(types, &class->type->die, &type->die))
        return false;
    /* A stale pointer may lead to an object that has nothing to do with its type. */
    struct base_search search = {scope, type, .address = address};
    if (!(class && search_bases(&search, class->type, start)) &&
        !rtti_has_base(scope, (struct subobject){vtable->type_info, start}, address,
                       die_name(&type->die)))
        return false;
    if (!class || !type_same_name(types, &class->type->die, &type->die))
        *class_name = vtable->short_name;
    if (class)
        *out = object_at(scope, class, start);
    return class;
}
