/* The one line that says what happened and where. */
#include "analysis/culprit/culprit.h"
#include "analysis/steps.h"
#include "base/output.h"
#include "base/short_name.h"
#include "base/text.h"
#include "process/evidence.h"
#include "process/script.h"

enum { DETAIL_LIMIT = 160 };

/* Without symbols, the runtime's way to abort looks like the program's own code. */
static bool may_be_machinery(const struct inquest *self, struct stack_position at)
{
    enum cause cause = self->out->cause;
    if (self->stack->frames[at.frame].at.place->levels[at.level].function)
        return false;
    return cause == CAUSE_PANIC || (at.frame == self->strike.frame && cause != CAUSE_KILLED &&
                                    self->strike.signal.number == SIGNAL_ABRT);
}

static void put_function(struct output *summary, const struct frame *frame, size_t level)
{
    const struct place *place = frame->at.place;
    if (frame->kind == FRAME_INTERPRETED) {
        const struct place_level *at = place->levels;
        output_printf(summary, "%s at %s", script_function_name(place), text_file_name(at->file));
        if (at->line)
            output_printf(summary, ":%u", at->line);
    } else if (place->levels[level].function) {
        output_text(summary, short_name_of(place->levels[level].function, summary->arena));
    } else {
        output_printf(summary, "%s+", text_file_name(place->module->path));
        output_hex(summary, frame->at.pc - place->module->start);
    }
}

static void say_where(const struct inquest *self, const struct blame *blame,
                      const struct frame *script, struct output *summary)
{
    const struct frame *frames = self->stack->frames, *frame = &frames[blame->at.frame];
    if ((!frame->at.place->module && !frame->at.place->levels[blame->at.level].function) ||
        may_be_machinery(self, blame->at))
        return;
    module_insist_on_debug_file(frame->at.place->module);
    bool guessed = false;
    for (size_t i = self->first_frame; i <= blame->at.frame; i++)
        guessed |= frames[i].trust == TRUST_SCAN;
    output_text(summary, guessed ? " below " : " in ");
    put_function(summary, frame, blame->at.level);
    if (blame->helper)
        output_printf(summary, " (through %s)",
                      short_name_of(blame->helper->function, summary->arena));
    if (script && script != frame) {
        output_text(summary, ", called from ");
        put_function(summary, script, 0);
    }
}

static void say_detail(const char *detail, struct output *summary)
{
    size_t line = strcspn(detail, "\n"), length = MIN(line, DETAIL_LIMIT);
    while (length && (detail[length] & 0xc0) == 0x80) /* keep characters whole */
        length--;
    output_printf(summary, ": %.*s%s", (int)length, detail, detail[length] ? "..." : "");
}

static void mention_deadlock(const struct wait_list *cycle, struct output *summary)
{
    bool ends = false;
    for (size_t i = 0; i < cycle->count; i++)
        ends |= cycle->items[i]->has_timeout;
    output_printf(summary, "; %zu %s deadlocked%s", cycle->count,
                  cycle->count == 1 ? "thread is" : "threads are",
                  ends ? " until a wait times out" : "");
}

static void mention_queue(const struct postmortem *postmortem, const struct hang *hang,
                          struct output *summary)
{
    const struct thread_wait *first = hang->waiters.items[0];
    output_printf(summary, "; %zu %s for ", hang->waiters.count,
                  hang->waiters.count == 1 ? "thread waits" : "threads wait");
    output_text(summary, first->name                 ? first->name
                         : first->kind == WAIT_MUTEX ? "a mutex"
                                                     : "an rwlock");
    struct stack_position own;
    if (!hang->holder) {
        output_text(summary, ", whose holder has exited");
    } else if (stack_find_own(postmortem, hang->holder, 0, &own)) {
        output_text(summary, ", whose holder is in ");
        put_function(summary, &hang->holder->frames[own.frame], own.level);
    }
}

/* In a hang the thread that took the signal is usually idle. A thread that is at work, or asleep in
 * anything but a lock, is what the others are waiting for. */
static const struct stack *lead_of_hang(const struct inquest *self, const struct hang *hang)
{
    const struct postmortem *postmortem = self->postmortem;
    if (hang->holder)
        return hang->holder;
    if (hang->cycle || hang->waiters.count)
        return postmortem_stack_of(postmortem,
                                   (hang->cycle ? hang->cycle : &hang->waiters)->items[0]->tid);
    struct system_call call;
    for (const struct stack *each = postmortem->stacks;
         each < postmortem->stacks + postmortem->stack_count; each++)
        if (each->count && (each != self->stack || self->out->cause != CAUSE_ABORT) &&
            !postmortem->arch->system_call(&each->thread->notes, postmortem->memory, &call))
            return each;
    const struct stack *lead = self->stack;
    for (size_t hops = 0; hops < postmortem->stack_count; hops++) {
        int32_t joined = self->out->waits[lead - postmortem->stacks].held_by;
        if (!joined || !postmortem_stack_of(postmortem, joined))
            break;
        lead = postmortem_stack_of(postmortem, joined);
    }
    /* A main thread that only waits in its runtime for the others says nothing. */
    struct stack_position own;
    if (stack_find_own(postmortem, lead, 0, &own))
        return lead;
    for (size_t i = 0; i < postmortem->stack_count; i++)
        if (stack_find_own(postmortem, &postmortem->stacks[i], 0, &own))
            return &postmortem->stacks[i];
    return lead;
}

static uint32_t index_of(const struct stack *stack, struct stack_position at)
{
    return at.frame < stack->count ? stack->frames[at.frame].index + at.level : 0;
}

static void set_indexes(struct inquest *self, const struct blame *blame, const struct frame *script)
{
    struct diagnosis *out = self->out;
    out->lead_frame = out->blamed_frame = blame->is_found ? index_of(self->stack, blame->at) : 0;
    out->script_frame = script ? script->index : 0;
    /* Before a fault or a signal from outside there are only handlers. The program's own abort goes
     * through machinery all the way from the blamed frame. */
    bool was_struck = (self->strike.is_fault && self->strike.effect.kind != INSTRUCTION_TRAP &&
                       !out->sanitizer.tool) ||
                      out->cause == CAUSE_KILLED || out->cause == CAUSE_SNAPSHOT;
    out->machinery_end = was_struck || (self->strike.is_fault && out->has_original &&
                                        out->cause != CAUSE_SANITIZER_REPORT)
                             ? index_of(self->stack, (struct stack_position){self->strike.frame, 0})
                             : out->blamed_frame;
    out->lead_stack = out->hang ? lead_of_hang(self, out->hang) : self->stack;
    struct stack_position own = {0};
    if (out->hang) {
        own.frame = evidence_skip_handlers(out->lead_stack);
        stack_find_own(self->postmortem, out->lead_stack, own.frame, &own);
        out->lead_frame = index_of(out->lead_stack, own);
    }
}

/* The culprit takes the place of the finding if it belongs to the blamed function, and otherwise
 * follows it. What the heap tells is the deeper cause, and keeps the line to itself. */
static void mention_culprit(const struct inquest *self)
{
    struct diagnosis *out = self->out;
    struct arena *arena = &self->postmortem->arena;
    const struct source_expression *expression = &out->culprit.expression;
    const char *finding = culprit_finding(&out->culprit, arena);
    if (!finding || !self->finding || out->heap.fault || !*out->summary)
        return;
    const char *summary =
        expression->has_frame && expression->frame == out->blamed_frame
            ? arena_printf(arena, "%s%s", finding, out->summary + strlen(self->finding))
            : arena_printf(arena, "%s; %s in %s", out->summary, finding,
                           expression->function ? short_name_of(expression->function, arena)
                                                : "??");
    if (summary) {
        out->title = out->summary;
        out->summary = summary;
    }
}

void summary_make(struct inquest *self, const struct blame *blame)
{
    struct diagnosis *out = self->out;
    struct output summary = output_to_string(&self->postmortem->arena);
    const char *name = signal_name(self->strike.signal.number);
    const struct hang *hang = out->hang;
    const struct frame *script = stack_find_script(self->postmortem, self->stack, blame->at.frame);
    set_indexes(self, blame, script);
    if (self->finding)
        output_text(&summary, self->finding);
    else
        output_printf(&summary, "%s of unknown cause", name ? name : "signal");
    if (blame->is_found && (out->lead_stack == self->stack || out->cause == CAUSE_ABORT))
        say_where(self, blame, script, &summary);
    if (self->detail && *self->detail)
        say_detail(self->detail, &summary);
    struct stack_position own;
    if (hang && hang->cycle) {
        mention_deadlock(hang->cycle, &summary);
    } else if (hang && hang->waiters.count) {
        mention_queue(self->postmortem, hang, &summary);
    } else if (hang && (out->lead_stack != self->stack || out->lead_frame != out->blamed_frame) &&
               stack_find_own(self->postmortem, out->lead_stack,
                              evidence_skip_handlers(out->lead_stack), &own)) {
        output_text(&summary, "; a thread is in ");
        put_function(&summary, &out->lead_stack->frames[own.frame], own.level);
    }
    out->summary = output_string(&summary);
    if (!out->summary)
        out->summary = "";
    mention_culprit(self);
}
