/* Reading the report that a sanitizer printed. */
#pragma once

#include "analysis/location/object.h"
#include "analysis/sanitizer.h"

/* The heap block that a report names. Its size is 0 if there is none. */
struct reported_block {
    struct memory_object object;
    bool freed;
};

/* Fills in all but the location from the last error in `text`. False if there is none. */
bool sanitizer_parse_report(const char *text, struct arena *arena, struct sanitizer_finding *out,
                            struct reported_block *block);
