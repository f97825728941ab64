/* The interpreter writes a fatal error straight to standard error, and keeps no copy. What remains
 * are the arguments of the function that reported it. */
#include "runtime/python/fatal.h"

#include "dwarf/cfi_row.h"
#include "process/evidence.h"
#include "process/stable_text.h"

#include <string.h>

struct reporter {
    const char *name;
    bool takes_function; /* the name of the one that failed, before the message */
    bool takes_format;   /* it has other pointers at hand too */
    const char *ending;  /* what it adds to the message */
};

static const struct reporter REPORTERS[] = {
    {"Py_FatalError", false, false, ""},
    {"_Py_FatalErrorFunc", true, false, ""},
    {"_Py_FatalErrorFormat", true, true, ""},
    {"_Py_FatalRefcountErrorFunc", true, true,
     ": bug likely caused by a refcount error in a C extension"},
};

struct words {
    const char *function, *message;
};

static const struct reporter *reporter_in(const struct frame *frame)
{
    const struct place *place = frame->at.place;
    const char *name = place->levels[place->level_count - 1].function;
    for (size_t i = 0; name && frame->kind == FRAME_NORMAL && i < COUNT_OF(REPORTERS); i++)
        if (strcmp(name, REPORTERS[i].name) == 0)
            return &REPORTERS[i];
    return NULL;
}

static bool is_identifier(const char *text)
{
    return !text[strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")];
}

/* The reporter keeps its arguments in callee-saved registers while it asks for standard error. They
 * are the only texts that it has put there. */
static void read_saved_arguments(struct postmortem *postmortem, const struct frame *frame,
                                 const struct reporter *reporter, struct words *words)
{
    const char *texts[2];
    size_t count = 0, wanted = reporter->takes_function && !words->function ? 2 : 1;
    for (uint64_t slots = postmortem->arch->callee_saved; slots; slots &= slots - 1) {
        uint64_t own, callers;
        int slot = __builtin_ctzll(slots);
        if (!saved_registers_get(frame->at.registers, slot, &own) ||
            !saved_registers_get(frame[1].at.registers, slot, &callers) || own == callers ||
            slot == postmortem->arch->sp_slot)
            continue;
        const char *text = evidence_text(postmortem, own);
        if (!text || (words->function && strcmp(text, words->function) == 0))
            continue;
        if (count == wanted)
            return;
        texts[count++] = text;
    }
    if (count == 1 && wanted == 1)
        words->message = texts[0];
    else if (count == 2 && is_identifier(texts[0]) != is_identifier(texts[1]))
        *words = (struct words){texts[is_identifier(texts[1])], texts[is_identifier(texts[0])]};
}

/* Most of a stripped interpreter's functions have no symbol. */
static struct word_list constant_arguments(struct postmortem *postmortem,
                                           const struct frame *caller)
{
    const struct place *place = caller->at.place;
    struct code_range entry;
    if (place->symbol || !place->module ||
        !cfi_entry_bounds(postmortem->debug, place->module, place->address, &entry.start,
                          &entry.end))
        return evidence_constant_arguments(postmortem, caller);
    return evidence_constant_arguments_in(postmortem, caller,
                                          &(struct function_code){entry, {0}, 0});
}

static struct words read_words(struct postmortem *postmortem, const struct frame *frame)
{
    const struct reporter *reporter = reporter_in(frame);
    const struct frame *caller = frame + 1;
    struct words words = {0};
    if (caller->kind != FRAME_NORMAL || caller->trust == TRUST_SCAN)
        return words;
    struct word_list constants = constant_arguments(postmortem, caller);
    if (constants.count >= 2) {
        words.function =
            reporter->takes_function ? evidence_text(postmortem, constants.items[0]) : NULL;
        words.message = evidence_text(postmortem, constants.items[reporter->takes_function]);
    }
    if (!words.message && !reporter->takes_format)
        read_saved_arguments(postmortem, frame, reporter, &words);
    return words;
}

bool python_explain_abort(struct inquest *self)
{
    struct postmortem *postmortem = self->postmortem;
    const struct stack *stack = self->stack;
    const struct frame *oldest = NULL;
    enum { REPORTER_DEPTH = 12 };
    for (size_t i = self->strike.frame;
         i + 1 < MIN(stack->count, self->strike.frame + REPORTER_DEPTH); i++) {
        const struct frame *frame = &stack->frames[i];
        if (frame->kind == FRAME_INTERPRETED || frame->kind == FRAME_SIGNAL)
            break;
        oldest = reporter_in(frame) ? frame : oldest;
    }
    if (!oldest || inquest_failed_check(self) != CAUSE_ABORT)
        return false;
    struct words words = read_words(postmortem, oldest);
    if (words.message) {
        self->out->message = self->detail =
            arena_printf(&postmortem->arena, "%s%s%s%s", words.function ? words.function : "",
                         words.function ? ": " : "", words.message, reporter_in(oldest)->ending);
        /* The message may have been put together at run time. */
        self->variety = self->detail ? stable_message(&postmortem->arena, self->detail) : NULL;
    }
    return inquest_conclude(self, CAUSE_ABORT, "fatal Python error");
}
