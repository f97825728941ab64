/* What the source calls the lock that a thread waits for. */
#include "analysis/steps.h"
#include "base/output.h"
#include "base/text.h"
#include "object/type_die.h"
#include "process/evidence.h"
#include "process/location/regions.h"

#include <inttypes.h>

enum { LARGEST_LOCK = 256, OWN_FRAMES_SEARCHED = 4, FRAMES_SEARCHED = 32 };

/* A library's members have reserved names, and Rust's locks are known by their own. */
static bool is_inside_lock(struct type *owner, const struct field *member)
{
    const char *name = member->name, *type = die_name(&owner->die);
    return (name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'))) ||
           text_starts_with(type, "Mutex<") || text_starts_with(type, "RwLock<") ||
           strcmp(type, "Condvar") == 0;
}

/* Names the lock at `offset` in a variable, or in what it points to, as "jobs.not_empty". */
static void name_by_type(struct postmortem *postmortem, const char *variable, bool is_pointer,
                         struct type *type, uint64_t offset, struct thread_wait *wait)
{
    struct types *types = value_reader_types(postmortem->values);
    struct output path = output_to_string(&postmortem->arena);
    for (unsigned depth = 0; depth < TYPE_NESTING_LIMIT; depth++) {
        if (type->kind == TYPE_ARRAY && type->element->size) {
            output_printf(&path, "[%" PRIu64 "]", offset / type->element->size);
            offset %= type->element->size;
            type = type->element;
            continue;
        }
        struct field *member = type_member_at(types, type, offset);
        bool is_std_array = is_instance_of(die_name(&type->die), "array");
        if (!member || (!is_std_array && is_inside_lock(type, member)))
            break;
        if (!is_std_array)
            output_printf(&path, "%s%s", is_pointer && !path.size ? "->" : ".", member->label.name);
        offset -= member->offset;
        type = field_type(types, member);
    }
    const char *members = output_string(&path);
    if (members)
        wait->name = arena_printf(&postmortem->arena, "%s%s%s", is_pointer && !*members ? "*" : "",
                                  variable, members);
    if (!wait->address && type->size <= LARGEST_LOCK)
        wait->address = wait->futex - offset;
}

static bool name_by_location(struct postmortem *postmortem, const struct location *at,
                             struct thread_wait *wait)
{
    if (!at->object || !at->has_size || (uint64_t)at->offset >= at->size)
        return false;
    struct field *field =
        at->variable ? variable_field(value_reader_types(postmortem->values), at->variable) : NULL;
    if (field) {
        name_by_type(postmortem, at->object, false, field->type, at->offset, wait);
        return true;
    }
    /* A symbol has no members. One that is as small as a lock is the lock. */
    enum { LARGEST_C_LOCK = 56 };
    if (!wait->address && at->size <= LARGEST_C_LOCK) {
        wait->address = wait->futex - at->offset;
        wait->name = at->object;
    } else if (wait->address) {
        wait->name = at->offset
                         ? arena_printf(&postmortem->arena, "%s+%" PRId64, at->object, at->offset)
                         : at->object;
    }
    return true;
}

static bool name_through_pointers(struct postmortem *postmortem, const struct frame *frame,
                                  size_t level, uint64_t address, struct thread_wait *wait)
{
    struct scope scope = postmortem_scope(postmortem, &frame->at, &postmortem->arena);
    struct variable_list list = place_variables(postmortem->debug, frame->at.place, level);
    for (const struct variable *each = list.items; each < list.items + list.count; each++) {
        struct object pointer, target;
        uint64_t start;
        if (object_of_variable(&scope, each, &pointer) != VALUE_OK ||
            pointer.type->kind == TYPE_ARRAY ||
            object_dereference(&scope, &pointer, &target) != VALUE_OK ||
            !object_address(&target, &start) || target.type->kind != TYPE_STRUCT ||
            address - start >= target.type->size)
            continue;
        name_by_type(postmortem, each->name, pointer.type->kind == TYPE_POINTER, target.type,
                     address - start, wait);
        return true;
    }
    return false;
}

static bool is_on_a_stack(const struct postmortem *postmortem, uint64_t address)
{
    const struct segment *segment = core_segment_at(postmortem->core, address);
    for (size_t i = 0; segment && i < postmortem->stack_count; i++) {
        const struct stack *stack = &postmortem->stacks[i];
        uint64_t sp = stack->count ? evidence_sp(postmortem, &stack->frames[stack->count - 1]) : 0;
        if (sp >= segment->start && sp < segment->end)
            return true;
    }
    return false;
}

void wait_find_name(struct postmortem *postmortem, const struct stack *stack,
                    struct thread_wait *wait)
{
    uint64_t address = wait->address ? wait->address : wait->futex;
    struct location at = {0};
    if (location_in_module(postmortem, address, &at) ||
        (is_on_a_stack(postmortem, address) && location_in_frame(postmortem, address, &at)))
        if (name_by_location(postmortem, &at, wait))
            return;
    size_t searched = 0;
    for (size_t i = 0; i < MIN(stack->count, FRAMES_SEARCHED) && searched < OWN_FRAMES_SEARCHED;
         i++) {
        const struct frame *frame = &stack->frames[i];
        bool is_own = false;
        for (size_t level = 0; frame->kind == FRAME_NORMAL && level < frame_level_count(frame);
             level++)
            if (frame_level_is_own(postmortem, frame, level)) {
                is_own = true;
                if (name_through_pointers(postmortem, frame, level, address, wait))
                    return;
            }
        searched += is_own;
    }
}
