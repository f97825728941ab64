/* The mutex, rwlock or condition that a thread's futex is part of, and who holds it. The layouts
 * are those of <bits/struct_mutex.h>, <bits/struct_rwlock.h> and <bits/thread-shared-types.h>. */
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
static struct thread_wait mutex_at(const struct postmortem *postmortem, uint64_t pointer,
                                   uint32_t only_kinds)
{
    const uint64_t offsets[] = {0, sizeof(uint32_t) * kind_index(postmortem)};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        int32_t holder = glibc_holder(postmortem, pointer - offsets[i], only_kinds);
        if (holder && postmortem_stack_of(postmortem, holder))
            return (struct thread_wait){.address = pointer - offsets[i], .held_by = holder};
    }
    return (struct thread_wait){0};
}

/* The one held mutex that the runtime's frames from `first` on have in a register of their own. */
static bool wait_in_registers(const struct postmortem *postmortem, const struct stack *stack,
                              size_t first, uint32_t only_kinds, struct thread_wait *out)
{
    const struct saved_registers *callers = NULL;
    struct stack_position own;
    if (stack_find_own(postmortem, stack, first, &own))
        callers = stack->frames[own.frame].at.registers;
    size_t end = MIN(callers ? own.frame : stack->count, first + LOCK_FRAMES);
    out->address = 0;
    for (size_t i = first; i < end; i++)
        for (int slot = 0; slot < REGISTER_SLOTS && stack->frames[i].at.registers; slot++) {
            uint64_t value, inherited;
            if (!saved_registers_get(stack->frames[i].at.registers, slot, &value) ||
                (callers && saved_registers_get(callers, slot, &inherited) && inherited == value))
                continue;
            struct thread_wait found = mutex_at(postmortem, value, only_kinds);
            if (!found.address)
                continue;
            if (out->address && out->address != found.address)
                return false;
            out->address = found.address;
            out->held_by = found.held_by;
        }
    return out->address != 0;
}

/* The kernel refuses to close a cycle of priority-inheriting locks. glibc then sleeps for ever, on
 * a word in its own frame. */
static bool sleeps_on_own_frame(const struct postmortem *postmortem, const struct stack *stack,
                                const struct futex_wait *futex)
{
    enum { FRAME_REACH = 256 };
    return stack->count && futex->expected == 0 &&
           futex->address - evidence_sp(postmortem, &stack->frames[0]) < FRAME_REACH;
}

static bool find_mutex(struct postmortem *postmortem, const struct stack *stack,
                       const struct futex_wait *futex, struct thread_wait *out)
{
    bool is_other_kind =
        futex && futex->has_bitset && futex->shown != WAIT_MUTEX && futex->shown != WAIT_FUTEX;
    if (futex && !is_other_kind && (futex->inherits_priority || futex->expected)) {
        out->address = futex->address;
        out->held_by = glibc_holder(postmortem, futex->address, 0);
        if (futex_holder_is_credible(postmortem, futex, out->held_by))
            return true;
    }
    if (futex && sleeps_on_own_frame(postmortem, stack, futex) &&
        wait_in_registers(postmortem, stack, 0, GLIBC_INHERIT, out))
        return true;
    /* A watchdog's handler may have interrupted the wait. */
    for (size_t i = 1; i < MIN(stack->count, HANDLER_DEPTH); i++)
        if (stack->frames[i - 1].kind == FRAME_SIGNAL &&
            machinery_from(postmortem, stack, i) & MACHINERY_MUTEX)
            return wait_in_registers(postmortem, stack, i, 0, out);
    return false;
}

/* A thread sleeps on the word for the phase, the word for writers, or the count of readers. Either
 * way a writer has claimed the lock, and the two words after those are padding. */
static bool find_rwlock(const struct postmortem *postmortem, const struct futex_wait *futex,
                        struct thread_wait *out)
{
    enum {
        READERS,
        WRITERS,
        PHASE_FUTEX,
        WRITERS_FUTEX,
        PADDING,
        WRITE_PHASE = 1,
        WRITE_LOCKED = 2
    };
    static const unsigned sleeping_words[] = {PHASE_FUTEX, WRITERS_FUTEX, READERS};
    for (size_t i = 0; i < COUNT_OF(sleeping_words); i++) {
        uint64_t lock = futex->address - sizeof(uint32_t) * sleeping_words[i], writer;
        uint32_t ints[LOCK_INTS];
        if (!futex_read_ints(postmortem, lock, ints) || !(ints[READERS] & WRITE_LOCKED) ||
            ints[PADDING] || ints[PHASE_FUTEX] > 3 || ints[WRITERS_FUTEX] > 3 ||
            !ints[WRITERS_FUTEX] ||
            !memory_read_unsigned(postmortem->memory,
                                  lock + (postmortem->memory->word_size == 8 ? 24 : 28), 4,
                                  &writer) ||
            writer > LARGEST_TID)
            continue;
        out->address = lock;
        out->held_by = ints[READERS] & WRITE_PHASE ? (int32_t)writer : 0;
        return futex->shown == WAIT_RWLOCK ||
               (out->held_by && postmortem_stack_of(postmortem, out->held_by));
    }
    return false;
}

/* A waiter sleeps on one of two words, whose offset is 40 or, since the fix for lost wake-ups in
 * 2.41 and its backports, 32. The wait keeps a pointer to the condition, beside the mutex's. */
static uint64_t find_condition(struct postmortem *postmortem, const struct stack *stack,
                               uint64_t futex)
{
    struct word_list words = evidence_stack_words(postmortem, stack, 0, MIN(stack->count, 3));
    for (size_t i = 0; i + 1 < words.count; i++) {
        uint64_t offset = futex - words.items[i];
        if (offset >= 32 && offset <= 44 && offset % 4 == 0 &&
            words.items[i + 1] != words.items[i] &&
            distance_between(words.items[i + 1], words.items[i]) >= 24 &&
            evidence_is_writable(postmortem, words.items[i + 1]) && i &&
            !evidence_is_writable(postmortem, words.items[i - 1]))
            return words.items[i];
    }
    return 0;
}

bool glibc_find_wait(struct postmortem *postmortem, const struct stack *stack,
                     const struct futex_wait *futex, struct thread_wait *out)
{
    out->kind = WAIT_MUTEX;
    if (find_mutex(postmortem, stack, futex, out))
        return true;
    out->held_by = 0;
    if (!futex || !futex->has_bitset)
        return false;
    out->kind = futex->shown == WAIT_CONDITION ? WAIT_CONDITION : WAIT_RWLOCK;
    if (futex->shown == WAIT_CONDITION)
        return (out->address = find_condition(postmortem, stack, futex->address)) != 0;
    return (futex->shown == WAIT_RWLOCK || futex->shown == WAIT_FUTEX) &&
           find_rwlock(postmortem, futex, out);
}
