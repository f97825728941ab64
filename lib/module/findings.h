/* What was costly to find in a module's DWARF, kept in the cache for later runs.
 *
 * A finding is a list of numbers, filed under a topic and a key. It must follow from the module's
 * debug file and dwz file alone, and never from the core or from what was asked before: whether a
 * finding is recalled or found again must make no difference.
 *
 * Each topic of a module is one entry of the cache, in 64-bit words: the number of findings, a
 * directory sorted by key with the start and length of each, and then the lists. The entry is
 * mapped, so a run pays only for the findings that it recalls.
 */
#pragma once

#include "module/module.h"

/* Bytes of DWARF that take about as long to read as a small entry takes to write. */
enum { FINDINGS_WORTH_KEEPING = 256 << 10 };

struct topic {
    const char *name;
    uint64_t version; /* of the layout, and of the search: what another version kept is not used */
};

struct finding_key {
    struct module *module; /* NULL if this finding is not to be kept */
    const struct topic *topic;
    uint64_t number;
};

/* An item is a multiple of 8 bytes, and has the same layout on 32-bit hosts. */

/* The items, which are read-only and last as long as the module; or NULL. */
void *finding_recall(struct finding_key key, size_t item_size, size_t *count);
/* The same in the module set's arena, for a list that may grow. */
void *finding_recall_copy(struct finding_key key, size_t item_size, size_t *count);
/* The items are not copied, so they must stay until the set is destroyed or the key is noted again.
 * `cost` is the number of bytes of DWARF that were passed over to find them. */
void finding_note(struct finding_key key, const void *items, size_t item_size, size_t count,
                  uint64_t cost);

/* These fill an empty ARRAY, and say whether there was such a finding. */
#define FINDING_RECALL(key, array)                                                                 \
    ((array)->items = finding_recall(key, sizeof *(array)->items, &(array)->count))
#define FINDING_RECALL_COPY(key, array)                                                            \
    ((array)->items = finding_recall_copy(key, sizeof *(array)->items, &(array)->count),           \
     (array)->capacity = (array)->count)
#define FINDING_NOTE(key, array, cost)                                                             \
    finding_note(key, (array)->items, sizeof *(array)->items, (array)->count, cost)

/* Writes to the cache the topics that have gained enough for that to pay. Nothing can be recalled
 * or noted afterwards. module_set_destroy calls it. */
void findings_close(struct module_set *set);
