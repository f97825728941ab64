/* The files behind triage's operands: folders are searched, and a store gives its reports. */
#pragma once

#include "base/warning.h"

struct triage_input {
    const char *path;
    bool was_named; /* by the user, rather than found in a folder */
    bool is_stream; /* standard input */
    bool is_baseline;
};

typedef ARRAY(struct triage_input) triage_inputs;

/* Adds the files in name order. What cannot be searched becomes a warning. */
void triage_inputs_add(triage_inputs *inputs, const char *operand, struct arena *arena,
                       struct warnings *warnings);

/* "FILE", or "FILE:LINE" for a report that does not start its file. Never NULL. */
const char *triage_member_name(const struct triage_input *input, uint64_t line,
                               struct arena *arena);
int triage_member_compare(const struct triage_input *input, uint64_t line,
                          const struct triage_input *other, uint64_t other_line);
