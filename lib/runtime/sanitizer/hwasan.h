/* HWASan gives each object a tag, which pointers to it carry in their top byte. So a pointer tells
 * which object it was made from, even after it has left that object or outlived it. */
#pragma once

#include "process/location/regions.h"

enum { HWASAN_TAG_SHIFT = 56, HWASAN_GRANULE = 16 };
/* There are only 256 tags, so a match further away than this may well be chance. */
enum { HWASAN_REACH = 4096 };

/* Relates an address to the variable or global that has `tag`. False if none is found. */
bool hwasan_locate(struct postmortem *postmortem, uint64_t address, uint8_t tag,
                   struct location *out);

struct tagged_local {
    struct extent object;
    const char *function;
    struct live_frame live; /* its frame is NULL if the call has returned */
};

/* Searches the history of frames that clang's code keeps for each thread. */
bool hwasan_search_history(struct postmortem *postmortem, struct module *runtime, uint64_t address,
                           uint8_t tag, struct tagged_local *out);
