/* Why the unwinder takes or rejects each candidate for a caller, and the trace that tells it. */
#pragma once

#include "unwind/unwinder.h"

enum decision {
    DECISION_REJECTED,
    DECISION_DOUBTED, /* not reported, though it may be the true caller */
    DECISION_HELD,    /* reported unless a better one turns up */
    DECISION_TAKEN,
};

/* clang-format off */
#define UNWIND_REASONS(each) \
    each(RULE_APPLIES, TAKEN, "the rule for this pc gives a return address in code") \
    each(KERNEL_SAVED_IT, TAKEN, "the kernel's signal frame holds it") \
    each(LEFT_BY_A_CALL, TAKEN, "the pc is no code, and a call left this return address") \
    each(CALL_LEADS_HERE, TAKEN, "the call before it leads to this frame's function") \
    each(CALL_ENTERS_MODULE, TAKEN, "the call before it enters this frame's missing module") \
    each(UNWINDS_TO_START, TAKEN, "unwinding from it reaches main or the start, or runs on and on") \
    each(BEARS_OUT_HELD, TAKEN, "it is live, so the held candidate stands in its place") \
    each(SIGNAL_FRAME_FOLLOWS, TAKEN, "it is a trampoline, and unwinding from it ends well") \
    each(SIGNAL_FRAME_ADJOINS, TAKEN, "the return address is lost, but a signal frame begins there") \
    each(START_CONFIRMED, TAKEN, "analysis from its call's target finds this very return address") \
    each(START_GUESSED, TAKEN, "the nearest prologue or return gives it, and a call precedes it") \
    each(NEXT_IN_CHAIN, HELD, "the frame chain gives it, but may have skipped a frame") \
    each(STUCK_WHERE_LIVE, HELD, "unwinding from it gets stuck, but only where live frames would") \
    each(CALLED_BY_OLDER_FRAME, HELD, "an older return address follows a call to its function") \
    each(BYPASSES_MAIN, HELD, "it reaches the start without main, as dead start-up frames do") \
    each(CODE_MISSING, DOUBTED, "its code is not at hand, so no call can be seen before it") \
    each(MAY_BE_LEFT_OVER, DOUBTED, "it may be a function pointer, or left by an earlier call") \
    each(FRAME_STRETCHED, DOUBTED, "its frame varies in size, and would fit any indirect call") \
    each(FINISHED_CALL, DOUBTED, "it is probably what remains of a call that has returned") \
    each(PC_WAS_POPPED, REJECTED, "the pc came off the stack, so the link register is stale") \
    each(MAY_BE_STALE, DOUBTED, "the function may not have stored its return address there") \
    each(UNPROVEN, DOUBTED, "unwinding from it gets stuck too early to show that it is live") \
    each(NO_RULE, REJECTED, "no unwind table or analysis of the code covers this pc") \
    each(RULE_IN_DOUBT, REJECTED, "the rule is a guess, and no call precedes its return address") \
    each(NO_CALLER, REJECTED, "the program or the thread starts here") \
    each(BASE_LOST, REJECTED, "the register that the rule counts from is lost or garbage") \
    each(MEMORY_MISSING, REJECTED, "the core lacks the memory that holds the return address") \
    each(NOT_CODE, REJECTED, "the return address is no code") \
    each(SAME_FRAME, REJECTED, "it is this very frame again") \
    each(FOLLOWS_NO_CALL, REJECTED, "no call precedes it") \
    each(OUT_OF_PLACE, REJECTED, "the words around it are not those of a live frame") \
    each(CALL_LEADS_ELSEWHERE, REJECTED, "the call before it cannot lead to this frame") \
    each(OWN_CALL, REJECTED, "this frame's own call left it") \
    each(START_UNCONFIRMED, REJECTED, "analysis from its call's target does not find it") \
    each(CHAIN_BREAKS, REJECTED, "the frame chain ends before it reaches any code that is at hand") \
    each(OLDER_RETURN_BAD, REJECTED, "unwinding from it meets a bad return address") \
    each(OLDER_CALL_ELSEWHERE, REJECTED, "unwinding from it meets a call that leads elsewhere") \
    each(MISSES_CHAIN, REJECTED, "unwinding from it disagrees with the frame chain") \
    each(WORSE_THAN_HELD, REJECTED, "it has no more proof than the held candidate") \
    each(NEEDS_PROOF, REJECTED, "the stack may end here, and nothing proves that it goes on") \
    each(EFFORT_SPENT, REJECTED, "this thread has used up its allowance for searching")
/* clang-format on */

#define AS_REASON(name, decision, text) REASON_##name,
enum reason { UNWIND_REASONS(AS_REASON) };

#define AS_DECISION(name, decision, text) DECISION_##decision,
static inline enum decision reason_decision(enum reason reason)
{
    static const enum decision DECISIONS[] = {UNWIND_REASONS(AS_DECISION)};
    return DECISIONS[reason];
}

void trace_write_candidate(struct unwinder *unwinder, const char *method, uint64_t slot,
                           uint64_t pc, enum reason reason);

/* `slot` is where on the stack the candidate `pc` was found. Either may be 0. Returns whether the
 * candidate is taken. What happens inside a probe is left out. */
static inline bool trace_candidate(struct unwinder *unwinder, const char *method, uint64_t slot,
                                   uint64_t pc, enum reason reason)
{
    if (unwinder->trace.write_line && !unwinder->probe_depth)
        trace_write_candidate(unwinder, method, slot, pc, reason);
    return reason_decision(reason) == DECISION_TAKEN;
}

/* These two need a trace to be set. */
void trace_frame(struct unwinder *unwinder, const struct stack *stack,
                 const struct position *position);
void trace_end(struct unwinder *unwinder, const struct stack *stack);
