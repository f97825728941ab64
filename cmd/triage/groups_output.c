#include "base/text.h"
#include "cmd/triage/groups.h"
#include "report/json_stream.h"

enum { MOST_BUILDS_LISTED = 3, SHORT_BUILD_ID = 12 };

static void write_json_group(const struct group *group, struct json_stream *json,
                             struct arena *scratch)
{
    json_stream_open(json, NULL, '{');
    json_stream_string(json, "signature", group->kin.bug);
    json_stream_number(json, "count", (int64_t)group->members.count);
    json_stream_string(json, "summary", group->summary);
    json_stream_string(json, "cause", group->cause);
    json_stream_string(json, "first_seen", text_time(scratch, group->first_seen));
    json_stream_string(json, "last_seen", text_time(scratch, group->last_seen));
    json_stream_string(json, "example", group->example);
    json_stream_open(json, "builds", '[');
    for (size_t i = 0; i < group->builds.count; i++) {
        const struct build *build = group->builds.items[i];
        json_stream_open(json, NULL, '{');
        json_stream_string(json, "executable", build->executable);
        json_stream_string(json, "build_id", build->build_id);
        json_stream_number(json, "count", (int64_t)build->count);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
    json_stream_open(json, "members", '[');
    for (size_t i = 0; i < group->members.count; i++)
        json_stream_string(json, NULL, group->members.items[i]);
    json_stream_close(json, ']');
    json_stream_close(json, '}');
    json_stream_end_line(json);
}

void groups_write_json(const struct groups *groups, struct output *out)
{
    struct json_stream json = {.out = out};
    for (size_t i = 0; i < groups->list.count; i++)
        write_json_group(groups->list.items[i], &json, groups->arena);
}

static void write_builds(const struct group *group, struct output *out, struct arena *scratch)
{
    for (size_t i = 0; i < MIN(group->builds.count, MOST_BUILDS_LISTED); i++) {
        const struct build *build = group->builds.items[i];
        output_printf(out, "        %-10s %s%s%.*s (%zu)\n", i ? "" : "builds",
                      text_printable(scratch, build->executable), build->build_id ? " " : "",
                      SHORT_BUILD_ID, text_printable(scratch, build->build_id), build->count);
    }
    if (group->builds.count > MOST_BUILDS_LISTED)
        output_printf(out, "        %-10s and %zu more\n", "",
                      group->builds.count - MOST_BUILDS_LISTED);
}

void groups_write_text(const struct groups *groups, bool color, struct output *out)
{
    struct arena scratch = {0};
    size_t count = groups->list.count;
    output_printf(out, "%zu crash%s in %zu group%s\n", groups->crash_count,
                  groups->crash_count == 1 ? "" : "es", count, count == 1 ? "" : "s");
    for (size_t i = 0; i < count; i++) {
        const struct group *group = groups->list.items[i];
        output_printf(out, "\n%s%6zu  %s%s\n", color ? "\033[1m" : "", group->members.count,
                      text_printable(&scratch, group->summary), color ? "\033[0m" : "");
        output_printf(out, "        signature  %s\n", text_printable(&scratch, group->kin.bug));
        output_printf(out, "        seen       first %s, last %s\n",
                      text_printable(&scratch, text_time(&scratch, group->first_seen)),
                      text_printable(&scratch, text_time(&scratch, group->last_seen)));
        write_builds(group, out, &scratch);
        output_printf(out, "        example    %s\n", text_printable(&scratch, group->example));
        arena_reset(&scratch);
    }
    groups->arena->failed |= scratch.failed;
    arena_destroy(&scratch);
}
