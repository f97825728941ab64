/* The files behind triage's operands: folders are searched, and a store gives its reports. */
#pragma once

#include "base/warning.h"

struct triage_input {
    const char *path;
    bool was_named;
};

typedef ARRAY(struct triage_input) triage_inputs;

/* Adds the files in name order. What cannot be searched becomes a warning. */
void triage_inputs_add(triage_inputs *inputs, const char *operand, struct arena *arena,
                       struct warnings *warnings);
