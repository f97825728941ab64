#include "cmd/triage/groups.h"

#include <stdlib.h>

static const char *or_empty(const char *string)
{
    return string ? string : "";
}

/* Copies only what differs, since nearly every crash of a group says the same. */
static void keep(const char **kept, const char *string, struct arena *arena)
{
    if (strcmp(or_empty(*kept), or_empty(string)) != 0)
        *kept = string ? arena_strdup(arena, string) : NULL;
}

static const char *copy_of(const char *string, struct arena *arena)
{
    return string ? arena_strdup(arena, string) : NULL;
}

/* Until they are sorted, there is a group for each kin. */
static struct group *group_for(struct groups *groups, const struct kin *kin)
{
    struct arena *arena = groups->arena;
    char key[256];
    int size = snprintf(key, sizeof key, "%.32s %.32s %.32s %.128s %d %d", kin->signature,
                        or_empty(kin->previous), or_empty(kin->site), or_empty(kin->build_id),
                        kin->lacks, kin->has_lines);
    struct group *group = map_get_bytes(&groups->by_kin, key, size);
    if (group)
        return group;
    group = ARENA_NEW(arena, struct group);
    if (!group || !ARRAY_PUSH(arena, &groups->list, group) ||
        !map_put_bytes(&groups->by_kin, arena, key, size, group))
        return NULL;
    group->kin = *kin;
    const char **strings[] = {&group->kin.signature, &group->kin.previous,
                              &group->kin.site,      &group->kin.build_id,
                              &group->kin.kind,      &group->kin.variety,
                              &group->kin.frames,    &group->kin.possible_callee};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        *strings[i] = copy_of(*strings[i], arena);
    return arena->failed ? NULL : group;
}

static void count_build(struct group *group, const struct build *added, struct arena *arena)
{
    const char *key = added->build_id ? added->build_id : added->executable;
    if (!key)
        return;
    struct build *build = map_get_bytes(&group->builds_by_key, key, strlen(key));
    if (!build) {
        build = ARENA_NEW(arena, struct build);
        if (!build || !ARRAY_PUSH(arena, &group->builds, build) ||
            !map_put_bytes(&group->builds_by_key, arena, key, strlen(key), build))
            return;
        keep(&build->build_id, added->build_id, arena);
    }
    /* One build can run under several paths; any fixed choice among them will do. */
    if (!build->executable ||
        (added->executable && strcmp(added->executable, build->executable) < 0))
        keep(&build->executable, added->executable, arena);
    build->count += added->count;
}

/* False for a copy of a crash that the group has. */
static bool add_member(struct group *group, const char *member, const char *identity,
                       struct arena *arena)
{
    struct map *known = &group->members_by_identity;
    size_t number = identity ? (uintptr_t)map_get_bytes(known, identity, strlen(identity)) : 0;
    if (number && strverscmp(member, group->members.items[number - 1]) > 0)
        group->members.items[number - 1] = member;
    if (number || !ARRAY_PUSH(arena, &group->members, member))
        return false;
    if (identity)
        map_put_bytes(known, arena, identity, strlen(identity), (void *)group->members.count);
    return true;
}

void groups_add(struct groups *groups, const struct sighting *sighting)
{
    struct group *group = group_for(groups, &sighting->kin);
    const char *member = arena_strdup(groups->arena, sighting->member);
    if (!group || !member)
        return;
    if (add_member(group, member, sighting->identity, groups->arena)) {
        groups->crash_count++;
        count_build(group, &(struct build){sighting->executable, sighting->kin.build_id, 1},
                    groups->arena);
    }
    if (!group->example || sighting->time < group->first_seen)
        group->first_seen = sighting->time;
    if (!group->example || sighting->time > group->last_seen ||
        (sighting->time == group->last_seen && strverscmp(member, group->example) > 0)) {
        group->last_seen = group->example_time = sighting->time;
        group->example = member;
        keep(&group->summary, sighting->summary, groups->arena);
        keep(&group->cause, sighting->cause, groups->arena);
    }
}

static int larger_first(size_t left, size_t right)
{
    return (left < right) - (left > right);
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    int order = larger_first(a->members.count, b->members.count);
    return order ? order : strcmp(a->kin.bug, b->kin.bug);
}

static int compare_builds(const void *left, const void *right)
{
    const struct build *a = *(struct build *const *)left, *b = *(struct build *const *)right;
    int order = larger_first(a->count, b->count);
    order = order ? order : strcmp(or_empty(a->build_id), or_empty(b->build_id));
    return order ? order : strcmp(or_empty(a->executable), or_empty(b->executable));
}

static int compare_members(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

#define SORT(array, compare)                                                                       \
    ((array).count ? qsort((array).items, (array).count, sizeof *(array).items, compare) : (void)0)

/* `from` is no better symbolized than `group`. */
static void absorb(struct group *group, const struct group *from, struct arena *arena)
{
    if (!kin_is_better(&group->kin, &from->kin) &&
        (from->example_time > group->example_time ||
         (from->example_time == group->example_time &&
          strverscmp(from->example, group->example) > 0))) {
        group->example = from->example;
        group->example_time = from->example_time;
        group->summary = from->summary;
        group->cause = from->cause;
    }
    group->first_seen = MIN(group->first_seen, from->first_seen);
    group->last_seen = MAX(group->last_seen, from->last_seen);
    for (size_t i = 0; i < from->members.count; i++)
        (void)ARRAY_PUSH(arena, &group->members, from->members.items[i]);
    for (size_t i = 0; i < from->builds.count; i++)
        count_build(group, from->builds.items[i], arena);
}

static void join_kins(struct groups *groups)
{
    /* A group starts with its kin, so the list serves as one of kins. */
    kinship_resolve((struct kin **)groups->list.items, groups->list.count, groups->arena);
    struct map by_bug = {0};
    size_t kept = 0;
    for (size_t i = 0; i < groups->list.count; i++) {
        struct group *each = groups->list.items[i];
        struct group *first = map_get_bytes(&by_bug, each->kin.bug, strlen(each->kin.bug));
        if (first)
            absorb(first, each, groups->arena);
        else if (map_put_bytes(&by_bug, groups->arena, each->kin.bug, strlen(each->kin.bug), each))
            groups->list.items[kept++] = each;
    }
    groups->list.count = kept;
}

void groups_sort(struct groups *groups)
{
    join_kins(groups);
    SORT(groups->list, compare_groups);
    for (size_t i = 0; i < groups->list.count; i++) {
        SORT(groups->list.items[i]->members, compare_members);
        SORT(groups->list.items[i]->builds, compare_builds);
    }
}
