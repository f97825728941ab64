#include "process/futex.h"

#include "base/cursor.h"
#include "process/machinery.h"

enum { COMMAND_MASK = 0x7f, WAIT = 0, LOCK_PI = 6, WAIT_BITSET = 9, LOCK_PI2 = 13 };

bool futex_wait_for_lock(const struct system_call *call, struct futex_wait *out)
{
    if (!call || call->kind != SYSTEM_CALL_FUTEX)
        return false;
    unsigned command = call->arguments[1] & COMMAND_MASK;
    *out = (struct futex_wait){.address = call->arguments[0],
                               .expected = (uint32_t)call->arguments[2],
                               .inherits_priority = command == LOCK_PI || command == LOCK_PI2,
                               .has_timeout = call->arguments[3] != 0};
    return out->inherits_priority || ((command == WAIT || command == WAIT_BITSET) && out->expected);
}

bool futex_read_ints(const struct postmortem *postmortem, uint64_t address, uint32_t out[LOCK_INTS])
{
    if (address % 4 || !memory_read(postmortem->memory, address, out, LOCK_INTS * sizeof *out))
        return false;
    for (size_t i = 0; i < LOCK_INTS; i++)
        out[i] = bytes_load(&out[i], 4, postmortem->memory->big_endian);
    return true;
}

bool futex_holder_is_credible(const struct postmortem *postmortem, const struct stack *waiter,
                              int32_t holder)
{
    return holder > 0 && (postmortem_stack_of(postmortem, holder) ||
                          machinery_from(postmortem, waiter, 0) & MACHINERY_MUTEX);
}
