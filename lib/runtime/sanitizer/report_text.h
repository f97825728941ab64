/* Reading the report that a sanitizer printed. */
#pragma once

#include "process/location/extent.h"
#include "runtime/sanitizer/ending.h"

/* The heap block that a report names. Its size is 0 if there is none. */
struct reported_block {
    struct extent object;
    bool freed;
};

/* Fills in all but the location from the last error in `text`. False if there is none. */
bool sanitizer_parse_report(const char *text, struct arena *arena, struct sanitizer_finding *out,
                            struct reported_block *block);

/* The same from the core, if a sanitizer was ending the process and its text is there. */
bool sanitizer_read_report(struct postmortem *postmortem, struct sanitizer_finding *out,
                           struct reported_block *block);

/* The pc in the next line of a stack trace, moving `text` past it. False at the end of a trace. */
bool sanitizer_next_frame(const char **text, uint64_t *pc);

/* HWASan's tags of the granules from `start` on. */
struct tag_map {
    uint64_t start;
    size_t count;
    uint8_t tags[512];
};

/* `marked` is the address whose granule the report puts in brackets. */
bool sanitizer_parse_tags(const char *report, uint64_t marked, struct tag_map *out);
