#include "module/findings.h"

#include "module/internal.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FORMAT_VERSION = 2, WORD = sizeof(uint64_t) };

/* In an entry's directory. The start and the length are in words. */
struct listing {
    uint64_t key, start, length;
};

struct noted {
    uint64_t key;
    const void *words;
    size_t length;
};

/* One topic of one module. */
struct findings {
    const struct topic *topic;
    struct cached_findings kept;
    struct map noted_by_key;
    ARRAY(const struct noted *) noted;
    uint64_t cost; /* of those noted */
    struct findings *next;
};

/* Another libdw may be able to read more, and so may the same with another copy of the dwz file. */
static uint64_t version_of(const struct module_files *files, const struct topic *topic)
{
    const struct stat *alt = files->alt_dwarf ? &files->alt->status : &(struct stat){0};
    const uint64_t facts[] = {FORMAT_VERSION, topic->version,      alt->st_size,
                              alt->st_ino,    alt->st_ctim.tv_sec, alt->st_ctim.tv_nsec};
    const char *library = dwfl_version(NULL);
    return XXH3_64bits_withSeed(library, strlen(library), XXH3_64bits(facts, sizeof facts)) ^
           XXH3_64bits(topic->name, strlen(topic->name));
}

static struct cached_findings load(struct module *module, const struct topic *topic)
{
    return cache_load_findings(&module->files->set->cache, module_debug_file(module), topic->name,
                               version_of(module->files, topic));
}

static struct findings *findings_of(struct finding_key key)
{
    struct module_files *files = key.module ? key.module->files : NULL;
    if (!files || !files->set->cache.directory)
        return NULL;
    struct findings *findings = files->findings;
    while (findings && findings->topic != key.topic)
        findings = findings->next;
    if (findings || !(findings = ARENA_NEW(files->set->arena, struct findings)))
        return findings;
    *findings = (struct findings){key.topic, load(key.module, key.topic), .next = files->findings};
    return files->findings = findings;
}

static const struct listing *directory_of(struct cached_findings kept, size_t *count)
{
    bool fits = kept.count && kept.words[0] <= (kept.count - 1) * WORD / sizeof(struct listing);
    *count = fits ? kept.words[0] : 0;
    return fits ? (const struct listing *)(kept.words + 1) : NULL;
}

static bool lies_within(const struct listing *listing, struct cached_findings kept)
{
    return listing->start <= kept.count && listing->length <= kept.count - listing->start;
}

void *finding_recall(struct finding_key key, size_t item_size, size_t *count)
{
    const struct findings *findings = findings_of(key);
    size_t listed = 0;
    const struct listing *all = findings ? directory_of(findings->kept, &listed) : NULL;
    const struct listing *listing = array_find_at_or_before(all, listed, sizeof *all, key.number);
    if (!findings || !listing || listing->key != key.number ||
        !lies_within(listing, findings->kept))
        return NULL;
    *count = listing->length * WORD / item_size;
    return (void *)(findings->kept.words + listing->start);
}

void *finding_recall_copy(struct finding_key key, size_t item_size, size_t *count)
{
    size_t found;
    const void *items = finding_recall(key, item_size, &found);
    void *copy =
        items ? arena_grow(key.module->files->set->arena, NULL, 0, found * item_size) : NULL;
    if (!copy)
        return NULL;
    *count = found;
    return memcpy(copy, items, found * item_size);
}

void finding_note(struct finding_key key, const void *items, size_t item_size, size_t count,
                  uint64_t cost)
{
    struct findings *findings = findings_of(key);
    if (!findings)
        return;
    struct arena *arena = key.module->files->set->arena;
    struct noted *noted = map_get(&findings->noted_by_key, key.number);
    if (!noted && (!(noted = ARENA_NEW(arena, struct noted)) ||
                   !map_put(&findings->noted_by_key, arena, key.number, noted) ||
                   !ARRAY_PUSH(arena, &findings->noted, noted)))
        return;
    *noted = (struct noted){key.number, items, count * item_size / WORD};
    findings->cost += cost;
}

/* `all` is sorted by key. */
static void store(struct module *module, const struct topic *topic, const struct noted *all,
                  size_t count, struct arena *scratch)
{
    uint64_t next = 1 + count * sizeof(struct listing) / WORD, total = next;
    for (size_t i = 0; i < count; i++)
        total += all[i].length;
    uint64_t *words = arena_alloc(scratch, total, WORD);
    if (!words)
        return;
    words[0] = count;
    for (size_t i = 0; i < count; next += all[i++].length) {
        ((struct listing *)(words + 1))[i] = (struct listing){all[i].key, next, all[i].length};
        if (all[i].length)
            memcpy(words + next, all[i].words, all[i].length * WORD);
    }
    cache_store_findings(&module->files->set->cache, module_debug_file(module), topic->name,
                         version_of(module->files, topic), (struct cached_findings){words, total});
}

/* The entry is loaded afresh, since another run may have added to it meanwhile. */
static void merge_into_entry(struct module *module, const struct findings *findings)
{
    struct arena scratch = {0};
    struct cached_findings kept = load(module, findings->topic);
    ARRAY(struct noted) all = {0};
    size_t listed;
    const struct listing *old = directory_of(kept, &listed);
    for (size_t i = 0; i < listed; i++)
        if (lies_within(&old[i], kept) && !map_get(&findings->noted_by_key, old[i].key))
            (void)ARRAY_PUSH(&scratch, &all,
                             (struct noted){old[i].key, kept.words + old[i].start, old[i].length});
    for (size_t i = 0; i < findings->noted.count; i++)
        (void)ARRAY_PUSH(&scratch, &all, *findings->noted.items[i]);
    array_sort_by_key(all.items, all.count, sizeof *all.items);
    store(module, findings->topic, all.items, all.count, &scratch);
    cache_release_findings(kept);
    arena_destroy(&scratch);
}

/* Adding to an entry means writing all of it again. Four bytes of that take about as long as one
 * byte of DWARF takes to read. */
static bool is_worth_writing(const struct findings *findings)
{
    return findings->cost >= FINDINGS_WORTH_KEEPING + findings->kept.count * WORD / 4;
}

void findings_close(struct module_set *set)
{
    for (size_t i = 0; i < set->modules.count; i++) {
        struct module *module = set->modules.items[i];
        /* A search that ran out of memory may have missed something. */
        for (const struct findings *each = module->files->findings; each; each = each->next)
            if (!set->arena->failed && is_worth_writing(each))
                merge_into_entry(module, each);
        for (const struct findings *each = module->files->findings; each; each = each->next)
            cache_release_findings(each->kept);
        module->files->findings = NULL;
    }
}
