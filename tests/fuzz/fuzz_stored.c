/* What corewalk reads back from disk. The first byte says whether the rest is a record of the
 * store, reports for triage, or the handler's settings. */
#include "base/file.h"
#include "cmd/handler/record.h"
#include "cmd/handler/settings.h"
#include "cmd/triage/groups.h"
#include "report/html/page.h"
#include "tests/fuzz/fuzz.h"

static void read_record(const char *bytes, size_t size, struct arena *arena)
{
    struct record record, again;
    struct error error;
    if (!record_parse(bytes, size, arena, &record, &error))
        return;
    time_t time;
    store_id_time(record.id, &time);
    const char *json = record_to_json(&record, arena);
    fuzz_require_json(json, strlen(json));
    REQUIRE(record_parse(json, strlen(json), arena, &again, &error) && again.uid == record.uid);
}

static void take_sighting(void *context, const struct sighting *sighting, struct json_view report)
{
    static const struct triage_input input = {.path = "reports"};
    struct collection *collection = context;
    struct arena scratch = {0};
    struct output line = output_to_string(collection->arena), html = line;
    struct error error;
    if (sighting->problem)
        return;
    json_write_compact(report, &line);
    page_write_report(&(struct page){&html, &scratch, .fold = true}, report);
    REQUIRE(!strstr(output_string(&html), "<img"));
    REQUIRE(collection_add(collection, &(struct finding){&input, *sighting, line.bytes, line.size},
                           &error));
    arena_destroy(&scratch);
}

static void read_reports(const char *bytes, size_t size, struct arena *arena)
{
    static const char *const ignored[] = {"*a*"};
    struct output out = output_to_string(arena);
    struct collection collection = collection_start(arena);
    struct error error;
    CLOSED_AT_EXIT int input = fuzz_file(bytes, size);
    CLOSED_AT_EXIT int examples = fuzz_file("", 0);
    collection.examples = examples;
    examine_descriptor(
        &(struct examination){&(struct triage_input){"reports", .is_stream = true},
                              &(struct analysis_options){.ignored_frames = {ignored, size % 2}},
                              .since = INT64_MIN, arena, take_sighting, &collection},
        input);
    struct groups groups = {&collection, .lists_members = true};
    REQUIRE(groups_make(&groups, &error));
    groups_write_json(&groups, &out);
    if (groups.list.count == 1)
        fuzz_require_json(out.bytes, out.size);
    out.size = 0;
    groups_write_text(&groups, false, &out);
    REQUIRE(groups_write_html(&groups, true, &out, &error) && spool_close(&groups.members, &error));
    REQUIRE(!strchr(output_string(&out), '\033'));
}

static void touch_setting(void *context, const char *key, const char *value)
{
    (void)context;
    fuzz_touch(key);
    fuzz_touch(value);
}

static void read_settings(const char *bytes, size_t size, struct arena *arena)
{
    struct settings settings;
    settings_set_defaults(&settings);
    settings_parse(bytes, size, "settings", arena, &settings);
    settings_describe(&settings, arena, touch_setting, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static void (*const readers[])(const char *, size_t,
                                   struct arena *) = {read_record, read_reports, read_settings};
    if (size < 2)
        return 0;
    struct arena arena = {0};
    readers[*bytes % COUNT_OF(readers)]((const char *)bytes + 1, size - 1, &arena);
    REQUIRE(!arena.failed);
    arena_destroy(&arena);
    return 0;
}
