#include "cmd/triage/groups.h"

#include "cmd/handler/quantity.h"

#include <stdlib.h>

static void choose_timeline(struct groups *groups)
{
    static const int64_t round_steps[] = {1,    10,        MINUTE,    5L * MINUTE, 15L * MINUTE,
                                          HOUR, 3L * HOUR, 6L * HOUR, 12L * HOUR};
    const struct collection *crashes = groups->collection;
    /* Rounding the start down can cost a step. */
    uint64_t least =
        ((uint64_t)crashes->last_time - crashes->first_time) / (TIMELINE_STEPS - 1) + 1;
    int64_t step = (int64_t)roundup(least, DAY);
    for (size_t i = COUNT_OF(round_steps); i-- > 0 && (uint64_t)round_steps[i] >= least;)
        step = round_steps[i];
    groups->timeline_step = step;
    groups->timeline_start = crashes->first_time - (crashes->first_time % step + step) % step;
}

static void note_baseline(const struct groups *groups, struct group *group, const char *signature)
{
    const struct tally_entry *known =
        map_get(&groups->collection->baseline_groups, (uintptr_t)signature);
    if (known && !tally_of(&group->baseline_groups, known)) {
        tally_add(&group->baseline_groups, known, 1, groups->collection->arena);
        group->earlier_count += known->count;
    }
}

/* Families come with the best-symbolized first. */
static void join(struct groups *groups, struct group *group, struct family *family)
{
    const struct family *shown = group->shown;
    family->group = group;
    note_baseline(groups, group, family->kin.signature);
    note_baseline(groups, group, family->kin.previous);
    if (family->example.input && (!shown || (!kin_is_better(&shown->kin, &family->kin) &&
                                             example_is_later(&family->example, &shown->example))))
        group->shown = family;
}

static void join_families(struct groups *groups)
{
    struct collection *crashes = groups->collection;
    struct arena *arena = crashes->arena;
    struct map by_bug = {0};
    kinship_resolve(crashes->kins.items, crashes->kins.count, arena);
    for (size_t i = 0; i < crashes->kins.count; i++) {
        struct kin *kin = crashes->kins.items[i];
        struct group *group = map_get_bytes(&by_bug, kin->bug, strlen(kin->bug));
        if (!group && (!(group = ARENA_NEW(arena, struct group)) ||
                       !ARRAY_PUSH(arena, &groups->list, group) ||
                       !map_put_bytes(&by_bug, arena, kin->bug, strlen(kin->bug), group)))
            return;
        group->kin = group->kin ? group->kin : kin;
        join(groups, group, (struct family *)kin);
    }
}

/* Values may all differ, so only those that an example has are counted. */
static void choose_arguments(struct groups *groups, struct group *group)
{
    FOR_EACH_LINE (line, group->shown ? example_text(&group->shown->example.arguments) : NULL) {
        const void *hash = argument_key(argument_hash(line));
        tally_add(&group->arguments, hash, 0, groups->collection->arena);
        tally_add(&groups->arguments, hash, 0, groups->collection->arena);
    }
}

static void count_arguments(struct tally *chosen, const struct crash_record *crash)
{
    for (size_t i = 0; i < SIGHTING_ARGUMENT_LIMIT && crash->arguments[i]; i++) {
        struct tally_entry *entry = map_get(&chosen->by_thing, crash->arguments[i]);
        size_t first = 0; /* a recursion can have one value in several frames */
        while (crash->arguments[first] != crash->arguments[i])
            first++;
        if (entry && first == i)
            entry->count++;
    }
}

static void count_crash(struct groups *groups, const struct crash_record *crash)
{
    struct arena *arena = groups->collection->arena;
    struct group *group = crash->family->group;
    group->earlier_count += crash->is_earlier;
    if (crash->is_earlier)
        return;
    group->first_seen = group->count ? MIN(group->first_seen, crash->time) : crash->time;
    group->last_seen = group->count ? MAX(group->last_seen, crash->time) : crash->time;
    group->count++;
    groups->crash_count++;
    group->timeline[(crash->time - groups->timeline_start) / groups->timeline_step]++;
    tally_add(&group->signatures, crash->family->kin.signature, 1, arena);
    tally_add(&group->software, crash->software, 1, arena);
    tally_add(&group->hosts, crash->host, 1, arena);
    tally_add(&group->doubts, crash->doubted, 1, arena);
    tally_add(&groups->doubts, crash->doubted, 1, arena);
    count_arguments(&group->arguments, crash);
    count_arguments(&groups->arguments, crash);
    if (groups->lists_members)
        spool_add(&groups->members, &(struct member){group, crash->input, crash->line});
}

static void count_crashes(struct groups *groups)
{
    struct spool *crashes = &groups->collection->crashes;
    uint64_t last_identity = 0;
    const struct family *last_family = NULL;
    spool_sort(crashes);
    for (const struct crash_record *crash; (crash = spool_next(crashes));) {
        if (!crash->identity || crash->identity != last_identity || crash->family != last_family)
            count_crash(groups, crash);
        last_identity = crash->identity;
        last_family = crash->family;
    }
}

static int compare_builds(const void *left, const void *right)
{
    const struct build *a = left, *b = right;
    int order = strcmp(a->build_id ? a->build_id : "", b->build_id ? b->build_id : "");
    return order ? order : tally_compare_strings(a->executable, b->executable);
}

static int compare_doubts(const void *left, const void *right)
{
    const struct doubted *a = left, *b = right;
    int order = ORDER(a->doubt, b->doubt);
    order = order ? order : tally_compare_strings(a->module, b->module);
    return order ? order : tally_compare_strings(a->build_id, b->build_id);
}

/* One build can run under several paths. It is listed once, under the first of them. */
static void count_builds(struct group *group, struct arena *arena)
{
    struct map first_of = {0};
    for (size_t i = 0; i < group->software.list.count; i++) {
        const struct tally_entry *entry = group->software.list.items[i];
        const struct build *build = ((const struct software *)entry->thing)->build;
        uintptr_t key = (uintptr_t)(build->build_id ? build->build_id : build->executable);
        struct build *listed = map_get(&first_of, key);
        if (!listed && (!key || !(listed = ARENA_NEW(arena, struct build)) ||
                        !map_put(&first_of, arena, key, listed)))
            continue;
        if (!listed->executable ||
            (build->executable && strcmp(build->executable, listed->executable) < 0))
            *listed = *build;
        tally_add(&group->builds, listed, entry->count, arena);
    }
}

static int compare_groups(const void *left, const void *right)
{
    const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;
    int order = b->is_new - a->is_new;
    order = order ? order : ORDER(b->count, a->count);
    return order ? order : strcmp(a->kin->bug, b->kin->bug);
}

static void rank(struct groups *groups)
{
    size_t kept = 0;
    for (size_t i = 0; i < groups->list.count; i++) {
        struct group *group = groups->list.items[i];
        if (!group->count)
            continue;
        groups->list.items[kept++] = group;
        group->is_new = groups->compares && !group->earlier_count && !group_lacks_stack(group);
        groups->new_count += group->is_new;
        count_builds(group, groups->collection->arena);
        tally_sort(&group->builds, compare_builds);
        tally_sort(&group->signatures, tally_compare_strings);
        tally_sort(&group->hosts, tally_compare_strings);
        tally_sort(&group->doubts, compare_doubts);
    }
    groups->list.count = kept;
    if (kept)
        qsort(groups->list.items, kept, sizeof(struct group *), compare_groups);
    for (size_t i = 0; i < kept; i++)
        groups->list.items[i]->rank = i;
    tally_sort(&groups->doubts, compare_doubts);
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    int order = ORDER(a->group->rank, b->group->rank);
    return order ? order : triage_member_compare(a->input, a->line, b->input, b->line);
}

bool groups_make(struct groups *groups, struct error *error)
{
    struct arena *arena = groups->collection->arena;
    groups->members =
        (struct spool){.arena = arena, sizeof(struct member), .compare = compare_members};
    choose_timeline(groups);
    join_families(groups);
    for (size_t i = 0; i < groups->list.count; i++)
        choose_arguments(groups, groups->list.items[i]);
    if (arena->failed)
        return error_set_no_memory(error);
    count_crashes(groups);
    rank(groups);
    spool_sort(&groups->members);
    traits_find(groups);
    return spool_close(&groups->collection->crashes, error) &&
           (!groups->members.failure || spool_close(&groups->members, error)) &&
           (!arena->failed || error_set_no_memory(error));
}
