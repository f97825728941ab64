/* A line for each group, as docs/json.md describes it. */
#include "base/text.h"
#include "cmd/triage/groups.h"
#include "report/json_stream.h"

static void describe_build(struct json_stream *json, const void *thing)
{
    const struct build *build = thing;
    json_stream_string(json, "executable", build->executable);
    json_stream_string(json, "build_id", build->build_id);
}

static void describe_host(struct json_stream *json, const void *thing)
{
    json_stream_string(json, "host", thing);
}

static void describe_doubt(struct json_stream *json, const void *thing)
{
    static const char *const names[DOUBT_COUNT] = {[DOUBT_TRUNCATED] = "core_truncated",
                                                   [DOUBT_BINARY] = "binary_missing",
                                                   [DOUBT_SYMBOLS] = "symbols_missing"};
    const struct doubted *doubted = thing;
    json_stream_string(json, "kind", names[doubted->doubt]);
    json_stream_string(json, "module", doubted->module);
    json_stream_string(json, "build_id", doubted->build_id);
}

static void write_tally(struct json_stream *json, const char *key, const struct tally *tally,
                        void (*describe)(struct json_stream *, const void *))
{
    json_stream_open(json, key, '[');
    for (size_t i = 0; i < tally->list.count; i++) {
        json_stream_open(json, NULL, '{');
        describe(json, tally->list.items[i]->thing);
        json_stream_number(json, "count", (int64_t)tally->list.items[i]->count);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
}

static void write_traits(struct json_stream *json, const struct group *group)
{
    json_stream_open(json, "in_common", '[');
    for (size_t i = 0; i < group->traits.count; i++) {
        const struct trait *trait = &group->traits.items[i];
        json_stream_open(json, NULL, '{');
        json_stream_string(json, "kind", trait->kind);
        json_stream_string(json, "name", trait->name);
        json_stream_string(json, "value", trait->value);
        json_stream_number(json, "count", (int64_t)trait->count);
        json_stream_number(json, "others_with", (int64_t)trait->others_with);
        json_stream_number(json, "others", (int64_t)trait->others);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
}

static void write_group(struct groups *groups, const struct group *group, struct json_stream *json,
                        struct arena *scratch)
{
    const struct example *example = &group->shown->example;
    json_stream_open(json, NULL, '{');
    json_stream_string(json, "signature", group->kin->bug);
    json_stream_number(json, "count", (int64_t)group->count);
    json_stream_string(json, "summary", example_text(&example->summary));
    json_stream_string(json, "cause", example_text(&example->cause));
    json_stream_string(json, "first_seen", text_time(scratch, group->first_seen));
    json_stream_string(json, "last_seen", text_time(scratch, group->last_seen));
    if (groups->compares) {
        json_stream_bool(json, "new", group->is_new);
        json_stream_number(json, "earlier_count", (int64_t)group->earlier_count);
    }
    json_stream_string(json, "example", triage_member_name(example->input, example->line, scratch));
    write_tally(json, "builds", &group->builds, describe_build);
    write_tally(json, "hosts", &group->hosts, describe_host);
    write_traits(json, group);
    write_tally(json, "doubts", &group->doubts, describe_doubt);
    json_stream_open(json, "signatures", '[');
    for (size_t i = 0; i < group->signatures.list.count; i++)
        json_stream_string(json, NULL, group->signatures.list.items[i]->thing);
    json_stream_close(json, ']');
    json_stream_open(json, "members", '[');
    const struct member *member;
    for (uint64_t i = 0; i < group->count && (member = spool_next(&groups->members)); i++) {
        json_stream_string(json, NULL, triage_member_name(member->input, member->line, scratch));
        arena_reset(scratch);
    }
    json_stream_close(json, ']');
    json_stream_close(json, '}');
    json_stream_end_line(json);
}

void groups_write_json(struct groups *groups, struct output *out)
{
    struct json_stream json = {.out = out};
    struct arena scratch = {0};
    for (size_t i = 0; i < groups->list.count; i++)
        write_group(groups, groups->list.items[i], &json, &scratch);
    out->arena->failed |= scratch.failed;
    arena_destroy(&scratch);
}
