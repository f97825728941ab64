/* Running the straight code before an instruction once more, to learn what its registers held and
 * which memory that came from. */
#pragma once

#include "backends/code/instruction.h"

enum { REPLAY_LOADS = 4 };

struct replay {
    struct instruction instruction;
    struct registers registers; /* just before it */
    uint64_t as_at_entry;       /* registers that the function has not written, if that is sure */
    /* For each register, the addresses of the latest loads that it was worked out from. */
    struct loads {
        uint8_t count;
        uint64_t addresses[REPLAY_LOADS];
    } loads[REGISTER_SLOTS];
};

/* `address` is inside the instruction, and `known` are registers as they were just before it.
 * `scratch` is reset. */
bool code_replay(const struct arch *arch, const struct memory *memory,
                 const struct function_code *function, uint64_t address,
                 const struct registers *known, struct arena *scratch, struct replay *out);
