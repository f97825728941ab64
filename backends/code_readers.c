/* Binds the shared analyses to each instruction set. */
#include "backends/code_readers.h"

#include "backends/code/branches.h"
#include "backends/code/effect.h"
#include "backends/code/prologue.h"

#define DEFINE_CODE_READER(name)                                                                   \
    static bool name##_call_before(const struct memory *memory, uint64_t return_address,           \
                                   struct branch_target *target)                                   \
    {                                                                                              \
        return branches_call_before(&name##_instructions, memory, return_address, target);         \
    }                                                                                              \
    static bool name##_stub_target(const struct memory *memory, uint64_t address,                  \
                                   struct branch_target *target)                                   \
    {                                                                                              \
        return branches_stub_target(&name##_instructions, memory, address, target);                \
    }                                                                                              \
    static size_t name##_exits(const struct memory *memory, const struct function_code *function,  \
                               struct branch_target *targets, size_t capacity)                     \
    {                                                                                              \
        return branches_exits(&name##_instructions, memory, function, targets, capacity);          \
    }                                                                                              \
    static bool name##_frame_layout(const struct memory *memory,                                   \
                                    const struct function_code *function, uint64_t pc,             \
                                    bool in_call, void *scratch, struct frame_layout *out)         \
    {                                                                                              \
        return prologue_frame_layout(&name##_instructions, memory, function, pc, in_call, scratch, \
                                     out);                                                         \
    }                                                                                              \
    static bool name##_describe(const struct memory *memory, const struct registers *registers,    \
                                struct instruction_effect *out)                                    \
    {                                                                                              \
        return effect_describe(&name##_instructions, memory, registers, out);                      \
    }                                                                                              \
    const struct code_reader name##_code_reader = {                                                \
        .call_before = name##_call_before,                                                         \
        .stub_target = name##_stub_target,                                                         \
        .exits = name##_exits,                                                                     \
        .frame_layout = name##_frame_layout,                                                       \
        .describe = name##_describe,                                                               \
    }

DEFINE_CODE_READER(x86_64);
DEFINE_CODE_READER(aarch64);
DEFINE_CODE_READER(s390x);
DEFINE_CODE_READER(s390);
