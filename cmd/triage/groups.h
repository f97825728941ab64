/* Crashes grouped by signature, and the two ways to print that. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "cmd/triage/sighting.h"

struct build {
    const char *executable, *build_id; /* either may be NULL */
    size_t count;
};

struct group {
    struct kin kin; /* of its best-symbolized crashes; `bug` is the group's signature */
    const char *example, *summary, *cause; /* of the latest of those */
    int64_t first_seen, last_seen, example_time;
    ARRAY(const char *) members;
    struct map members_by_identity; /* each one's index, plus 1 */
    ARRAY(struct build *) builds;
    struct map builds_by_key;
};

/* Start it with the arena, and zeros for the rest. */
struct groups {
    struct arena *arena;
    ARRAY(struct group *) list;
    struct map by_kin;
    size_t crash_count;
};

/* Copies what it keeps. Copies of one crash count once, under the last of their names. The result
 * does not depend on the order of the calls. */
void groups_add(struct groups *groups, const struct sighting *sighting);
/* Joins the groups that are of one bug, and sorts them. The largest comes first; within a group,
 * members by name and the most affected build first. */
void groups_sort(struct groups *groups);

void groups_write_json(const struct groups *groups, struct output *out);
void groups_write_text(const struct groups *groups, bool color, struct output *out);
