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

static struct group *group_for(struct groups *groups, const char *signature)
{
    struct group *group = map_get_bytes(&groups->by_signature, signature, strlen(signature));
    if (group)
        return group;
    group = ARENA_NEW(groups->arena, struct group);
    if (!group || !ARRAY_PUSH(groups->arena, &groups->list, group) ||
        !map_put_bytes(&groups->by_signature, groups->arena, signature, strlen(signature), group))
        return NULL;
    keep(&group->signature, signature, groups->arena);
    return group;
}

static void count_build(struct group *group, const struct sighting *sighting, struct arena *arena)
{
    const char *key = sighting->build_id ? sighting->build_id : sighting->executable;
    if (!key)
        return;
    struct build *build = map_get_bytes(&group->builds_by_key, key, strlen(key));
    if (!build) {
        build = ARENA_NEW(arena, struct build);
        if (!build || !ARRAY_PUSH(arena, &group->builds, build) ||
            !map_put_bytes(&group->builds_by_key, arena, key, strlen(key), build))
            return;
        keep(&build->build_id, sighting->build_id, arena);
    }
    /* One build can run under several paths; any fixed choice among them will do. */
    if (!build->executable ||
        (sighting->executable && strcmp(sighting->executable, build->executable) < 0))
        keep(&build->executable, sighting->executable, arena);
    build->count++;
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
    struct group *group = group_for(groups, sighting->signature);
    const char *member = arena_strdup(groups->arena, sighting->member);
    if (!group || !member)
        return;
    if (add_member(group, member, sighting->identity, groups->arena)) {
        groups->crash_count++;
        count_build(group, sighting, groups->arena);
    }
    if (!group->example || sighting->time < group->first_seen)
        group->first_seen = sighting->time;
    if (!group->example || sighting->time > group->last_seen ||
        (sighting->time == group->last_seen && strverscmp(member, group->example) > 0)) {
        group->last_seen = sighting->time;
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
    return order ? order : strcmp(a->signature, b->signature);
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

void groups_sort(struct groups *groups)
{
    SORT(groups->list, compare_groups);
    for (size_t i = 0; i < groups->list.count; i++) {
        SORT(groups->list.items[i]->members, compare_members);
        SORT(groups->list.items[i]->builds, compare_builds);
    }
}
