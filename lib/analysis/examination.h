/* What the steps of a diagnosis share. Private to this layer. */
#pragma once

#include "analysis/diagnosis.h"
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
    SIGNAL_XCPU = 24,
    SIGNAL_XFSZ = 25,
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

struct examination {
    struct postmortem *postmortem;
    const struct stack *stack; /* the crashed thread's */
    struct strike strike;      /* the first: the one that any crash handler was called for */
    struct diagnosis *out;
    bool handled_unknown_signal; /* a handler ran for one that is no fault, and left no siginfo */

    /* The summary is "<finding> in <function>: <detail>". */
    const char *finding, *detail;
    size_t first_frame;  /* those before it are handlers and abort machinery */
    const char *variety; /* what tells this bug from others in the same frames; or NULL */
    bool has_bad_address;
    uint64_t bad_address;
};

/* Sets the cause and the finding. Always true, so that a test for a cause can end in it. */
bool examination_conclude(struct examination *self, enum cause cause, const char *format, ...)
    PRINTF_LIKE(3);

/* Whether the process was only stopped, and a deadlock is what there is to find. */
bool examination_is_of_deadlock(const struct examination *self);

/* origin.c: sets `strike`, and the diagnosis's signal and original. */
void origin_find(struct examination *self);

/* fault.c */
bool signal_is_fault_kind(int number);
void fault_diagnose(struct examination *self);

/* last_words.c: for SIGABRT. False if the program called abort itself, or nothing can be told. */
bool last_words_diagnose(struct examination *self);
/* The same for a trap instruction, which is how Rust gives up on a panic inside a panic. */
bool last_words_diagnose_trap(struct examination *self);

/* deadlock.c: sets the diagnosis's lock waits and deadlocks. */
void deadlocks_find(struct postmortem *postmortem, struct diagnosis *out);

/* signature.c */
void signature_make(const struct examination *self, struct signature *out);
