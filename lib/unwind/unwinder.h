/* What the files of this layer share. docs/stacks.md describes the methods. */
#pragma once

#include "backends/code.h"
#include "dwarf/call_site.h"
#include "dwarf/cfi_row.h"
#include "unwind/guide.h"

enum site_kind {
    SITE_RETURN,      /* the pc is a return address */
    SITE_INTERRUPTED, /* its instruction has not run yet */
    SITE_PAST_FAULT,  /* the instruction before it faulted */
    SITE_KINDS,
};

/* What a return address points to. */
enum landing {
    LANDS_OUTSIDE_CODE,
    LANDS_IN_CODE,    /* but after no call */
    LANDS_UNVERIFIED, /* in code whose bytes are not at hand */
    LANDS_AFTER_CALL,
};

/* How well a call explains the frame that it seems to have entered. */
enum fit {
    FIT_NO,
    FIT_UNKNOWN,
    FIT_LIKELY, /* it enters the right module, whose code is not at hand */
    FIT_YES,
};

/* What is known about one pc. Some of it is worked out on first use, but none of it depends on a
 * stack, and none changes afterwards. */
struct site {
    uint64_t pc;
    uint64_t address; /* inside the instruction that the frame stands at */
    uint8_t mode;     /* of its code */
    enum site_kind kind;
    struct module *module;
    const struct trampoline *trampoline;
    uint8_t trampoline_popped; /* what the trampoline has taken off the stack before this pc */
    enum landing landing;
    struct branch_target call;           /* if it LANDS_AFTER_CALL */
    const struct guide_rule *guide_rule; /* or NULL */

    /* Filled by site_row. */
    bool has_looked_for_row;
    bool is_outermost;
    bool is_planted;      /* a function's start, which makecontext made a return address */
    bool row_is_doubtful; /* it rests on function bounds that may be wrong */
    const struct cfi_row *row;
    const struct cfi_row *body_row; /* the last resort: right unless in a prologue or epilogue */

    const struct place *place; /* filled when a frame is reported here */
    /* The latest answers about a callee, which seldom change. */
    const struct site *tail_calls_callee, *fit_callee;
    struct tail_calls tail_calls;
    enum fit fit;
};

/* A frame while it is being unwound. */
struct position {
    struct registers registers;
    struct site *site;
    uint64_t sp;          /* a lower bound, if the register is not known */
    uint64_t record_hint; /* what the frame pointer may be, if it is not known */
    enum frame_trust trust;
    bool is_trampoline;
    bool stands_at_call; /* its call failed, so its variables are those of the call instruction */
    struct register_origin signal; /* the kernel's frame, for a trampoline */
};

/* What holds for the walk of one thread, and is forgotten before the next. */
struct thread_walk {
    const struct core_thread *thread;
    uint64_t thread_pointer; /* or 0 */
    int64_t effort;          /* what may still be spent on searching */
    struct map inferences;   /* of inference.c */
    unsigned believed_links; /* of the frame chain, from the one at `next_head` on */
    uint64_t next_head;
    struct guided_walk guided;
};

struct unwinder {
    const struct core *core;
    const struct arch *arch;
    const struct memory *memory;
    struct debug_info *debug;
    struct arena *arena;
    struct unwind_trace trace;
    const struct unwind_guide *guide; /* or NULL */
    void *guide_context;
    uint64_t float_slots;            /* a bit for each */
    uint64_t initial_sp;             /* the main thread's at the program's start, or 0 */
    const struct cfi_row *entry_row; /* holds at any function's first instruction */

    struct map sites[SITE_KINDS];
    struct map routines, analyses, reaches, rivals; /* of routine.c and call_fit.c */

    struct thread_walk walk;
    unsigned probe_depth;
    int64_t shared_effort;
    size_t frames_left;
    ARRAY(struct frame) frames;
};

/* Searching is paid for in units of about one word of stack, and stops when they run out. */
enum { EFFORT_WORD = 1, EFFORT_STEP = 8, EFFORT_ANALYSIS = 2048 };

static inline bool unwinder_spend(struct unwinder *unwinder, int64_t effort)
{
    unwinder->walk.effort -= effort;
    return unwinder->walk.effort >= 0;
}

static inline uint64_t position_code_address(const struct unwinder *unwinder,
                                             const struct position *position, uint64_t value)
{
    return arch_code_address(unwinder->arch, position->registers.origin.notes, value);
}

/* The same with its mode bit, as site_at takes it. */
static inline uint64_t position_code_pointer(const struct unwinder *unwinder,
                                             const struct position *position, uint64_t value)
{
    return position_code_address(unwinder, position, value) | (value & unwinder->arch->mode_bit);
}
