/* Why the process died. Every finding rests on evidence in the core; without it, it is left out. */
#pragma once

#include "process/location.h"

enum cause {
    CAUSE_UNKNOWN,
    CAUSE_NULL_DEREFERENCE,
    CAUSE_INVALID_ADDRESS,
    CAUSE_WRITE_TO_READ_ONLY,
    CAUSE_BAD_CALL,
    CAUSE_STACK_OVERFLOW,
    CAUSE_STACK_CORRUPTION,
    CAUSE_HEAP_CORRUPTION,
    CAUSE_BUFFER_OVERFLOW,
    CAUSE_ASSERTION_FAILED,
    CAUSE_UNCAUGHT_EXCEPTION,
    CAUSE_PURE_VIRTUAL_CALL,
    CAUSE_PANIC,
    CAUSE_SANITIZER_REPORT,
    CAUSE_ARITHMETIC,
    CAUSE_ILLEGAL_INSTRUCTION,
    CAUSE_BUS_ERROR,
    CAUSE_TRAP,
    CAUSE_ABORT,
    CAUSE_KILLED,
    CAUSE_SNAPSHOT,
};

/* As in crash.cause. */
const char *cause_name(enum cause cause);

/* What a sanitizer had found when it ended the process. */
struct sanitizer_finding {
    const char *tool;     /* "AddressSanitizer" */
    const char *kind;     /* "stack-buffer-overflow"; any of these strings may be NULL */
    const char *headline; /* one line */
    const char *report;   /* the runtime's whole text */
    enum access_kind access;
    uint64_t access_size; /* 0 if unknown */
    bool has_address;
    uint64_t address;         /* with its tag, if the pointer had one */
    uint64_t first_bad_byte;  /* of the access that starts there */
    struct location location; /* of that byte */
    uint64_t pc;              /* of the access; 0 if unknown */
    size_t dying_frame;       /* the runtime's frame that ended the process */
    const char *leaker;       /* the program's function that allocated the largest leak */
};

struct lock_wait {
    int32_t tid, held_by;
    uint64_t lock;
    const char *lock_name; /* or NULL */
    bool has_timeout;
};

struct lock_wait_list {
    const struct lock_wait *items;
    size_t count;
};

struct signature {
    unsigned version;
    char hash[17];
    const char *const *frames; /* what went into it, innermost first */
    size_t frame_count;
};

struct diagnosis {
    enum cause cause;
    const char *summary; /* one line */
    const char *message; /* the program's last words, or NULL */
    /* The signal that ended the process. Its address is the true one where the kernel reported 0
     * for a non-canonical address, and absent if that cannot be told. */
    struct signal_info signal;
    bool has_original;
    struct signal_info original; /* the fault behind a handler that aborted or re-raised */
    enum access_kind access;
    /* The report index of the crashed thread's frame to look at first: the faulting one, or the
     * newest of the program's own that is older than any handler, abort or sanitizer machinery. */
    uint32_t blamed_frame;
    struct location location;           /* of the bad address; its region is NULL if none */
    struct sanitizer_finding sanitizer; /* its tool is NULL if none */
    struct signature signature;
    struct lock_wait_list lock_waits; /* every thread that waits for a mutex with a known holder */
    const struct lock_wait_list *deadlocks;
    size_t deadlock_count;
};
