/* libFuzzer records the operands of every comparison, to put them into later inputs. That takes a
 * third of the time of an analysis, which compares little but addresses and counters. So rules.mk
 * routes its hooks through these, and a target can turn them off. */
#include "tests/fuzz/fuzz.h"

bool fuzz_traces_comparisons = true;

#define GATE(hook, first_type, second_type)                                                        \
    void __real___sanitizer_cov_trace_##hook(first_type, second_type);                             \
    void __wrap___sanitizer_cov_trace_##hook(first_type, second_type);                             \
    __attribute__((no_sanitize("address", "undefined", "coverage"))) void                          \
        __wrap___sanitizer_cov_trace_##hook(first_type first, second_type second)                  \
    {                                                                                              \
        if (fuzz_traces_comparisons)                                                               \
            __attribute__((musttail)) return __real___sanitizer_cov_trace_##hook(first, second);   \
    }
#define GATES(size, type) GATE(cmp##size, type, type) GATE(const_cmp##size, type, type)

GATES(1, uint8_t)
GATES(2, uint16_t)
GATES(4, uint32_t)
GATES(8, uint64_t)
GATE(switch, uint64_t, const uint64_t *)
