/* Addresses in and around the threads' stacks. */
#include "analysis/evidence.h"
#include "analysis/location/regions.h"
#include "analysis/sanitizer/asan.h"
#include "base/text.h"

#include <elf.h>
#include <gelf.h>

enum { MAIN_STACK_GAP = 1 << 20 }; /* the kernel's stack_guard_gap */

struct local {
    struct memory_object object;
    const struct frame *frame;
    size_t level;
};

static bool frame_holds(const struct postmortem *postmortem, const struct frame *frame,
                        uint64_t address)
{
    if (frame->kind != FRAME_NORMAL || address >= frame->at.cfa)
        return false;
    const struct arch *arch = postmortem->arch;
    uint64_t sp = evidence_sp(postmortem, frame);
    return sp && address + (frame->at.registers->origin.whole_context ? arch->red_zone : 0) >= sp;
}

static void offer_variables(struct postmortem *postmortem, const struct frame *frame,
                            uint64_t address, struct local *best, struct arena *scratch)
{
    for (size_t level = 0; frame->kind == FRAME_NORMAL && level < frame_level_count(frame);
         level++) {
        struct variable_list list = place_variables(postmortem->debug, frame->at.place, level);
        for (const struct variable *each = list.items; each < list.items + list.count; each++) {
            struct memory_object object = {.name = each->name, .variable = each};
            struct object bytes;
            if (!value_size(postmortem->values, each, &frame->at, &object.size) || !object.size ||
                variable_locate(postmortem->debug, each, &frame->at, object.size, scratch,
                                &bytes) != VALUE_OK ||
                !bytes.in_memory)
                continue;
            object.start = bytes.address & postmortem->arch->address_mask;
            if (object_distance(&object, address) > OBJECT_NEARBY)
                continue;
            object_keep_nearer(&best->object, &object, address);
            if (best->object.variable == each && best->object.start == object.start)
                *best = (struct local){object, frame, level};
        }
    }
}

/* `frame` holds the address. Arguments passed on the stack lie in the caller's frame, and an
 * overrun reaches it from the callee, so that one's variables count too. */
static struct local find_local(struct postmortem *postmortem, const struct stack *stack,
                               const struct frame *frame, uint64_t address)
{
    struct local best = {{0}, frame, frame_level_count(frame) - 1};
    struct memory_object described = asan_find_local(postmortem, frame, address);
    struct arena scratch = {0};
    offer_variables(postmortem, frame, described.name ? described.start : address, &best, &scratch);
    if (!described.name && frame > stack->frames)
        offer_variables(postmortem, frame - 1, address, &best, &scratch);
    postmortem->arena.failed |= scratch.failed;
    arena_destroy(&scratch);
    if (described.name && !(best.object.name && best.object.start == described.start))
        best = (struct local){described, frame, frame_level_count(frame) - 1};
    if (best.object.variable)
        object_set_variable(&best.object, best.object.variable);
    return best;
}

static void describe_local(struct postmortem *postmortem, const struct stack *stack,
                           const struct local *local, uint64_t address, struct location *out)
{
    out->region = "stack";
    if (local->object.name)
        object_describe(postmortem, &local->object, address, out);
    out->tid = stack->thread->tid;
    out->function = local->frame->at.place->levels[local->level].function;
    out->has_frame = true;
    out->frame = local->frame->index + local->level;
    location_say(postmortem, out, "in frame #%u (%s) of thread %d", out->frame,
                 out->function ? out->function : "??", out->tid);
}

bool location_in_frame(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    for (size_t i = 0; i < postmortem->stack_count; i++) {
        const struct stack *stack = &postmortem->stacks[i];
        for (const struct frame *frame = stack->frames; frame < stack->frames + stack->count;
             frame++) {
            /* An overflowing frame reaches into memory that is no stack. */
            if (!frame_holds(postmortem, frame, address) ||
                !evidence_is_writable(postmortem, address))
                continue;
            struct local local = find_local(postmortem, stack, frame, address);
            describe_local(postmortem, stack, &local, address, out);
            return true;
        }
    }
    return false;
}

/* The segment of the stack that the thread was started on. */
static const struct segment *home_segment(const struct postmortem *postmortem,
                                          const struct stack *stack)
{
    for (size_t i = stack->count; i-- > 0;) {
        uint64_t sp = evidence_sp(postmortem, &stack->frames[i]);
        const struct segment *segment = core_segment_at(postmortem->core, sp);
        if (segment && segment->flags & PF_W)
            return module_set_find(postmortem->modules, sp) ? NULL : segment;
    }
    return NULL;
}

static bool is_thread_local(struct postmortem *postmortem, const struct stack *stack,
                            uint64_t address)
{
    struct module *program = module_set_executable(postmortem->modules);
    uint64_t pointer, start;
    if (!program || !postmortem->arch->thread_pointer(&stack->thread->notes, &pointer) ||
        distance_between(pointer, address) > MAIN_STACK_GAP ||
        !module_tls_address(program, pointer, 0, &start))
        return false;
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(module_elf(program), i, &header); i++)
        if (header.p_type == PT_TLS)
            return address - start < header.p_memsz;
    return false;
}

static bool is_guard_of(const struct core *core, const struct segment *stack, uint64_t address)
{
    const struct segment *segment = core_segment_at(core, address);
    if (segment)
        return !segment->flags && segment->end == stack->start &&
               stack->start - address <= MAIN_STACK_GAP;
    uint64_t on_main_stack;
    return core_auxv(core, AT_RANDOM, &on_main_stack) &&
           core_segment_at(core, on_main_stack) == stack &&
           stack->start - address <= MAIN_STACK_GAP;
}

static bool is_below_all_frames(const struct postmortem *postmortem, const struct stack *stack,
                                const struct segment *segment, uint64_t address)
{
    for (size_t i = 0; i < stack->count; i++) {
        uint64_t sp = evidence_sp(postmortem, &stack->frames[i]);
        if (sp >= segment->start && sp <= address)
            return false;
    }
    return true;
}

bool location_near_stack(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    for (size_t i = 0; i < postmortem->stack_count && !out->region; i++) {
        const struct stack *stack = &postmortem->stacks[i];
        const struct segment *segment = home_segment(postmortem, stack);
        int32_t tid = stack->thread->tid;
        if (is_thread_local(postmortem, stack, address)) {
            *out = (struct location){.region = "thread_local", .tid = tid};
            location_say(postmortem, out, "the program's thread-local data of thread %d", tid);
        } else if (segment && is_guard_of(postmortem->core, segment, address)) {
            *out = (struct location){.region = "guard_page", .tid = tid};
            location_say(postmortem, out, "the guard page %s below the stack of thread %d (%s)",
                         text_size(&postmortem->arena, segment->start - address), tid,
                         text_size(&postmortem->arena, segment->end - segment->start));
        } else if (segment && segment == core_segment_at(postmortem->core, address)) {
            *out = (struct location){.region = "stack", .tid = tid};
            location_say(postmortem, out, "the stack of thread %d, %s", tid,
                         is_below_all_frames(postmortem, stack, segment, address)
                             ? "below its live frames, where only returned calls left data"
                             : "outside its known frames");
        }
    }
    return out->region != NULL;
}
