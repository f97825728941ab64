/* What a sanitizer's runtime had found when it ended the process. */
#pragma once

#include "analysis/location.h"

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

/* False unless a sanitizer was reporting an error in the crashed thread. */
bool sanitizer_examine(struct postmortem *postmortem, struct sanitizer_finding *out);

/* How many of the stack's innermost frames only report a sanitizer's error. They came after it, and
 * lie over whatever the program had left below its own frames. */
size_t sanitizer_frame_count(struct postmortem *postmortem, const struct stack *stack);

/* Describes an address in or beside the heap block that the sanitizer's report names. */
bool sanitizer_locate_block(struct postmortem *postmortem, uint64_t address, struct location *out);
