/* Crashes grouped into bugs, and the ways to print that. The result does not depend on the order in
 * which the crashes were read. */
#pragma once

#include "cmd/triage/collection.h"

enum { TIMELINE_STEPS = 48 };

/* What nearly all of a group's crashes have, and nearly none of the others that could have it. */
struct trait {
    const char *kind; /* "build", "library", "host" or "argument" */
    const char *name, *value;
    uint64_t count, others_with, others;
};

struct group {
    const struct kin *kin;      /* of its best-symbolized crashes; `bug` is the group's signature */
    const struct family *shown; /* whose example is the group's */
    uint64_t count, earlier_count;
    bool is_new;
    int64_t first_seen, last_seen;
    size_t rank;
    struct tally signatures, builds, software, hosts, doubts, baseline_groups;
    struct tally arguments; /* those of the example, by their hashes */
    ARRAY(struct trait) traits;
    uint32_t timeline[TIMELINE_STEPS];
};

struct member {
    const struct group *group;
    const struct triage_input *input;
    uint64_t line;
};

/* Start it with the first three members, and zeros for the rest. */
struct groups {
    struct collection *collection;
    bool compares; /* with a baseline, or with the crashes before some time */
    bool lists_members;

    ARRAY(struct group *)
    list; /* new bugs first, then the largest; none with only earlier crashes */
    uint64_t crash_count;
    size_t new_count;
    int64_t timeline_start, timeline_step;
    struct tally doubts, arguments;
    struct spool members; /* by the group's rank, then by name */
};

/* Joins what is of one bug, and counts. Copies of a crash count once, under the last of their
 * names. */
bool groups_make(struct groups *groups, struct error *error);
/* Its last step. */
void traits_find(struct groups *groups);

/* Such a crash is alone in its group, only because nothing is known of it. */
static inline bool group_lacks_stack(const struct group *group)
{
    return group->kin->lacks == LACKS_STACK;
}

static inline const char *example_text(const struct output *text)
{
    return text->size ? text->bytes : NULL;
}

void groups_write_json(struct groups *groups, struct output *out);
void groups_write_text(const struct groups *groups, bool color, struct output *out);
bool groups_write_html(const struct groups *groups, bool fold, struct output *out,
                       struct error *error);
