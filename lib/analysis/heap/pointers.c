#include "analysis/heap/pointers.h"

#include "base/cursor.h"
#include "process/roles.h"

#include <dwarf.h>
#include <inttypes.h>

enum { LARGEST_LOCAL = 4096 };

static bool is_reserved(const char *name)
{
    return name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'));
}

/* In a union or an enum of Rust's, nothing says which member is meant. */
static bool is_overlaid(struct types *types, struct type *type, const struct field *member,
                        uint64_t offset)
{
    for (struct field *each = type->fields.items; each < type->fields.items + type->fields.count;
         each++)
        if (each != member && !each->virtual_path && each->offset == member->offset &&
            field_type(types, each)->kind != TYPE_STRUCT &&
            offset - each->offset < each->type->size)
            return true;
    return type->variants.count || dwarf_tag(&type->die) == DW_TAG_union_type;
}

struct typed_pointer pointer_at(struct types *types, struct field *field, uint64_t offset,
                                struct output *path)
{
    for (unsigned depth = 0; field && depth < TYPE_NESTING_LIMIT; depth++) {
        struct type *type = field_type(types, field);
        if (type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE) {
            struct field *target = offset ? NULL : type_target(types, type);
            const char *name = field->name ? field->name : "";
            return (struct typed_pointer){target && target->type->size ? target : NULL,
                                          !strcmp(name, "_M_start") || !strcmp(name, "__begin_")};
        }
        if (type->kind == TYPE_ARRAY && type->element->size && !type->element->variable_length) {
            if (path)
                output_printf(path, "[%" PRIu64 "]", offset / type->element->size);
            offset %= type->element->size;
            field = type->target;
            continue;
        }
        field = type_member_at(types, type, offset);
        if (!field || is_overlaid(types, type, field, offset))
            break;
        path = is_reserved(field->name) ? NULL : path;
        if (path)
            output_printf(path, ".%s", field->name);
        offset -= field->offset;
    }
    return (struct typed_pointer){0};
}

static bool visit_variable(const struct scope *scope, struct held_word word, word_visitor *visit,
                           void *context)
{
    const struct memory *memory = scope->debug->memory;
    struct object object;
    uint64_t address;
    uint8_t bytes[LARGEST_LOCAL];
    if (object_of_variable(scope, word.variable, &object) != VALUE_OK)
        return true;
    bool in_memory = object_address(&object, &address);
    size_t size = view_copy(scope, object.view, bytes, MIN(object.type->size, sizeof bytes));
    for (; word.offset + memory->word_size <= size; word.offset += memory->word_size) {
        word.value = bytes_load(bytes + word.offset, memory->word_size, memory->big_endian) &
                     scope->debug->arch->address_mask;
        word.address = in_memory ? address + word.offset : 0;
        if (word.value && !visit(context, &word))
            return false;
    }
    return true;
}

bool locals_visit(struct postmortem *postmortem, const struct stack *stack, size_t first,
                  size_t *frame_limit, word_visitor *visit, void *context)
{
    struct arena scratch = {0};
    bool going = true;
    for (const struct frame *frame = stack->frames + first;
         going && frame < stack->frames + stack->count; frame++) {
        struct scope scope = postmortem_scope(postmortem, &frame->at, &scratch);
        for (size_t level = 0;
             going && frame->trust != TRUST_SCAN && level < frame_level_count(frame); level++) {
            if (!frame_level_is_own(postmortem, frame, level) || !(going = *frame_limit > 0))
                continue;
            --*frame_limit;
            struct variable_list list = place_variables(postmortem->debug, frame->at.place, level);
            for (size_t i = 0; going && i < list.count; i++)
                going = visit_variable(&scope,
                                       (struct held_word){.variable = &list.items[i],
                                                          .stack = stack,
                                                          .level = &frame->at.place->levels[level]},
                                       visit, context);
            arena_reset(&scratch);
        }
    }
    postmortem->arena.failed |= scratch.failed;
    arena_destroy(&scratch);
    return going;
}

const struct symbol *global_identify(struct postmortem *postmortem, struct held_word *word)
{
    struct module *module = module_set_find(postmortem->modules, word->address);
    const struct symbol *symbol = module ? module_symbol_at(module, word->address) : NULL;
    if (!symbol || symbol->kind != SYMBOL_OBJECT || !symbol->size)
        return NULL;
    word->offset = word->address - symbol->start;
    word->variable = variable_at_address(postmortem->debug, symbol->start);
    return symbol;
}
