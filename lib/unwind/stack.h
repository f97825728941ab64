/* A thread's call stack: machine frames, each of which says how it was found. */
#pragma once

#include "dwarf/activation.h"

/* Inlined functions are the levels of a frame's place, not frames of their own. An interpreted
 * frame is a script's call, which a runtime has put between the machine frames. */
enum frame_kind { FRAME_NORMAL, FRAME_TAIL_CALL, FRAME_SIGNAL, FRAME_INTERPRETED, FRAME_JIT };

enum frame_trust {
    TRUST_CONTEXT,
    TRUST_CFI,
    TRUST_SIGNAL_FRAME,
    TRUST_BAD_CALL,
    TRUST_FRAME_POINTER,
    TRUST_PROLOGUE,
    TRUST_SCAN,
    TRUST_INTERPRETER,
};

enum stop_reason {
    STOP_OUTERMOST,
    STOP_MEMORY_MISSING,
    STOP_NO_UNWIND_INFO,
    STOP_BAD_RETURN_ADDRESS,
    STOP_LOOP,
    STOP_FRAME_LIMIT,
};

/* The words for these in reports and traces. They are part of the JSON contract. */
const char *frame_trust_name(enum frame_trust trust);
const char *stop_reason_name(enum stop_reason reason);

/* The frame after a FRAME_SIGNAL is the interrupted one; its register origin names the kernel's
 * signal frame. */
struct frame {
    struct activation at; /* an interpreted frame has no registers and no CFA */
    void *script;         /* its runtime's record of an interpreted frame; or NULL */
    uint32_t index;       /* in the report, of its first level: the levels before it count too */
    uint8_t kind;         /* enum frame_kind */
    uint8_t trust;        /* enum frame_trust */
    bool entered_by_next; /* whether the next frame is certain to be `at.caller` */
};

/* The report has an entry for each level of a frame. A trampoline is always one. */
static inline size_t frame_level_count(const struct frame *frame)
{
    return frame->kind == FRAME_SIGNAL ? 1 : frame->at.place->level_count;
}

struct stack {
    const struct core_thread *thread;
    const char *name;           /* the thread's, where a runtime or the handler knows it */
    bool holds_gil;             /* Python's global lock */
    uint32_t goroutine_number;  /* of the one that runs on it, counted from 1; or 0 */
    const struct frame *frames; /* innermost first; none if the registers are unreadable */
    size_t count;
    size_t level_count;  /* over all frames */
    size_t script_count; /* how many of them are interpreted */
    enum stop_reason stop_reason;
    uint64_t stop_address; /* the missing memory or the bad return address */
    /* The first return address that exact unwinding found to be no code, even where a scan then
     * went on past it. */
    struct {
        bool found;
        size_t frame; /* whose return address it was */
        uint64_t value;
    } smashed_return;
};

/* Gives the stack these frames, which must live as long as it, and numbers them. */
void stack_set_frames(struct stack *stack, struct frame *frames, size_t count);

static inline bool stack_has_stop_address(const struct stack *stack)
{
    return stack->stop_reason == STOP_BAD_RETURN_ADDRESS ||
           (stack->stop_reason == STOP_MEMORY_MISSING && stack->stop_address);
}

/* Holds what is known about each pc. Lives in the debug info's arena; NULL when out of memory. */
struct unwinder *unwinder_create(const struct core *core, struct debug_info *debug);

/* Gets a line, printable and with no newline, for each frame and each candidate for its caller. */
struct unwind_trace {
    void (*write_line)(void *context, const char *line); /* NULL for no trace */
    void *context;
};
void unwinder_set_trace(struct unwinder *unwinder, struct unwind_trace trace);

/* The stack lives in that arena too. */
void unwinder_walk(struct unwinder *unwinder, const struct core_thread *thread, struct stack *out);
