#include "process/futex.h"

#include "base/cursor.h"
#include "process/evidence.h"
#include "process/machinery.h"
#include "process/roles.h"

enum { COMMAND_MASK = 0x7f, WAIT = 0, LOCK_PI = 6, WAIT_BITSET = 9, LOCK_PI2 = 13 };

/* Without the C library's debug file its inner functions have no names, and the public one has
 * often left by a tail call. The call from outside the library still says which it was. */
static unsigned machinery_called(struct postmortem *postmortem, const struct stack *stack)
{
    enum { DEEPEST = 8 };
    size_t outside = 1;
    while (outside < MIN(stack->count, DEEPEST) &&
           stack->frames[outside].at.place->module == stack->frames->at.place->module)
        outside++;
    uint64_t callee =
        outside < stack->count ? evidence_callee(postmortem, &stack->frames[outside]) : 0;
    const struct place *place = callee ? place_at(postmortem->debug, callee) : NULL;
    return place ? roles_judge(postmortem->roles, place, place->level_count - 1).machinery : 0;
}

/* One kind is built on another: a semaphore on a condition, and that takes its mutex again. */
static enum wait_kind kind_shown(struct postmortem *postmortem, const struct stack *stack)
{
    static const struct {
        unsigned machinery;
        enum wait_kind kind;
    } kinds[] = {{MACHINERY_MUTEX, WAIT_MUTEX},
                 {MACHINERY_RWLOCK, WAIT_RWLOCK},
                 {MACHINERY_SEMAPHORE, WAIT_SEMAPHORE},
                 {MACHINERY_CONDITION, WAIT_CONDITION},
                 {MACHINERY_JOIN, WAIT_JOIN}};
    unsigned machinery = machinery_from(postmortem, stack, 0);
    for (int attempt = 0; attempt < 2; attempt++) {
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            if (machinery & kinds[i].machinery)
                return kinds[i].kind;
        machinery = attempt ? 0 : machinery_called(postmortem, stack);
    }
    return WAIT_FUTEX;
}

bool futex_wait_of(struct postmortem *postmortem, const struct stack *stack, struct futex_wait *out)
{
    struct system_call call;
    if (!postmortem->arch->system_call(&stack->thread->notes, postmortem->memory, &call) ||
        call.kind != SYSTEM_CALL_FUTEX)
        return false;
    unsigned command = call.arguments[1] & COMMAND_MASK;
    *out = (struct futex_wait){.address = call.arguments[0] & postmortem->arch->address_mask,
                               .expected = (uint32_t)call.arguments[2],
                               .inherits_priority = command == LOCK_PI || command == LOCK_PI2,
                               .has_timeout = call.arguments[3] != 0,
                               .has_bitset = command == WAIT_BITSET};
    if (!out->inherits_priority && command != WAIT && command != WAIT_BITSET)
        return false;
    out->shown = kind_shown(postmortem, stack);
    return true;
}

bool futex_read_ints(const struct postmortem *postmortem, uint64_t address, uint32_t out[LOCK_INTS])
{
    if (address % 4 || !memory_read(postmortem->memory, address, out, LOCK_INTS * sizeof *out))
        return false;
    for (size_t i = 0; i < LOCK_INTS; i++)
        out[i] = bytes_load(&out[i], 4, postmortem->memory->big_endian);
    return true;
}

bool futex_holder_is_credible(const struct postmortem *postmortem, const struct futex_wait *futex,
                              int32_t holder)
{
    return holder > 0 && (postmortem_stack_of(postmortem, holder) || futex->shown == WAIT_MUTEX);
}
