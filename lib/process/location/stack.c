/* Addresses around the threads' frames: dead stack, guard pages and thread-local data. */
#include "base/text.h"
#include "module/demangle.h"
#include "process/evidence.h"
#include "process/futex.h"
#include "process/location/regions.h"

#include <elf.h>

enum {
    MAIN_STACK_GAP = 1 << 20, /* the kernel's stack_guard_gap */
    STATIC_TLS_REACH = 1 << 20,
    SMALLEST_STACK = 16 << 10, /* PTHREAD_STACK_MIN */
};

static uint64_t thread_pointer_of(const struct postmortem *postmortem, const struct stack *stack)
{
    uint64_t pointer;
    return arch_thread_pointer(postmortem->arch, &stack->thread->notes, &pointer) ? pointer : 0;
}

static bool in_block_of(struct postmortem *postmortem, struct module *module,
                        const struct stack *stack, uint64_t address, struct location *out)
{
    uint64_t pointer = thread_pointer_of(postmortem, stack), block, inside;
    if (!module_tls_address(module, pointer, 0, &block) ||
        !module_tls_address(module, pointer, address - block, &inside))
        return false;
    const struct symbol *symbol = module_thread_local_at(module, address - block);
    const char *name = symbol ? demangle_name(&postmortem->arena, symbol->name) : NULL;
    if (name)
        extent_describe(
            postmortem,
            &(struct extent){.start = block + symbol->start, .size = symbol->size, .name = name},
            address, out);
    out->region = "thread_local";
    out->module = module->path;
    out->tid = stack->thread->tid;
    location_say(postmortem, out, "in the thread-local data of %s for thread %d",
                 text_file_name(module->path), out->tid);
    return true;
}

bool location_in_thread_local(struct postmortem *postmortem, uint64_t address, struct location *out)
{
    const struct segment *segment = core_segment_at(postmortem->core, address);
    const struct stack *nearest = NULL;
    uint64_t reach = STATIC_TLS_REACH;
    bool above = postmortem->arch->tls_layout == TLS_ABOVE_POINTER;
    for (size_t i = 0; segment && i < postmortem->stack_count; i++) {
        uint64_t pointer = thread_pointer_of(postmortem, &postmortem->stacks[i]);
        uint64_t distance = above ? address - pointer : pointer - address;
        if (distance < reach && core_segment_at(postmortem->core, pointer) == segment) {
            nearest = &postmortem->stacks[i];
            reach = distance;
        }
    }
    for (size_t i = 0; nearest && i < module_set_count(postmortem->modules); i++)
        if (in_block_of(postmortem, module_set_at(postmortem->modules, i), nearest, address, out))
            return true;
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

/* The kernel joins a thread's stack with whatever is mapped above it. The thread's control block
 * marks the real end. */
static uint64_t stack_end(const struct postmortem *postmortem, const struct stack *stack,
                          const struct segment *segment)
{
    uint64_t pointer = thread_pointer_of(postmortem, stack);
    return pointer > segment->start && pointer < segment->end ? pointer : segment->end;
}

/* A stack without a guard page may be only part of its segment. glibc's control block has its start
 * and size side by side, at an offset that depends on the version. */
static uint64_t stack_start(struct postmortem *postmortem, const struct stack *stack,
                            const struct segment *segment)
{
    uint64_t pointer = thread_pointer_of(postmortem, stack);
    if (pointer <= segment->start || pointer >= segment->end)
        return segment->start;
    bool above = postmortem->arch->tls_layout == TLS_ABOVE_POINTER;
    struct word_list words =
        evidence_words_at(postmortem, above ? pointer - THREAD_CONTROL_BLOCK_SIZE : pointer,
                          THREAD_CONTROL_BLOCK_SIZE);
    for (size_t i = 0; i + 1 < words.count; i++) {
        uint64_t start = words.items[i], size = words.items[i + 1];
        if (start >= segment->start && start < pointer && size >= SMALLEST_STACK &&
            size <= segment->end - start && start + size - pointer < STATIC_TLS_REACH)
            return start;
    }
    return segment->start;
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

static bool is_below_all_frames(struct postmortem *postmortem, const struct stack *stack,
                                const struct segment *segment, uint64_t address)
{
    for (size_t i = location_reporting_frames(postmortem, stack); i < stack->count; i++) {
        const struct frame *frame = &stack->frames[i];
        uint64_t sp = evidence_sp(postmortem, frame);
        if (sp >= segment->start && sp <= address)
            return false;
        /* A frame that is here, with its stack pointer elsewhere, may reach down any distance. */
        if (frame->kind != FRAME_SIGNAL && core_segment_at(postmortem->core, sp) != segment &&
            core_segment_at(postmortem->core, frame->at.cfa) == segment)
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
        if (segment && evidence_is_hidden_guard(postmortem, address) &&
            distance_between(evidence_sp(postmortem, stack->frames), address) < MAIN_STACK_GAP &&
            address - stack_start(postmortem, stack, segment) < MAIN_STACK_GAP) {
            *out = (struct location){.region = "guard_page", .tid = tid};
            location_say(
                postmortem, out, "the guard page at the end of the stack of thread %d (%s)", tid,
                text_size(&postmortem->arena, stack_end(postmortem, stack, segment) -
                                                  stack_start(postmortem, stack, segment)));
        } else if (segment && is_guard_of(postmortem->core, segment, address)) {
            *out = (struct location){.region = "guard_page", .tid = tid};
            location_say(postmortem, out, "the guard page %s below the stack of thread %d (%s)",
                         text_size(&postmortem->arena, segment->start - address), tid,
                         text_size(&postmortem->arena,
                                   stack_end(postmortem, stack, segment) - segment->start));
        } else if (segment && address >= segment->start &&
                   address < stack_end(postmortem, stack, segment) &&
                   address >= stack_start(postmortem, stack, segment)) {
            *out = (struct location){.region = "stack", .tid = tid};
            location_say(postmortem, out, "the stack of thread %d, %s", tid,
                         is_below_all_frames(postmortem, stack, segment, address)
                             ? "below its live frames, where only returned calls left data"
                             : "outside its known frames");
        }
    }
    return out->region != NULL;
}
