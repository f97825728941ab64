#include "cmd/triage/kinship.h"

#include "analysis/signature/hash.h"
#include "base/map.h"
#include "base/text.h"

#include <stdlib.h>

/* More relatives than this cannot all be of one bug, and would make the search quadratic. */
enum { RELATIVE_LIMIT = 256 };

static const char AMBIGUOUS[] = "";

typedef ARRAY(const struct kin *) kin_list;

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static size_t count_frames(const struct kin *kin)
{
    size_t count = 0;
    for (const char *at = or_empty(kin->frames); *at; at++)
        count += *at == '\n';
    return count;
}

bool kin_is_better(const struct kin *one, const struct kin *other)
{
    if (!one->previous != !other->previous)
        return one->previous != NULL;
    return one->lacks != other->lacks ? one->lacks < other->lacks
                                      : one->has_lines > other->has_lines;
}

static int best_first(const void *left, const void *right)
{
    const struct kin *a = *(struct kin *const *)left, *b = *(struct kin *const *)right;
    int order = kin_is_better(b, a) - kin_is_better(a, b);
    order = order ? order : (int)count_frames(b) - (int)count_frames(a);
    order = order ? order : strcmp(a->signature, b->signature);
    order = order ? order : strcmp(or_empty(a->site), or_empty(b->site));
    return order ? order : strcmp(or_empty(a->build_id), or_empty(b->build_id));
}

/* Whether `part` is what `whole` would look like with some functions hidden. A signature has only
 * the newest few, so `part` may go on after `whole` has ended. */
static bool could_hide(const struct kin *part, const struct kin *whole)
{
    const char *wanted = or_empty(part->frames), *at = or_empty(whole->frames);
    size_t matched = 0, skipped = 0, inner_gaps = 0;
    for (size_t length; *wanted && *at; at += length) {
        length = strcspn(at, "\n") + 1;
        bool matches = strncmp(wanted, at, length) == 0;
        /* Only a message can vouch for a crash whose newest function is another. */
        if (!matches && !matched && !part->variety)
            return false;
        wanted += matches ? length : 0;
        inner_gaps += !matches && matched;
        skipped += !matches;
        matched += matches;
    }
    /* main is in a signature only when it is alone. */
    if (!matched && strcmp(wanted, "main\n") == 0)
        return part->variety != NULL;
    if (*wanted &&
        (count_frames(whole) < TRAIL_CHOSEN || !skipped || matched < (part->variety ? 1 : 2)))
        return false;
    /* One build hides the same functions each time, so a gap there is another path. */
    bool same_build = part->build_id && strcmp(part->build_id, or_empty(whole->build_id)) == 0;
    return !(same_build && inner_gaps) && (matched || part->variety);
}

static const char *only_bug_that_fits(const struct kin *kin, const kin_list *relatives)
{
    const char *bug = NULL;
    for (size_t i = 0; i < relatives->count && relatives->count <= RELATIVE_LIMIT; i++) {
        const struct kin *other = relatives->items[i];
        if (!could_hide(kin, other))
            continue;
        if (bug && strcmp(bug, other->bug) != 0)
            return NULL;
        bug = other->bug;
    }
    return bug;
}

/* Notes that `key` leads to `bug`, or else to more than one. */
static void claim(struct map *claims, const char *key, const char *bug, struct arena *arena)
{
    const char **known = map_get_bytes(claims, key, strlen(key));
    if (known && strcmp(*known, bug) != 0)
        *known = AMBIGUOUS;
    if (!known && (known = ARENA_NEW(arena, const char *))) {
        *known = bug;
        map_put_bytes(claims, arena, key, strlen(key), known);
    }
}

static const char *claimant(const struct map *claims, const char *key)
{
    const char *const *known = key ? map_get_bytes(claims, key, strlen(key)) : NULL;
    return known && *known != AMBIGUOUS ? *known : NULL;
}

static kin_list *relatives_of(struct map *families, const struct kin *kin, struct arena *arena)
{
    /* Without a message, the newest function must be the same. */
    const char *frames = kin->variety ? "" : or_empty(kin->frames);
    const char *key = arena_printf(arena, "%s\n%s\n%.*s", or_empty(kin->kind),
                                   or_empty(kin->variety), (int)strcspn(frames, "\n"), frames);
    kin_list *list = key ? map_get_bytes(families, key, strlen(key)) : NULL;
    if (!list && key && (list = ARENA_NEW(arena, kin_list)))
        map_put_bytes(families, arena, key, strlen(key), list);
    return list;
}

static const char *bug_with_callee(struct map *families, const struct kin *kin, struct arena *arena)
{
    struct kin longer = *kin;
    longer.frames =
        arena_printf(arena, "%s\n%s", kin->possible_callee,
                     strcmp(or_empty(kin->frames), "main\n") ? or_empty(kin->frames) : "");
    const kin_list *relatives = relatives_of(families, &longer, arena);
    for (size_t i = 0; relatives && i < MIN(relatives->count, RELATIVE_LIMIT); i++) {
        const struct kin *other = relatives->items[i];
        /* Within one build, the callee would be missing from both or neither. */
        if (strcmp(or_empty(kin->build_id), or_empty(other->build_id)) != 0 && other->frames &&
            text_starts_with(or_empty(longer.frames), other->frames) &&
            (count_frames(other) >= TRAIL_CHOSEN || count_frames(other) == count_frames(&longer)))
            return other->bug;
    }
    return NULL;
}

void kinship_resolve(struct kin **kins, size_t count, struct arena *arena)
{
    struct map by_site = {0}, by_signature = {0}, by_previous = {0}, families = {0};
    if (count)
        qsort(kins, count, sizeof(struct kin *), best_first);
    for (size_t i = 0; i < count; i++) {
        struct kin *kin = kins[i];
        kin_list *relatives = kin->previous ? relatives_of(&families, kin, arena) : NULL;
        const char *bug =
            kin->previous ? claimant(&by_site, kin->site) : claimant(&by_previous, kin->signature);
        bool is_first_of_site = !bug;
        bug = bug ? bug : claimant(&by_signature, kin->signature);
        bool is_new = !bug;
        if (!bug && relatives && kin->lacks == LACKS_FRAMES)
            bug = only_bug_that_fits(kin, relatives);
        if (!bug && kin->possible_callee)
            bug = bug_with_callee(&families, kin, arena);
        kin->bug = bug ? bug : kin->signature;
        if (kin->site)
            claim(&by_site, kin->site, kin->bug, arena);
        if (is_first_of_site)
            claim(&by_signature, kin->signature, kin->bug, arena);
        if (kin->previous)
            claim(&by_previous, kin->previous, kin->bug, arena);
        if (is_new && relatives)
            (void)ARRAY_PUSH(arena, relatives, kin);
    }
}
