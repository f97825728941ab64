/* What sets a group apart. A value is held against the crashes that could have had it: a build
 * against others of its program, a library against others that loaded some version of it. */
#include "base/text.h"
#include "cmd/triage/groups.h"

#include <stdlib.h>

enum { NEARLY = 10, MOST_OF_A_KIND = 4 }; /* nearly all is all but one in NEARLY */

struct feature {
    const char *kind, *name, *value;
    const void *topic; /* the same for all values that one could have instead */
};

struct census {
    struct arena *arena;
    struct map strings, features, by_software;
    struct tally values, topics; /* over all groups */
};

typedef ARRAY(const struct feature *) feature_list;

static const struct feature *feature_of(struct census *census, const char *kind, const char *topic,
                                        const char *name, const char *value)
{
    struct arena *arena = census->arena;
    struct feature feature = {kind, intern_string(&census->strings, name, arena),
                              intern_string(&census->strings, value, arena),
                              intern_string(&census->strings, topic, arena)};
    return intern(&census->features, &feature, sizeof feature, arena);
}

/* "libssl.so.3" and "libssl-1.1.so" are versions of "libssl". */
static size_t stem_length(const char *name)
{
    size_t length = 0;
    while (name[length] && name[length] != '.' &&
           !(name[length] == '-' && strspn(name + length + 1, "0123456789")))
        length++;
    return length;
}

static void add_feature(struct census *census, feature_list *list, const struct feature *feature)
{
    if (feature)
        (void)ARRAY_PUSH(census->arena, list, feature);
}

static const feature_list *features_of(struct census *census, const struct software *software)
{
    struct arena *arena = census->arena;
    feature_list *list = map_get(&census->by_software, (uintptr_t)software);
    if (list || !(list = ARENA_NEW(arena, feature_list)) ||
        !map_put(&census->by_software, arena, (uintptr_t)software, list))
        return list;
    const struct build *build = software->build;
    struct arena scratch = {0};
    struct map stems = {0};
    if (build->executable && build->build_id) {
        const char *name = text_file_name(build->executable);
        add_feature(census, list,
                    feature_of(census, "build", arena_printf(&scratch, "program %s", name), name,
                               build->build_id));
    }
    FOR_EACH_LINE (line, software->libraries) {
        size_t id_length = strcspn(line, " ");
        const char *name =
            arena_copy(&scratch, line + id_length + 1, strcspn(line, "\n") - id_length - 1);
        const char *stem =
            name ? arena_printf(&scratch, "library %.*s", (int)stem_length(name), name) : NULL;
        if (stem && !map_get_bytes(&stems, stem, strlen(stem)) &&
            map_put_bytes(&stems, &scratch, stem, strlen(stem), list))
            add_feature(
                census, list,
                feature_of(census, "library", stem, name, arena_copy(&scratch, line, id_length)));
    }
    arena->failed |= scratch.failed;
    arena_destroy(&scratch);
    return list;
}

static void count_feature(const struct feature *feature, uint64_t count, struct tally *values,
                          struct tally *topics, struct arena *arena)
{
    tally_add(values, feature, count, arena);
    tally_add(topics, feature ? feature->topic : NULL, count, arena);
}

static void count_group(struct census *census, const struct group *group, struct tally *values,
                        struct tally *topics, struct arena *arena)
{
    for (size_t i = 0; i < group->software.list.count; i++) {
        const struct tally_entry *entry = group->software.list.items[i];
        const feature_list *list = features_of(census, entry->thing);
        for (size_t k = 0; list && k < list->count; k++)
            count_feature(list->items[k], entry->count, values, topics, arena);
    }
    for (size_t i = 0; i < group->hosts.list.count; i++) {
        const struct tally_entry *entry = group->hosts.list.items[i];
        count_feature(feature_of(census, "host", "host", NULL, entry->thing), entry->count, values,
                      topics, arena);
    }
}

static void consider(struct group *group, struct trait trait, struct arena *arena)
{
    size_t of_kind = 0;
    for (size_t i = 0; i < group->traits.count; i++)
        of_kind += strcmp(group->traits.items[i].kind, trait.kind) == 0;
    if (of_kind < MOST_OF_A_KIND && (group->count - trait.count) * NEARLY <= group->count &&
        trait.others_with * NEARLY <= trait.others)
        (void)ARRAY_PUSH(arena, &group->traits, trait);
}

static int compare_features(const void *left, const void *right)
{
    const struct feature *a = left, *b = right;
    int order = strcmp(a->kind, b->kind);
    order = order ? order : tally_compare_strings(a->name, b->name);
    return order ? order : tally_compare_strings(a->value, b->value);
}

static void find_features(struct census *census, struct group *group)
{
    struct arena scratch = {0};
    struct tally values = {0}, topics = {0};
    count_group(census, group, &values, &topics, &scratch);
    tally_sort(&values, compare_features);
    for (size_t i = 0; i < values.list.count; i++) {
        const struct feature *feature = values.list.items[i]->thing;
        uint64_t count = values.list.items[i]->count;
        uint64_t others =
            tally_of(&census->topics, feature->topic) - tally_of(&topics, feature->topic);
        if (others)
            consider(group,
                     (struct trait){feature->kind, feature->name, feature->value, count,
                                    tally_of(&census->values, feature) - count, others},
                     census->arena);
    }
    census->arena->failed |= scratch.failed;
    arena_destroy(&scratch);
}

static void find_arguments(const struct groups *groups, struct group *group, struct arena *arena)
{
    struct map seen = {0};
    FOR_EACH_LINE (line, example_text(&group->shown->example.arguments)) {
        const void *key = argument_key(argument_hash(line));
        size_t name_length = strcspn(line, "\t"), length = strcspn(line, "\n");
        uint64_t count = tally_of(&group->arguments, key);
        if (!map_get(&seen, (uintptr_t)key) && map_put(&seen, arena, (uintptr_t)key, group))
            consider(
                group,
                (struct trait){"argument", arena_copy(arena, line, name_length),
                               arena_copy(arena, line + name_length + 1, length - name_length - 1),
                               count, tally_of(&groups->arguments, key) - count,
                               groups->crash_count - group->count},
                arena);
    }
}

void traits_find(struct groups *groups)
{
    struct census census = {.arena = groups->collection->arena};
    for (size_t i = 0; i < groups->list.count; i++)
        count_group(&census, groups->list.items[i], &census.values, &census.topics, census.arena);
    for (size_t i = 0; i < groups->list.count; i++) {
        struct group *group = groups->list.items[i];
        if (group->count < 2)
            continue;
        find_features(&census, group);
        /* Two runs of one input agree in most of their arguments. */
        if (group->count > 2)
            find_arguments(groups, group, census.arena);
    }
}
