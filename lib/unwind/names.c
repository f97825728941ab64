/* Apart from the unwinder, since the handler's collector uses these and must not link libdw. */
#include "unwind/stack.h"

const char *frame_trust_name(enum frame_trust trust)
{
    static const char *const names[] = {
        [TRUST_CONTEXT] = "context",
        [TRUST_CFI] = "cfi",
        [TRUST_SIGNAL_FRAME] = "signal_frame",
        [TRUST_BAD_CALL] = "bad_call",
        [TRUST_FRAME_POINTER] = "frame_pointer",
        [TRUST_PROLOGUE] = "prologue",
        [TRUST_SCAN] = "scan",
        [TRUST_INTERPRETER] = "interpreter",
    };
    return names[trust];
}

const char *stop_reason_name(enum stop_reason reason)
{
    static const char *const names[] = {
        [STOP_OUTERMOST] = "outermost",
        [STOP_MEMORY_MISSING] = "memory_missing",
        [STOP_NO_UNWIND_INFO] = "no_unwind_info",
        [STOP_BAD_RETURN_ADDRESS] = "bad_return_address",
        [STOP_LOOP] = "loop",
        [STOP_FRAME_LIMIT] = "frame_limit",
    };
    return names[reason];
}
