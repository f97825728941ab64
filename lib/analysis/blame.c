/* The frame to look at first: the newest of the program's own, past its own ways of dying. */
#include "analysis/steps.h"
#include "backends/code/fate.h"
#include "base/text.h"
#include "process/evidence.h"
#include "process/machinery.h"
#include "process/stable_text.h"

#include <ctype.h>

enum { HELPER_DEPTH = 12 };

/* What a function that ends the program tends to be called. Alone these prove nothing. */
static const char *const FATAL_WORDS[] = {"fatal", "panic", "assert", "errfinish", NULL};
static const char *const FAILURE_WORDS[] = {
    "fatal",     "panic",       "assert", "assertion", "abort", "die",  "fail",
    "failed",    "failure",     "error",  "err",       "check", "bail", "throw",
    "terminate", "unreachable", "oom",    "oops",      "exit",  "log",  NULL};
static const char *const LOGGER_WORDS[] = {"log",   "logger", "logging", "check",
                                           "fatal", "assert", NULL};
static const char *const REPORT_WORDS[] = {"report", "crash", "bug", "dump", NULL};

struct word_count {
    size_t listed, all;
};

/* Words are parted by punctuation, or by a capital after a small letter. */
static struct word_count count_words(const char *name, const char *const *words)
{
    struct word_count count = {0};
    for (const char *start = name, *end; *start; start = end) {
        end = start + 1;
        if (!isalpha((unsigned char)*start))
            continue;
        while (isalpha((unsigned char)*end) &&
               !(isupper((unsigned char)*end) && islower((unsigned char)end[-1])))
            end++;
        count.all++;
        for (const char *const *word = words; *word; word++)
            count.listed +=
                strlen(*word) == (size_t)(end - start) && !strncasecmp(start, *word, end - start);
    }
    return count;
}

struct suspect {
    const struct place_level *level;
    const char *scope, *name; /* "Logger::~Logger" and "~Logger" */
    struct level_traits traits;
    enum code_fate fate;
};

static struct suspect examine(struct postmortem *postmortem, const struct frame *frame,
                              size_t index)
{
    const struct place *place = frame->at.place;
    struct suspect suspect = {.level = &place->levels[index]};
    suspect.scope = stable_name(&postmortem->arena, suspect.level->function);
    suspect.scope = suspect.scope ? suspect.scope : "";
    suspect.name = strrchr(suspect.scope, ':') ? strrchr(suspect.scope, ':') + 1 : suspect.scope;
    suspect.traits = place_level_traits(suspect.level);
    struct function_code code = evidence_code_of(place);
    uint64_t start = index + 1 < place->level_count ? suspect.traits.entry : place->function_entry;
    suspect.fate = start
                       ? code_fate(postmortem->arch, postmortem->memory, &code, start, frame->at.pc)
                       : FATE_MAY_RETURN;
    if (suspect.traits.never_returns && suspect.fate == FATE_MAY_RETURN)
        suspect.fate = FATE_ENDS;
    return suspect;
}

/* A general helper is told what went wrong. One that takes no arguments may be a single place of
 * failure, such as abort_transfer, unless its name has no other word. */
static bool is_named_with(const struct suspect *suspect, const char *const *words)
{
    struct word_count count = count_words(suspect->name, words);
    bool may_be_told =
        !suspect->level->scopes || suspect->traits.has_parameters || suspect->traits.never_returns;
    return count.listed && (may_be_told || count.listed == count.all);
}

/* A function that cannot return may still be where the bug is, or be an endless loop. So its
 * declaration or its name must also show that failing is its job. */
static bool is_fatal_helper(const struct suspect *suspect, enum cause cause)
{
    bool is_declared = suspect->traits.never_returns || suspect->traits.is_variadic;
    /* assert names its own place, unless that is a helper's assert(0). */
    if (suspect->fate == FATE_MAY_RETURN || (cause == CAUSE_ASSERTION_FAILED && !is_declared))
        return false;
    return (is_declared && suspect->fate == FATE_ENDS) || is_named_with(suspect, FAILURE_WORDS);
}

/* A logger aborts only for some messages: from the destructor of the message, or from a function
 * like printf. */
static bool is_logger(const struct suspect *suspect, enum cause cause)
{
    if (cause == CAUSE_ASSERTION_FAILED || cause == CAUSE_UNCAUGHT_EXCEPTION ||
        cause == CAUSE_PANIC)
        return false;
    return ((*suspect->name == '~' || suspect->traits.is_variadic) &&
            is_named_with(suspect, LOGGER_WORDS)) ||
           is_named_with(suspect, FATAL_WORDS);
}

static bool is_deliberate(const struct inquest *self)
{
    enum cause cause = self->out->cause;
    return cause == CAUSE_ABORT || cause == CAUSE_ASSERTION_FAILED ||
           cause == CAUSE_UNCAUGHT_EXCEPTION || cause == CAUSE_PANIC || cause == CAUSE_TRAP ||
           (cause == CAUSE_ILLEGAL_INSTRUCTION && self->strike.effect.kind == INSTRUCTION_TRAP);
}

/* Moves to the next level that may be blamed, starting with `at` itself. */
static bool seek_own(const struct inquest *self, struct stack_position *at)
{
    const struct stack *stack = self->stack;
    for (; at->frame < stack->count; *at = (struct stack_position){at->frame + 1, 0}) {
        const struct frame *frame = &stack->frames[at->frame];
        for (; at->level < frame_level_count(frame); at->level++)
            if (frame_level_is_own(self->postmortem, frame, at->level) &&
                !roles_judge(self->postmortem->roles, frame->at.place, at->level).is_ignored)
                return true;
    }
    return false;
}

static bool share_class(const struct suspect *one, const struct suspect *other)
{
    size_t length = one->name - one->scope;
    return length && length == (size_t)(other->name - other->scope) &&
           !strncmp(one->scope, other->scope, length);
}

/* A function such as Redis's _serverAssert leaves the abort to another that can also return. That
 * one is the helper's own if its name says so, or if they share a file and the helper is clearly a
 * general one. */
static bool works_for(const struct suspect *callee, const struct suspect *helper)
{
    const char *file = callee->level->file, *helper_file = helper->level->file;
    return is_named_with(helper, FATAL_WORDS) &&
           (count_words(callee->name, REPORT_WORDS).listed ||
            ((helper->traits.is_told_line || helper->traits.is_variadic) && file && helper_file &&
             strcmp(file, helper_file) == 0));
}

/* What a helper calls on its way out is skipped with it, whatever that looks like: anything that
 * cannot return, the other methods of its class, and what works for it. */
static void skip_helpers(const struct inquest *self, struct blame *blame)
{
    struct stack_position at = blame->at;
    struct suspect obstacle = {0}; /* the last function that can return, and is no helper itself */
    for (size_t depth = 0; depth < HELPER_DEPTH; depth++) {
        const struct frame *frame = &self->stack->frames[at.frame];
        if (!frame->at.place->levels[at.level].function || !frame->at.place->module ||
            frame->trust == TRUST_SCAN || frame->at.place->levels->language == LANGUAGE_GO)
            return;
        struct suspect suspect = examine(self->postmortem, frame, at.level);
        size_t interrupted = evidence_skip_handlers(self->stack), callee = at.frame;
        at.level++;
        if ((obstacle.level && !share_class(&obstacle, &suspect) &&
             !works_for(&obstacle, &suspect)) ||
            !seek_own(self, &at) || self->stack->frames[at.frame].trust == TRUST_SCAN ||
            (callee < interrupted && at.frame >= interrupted))
            return;
        bool logs = is_logger(&suspect, self->out->cause);
        if (logs || (!obstacle.level && is_fatal_helper(&suspect, self->out->cause))) {
            *blame = (struct blame){true, at, suspect.level};
            obstacle.level = NULL;
        } else if (suspect.fate == FATE_MAY_RETURN) {
            obstacle = suspect;
        }
    }
}

/* Generated code that nothing names may be any of the program's functions, and so may an
 * interpreter's frame. Nor does a fault inside a virtual machine accuse the method that it serves.
 */
static bool bars_older_frames(const struct inquest *self, const struct frame *frame)
{
    const struct place *place = frame->at.place;
    if (frame->kind == FRAME_JIT && !place->module)
        return !is_deliberate(self) ||
               (place->script == SCRIPT_OF_RUNTIME && !place->levels->language);
    return evidence_is_unnamed_jit(self->postmortem, frame) ||
           machinery_in_frame(self->postmortem, frame) & MACHINERY_UNREAD_CODE;
}

/* The frame before `end` that faulted, or that called the error reporter. In a runtime, the real
 * function says more than an accessor that was inlined into it. */
static struct blame blame_runtime(const struct inquest *self, size_t end)
{
    const struct frame *frames = self->stack->frames;
    size_t chosen = self->first_frame;
    size_t reach = is_deliberate(self) ? MIN(end, chosen + MACHINERY_DEPTH) : 0;
    for (size_t i = chosen; i + 1 < reach; i++)
        if (machinery_in_frame(self->postmortem, &frames[i]) & MACHINERY_ABORT &&
            frames[i + 1].trust != TRUST_SCAN)
            chosen = i + 1;
    if (chosen >= end || frames[chosen].trust == TRUST_SCAN)
        return (struct blame){0};
    return (struct blame){true, {chosen, frame_level_count(&frames[chosen]) - 1}, NULL};
}

struct blame blame_find(const struct inquest *self)
{
    struct blame blame = {.at = {self->first_frame, 0}};
    blame.is_found = seek_own(self, &blame.at);
    size_t end = blame.is_found ? blame.at.frame + 1 : self->stack->count;
    for (size_t i = self->first_frame; i < end; i++)
        if (bars_older_frames(self, &self->stack->frames[i]))
            return blame_runtime(self, i + 1);
    if (!blame.is_found)
        return blame_runtime(self, end);
    if (is_deliberate(self))
        skip_helpers(self, &blame);
    return blame;
}
