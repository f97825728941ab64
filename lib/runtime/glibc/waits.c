/* Which pthread mutex a thread waits for, and who holds it. */
#include "process/evidence.h"
#include "process/futex.h"
#include "process/machinery.h"
#include "process/roles.h"
#include "runtime/glibc/glibc.h"

enum { GLIBC_CONTENDED = 2, GLIBC_ROBUST = 16, GLIBC_INHERIT = 32, GLIBC_PROTECT = 64 };
enum { GLIBC_KINDS = 0x3ff, GLIBC_CEILING_SHIFT = 19 };
enum { LOCK_FRAMES = 6, HANDLER_DEPTH = 32, LARGEST_TID = 1 << 22 };

static size_t kind_index(const struct postmortem *postmortem)
{
    return postmortem->memory->word_size == 8 ? 4 : 3;
}

/* The holder of a glibc mutex that has waiters, or 0. `only_kinds`, unless 0, must be among its. */
static int32_t glibc_holder(const struct postmortem *postmortem, uint64_t address,
                            uint32_t only_kinds)
{
    uint32_t ints[LOCK_INTS];
    if (!futex_read_ints(postmortem, address, ints))
        return 0;
    uint32_t lock = ints[0], owner = ints[2], kind = ints[kind_index(postmortem)];
    if (kind & ~GLIBC_KINDS || owner > LARGEST_TID || (only_kinds && !(kind & only_kinds)))
        return 0;
    if (kind & (GLIBC_ROBUST | GLIBC_INHERIT))
        return (lock & FUTEX_TID) == owner ? (int32_t)owner : 0;
    if (kind & GLIBC_PROTECT)
        lock &= (1 << GLIBC_CEILING_SHIFT) - 1;
    return lock == GLIBC_CONTENDED ? (int32_t)owner : 0;
}

/* A register may point at the mutex, or at the kind that glibc keeps reading. */
static struct lock_wait mutex_at(const struct postmortem *postmortem, uint64_t pointer,
                                 uint32_t only_kinds)
{
    const uint64_t offsets[] = {0, sizeof(uint32_t) * kind_index(postmortem)};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        int32_t holder = glibc_holder(postmortem, pointer - offsets[i], only_kinds);
        if (holder && postmortem_stack_of(postmortem, holder))
            return (struct lock_wait){.lock = pointer - offsets[i], .held_by = holder};
    }
    return (struct lock_wait){0};
}

/* The one held mutex that the runtime's frames from `first` on have in a register of their own. */
static bool wait_in_registers(const struct postmortem *postmortem, const struct stack *stack,
                              size_t first, uint32_t only_kinds, struct lock_wait *out)
{
    const struct saved_registers *callers = NULL;
    struct stack_position own;
    if (stack_find_own(postmortem, stack, first, &own))
        callers = stack->frames[own.frame].at.registers;
    size_t end = MIN(callers ? own.frame : stack->count, first + LOCK_FRAMES);
    out->lock = 0;
    for (size_t i = first; i < end; i++)
        for (int slot = 0; slot < REGISTER_SLOTS && stack->frames[i].at.registers; slot++) {
            uint64_t value, inherited;
            if (!saved_registers_get(stack->frames[i].at.registers, slot, &value) ||
                (callers && saved_registers_get(callers, slot, &inherited) && inherited == value))
                continue;
            struct lock_wait found = mutex_at(postmortem, value, only_kinds);
            if (!found.lock)
                continue;
            if (out->lock && out->lock != found.lock)
                return false;
            out->lock = found.lock;
            out->held_by = found.held_by;
        }
    return out->lock != 0;
}

/* The kernel refuses to close a cycle of priority-inheriting locks. glibc then sleeps for ever, on
 * a word in its own frame. */
static bool sleeps_on_own_frame(const struct postmortem *postmortem, const struct stack *stack,
                                const struct system_call *call)
{
    enum { FRAME_REACH = 256 };
    return stack->count && (uint32_t)call->arguments[2] == 0 &&
           call->arguments[0] - evidence_sp(postmortem, &stack->frames[0]) < FRAME_REACH;
}

bool glibc_find_wait(struct postmortem *postmortem, const struct stack *stack,
                     const struct system_call *call, struct lock_wait *out)
{
    struct futex_wait futex;
    if (futex_wait_for_lock(call, &futex)) {
        *out = (struct lock_wait){.lock = futex.address,
                                  .held_by = glibc_holder(postmortem, futex.address, 0),
                                  .has_timeout = futex.has_timeout};
        if (futex_holder_is_credible(postmortem, stack, out->held_by))
            return true;
    }
    if (call && call->kind == SYSTEM_CALL_FUTEX && sleeps_on_own_frame(postmortem, stack, call) &&
        wait_in_registers(postmortem, stack, 0, GLIBC_INHERIT, out))
        return true;
    /* A watchdog's handler may have interrupted the wait. */
    for (size_t i = 1; i < MIN(stack->count, HANDLER_DEPTH); i++)
        if (stack->frames[i - 1].kind == FRAME_SIGNAL &&
            machinery_from(postmortem, stack, i) & MACHINERY_MUTEX)
            return wait_in_registers(postmortem, stack, i, 0, out);
    return false;
}
