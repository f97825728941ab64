/* Who waits for which pthread mutex, who holds it, and the cycles that makes. */
#include "analysis/evidence.h"
#include "analysis/examination.h"
#include "analysis/location/regions.h"
#include "analysis/machinery.h"
#include "analysis/runtime.h"
#include "base/cursor.h"

#include <inttypes.h>
#include <string.h>

enum { FUTEX_COMMAND = 0x7f, FUTEX_WAIT = 0, FUTEX_LOCK_PI = 6, FUTEX_WAIT_BITSET = 9 };
enum { FUTEX_LOCK_PI2 = 13, FUTEX_TID = 0x3fffffff };
#define FUTEX_WAITERS UINT32_C(0x80000000)

enum { GLIBC_CONTENDED = 2, GLIBC_ROBUST = 16, GLIBC_INHERIT = 32, GLIBC_PROTECT = 64 };
enum { GLIBC_KINDS = 0x3ff, GLIBC_CEILING_SHIFT = 19, MUSL_OWNED_TYPES = 15, MUSL_TYPES = 0x8f };
enum { LOCK_FRAMES = 6, NAMED_LOCK_LIMIT = 64, LARGEST_TID = 1 << 22 };

struct waiter {
    struct lock_wait wait; /* its lock is 0 if the thread waits for none */
    size_t visit;          /* which walk along the holders reached it; 0 for none */
};

struct finder {
    struct postmortem *postmortem;
    struct waiter *waiters; /* one for each thread */
    struct map by_tid;
    struct map names;
    size_t named_count;
};

static bool read_ints(const struct postmortem *postmortem, uint64_t address, uint32_t out[5])
{
    if (address % 4 || !memory_read(postmortem->memory, address, out, 5 * sizeof *out))
        return false;
    for (size_t i = 0; i < 5; i++)
        out[i] = bytes_load(&out[i], 4, postmortem->memory->big_endian);
    return true;
}

static size_t kind_index(const struct postmortem *postmortem)
{
    return postmortem->memory->word_size == 8 ? 4 : 3;
}

/* The holder of a glibc mutex that has waiters, or 0. `only_kinds`, unless 0, must be among its. */
static int32_t glibc_holder(const struct postmortem *postmortem, uint64_t address,
                            uint32_t only_kinds)
{
    uint32_t ints[5];
    if (!read_ints(postmortem, address, ints))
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

/* musl's lock word follows the type, and holds a thread id for every type but the plain one. */
static int32_t musl_holder(const struct postmortem *postmortem, uint64_t address)
{
    uint32_t ints[5];
    if (!read_ints(postmortem, address, ints) || !(ints[0] & MUSL_OWNED_TYPES) ||
        ints[0] & ~MUSL_TYPES || !(ints[1] & FUTEX_WAITERS))
        return 0;
    return (int32_t)(ints[1] & FUTEX_TID);
}

static bool is_thread(const struct finder *finder, int32_t tid)
{
    return tid > 0 && map_get(&finder->by_tid, (uint64_t)tid);
}

/* A lock's holder may have exited, or be in another process. Only the frames can vouch for that. */
static bool wait_on_futex(const struct finder *finder, const struct stack *stack,
                          const struct system_call *call, struct lock_wait *out)
{
    const struct postmortem *postmortem = finder->postmortem;
    unsigned command = call->arguments[1] & FUTEX_COMMAND;
    uint32_t expected = (uint32_t)call->arguments[2];
    bool inherits = command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2;
    if (!inherits && ((command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) || !expected))
        return false;
    out->lock = call->arguments[0];
    out->has_timeout = call->arguments[3] != 0;
    out->held_by = glibc_holder(postmortem, out->lock, 0);
    if (!out->held_by && (inherits || expected & FUTEX_WAITERS)) {
        out->lock -= 4;
        out->held_by = musl_holder(postmortem, out->lock);
    }
    return is_thread(finder, out->held_by) ||
           (out->held_by && machinery_from(stack, 0) & MACHINERY_MUTEX);
}

/* A register may point at the mutex, or at the kind that glibc keeps reading. */
static struct lock_wait mutex_at(const struct finder *finder, uint64_t pointer, uint32_t only_kinds)
{
    const uint64_t offsets[] = {0, sizeof(uint32_t) * kind_index(finder->postmortem)};
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        int32_t holder = glibc_holder(finder->postmortem, pointer - offsets[i], only_kinds);
        if (is_thread(finder, holder))
            return (struct lock_wait){.lock = pointer - offsets[i], .held_by = holder};
    }
    return (struct lock_wait){0};
}

/* The one held mutex that the runtime's frames from `first` on have in a register of their own. */
static bool wait_in_registers(const struct finder *finder, const struct stack *stack, size_t first,
                              uint32_t only_kinds, struct lock_wait *out)
{
    const struct saved_registers *callers = NULL;
    struct stack_position own;
    if (stack_find_own(stack, first, &own))
        callers = stack->frames[own.frame].at.registers;
    size_t end = MIN(callers ? own.frame : stack->count, first + LOCK_FRAMES);
    out->lock = 0;
    for (size_t i = first; i < end; i++)
        for (int slot = 0; slot < REGISTER_SLOTS && stack->frames[i].at.registers; slot++) {
            uint64_t value, inherited;
            if (!saved_registers_get(stack->frames[i].at.registers, slot, &value) ||
                (callers && saved_registers_get(callers, slot, &inherited) && inherited == value))
                continue;
            struct lock_wait found = mutex_at(finder, value, only_kinds);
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

static bool find_wait(const struct finder *finder, const struct stack *stack, struct lock_wait *out)
{
    enum { HANDLER_DEPTH = 32 };
    const struct postmortem *postmortem = finder->postmortem;
    struct system_call call;
    if (postmortem->arch->system_call(&stack->thread->notes, postmortem->memory, &call) &&
        call.kind == SYSTEM_CALL_FUTEX &&
        (wait_on_futex(finder, stack, &call, out) ||
         (sleeps_on_own_frame(postmortem, stack, &call) &&
          wait_in_registers(finder, stack, 0, GLIBC_INHERIT, out))))
        return true;
    /* A watchdog's handler may have interrupted the wait. */
    for (size_t i = 1; i < MIN(stack->count, HANDLER_DEPTH); i++)
        if (stack->frames[i - 1].kind == FRAME_SIGNAL && machinery_from(stack, i) & MACHINERY_MUTEX)
            return wait_in_registers(finder, stack, i, 0, out);
    return false;
}

/* A path to a mutex goes on into its insides. */
static int path_length_to_mutex(const char *path)
{
    static const char *const insides[] = {"._M_mutex", ".__m_",    ".__data",
                                          ".__size",   ".__align", ".__u"};
    size_t length = strlen(path);
    for (size_t i = 0; i < COUNT_OF(insides); i++) {
        const char *inside = strstr(path, insides[i]);
        if (inside)
            length = MIN(length, (size_t)(inside - path));
    }
    return (int)length;
}

static const char *look_up_name(struct postmortem *postmortem, uint64_t lock)
{
    struct location at = {0};
    lock &= postmortem->arch->address_mask;
    /* A global needs no search of the stacks. */
    if (!location_in_module(postmortem, lock, &at))
        location_explain(postmortem, lock, &at);
    if (!at.object || !at.has_size || (uint64_t)at.offset >= at.size)
        return NULL;
    if (at.member && *at.member)
        return arena_printf(&postmortem->arena, "%s%.*s", at.object,
                            path_length_to_mutex(at.member), at.member);
    return at.offset ? arena_printf(&postmortem->arena, "%s+%" PRId64, at.object, at.offset)
                     : at.object;
}

/* Naming may search every stack, so only so many locks outside cycles get a name. */
static void name_lock(struct finder *finder, struct lock_wait *wait, bool in_cycle)
{
    struct lock_wait *named = map_get(&finder->names, wait->lock);
    if (named) {
        wait->lock_name = named->lock_name;
    } else if (in_cycle || finder->named_count++ < NAMED_LOCK_LIMIT) {
        wait->lock_name = look_up_name(finder->postmortem, wait->lock);
        map_put(&finder->names, &finder->postmortem->arena, wait->lock, wait);
    }
}

static struct waiter *holder_of(const struct finder *finder, const struct waiter *waiter)
{
    return waiter->wait.lock ? map_get(&finder->by_tid, (uint64_t)waiter->wait.held_by) : NULL;
}

static struct lock_wait_list list_cycle(struct finder *finder, struct waiter *start)
{
    ARRAY(struct lock_wait) cycle = {0};
    struct waiter *at = start;
    do {
        name_lock(finder, &at->wait, true);
        (void)ARRAY_PUSH(&finder->postmortem->arena, &cycle, at->wait);
        at = holder_of(finder, at);
    } while (at && at != start);
    return (struct lock_wait_list){cycle.items, cycle.count};
}

/* A thread waits for one holder at most, so a walk that meets its own trail has found a cycle. */
static void find_cycles(struct finder *finder, struct diagnosis *out)
{
    ARRAY(struct lock_wait_list) cycles = {0};
    for (size_t visit = 1; visit <= finder->postmortem->stack_count; visit++) {
        struct waiter *at = &finder->waiters[visit - 1];
        for (; at && !at->visit; at = holder_of(finder, at))
            at->visit = visit;
        if (at && at->visit == visit)
            (void)ARRAY_PUSH(&finder->postmortem->arena, &cycles, list_cycle(finder, at));
    }
    out->deadlocks = cycles.items;
    out->deadlock_count = cycles.count;
}

void deadlocks_find(struct postmortem *postmortem, struct diagnosis *out)
{
    struct arena *arena = &postmortem->arena;
    size_t count = postmortem->stack_count;
    struct finder finder = {postmortem,
                            .waiters = arena_alloc(arena, count, sizeof(struct waiter))};
    if (!finder.waiters)
        return;
    for (size_t i = 0; i < count; i++) {
        int32_t tid = finder.waiters[i].wait.tid = postmortem->stacks[i].thread->tid;
        if (!map_get(&finder.by_tid, (uint64_t)tid))
            map_put(&finder.by_tid, arena, (uint64_t)tid, &finder.waiters[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (!find_wait(&finder, &postmortem->stacks[i], &finder.waiters[i].wait))
            finder.waiters[i].wait.lock = 0;
    find_cycles(&finder, out);

    ARRAY(struct lock_wait) waits = {0};
    for (size_t i = 0; i < count; i++)
        if (finder.waiters[i].wait.lock) {
            name_lock(&finder, &finder.waiters[i].wait, false);
            (void)ARRAY_PUSH(arena, &waits, finder.waiters[i].wait);
        }
    out->lock_waits = (struct lock_wait_list){waits.items, waits.count};
}
