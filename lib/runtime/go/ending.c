#include "runtime/go/ending.h"

#include "base/text.h"
#include "process/roles.h"
#include "process/stable_text.h"
#include "runtime/go/message.h"
#include "runtime/go/scheduler.h"

#include <inttypes.h>

/* How many frames lie at most between a failure and the signal that ends the process, and between
 * a fault and its panic. */
enum { ENDING_DEPTH = 64, FAULT_DEPTH = 4 };

#define THROWERS PATTERNS("runtime.throw", "runtime.fatal")

static bool frame_is(const struct frame *frame, const char *const *names)
{
    const struct place *place = frame->at.place;
    const struct place_level *level = &place->levels[place->level_count - 1];
    return level->language == LANGUAGE_GO && level->function &&
           name_is_listed(names, level->function);
}

/* Moves `index` on by fewer than `reach` frames, to one of these functions. */
static bool seek(const struct stack *stack, size_t *index, size_t reach, const char *const *names)
{
    for (size_t i = *index; i < MIN(stack->count, *index + reach); i++)
        if (frame_is(&stack->frames[i], names)) {
            *index = i;
            return true;
        }
    return false;
}

/* The signal that the handler at `index` was called for. The strike's frame is the interrupted. */
static bool read_handled_signal(const struct postmortem *postmortem, const struct stack *stack,
                                size_t index, struct strike *out)
{
    while (index + 1 < stack->count && stack->frames[index].kind != FRAME_SIGNAL)
        index++;
    struct signal_frame frame;
    uint8_t bytes[SIGINFO_SIZE];
    if (index + 1 >= stack->count || !stack->frames[index + 1].at.registers ||
        !postmortem->arch->read_signal_frame(&stack->frames[index + 1].at.registers->origin,
                                             postmortem->memory, &frame) ||
        !memory_read(postmortem->memory, frame.siginfo, bytes, sizeof bytes))
        return false;
    *out = (struct strike){.frame = index + 1, .registers = frame.interrupted};
    signal_info_parse(bytes, postmortem->memory, &out->signal);
    return true;
}

/* The fatal signal that a thread's handler is dealing with, by waiting or by ending the process. */
static bool find_fatal_signal(const struct postmortem *postmortem, const struct stack *stack,
                              struct strike *out)
{
    size_t handler = 0;
    return seek(stack, &handler, ENDING_DEPTH, PATTERNS("runtime.sighandler")) && handler &&
           frame_is(&stack->frames[handler - 1],
                    PATTERNS("runtime.raiseproc", "runtime.usleep", "runtime.crash",
                             "runtime.dieFromSignal")) &&
           read_handled_signal(postmortem, stack, handler, out);
}

/* The thread that gets a fatal signal sends SIGQUIT round, so that all print their stacks. */
static bool is_relayed(const struct postmortem *postmortem, const struct signal_info *signal)
{
    return signal->number == SIGNAL_QUIT && signal->has_sender &&
           signal->sender_pid == postmortem->core->process.pid;
}

/* Up to Go 1.21, the last thread in that round is the one that dumps the core. */
struct stack *go_find_crashed_thread(struct postmortem *postmortem)
{
    struct strike strike;
    if (!find_fatal_signal(postmortem, postmortem->stacks, &strike) ||
        !is_relayed(postmortem, &strike.signal))
        return NULL;
    for (size_t i = 1; i < postmortem->stack_count; i++)
        if (find_fatal_signal(postmortem, &postmortem->stacks[i], &strike) &&
            !is_relayed(postmortem, &strike.signal))
            return &postmortem->stacks[i];
    return NULL;
}

struct ending {
    struct go_image *image;
    uint64_t goroutine;  /* or 0 */
    size_t frame;        /* of runtime.gopanic, runtime.throw or runtime.fatal */
    bool is_panic;       /* and no fatal error */
    const char *text;    /* of that frame's panic or error; or NULL */
    const char *message; /* all that the runtime printed of it; or NULL */
};

/* A deferred function that recovers and then panics with the same words has added nothing. One
 * that panics without having recovered was only running because of the earlier panic. */
static bool follows_from(const struct go_panic *newer, const struct go_panic *older)
{
    return !older->is_recovered || older->is_repeated ||
           (newer->text && older->text && strstr(newer->text, older->text));
}

static void read_panic(const struct inquest *inquest, struct ending *self)
{
    const struct stack *stack = inquest->stack;
    struct go_panic panics[GO_PANIC_LIMIT];
    size_t count = go_read_panics(self->image, self->goroutine, panics), first = 0;
    while (first + 1 < count && follows_from(&panics[first], &panics[first + 1]))
        first++;
    self->message = go_join_panics(panics, count, &inquest->postmortem->arena);
    for (size_t i = self->frame; count && i < stack->count; i++)
        if (panics[first].address >= evidence_sp(inquest->postmortem, &stack->frames[i]) &&
            panics[first].address < stack->frames[i].at.cfa) {
            self->frame = i;
            self->text = panics[first].text;
            return;
        }
}

static bool find_ending(const struct inquest *inquest, struct ending *out)
{
    struct postmortem *postmortem = inquest->postmortem;
    const struct stack *stack = inquest->stack;
    *out = (struct ending){0};
    if (!seek(stack, &out->frame, ENDING_DEPTH,
              PATTERNS("runtime.fatalpanic", "runtime.fatalthrow")) ||
        !(out->image = go_image_of(postmortem, stack->frames[out->frame].at.place->module)))
        return false;
    out->is_panic = frame_is(&stack->frames[out->frame], PATTERNS("runtime.fatalpanic"));
    out->goroutine = go_current_goroutine(out->image, stack->thread);
    if (out->is_panic) {
        read_panic(inquest, out);
    } else if (seek(stack, &out->frame, 2, THROWERS)) {
        out->text = go_read_fatal_error(out->image, &stack->frames[out->frame]);
        out->message =
            out->text ? arena_printf(&postmortem->arena, "fatal error: %s", out->text) : NULL;
    }
    return true;
}

/* The handler turns a fault in Go code into a call of runtime.sigpanic, and returns. The signal's
 * number, code, address and pc are kept with the goroutine, but the registers are lost. */
static bool find_fault(const struct inquest *inquest, const struct ending *ending,
                       struct strike *out)
{
    const struct postmortem *postmortem = inquest->postmortem;
    const struct stack *stack = inquest->stack;
    struct go_image *image = ending->image;
    size_t index = ending->frame;
    uint64_t record =
        go_faulted_goroutine(image, stack->thread, evidence_sp(postmortem, &stack->frames[index]));
    uint64_t number, pc = go_word(image, record, image->layout.g.sigpc);
    if (!seek(stack, &index, FAULT_DEPTH, PATTERNS("runtime.sigpanic")) ||
        ++index == stack->count || stack->frames[index].at.pc != pc ||
        !memory_read_unsigned(postmortem->memory, record + image->layout.g.sig, 4, &number))
        return false;
    for (size_t i = ending->frame; i < index; i++)
        if (frame_level_is_own(postmortem, &stack->frames[i], 0))
            return false;
    int code = (int)go_word(image, record, image->layout.g.sigcode0);
    *out = (struct strike){
        .signal = {(int)number, true, code, .has_address = code != SIGNAL_CODE_KERNEL,
                   .address = go_word(image, record, image->layout.g.sigcode1)},
        .is_fault = true,
        .frame = index,
        .registers = {.pc = pc, .origin.notes = &stack->thread->notes},
    };
    registers_set(&out->registers, postmortem->arch->sp_slot,
                  evidence_sp(postmortem, &stack->frames[index]));
    if (!code_describe(postmortem->arch, postmortem->memory, &out->registers, &out->effect))
        out->effect = (struct instruction_effect){0};
    out->access = out->effect.access;
    return signal_name(out->signal.number) != NULL;
}

void go_revise_strike(struct inquest *inquest)
{
    struct diagnosis *out = inquest->out;
    struct ending ending;
    struct strike strike;
    bool has_ending = find_ending(inquest, &ending);
    if (has_ending ? find_fault(inquest, &ending, &strike)
                   : find_fatal_signal(inquest->postmortem, inquest->stack, &strike) &&
                         strike.signal.number == SIGNAL_QUIT) {
        inquest->strike = strike;
        out->has_original = true;
        out->original = strike.signal;
    } else if (has_ending && out->has_original && out->original.number == SIGNAL_ABRT) {
        out->has_original = false; /* the runtime's own, which its handler passed on */
    }
}

/* The runtime's own errors have numbers in them, but nothing of the program's data. */
static void set_variety(struct inquest *inquest, const struct ending *ending)
{
    bool is_runtimes =
        ending->text && (!ending->is_panic || text_starts_with(ending->text, "runtime error: "));
    inquest->variety =
        is_runtimes ? stable_message(&inquest->postmortem->arena, ending->text) : ending->text;
    inquest->variety_is_message = !is_runtimes;
}

/* The thread that notices a deadlock has no part in it, so tell where the first goroutine waits. */
static void mention_deadlocked(struct inquest *inquest)
{
    struct postmortem *postmortem = inquest->postmortem;
    struct stack_position own;
    for (size_t i = 0; i < postmortem->goroutines.count; i++) {
        const struct goroutine *each = &postmortem->goroutines.items[i];
        if (!stack_find_own(postmortem, each->stack, 0, &own))
            continue;
        const char *function = each->stack->frames[own.frame].at.place->levels[own.level].function;
        inquest->variety = function;
        inquest->detail = arena_printf(&postmortem->arena, "%s Goroutine %" PRIu64 " waits in %s",
                                       inquest->detail, each->id, function ? function : "??");
        return;
    }
}

bool go_explain_ending(struct inquest *inquest)
{
    struct ending ending;
    if (!find_ending(inquest, &ending))
        return false;
    inquest->out->message = ending.message;
    if (inquest->strike.is_fault)
        return false;
    inquest->first_frame = ending.frame;
    while (inquest->first_frame + 1 < inquest->stack->count &&
           frame_is(&inquest->stack->frames[inquest->first_frame],
                    PATTERNS("runtime.gopanic", "runtime.throw", "runtime.fatal*")))
        inquest->first_frame++;
    if (!ending.is_panic && ending.text && strcmp(ending.text, "stack overflow") == 0)
        return inquest_conclude(inquest, CAUSE_STACK_OVERFLOW, "stack overflow");
    inquest->detail = ending.text;
    set_variety(inquest, &ending);
    if (!ending.is_panic && ending.text && text_ends_with(ending.text, "deadlock!"))
        mention_deadlocked(inquest);
    return inquest_conclude(inquest, CAUSE_PANIC, ending.is_panic ? "panic" : "fatal error");
}
