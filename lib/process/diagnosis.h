/* Why the process died. Every finding rests on evidence in the core; without it, it is left out. */
#pragma once

#include "process/culprit.h"
#include "process/heap.h"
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

enum wait_kind {
    WAIT_NONE,
    WAIT_MUTEX,
    WAIT_RWLOCK,
    WAIT_CONDITION,
    WAIT_SEMAPHORE,
    WAIT_JOIN,
    WAIT_FUTEX,
};

/* As in waits_for.kind; NULL for WAIT_NONE. */
const char *wait_kind_name(enum wait_kind kind);

struct thread_wait {
    int32_t tid;
    enum wait_kind kind;
    uint64_t address; /* of the object; 0 if only `futex` is known */
    uint64_t futex;   /* the word inside it that the thread sleeps on; or 0 */
    const char *name; /* or NULL */
    int32_t held_by;  /* the holder, or the thread being joined; 0 if unknown */
    bool has_timeout;
};

static inline bool wait_is_for_held_lock(const struct thread_wait *wait)
{
    return wait->held_by && wait->kind != WAIT_JOIN;
}

struct wait_list {
    const struct thread_wait *const *items;
    size_t count;
};

/* Why a process that did not crash was making no progress. */
struct hang {
    const struct wait_list *cycle; /* a deadlock; or NULL */
    /* Otherwise the threads that are stuck behind the most wanted lock, which the first waits for
     * directly. Empty if no lock is to blame. */
    struct wait_list waiters;
    const struct stack *holder; /* NULL if it has exited, or is in another process */
};

/* What a signature was made without. Each is worse than the one before. */
enum signature_lack { LACKS_NOTHING, LACKS_FRAMES, LACKS_NAMES, LACKS_STACK };

enum { SIGNATURE_SIZE = 17 };

struct signature {
    unsigned version;
    char hash[SIGNATURE_SIZE];
    /* What went into it. The variety may be NULL, and the newest function comes first. */
    const char *kind, *variety;
    const char *const *frames;
    size_t frame_count;
    enum signature_lack lacks;
    const char *possible_callee; /* an inlined function that may be missing before the first */
    char site[SIGNATURE_SIZE];   /* the same for the same machine code, with or without symbols */
};

struct diagnosis {
    enum cause cause;
    const char *summary; /* one line */
    const char *title;   /* the same without the culprit; NULL if that is no different */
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
    uint32_t script_frame;    /* the index of the script's line behind it; 0 if there is none */
    struct location location; /* of the bad address; its region is NULL if none */
    struct sanitizer_finding sanitizer; /* its tool is NULL if none */
    struct heap_finding heap;
    struct faulting_instruction instruction;
    struct culprit culprit;
    uint32_t machinery_end; /* the frames before this index only raised or handled the crash */
    /* Where a reader should start: the blamed frame or, in a hang, the frame of a lock's holder. */
    const struct stack *lead_stack;
    uint32_t lead_frame;
    struct {
        uint64_t address, type_info;
    } thrown;         /* the uncaught exception, if its class is the program's; otherwise zeros */
    int error_number; /* the crashed thread's errno; 0 if unknown */
    struct signature signature, previous_signature;
    const struct thread_wait *waits; /* one for each thread */
    const struct hang *hang;         /* or NULL */
    const struct wait_list *deadlocks;
    size_t deadlock_count;
};
