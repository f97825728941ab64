/* A diagnosis in the making: what the analysis and the runtimes' last words work on. */
#pragma once

#include "process/diagnosis.h"
#include "target/code.h"

/* The targets' numbers, which the host's <signal.h> need not share. */
enum {
    SIGNAL_QUIT = 3,
    SIGNAL_ILL = 4,
    SIGNAL_TRAP = 5,
    SIGNAL_ABRT = 6,
    SIGNAL_BUS = 7,
    SIGNAL_FPE = 8,
    SIGNAL_SEGV = 11,
    SIGNAL_ALRM = 14,
    SIGNAL_XCPU = 24,
    SIGNAL_XFSZ = 25,
    SIGNAL_VTALRM = 26,
    SIGNAL_SYS = 31,
};
enum { SIGNAL_CODE_KERNEL = 0x80 };

/* A signal, and the state of the crashed thread when it arrived. */
struct strike {
    struct signal_info signal;
    bool is_fault; /* raised by the instruction at the pc, not sent */
    size_t frame;
    struct registers registers;
    struct instruction_effect effect; /* all zeros if the instruction is not known */
    enum access_kind access;
};

struct inquest {
    struct postmortem *postmortem;
    const struct stack *stack; /* the crashed thread's */
    struct strike strike;      /* the first: the one that any crash handler was called for */
    struct diagnosis *out;
    int handled_signal;          /* one that is no crash, whose handler was running; or 0 */
    bool handled_unknown_signal; /* a handler ran for one that is no fault, and left no siginfo */

    /* The summary is "<finding> in <function>: <detail>". */
    const char *finding, *detail;
    size_t first_frame;  /* those before it are handlers and abort machinery */
    const char *variety; /* what tells this bug from others in the same frames; or NULL */
    /* The variety is a message that may hold the program's input, or else only its source text. */
    bool variety_is_message;
    const char *thrown_type; /* of an exception, beside its message */
    bool thrower_is_unwound; /* the newest frames at the time of the error are gone */
    bool has_bad_address;
    uint64_t bad_address;

    /* What version 1 of the signature hashes. The variety is always set apart, and the rest only
     * where a later rule has concluded otherwise. */
    struct {
        const char *variety;
        bool differs;
        enum cause cause;
        size_t first_frame;
    } version_1;
};

/* Sets the cause and the finding. Always true, so that a test for a cause can end in it. */
bool inquest_conclude(struct inquest *self, enum cause cause, const char *format, ...)
    PRINTF_LIKE(3);

/* Call this before concluding what version 1 of the signature knew as another cause. */
void inquest_keep_for_version_1(struct inquest *self, enum cause cause);

/* Whether the frames that raised the signal have no names, as in a static program without symbols.
 * Only memory can then tell what was going on. */
bool inquest_frames_are_nameless(const struct inquest *self);

/* Which of the C library's own checks the frames that raised the signal belong to: an assertion,
 * the stack protector, _FORTIFY_SOURCE or malloc's. CAUSE_ABORT for none. */
enum cause inquest_failed_check(const struct inquest *self);
/* Concludes that this check failed. `message` is what it printed, or NULL. */
bool inquest_conclude_check(struct inquest *self, enum cause cause, const char *message);
