/* What corewalk reads back from disk. The first byte says whether the rest is a record of the
 * store, reports for triage, or the handler's settings. */
#include "base/file.h"
#include "cmd/handler/record.h"
#include "cmd/handler/settings.h"
#include "cmd/triage/examine.h"
#include "cmd/triage/groups.h"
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

static void read_reports(const char *bytes, size_t size, struct arena *arena)
{
    struct output sightings = output_to_string(arena), out = output_to_string(arena);
    CLOSED_AT_EXIT int input = fuzz_file(bytes, size);
    const struct examination job = {
        .path = "reports", .arena = arena, .sightings = &sightings, .reports = fuzz_sink()};
    examine_reports(&job, input, 0);
    struct groups groups = {.arena = arena};
    struct cursor cursor = cursor_over(output_string(&sightings), sightings.size, false);
    for (struct sighting sighting; sighting_unpack(&cursor, &sighting);)
        if (!sighting.problem)
            groups_add(&groups, &sighting);
    groups_sort(&groups);
    groups_write_json(&groups, &out);
    if (groups.list.count == 1)
        fuzz_require_json(out.bytes, out.size);
    out.size = 0;
    groups_write_text(&groups, false, &out);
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
