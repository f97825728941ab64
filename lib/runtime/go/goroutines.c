#include "runtime/go/goroutines.h"

#include "base/text.h"
#include "process/roles.h"
#include "runtime/go/functions.h"
#include "runtime/go/scheduler.h"
#include "unwind/guide.h"

#include <inttypes.h>

enum { GOROUTINE_LIMIT = 1 << 21, REASON_LIMIT = 64, LONGEST_REASON = 64 };

enum { IDLE, RUNNABLE, RUNNING, SYSCALL, WAITING, DEAD = 6, LEAKED = 10, SPARE = 11 };
enum { BEING_SCANNED = 0x1000 }; /* by the garbage collector, in any state */

/* Those without a name have no stack to show. */
static const char *const STATES[] = {
    [RUNNABLE] = "runnable", [RUNNING] = "running", [SYSCALL] = "syscall", [WAITING] = "waiting",
    [8] = "copystack",       [9] = "preempted",     [LEAKED] = "leaked",
};

struct listing {
    struct postmortem *postmortem;
    struct unwinder *unwinder;
    struct go_image *image;
    const struct go_layout *layout;
    uint64_t reason_table; /* or 0 */
    const char *reasons[REASON_LIMIT];
};

/* The reasons for waiting are numbered anew in most releases, so their words are taken from the
 * runtime's own array of strings. Its first is empty, and its second has always been this. */
static bool is_reason_table(void *context, uint64_t address, const uint64_t *words)
{
    static const char second[] = "GC assist marking";
    struct listing *self = context;
    char text[sizeof second - 1];
    if (words[1] || words[3] != sizeof text ||
        !memory_read(self->postmortem->memory, words[2], text, sizeof text) ||
        memcmp(text, second, sizeof text) != 0)
        return false;
    self->reason_table = address;
    return true;
}

static const char *read_reason(struct listing *self, uint64_t record)
{
    uint64_t number;
    if (!self->reason_table ||
        !memory_read_unsigned(self->postmortem->memory, record + self->layout->g.waitreason, 1,
                              &number) ||
        !number || number >= REASON_LIMIT)
        return NULL;
    if (!self->reasons[number])
        self->reasons[number] =
            go_read_string(self->image, self->reason_table + number * 2 * GO_WORD, LONGEST_REASON);
    return self->reasons[number];
}

/* The part of a thread's stack that is the goroutine's, with whatever runs on its behalf on other
 * stacks, but without the signal handlers that a crash starts in every thread. NULL if the thread's
 * stack does not lead to it. */
static const struct stack *take_from_thread(struct listing *self, uint64_t record,
                                            const struct stack *thread)
{
    struct postmortem *postmortem = self->postmortem;
    size_t first = 0, own = 0;
    for (; own < thread->count &&
           !go_stack_holds(self->image, record, evidence_sp(postmortem, &thread->frames[own]));
         own++)
        if (thread->frames[own].kind == FRAME_SIGNAL)
            first = own + 1;
    if (own == thread->count)
        return NULL;
    if (thread == postmortem->stacks)
        return thread;
    size_t count = thread->count - first;
    struct stack *stack = ARENA_NEW(&postmortem->arena, struct stack);
    struct frame *frames = (struct frame *)arena_copy(&postmortem->arena, thread->frames + first,
                                                      count * sizeof *frames);
    if (!stack || !frames)
        return NULL;
    *stack = (struct stack){thread->thread, .stop_reason = thread->stop_reason,
                            .stop_address = thread->stop_address};
    stack_set_frames(stack, frames, count);
    return stack;
}

/* `thread` is the one that the goroutine is locked to, which holds any C that has called it. */
static const struct stack *walk_saved(struct listing *self, uint64_t record, uint64_t state,
                                      const struct core_thread *thread)
{
    const struct go_image *image = self->image;
    const struct arch *arch = self->postmortem->arch;
    struct stack *stack = ARENA_NEW(&self->postmortem->arena, struct stack);
    if (!stack)
        return NULL;
    uint64_t sp = go_word(image, record, self->layout->g.syscallsp);
    bool is_in_call = sp != 0;
    struct registers registers = {
        .pc = go_word(image, record, is_in_call ? self->layout->g.syscallpc : G_SAVED_PC)};
    sp = is_in_call ? sp : go_word(image, record, G_SAVED_SP);
    struct go_function function;
    /* What a running goroutine once saved is out of date. */
    if ((state == RUNNING && !is_in_call) || !go_stack_holds(image, record, sp) ||
        !module_set_is_code(self->postmortem->modules, registers.pc)) {
        stack->stop_reason = STOP_NO_UNWIND_INFO;
        return stack;
    }
    registers_set(&registers, arch->sp_slot, sp);
    if (!is_in_call)
        registers_set(&registers, arch->link_slot,
                      go_word(image, record, self->layout->g.saved_lr));
    bool has_not_started =
        go_function_at(image, registers.pc, &function) && function.entry == registers.pc;
    unwinder_walk_saved(self->unwinder, thread, &registers, has_not_started, stack);
    return stack;
}

/* runtime.main runs the program, and the others of its package that do run finalizers and
 * iterators. */
static bool is_system(const struct listing *self, uint64_t record, const struct stack *stack)
{
    struct go_function start;
    return go_function_at(self->image, go_word(self->image, record, self->layout->g.startpc),
                          &start) &&
           text_starts_with(start.name, "runtime.") && strcmp(start.name, "runtime.main") != 0 &&
           !stack_find_own(self->postmortem, stack, 0, &(struct stack_position){0});
}

/* False if the record is damaged. */
static bool add_goroutine(struct listing *self, uint64_t record)
{
    struct postmortem *postmortem = self->postmortem;
    struct go_image *image = self->image;
    const struct go_layout *layout = self->layout;
    uint64_t state;
    if (!record ||
        !memory_read_unsigned(postmortem->memory, record + layout->g.atomicstatus, 4, &state))
        return false;
    state &= ~(uint64_t)BEING_SCANNED;
    if (state == IDLE || state == DEAD || state == SPARE)
        return true;
    if (state >= COUNT_OF(STATES) || !STATES[state] || !go_is_goroutine(postmortem->memory, record))
        return false;
    struct goroutine goroutine = {go_word(image, record, layout->g.goid), .state = STATES[state]};
    if (state == WAITING || state == LEAKED)
        goroutine.wait_reason = read_reason(self, record);
    const struct core_thread *thread = go_thread_of(image, go_word(image, record, G_MACHINE));
    if (thread) {
        goroutine.tid = thread->tid;
        goroutine.stack =
            take_from_thread(self, record, postmortem_stack_of(postmortem, thread->tid));
        goroutine.is_on_thread_stack = goroutine.stack != NULL;
    } else {
        thread = go_thread_of(image, go_word(image, record, layout->g.lockedm));
    }
    if (!goroutine.stack && !(goroutine.stack = walk_saved(self, record, state, thread)))
        return true;
    goroutine.is_system = is_system(self, record, goroutine.stack);
    uint64_t creator = goroutine.id == 1 ? 0 : go_word(image, record, layout->g.gopc);
    if (creator && module_set_is_code(postmortem->modules, creator - 1))
        goroutine.created_at = place_at(postmortem->debug, creator - 1);
    if (goroutine.created_at && layout->g.parentGoid)
        goroutine.parent_id = go_word(image, record, layout->g.parentGoid);
    (void)ARRAY_PUSH(&postmortem->arena, &postmortem->goroutines, goroutine);
    return true;
}

static void list_in(struct go_image *image, struct unwinder *unwinder)
{
    struct postmortem *postmortem = image->postmortem;
    struct go_slice list = go_goroutine_list(image);
    struct listing self = {postmortem, unwinder, image, .layout = &image->layout};
    go_search_words(postmortem->memory, image->data.data, 4, is_reason_table, &self);
    struct map seen = {0};
    bool is_whole = list.count > 0;
    for (uint64_t i = 0; i < MIN(list.count, GOROUTINE_LIMIT) && !postmortem->arena.failed; i++) {
        uint64_t record = go_word(image, list.address, i * GO_WORD);
        is_whole &= !map_get(&seen, record) && map_put(&seen, &postmortem->arena, record, image) &&
                    add_goroutine(&self, record);
    }
    if (!is_whole && image->has_layout)
        go_warn_of_damage(image, "the list of goroutines");
    if (list.count > GOROUTINE_LIMIT)
        warnings_add(&postmortem->warnings, "go_damaged",
                     "of %" PRIu64 " goroutines, only the first %d are read", list.count,
                     GOROUTINE_LIMIT);
}

void go_list_goroutines(struct postmortem *postmortem, struct unwinder *unwinder)
{
    struct go_image *image;
    for (size_t i = 0; (image = go_image_at(postmortem, i)); i++)
        if (image->runs_threads)
            list_in(image, unwinder);
    struct goroutine *all = postmortem->goroutines.items;
    if (all)
        array_sort_by_key(all, postmortem->goroutines.count, sizeof *all);
    for (size_t i = 0; all && i < postmortem->goroutines.count; i++) {
        const struct stack *thread =
            all[i].tid ? postmortem_stack_of(postmortem, all[i].tid) : NULL;
        if (thread && all[i].is_on_thread_stack)
            postmortem->stacks[thread - postmortem->stacks].goroutine_number = i + 1;
    }
}
