/* Where musl differs from glibc: its private names, its assertions and its mutexes. */
#include "process/evidence.h"
#include "process/futex.h"
#include "process/inquest.h"
#include "process/machinery.h"
#include "process/roles.h"
#include "runtime/runtimes.h"

/* musl passes the condition, file, function and line to fprintf, which spills them side by side
 * in its own frame, next to __assert_fail's. They count only if they name the caller's function and
 * line. */
static const char *assertion_text(struct postmortem *postmortem, const struct stack *stack,
                                  size_t first)
{
    enum { SPILL_REACH = 512 };
    size_t assert;
    struct stack_position own;
    if (!machinery_find(postmortem, stack, first, MACHINERY_ASSERT, &assert) ||
        !stack_find_own(postmortem, stack, assert, &own))
        return NULL;
    const struct place_level *caller = &stack->frames[own.frame].at.place->levels[own.level];
    uint64_t sp = evidence_sp(postmortem, &stack->frames[assert]);
    struct word_list words = evidence_words_at(postmortem, sp - SPILL_REACH, SPILL_REACH);
    for (size_t i = 0; caller->function && i + 4 <= words.count; i++) {
        const uint64_t *arguments = &words.items[i];
        uint32_t line = (uint32_t)arguments[3];
        if (caller->line && caller->line != line)
            continue;
        const char *function = evidence_text(postmortem, arguments[2]);
        if (!function || strcmp(function, caller->function) != 0)
            continue;
        const char *condition = evidence_text(postmortem, arguments[0]);
        const char *file = evidence_text(postmortem, arguments[1]);
        if (condition && file)
            return arena_printf(&postmortem->arena, "Assertion failed: %s (%s: %s: %u)", condition,
                                file, function, line);
    }
    return NULL;
}

static bool explain_abort(struct inquest *self)
{
    const char *message = inquest_failed_check(self) == CAUSE_ASSERTION_FAILED
                              ? assertion_text(self->postmortem, self->stack, self->strike.frame)
                              : NULL;
    return message && inquest_conclude_check(self, CAUSE_ASSERTION_FAILED, message);
}

/* The lock word follows the mutex's type, and holds a thread id for every type but the plain one.
 */
static bool find_wait(struct postmortem *postmortem, const struct stack *stack,
                      const struct futex_wait *futex, struct thread_wait *out)
{
    (void)stack;
    enum { OWNED_TYPES = 15, ALL_TYPES = 0x8f };
    uint32_t ints[LOCK_INTS];
    if (!futex || !(futex->inherits_priority || futex->expected & FUTEX_WAITERS) ||
        !futex_read_ints(postmortem, futex->address - 4, ints) || !(ints[0] & OWNED_TYPES) ||
        ints[0] & ~ALL_TYPES || !(ints[1] & FUTEX_WAITERS))
        return false;
    out->kind = WAIT_MUTEX;
    out->address = futex->address - 4;
    out->held_by = (int32_t)(ints[1] & FUTEX_TID);
    return futex_holder_is_credible(postmortem, futex, out->held_by);
}

/* clang-format off */
const struct runtime MUSL_RUNTIME = {
    .name = "musl",
    .code = {
        .modules = PATTERNS("libc.musl-*", "ld-musl-*"),
        .common_names = PATTERNS("libc_start_main_stage2", "get_meta", "a_crash", "alloc_slot",
                                 "nontrivial_free", "printf_core"),
        .machinery = (const struct machinery_names[]){
            {MACHINERY_ALLOCATOR, PATTERNS("malloc_impl", "get_meta", "alloc_slot")},
            {0},
        },
    },
    .explain_abort = explain_abort,
    .find_wait = find_wait,
};
/* clang-format on */
