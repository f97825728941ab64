/* What the assembly code of Go's runtime keeps in its frames where it changes between Go and C.
 * Offsets count from the frame's stack pointer. */
#pragma once

#include <stdint.h>

struct go_abi {
    /* runtime.asmcgocall's way back from the thread's stack: the goroutine that it left, and how
     * far under that stack's top. With no goroutine, the second word is the stack pointer itself.
     * The newest layout comes first. */
    struct go_call_to_c {
        uint8_t since_version; /* 22 for Go 1.22 */
        uint8_t goroutine, depth;
    } calls_to_c[2];
    /* Where runtime.cgocallback keeps the stack pointer of the next older callback. */
    uint8_t older_callback;
    /* crosscall2, which C calls, saves the registers that C expects to be preserved. A negative
     * offset counts from the CFA, and 0 ends the list. */
    struct go_saved_register {
        int8_t slot;
        int16_t offset;
    } saved_for_c[21];
    int16_t return_to_c;
    /* A signal handler may fake a call, as of runtime.sigpanic. With a link register, it first
     * saves that in a frame of this size. */
    uint8_t faked_frame_size;
};
