#include "cmd/triage/reblame.h"

#include "analysis/signature/hash.h"
#include "process/roles.h"
#include "process/stable_text.h"

struct walk {
    struct trail trail;
    const char *old_function, *new_function;
    int64_t new_lead;
    bool has_ignored; /* a function of the old signature */
};

static bool is_listed(const char *lines, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = lines, *end; at && (end = strchr(at, '\n')); at = end + 1)
        if ((size_t)(end - at) == length && memcmp(at, name, length) == 0)
            return true;
    return false;
}

static void follow(struct walk *walk, const struct kin *kin, struct json_view frames, int64_t lead,
                   struct text_list ignored)
{
    struct arena *arena = walk->trail.arena;
    size_t seen = 0;
    JSON_FOR_EACH (frame, frames) {
        int64_t index = json_integer(json_get(frame.value, "index"));
        const char *function = index < lead ? NULL : json_text(frame.value, "function", arena);
        if (!function || json_is(json_get(frame.value, "role"), "runtime"))
            continue;
        if (walk->trail.ended || seen++ == TRAIL_WINDOW ||
            json_is(json_get(frame.value, "kind"), "signal") ||
            json_is(json_get(frame.value, "trust"), "scan"))
            break;
        bool is_script = json_is(json_get(frame.value, "kind"), "interpreted");
        const char *name = json_is(json_get(frame.value, "language"), "rust")
                               ? stable_rust_name(arena, function)
                               : stable_name(arena, function);
        walk->old_function = index == lead ? function : walk->old_function;
        if (name && name_is_ignored(ignored, function, arena)) {
            walk->has_ignored |= is_script || is_listed(kin->frames, name);
            continue;
        }
        if (!walk->new_function) {
            walk->new_function = function;
            walk->new_lead = index;
        }
        const char *qualified = json_text(frame.value, "qualified_name", arena);
        if (is_script)
            trail_add_script(&walk->trail, json_text(frame.value, "file", arena),
                             qualified ? qualified : function);
        else
            trail_add(&walk->trail, name, false);
    }
}

static const char *with_new_function(const char *summary, const struct walk *walk)
{
    struct arena *arena = walk->trail.arena;
    const char *old = walk->old_function ? arena_printf(arena, " in %s", walk->old_function) : NULL;
    const char *at = summary && old ? strstr(summary, old) : NULL;
    return at ? arena_printf(arena, "%.*s in %s%s", (int)(at - summary), summary,
                             walk->new_function, at + strlen(old))
              : summary;
}

static enum cause cause_named(const char *name)
{
    static const enum cause chosen_differently[] = {CAUSE_STACK_OVERFLOW, CAUSE_STACK_CORRUPTION};
    for (size_t i = 0; i < COUNT_OF(chosen_differently); i++)
        if (strcmp(name, cause_name(chosen_differently[i])) == 0)
            return chosen_differently[i];
    return CAUSE_UNKNOWN;
}

void reblame(struct sighting *sighting, struct json_view frames, int64_t *lead,
             struct text_list ignored, struct arena *arena)
{
    struct kin *kin = &sighting->kin;
    struct walk walk = {.trail.arena = arena};
    /* A hang's signature is made of several threads. */
    if (!sighting->cause || (kin->kind && strcmp(kin->kind, sighting->cause) != 0))
        return;
    follow(&walk, kin, frames, *lead, ignored);
    if (!walk.has_ignored || !walk.new_function)
        return;
    /* Version 1 does not tell its variety. The old signature stands in, so nothing more merges. */
    if (!kin->previous) {
        kin->variety = kin->previous = kin->signature;
        kin->kind = sighting->cause;
    }
    enum cause cause = cause_named(sighting->cause);
    name_list names = {0};
    trail_choose(&walk.trail, cause, TRAIL_CHOSEN, &names);
    struct signature signature = {.version = 2,
                                  .kind = sighting->cause,
                                  .variety = kin->variety,
                                  .frames = names.items,
                                  .frame_count = names.count};
    signature_hash(&signature, cause != CAUSE_STACK_OVERFLOW, arena);
    struct output lines = output_to_string(arena);
    for (size_t i = 0; i < names.count; i++)
        output_printf(&lines, "%s\n", names.items[i]);
    kin->signature = arena_strdup(arena, signature.hash);
    kin->frames = output_string(&lines);
    if (walk.new_lead != *lead)
        kin->possible_callee = NULL;
    sighting->summary = with_new_function(sighting->summary, &walk);
    *lead = walk.new_lead;
}
