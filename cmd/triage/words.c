#include "cmd/triage/words.h"

#include <inttypes.h>

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

const char *words_for_totals(const struct groups *groups, struct arena *arena)
{
    size_t count = groups->list.count;
    const char *news = !groups->compares ? ""
                       : groups->new_count
                           ? arena_printf(arena, ", %zu of them new", groups->new_count)
                           : ", none of them new";
    return or_empty(arena_printf(arena, "%" PRIu64 " crash%s in %zu group%s%s", groups->crash_count,
                                 groups->crash_count == 1 ? "" : "es", count, count == 1 ? "" : "s",
                                 or_empty(news)));
}

const char *words_for_doubt(const struct groups *groups, enum doubt doubt, struct arena *arena)
{
    static const char *const troubles[DOUBT_COUNT] = {
        [DOUBT_TRUNCATED] = "a truncated core: raise the limit on a core's size, or copy it again",
        [DOUBT_BINARY] = "no copy of the program or library that ran: pass a folder of old builds "
                         "with --debug-dir, which finds them by build ID",
        [DOUBT_SYMBOLS] = "no symbols: pass the folder of the debug files with --debug-dir, or set "
                          "DEBUGINFOD_URLS"};
    uint64_t count = 0;
    for (size_t i = 0; i < groups->doubts.list.count; i++) {
        const struct tally_entry *entry = groups->doubts.list.items[i];
        count += ((const struct doubted *)entry->thing)->doubt == doubt ? entry->count : 0;
    }
    return or_empty(count ? arena_printf(arena, "%" PRIu64 " %s %s", count,
                                         count == 1 ? "crash has" : "crashes have", troubles[doubt])
                          : NULL);
}

const char *words_for_trait(const struct group *group, const struct trait *trait,
                            struct arena *arena)
{
    bool is_argument = strcmp(trait->kind, "argument") == 0;
    struct output out = output_to_string(arena);
    output_printf(&out, "%s ", trait->kind);
    if (!trait->name || is_argument)
        output_printf(&out, "%s%s%s", or_empty(trait->name), is_argument ? " = " : "",
                      or_empty(trait->value));
    else
        output_printf(&out, "%s %.*s", trait->name, SHORT_BUILD_ID, or_empty(trait->value));
    output_printf(&out, " (%" PRIu64 " of %" PRIu64, trait->count, group->count);
    if (trait->others)
        output_printf(&out, "; %" PRIu64 " of %" PRIu64 " other%s", trait->others_with,
                      trait->others, trait->others == 1 ? "" : "s");
    output_char(&out, ')');
    return or_empty(output_string(&out));
}

const char *words_for_build(const struct build *build, struct arena *arena)
{
    return or_empty(arena_printf(arena, "%s%s%.*s", or_empty(build->executable),
                                 build->build_id ? " " : "", SHORT_BUILD_ID,
                                 or_empty(build->build_id)));
}
