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
    uint64_t address;
    struct location location; /* of that address */
};

/* False unless a sanitizer was reporting an error in the crashed thread. */
bool sanitizer_examine(struct postmortem *postmortem, struct sanitizer_finding *out);

/* Describes an address in or beside the heap block that the sanitizer's report names. */
bool sanitizer_locate_block(struct postmortem *postmortem, uint64_t address, struct location *out);
