/* Binds the functions of code.h to each architecture. */
#include "backends/code.h"
#include "backends/descriptors.h"

#define DEFINE_CODE_READER(name)                                                                   \
    static bool name##_call_before(const struct memory *memory, uint64_t return_address,           \
                                   struct branch_target *target)                                   \
    {                                                                                              \
        return code_call_before(&name##_arch, memory, return_address, target);                     \
    }                                                                                              \
    static bool name##_stub_target(const struct memory *memory, uint64_t address,                  \
                                   struct branch_target *target)                                   \
    {                                                                                              \
        return code_stub_target(&name##_arch, memory, address, target);                            \
    }                                                                                              \
    static size_t name##_exits(const struct memory *memory, const struct function_code *function,  \
                               struct branch_target *targets, size_t capacity)                     \
    {                                                                                              \
        return code_exits(&name##_arch, memory, function, targets, capacity);                      \
    }                                                                                              \
    static bool name##_describe(const struct memory *memory, const struct registers *registers,    \
                                struct instruction_effect *out)                                    \
    {                                                                                              \
        return code_describe(&name##_arch, memory, registers, out);                                \
    }                                                                                              \
    const struct code_reader name##_code_reader = {name##_call_before, name##_stub_target,         \
                                                   name##_exits, name##_describe};

TARGETS(DEFINE_CODE_READER)
