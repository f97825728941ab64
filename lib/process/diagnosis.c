#include "process/diagnosis.h"

const char *cause_name(enum cause cause)
{
    static const char *const names[] = {
        [CAUSE_UNKNOWN] = "unknown",
        [CAUSE_NULL_DEREFERENCE] = "null_dereference",
        [CAUSE_INVALID_ADDRESS] = "invalid_address",
        [CAUSE_WRITE_TO_READ_ONLY] = "write_to_read_only",
        [CAUSE_BAD_CALL] = "bad_call",
        [CAUSE_STACK_OVERFLOW] = "stack_overflow",
        [CAUSE_STACK_CORRUPTION] = "stack_corruption",
        [CAUSE_HEAP_CORRUPTION] = "heap_corruption",
        [CAUSE_BUFFER_OVERFLOW] = "buffer_overflow",
        [CAUSE_ASSERTION_FAILED] = "assertion_failed",
        [CAUSE_UNCAUGHT_EXCEPTION] = "uncaught_exception",
        [CAUSE_PURE_VIRTUAL_CALL] = "pure_virtual_call",
        [CAUSE_PANIC] = "panic",
        [CAUSE_SANITIZER_REPORT] = "sanitizer_report",
        [CAUSE_ARITHMETIC] = "arithmetic",
        [CAUSE_ILLEGAL_INSTRUCTION] = "illegal_instruction",
        [CAUSE_BUS_ERROR] = "bus_error",
        [CAUSE_TRAP] = "trap",
        [CAUSE_ABORT] = "abort",
        [CAUSE_KILLED] = "killed",
        [CAUSE_SNAPSHOT] = "snapshot",
    };
    return names[cause];
}

const char *wait_kind_name(enum wait_kind kind)
{
    static const char *const names[] = {
        [WAIT_MUTEX] = "mutex",         [WAIT_RWLOCK] = "rwlock", [WAIT_CONDITION] = "condition",
        [WAIT_SEMAPHORE] = "semaphore", [WAIT_JOIN] = "join",     [WAIT_FUTEX] = "futex",
    };
    return names[kind];
}
