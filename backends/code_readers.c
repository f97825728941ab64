#include "backends/code_readers.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static bool unknown_branch(const struct memory *memory, uint64_t address,
                           struct branch_target *target)
{
    return false;
}

static size_t unknown_exits(const struct memory *memory, const struct function_code *function,
                            struct branch_target *targets, size_t capacity)
{
    return 0;
}

static bool unknown_layout(const struct memory *memory, const struct function_code *function,
                           uint64_t pc, bool in_call, void *scratch, struct frame_layout *out)
{
    return false;
}

static bool unknown_effect(const struct memory *memory, const struct registers *registers,
                           struct instruction_effect *out)
{
    return false;
}

#define UNKNOWN                                                                                    \
    {                                                                                              \
        unknown_branch, unknown_branch, unknown_exits, unknown_layout, unknown_effect              \
    }
const struct code_reader x86_64_code_reader = UNKNOWN, aarch64_code_reader = UNKNOWN,
                         s390x_code_reader = UNKNOWN, s390_code_reader = UNKNOWN;
