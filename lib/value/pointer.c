/* Pointers and references: what they point at, and when they are followed. */
#include "base/cursor.h"
#include "module/demangle.h"
#include "object/dynamic.h"
#include "object/type_die.h"
#include "value/container.h"

#include <inttypes.h>

/* An address in a module. The same few come up in frame after frame. */
struct global {
    const char *symbol;
    const char *text; /* the whole C string there, once it has been read */
    uint32_t text_size;
    bool is_function; /* the start of one */
};

static const char *symbol_text(struct arena *arena, const struct symbol *symbol, uint64_t address)
{
    /* A label without a size says nothing about the data after it. */
    if (!symbol || (!symbol->size && symbol->kind != SYMBOL_FUNCTION))
        return NULL;
    const char *name = demangle_name(arena, symbol->name);
    if (!name || address == symbol->start)
        return name;
    return arena_printf(arena, "%s+%" PRIu64, name, address - symbol->start);
}

bool reading_is_mapped(struct reading *reading, uint64_t address)
{
    return module_set_is_mapped(reading->scope.debug->modules,
                                address & reading->scope.debug->arch->address_mask);
}

void value_reader_set_heap(struct value_reader *reader, struct heap_oracle oracle)
{
    reader->heap = oracle;
}

static enum heap_state ask_heap(const struct value_reader *reader, uint64_t address)
{
    return reader->heap.ask ? reader->heap.ask(reader->heap.context, address) : OUTSIDE_HEAP;
}

/* Shows a pointer's address, symbol and soundness. Returns NULL unless it is a global. */
static struct global *describe_address(struct reading *reading, uint64_t address, struct value *out)
{
    enum { PAGE_MASK = 4095 }; /* of the smallest page that a kernel maps */
    enum { BLOCK_ALIGNMENT = 16 };
    struct value_reader *reader = reading->reader;
    struct arena *arena = reading->scope.types->arena;
    const struct module_set *modules = reading->scope.debug->modules;
    show_address(reading, address, out);
    if (!address)
        return NULL;
    address &= reading->scope.debug->arch->address_mask;
    uint64_t *plain_page = &reader->plain_pages[address / (PAGE_MASK + 1) % PLAIN_PAGE_COUNT];
    uint64_t *live = &reader->live_addresses[address / BLOCK_ALIGNMENT % LIVE_ADDRESS_COUNT];
    if ((address | PAGE_MASK) == *plain_page || (address == *live && address))
        return NULL;
    struct global *global = map_get(&reader->globals, address);
    if (!global) {
        if ((out->bad_pointer = module_set_is_unmapped(modules, address)))
            return NULL;
        struct module *module = module_set_find(modules, address);
        enum heap_state state = module ? OUTSIDE_HEAP : ask_heap(reader, address);
        out->freed = state == IN_FREED_BLOCK;
        if (state == IN_HEAP)
            *live = address;
        if (!module && state == OUTSIDE_HEAP &&
            !module_set_find(modules, address & ~(uint64_t)PAGE_MASK))
            *plain_page = address | PAGE_MASK;
        if (!module || !(global = ARENA_NEW(arena, struct global)) ||
            !map_put(&reader->globals, arena, address, global))
            return NULL;
        const struct symbol *symbol = module_symbol_at(module, address);
        global->is_function =
            symbol && symbol->kind == SYMBOL_FUNCTION && symbol->start + symbol->mode == address;
        global->symbol = symbol_text(arena, symbol, global->is_function ? symbol->start : address);
    }
    out->symbol = global->symbol;
    return global;
}

static bool read_word(struct reading *reading, struct view view, uint64_t *word)
{
    const struct arch *arch = reading->scope.debug->arch;
    uint8_t copy[8];
    const uint8_t *bytes = copy;
    if (!view.storage->known && view_holds(view, arch->word_size))
        bytes = view.storage->bytes + view.offset;
    else if (view_copy(&reading->scope, view, copy, arch->word_size) != arch->word_size)
        return false;
    *word = bytes_load(bytes, arch->word_size, arch->big_endian);
    return true;
}

/* Where a pointer that the compiler removed would point. */
static enum value_status implicit_target(struct reading *reading, struct view pointer_view,
                                         struct view *out)
{
    const struct implicit_pointer *pointer = view_implicit_pointer(pointer_view);
    struct storage *storage = pointer ? ARENA_NEW(reading->scope.scratch, struct storage) : NULL;
    if (!storage)
        return view_unknown_status(pointer_view);
    Dwarf_Die target = pointer->target;
    struct field whole = {.type_die = die_type(&target)};
    enum value_status status = storage_of_implicit_pointer(
        reading->scope.debug, pointer, reading->scope.activation,
        field_type(reading->scope.types, &whole)->size, reading->scope.scratch, storage);
    if (storage->in_memory)
        storage->size = 0;
    *out = (struct view){storage, pointer->target_offset};
    return status;
}

/* Whether a target's children or text can stand as the pointer's own. */
static bool merges_with_pointer(struct reading *reading, struct type *target)
{
    if (target->kind != TYPE_STRUCT)
        return false;
    return type_container(reading->scope.types, target) ? target->is_collection
                                                        : !target->variants.count;
}

/* Turns an object into the complete one of which it is a base, if it is one. */
static bool look_past_base(struct reading *reading, struct item *item, struct value *out)
{
    struct object complete;
    if (out->dynamic_type ||
        (item->type->kind != TYPE_STRUCT && item->type->kind != TYPE_DECLARED) ||
        (item->type->has_fields && !item->type->may_have_vtable) ||
        !object_complete(&reading->scope, &(struct object){item->type, item->view, NULL},
                         SEARCH_FOR_POINTER, &complete, &out->dynamic_type))
        return false;
    item->type = complete.type;
    item->view = complete.view;
    return true;
}

static void expand_target(struct reading *reading, const struct job *job)
{
    struct value *pointer = job->value;
    struct item target = {job->child->type, job->first, job->item.depth, true};
    if (!reading->budget) {
        pointer->truncated = true;
        return;
    }
    if (!look_past_base(reading, &target, pointer) && target.type->kind == TYPE_DECLARED)
        return;
    target.view = view_fetch(&reading->scope, target.view, target.type->size);
    if (merges_with_pointer(reading, target.type) &&
        view_status(&reading->scope, target.view, target.type->size) == VALUE_OK) {
        const char *address = pointer->value;
        read_item(reading, &target, pointer);
        if (pointer->value != address)
            pointer->number_size = 0;
        if (!pointer->text)
            pointer->shape = SHAPE_POINTER;
        if (pointer->status == VALUE_OK)
            return;
        pointer->status = VALUE_OK; /* only its target is missing */
    }
    if (reading_add_children(reading, pointer, 1)) {
        field_prepare(reading->scope.types, job->child);
        pointer->children->label = &job->child->label;
        target.depth++;
        read_item(reading, &target, pointer->children);
    }
}

static bool has_value(const struct type *type)
{
    return type->kind != TYPE_VOID && type->kind != TYPE_FUNCTION && type->kind != TYPE_DECLARED &&
           type->kind != TYPE_UNSUPPORTED;
}

static bool is_worth_following(struct reading *reading, const struct type *type, struct view view)
{
    uint64_t start;
    if (type->kind == TYPE_DECLARED) /* a vtable may lead to its definition */
        return view.storage->in_memory && !die_is_c((Dwarf_Die *)&type->die) &&
               vtable_of_object(reading->scope.types, view_address(view), &start);
    return has_value(type) && type->kind != TYPE_ARRAY && type->kind != TYPE_UNIT;
}

static void follow(struct reading *reading, const struct item *item, struct view view,
                   bool is_owner, struct value *out)
{
    struct field *target = item->type->target;
    const struct type *type = target->type;
    if (type->kind == TYPE_CHARACTER || type->is_byte) {
        if (read_terminated_string(reading, type, view, out))
            return;
        if (type->is_byte && !is_owner) /* a buffer, of which one byte says nothing */
            return;
    }
    if (!item->followed &&
        (is_worth_following(reading, type, view) || (is_owner && has_value(type))))
        reading_defer(reading, QUEUE_TARGETS,
                      &(struct job){expand_target, out, *item, target, view, NULL});
}

static void follow_address(struct reading *reading, const struct item *item, uint64_t address,
                           bool owning, struct value *out)
{
    struct global *global = describe_address(reading, address, out);
    if (!address || out->bad_pointer || !type_target(reading->scope.types, item->type))
        return;
    const struct type *target = item->type->target->type;
    bool is_literal =
        global && target->kind == TYPE_CHARACTER && target->size == 1 && !target->is_byte;
    if (is_literal && global->text && global->text_size <= reading->limits->string_length) {
        out->shape = SHAPE_STRING;
        out->text = global->text;
        out->text_size = global->text_size;
        return;
    }
    follow(reading, item, view_of_address(&reading->scope, address), owning, out);
    if (is_literal && out->text && !out->truncated) {
        global->text = arena_copy(reading->scope.types->arena, out->text, out->text_size);
        global->text_size = out->text_size;
    }
}

/* The bytes at a function item belong to something else, and are hardly a function's address. */
static void read_possible_item(struct reading *reading, uint64_t address, struct value *out)
{
    struct value pointer = *out;
    const struct global *global = describe_address(reading, address, &pointer);
    if (global && global->is_function)
        *out = pointer;
    else
        out->status = VALUE_UNSUPPORTED;
}

static void read_any_pointer(struct reading *reading, const struct item *item, bool owning,
                             struct value *out)
{
    uint64_t address;
    struct view view = item->view;
    if (read_word(reading, item->view, &address)) {
        if (item->type->may_be_item)
            read_possible_item(reading, address, out);
        else
            follow_address(reading, item, address, owning, out);
    } else if ((out->status = implicit_target(reading, item->view, &view)) == VALUE_OK) {
        out->shape = SHAPE_POINTER;
        if (type_target(reading->scope.types, item->type) && has_value(item->type->target->type) &&
            !item->followed)
            follow(reading, item, view, true, out);
        else
            out->status = VALUE_OPTIMIZED_OUT;
    }
}

void read_pointer(struct reading *reading, const struct item *item, struct value *out)
{
    read_any_pointer(reading, item, false, out);
}

void read_owning_pointer(struct reading *reading, const struct item *item, struct value *out)
{
    read_any_pointer(reading, item, true, out);
}

/* A variable that is a reference stands for its referent. Further in, a reference to anything with
 * children counts as a pointer, or the whole heap would be one value. */
static bool stands_for_referent(struct reading *reading, const struct item *item, struct type *type)
{
    if (!has_value(type))
        return false;
    if (!item->depth || (type->kind != TYPE_STRUCT && type->kind != TYPE_ARRAY))
        return true;
    const struct container *container = type_container(reading->scope.types, type);
    return container && container->shape == SHAPE_STRING;
}

void read_reference(struct reading *reading, const struct item *item, struct value *out)
{
    struct field *target = type_target(reading->scope.types, item->type);
    struct item referent = *item;
    uint64_t address;
    if (!target || !stands_for_referent(reading, item, target->type)) {
        read_owning_pointer(reading, item, out);
        return;
    }
    referent.type = target->type;
    if (!read_word(reading, item->view, &address)) {
        out->status = implicit_target(reading, item->view, &referent.view);
    } else if (address && (!referent.type->size || reading_is_mapped(reading, address))) {
        referent.view = view_of_memory(&reading->scope, address, referent.type->size);
        out->freed = ask_heap(reading->reader, address) == IN_FREED_BLOCK;
    } else {
        describe_address(reading, address, out);
        return;
    }
    if (out->status == VALUE_OK) {
        look_past_base(reading, &referent, out);
        read_item(reading, &referent, out);
    }
}

/* The vtable starts with a destructor, a size and an alignment. */
bool read_trait_object(struct reading *reading, const struct item *item, uint64_t address,
                       uint64_t vtable, struct value *out)
{
    const struct memory *memory = reading->scope.debug->memory;
    struct field *target = trait_object_type(reading->scope.types, vtable);
    uint64_t counts = strchr("RA", *die_name(&item->type->die)) ? 2u * memory->word_size : 0;
    uint64_t alignment;
    if (!target || !memory_read_word(memory, vtable + 2ul * memory->word_size, &alignment) ||
        !alignment)
        return false;
    describe_address(reading, address, out);
    out->bad_pointer &= target->type->size || counts; /* a value of no size needs no memory */
    field_prepare(reading->scope.types, target);
    out->dynamic_type = target->label.type;
    struct view view = view_of_address(&reading->scope, address + roundup(counts, alignment));
    if (address && !out->bad_pointer && !item->followed)
        reading_defer(reading, QUEUE_TARGETS,
                      &(struct job){expand_target, out, *item, target, view, NULL});
    return true;
}

static const char *data_member_text(struct reading *reading, struct type *pointer, uint64_t offset)
{
    struct field class = {0}, *target = type_target(reading->scope.types, pointer);
    if (target && die_reference(&pointer->die, DW_AT_containing_type, &class.type_die))
        type_load_fields(reading->scope.types, field_type(reading->scope.types, &class));
    for (size_t i = 0; class.type && i < class.type->fields.count; i++) {
        struct field *field = &class.type->fields.items[i];
        if (field->offset == offset && !field->virtual_path && !field->bit_size &&
            field_type(reading->scope.types, field)->kind == target->type->kind &&
            field->type->size == target->type->size)
            return arena_printf(reading->scope.scratch, "&%s::%s", field->owner, field->name);
    }
    return arena_printf(reading->scope.scratch, "%" PRIu64, offset);
}

/* The Itanium C++ ABI: an offset with -1 for null, or a function and an adjustment of `this`. A
 * virtual function is an offset into the vtable, marked by the low bit of either word. */
void read_member_pointer(struct reading *reading, const struct item *item, struct value *out)
{
    size_t word_size = reading->scope.debug->arch->word_size;
    uint64_t word, adjustment = 0;
    bool is_function = item->type->size > word_size;
    if (!read_word(reading, item->view, &word) ||
        (is_function && !read_word(reading, view_at(item->view, word_size), &adjustment)))
        out->status = view_unknown_status(item->view);
    else if (!is_function && word == low_bits(word_size * 8))
        out->value = "nullptr";
    else if (!is_function)
        out->value = data_member_text(reading, item->type, word);
    else if ((word | adjustment) & 1 && word <= UINT16_MAX)
        out->value =
            arena_printf(reading->scope.scratch, "virtual function %" PRIu64, word / word_size);
    else
        describe_address(reading, word, out);
}
