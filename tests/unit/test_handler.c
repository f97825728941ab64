#include "unit.h"

#include "cmd/handler/collector/cgroup.h"
#include "cmd/handler/collector/dump.h"
#include "cmd/handler/settings.h"

#include <elf.h>

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static void assert_same(const char *found, const char *expected)
{
    assert_string_equal(found ? found : "(none)", expected ? expected : "(none)");
}

TEST(quantities_are_read_exactly_or_refused)
{
    static const struct {
        bool (*parse)(const char *, uint64_t *);
        const char *text;
        uint64_t value; /* 7 for a refusal, which must leave the result alone */
    } cases[] = {
        {quantity_parse_size, "512", 512},
        {quantity_parse_size, "10G", 10ull << 30},
        {quantity_parse_size, "1.5 gib", 3ull << 29},
        {quantity_parse_size, "Unlimited", UNLIMITED},
        {quantity_parse_size, "1,5G", 7},
        {quantity_parse_size, "-1", 7},
        {quantity_parse_size, "1e3", 7},
        {quantity_parse_size, "0x10", 7},
        {quantity_parse_size, "99999999T", 7},
        {quantity_parse_size, "", 7},
        {quantity_parse_space, "500", 7},
        {quantity_parse_space, "500B", 500},
        {quantity_parse_space, "10737418240", 10ull << 30},
        {quantity_parse_count, "1.000", 7},
        {quantity_parse_duration, "2 Weeks", 14 * DAY},
        {quantity_parse_duration, "10m", 600},
        {quantity_parse_duration, "0", 0},
        {quantity_parse_duration, "6M", 7},
        {quantity_parse_duration, "30", 7},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t value = 7;
        assert_int_equal(cases[i].parse(cases[i].text, &value), cases[i].value != 7);
        assert_int_equal(value, cases[i].value);
    }
}

TEST(control_groups_name_units_and_containers)
{
    static const struct {
        const char *text, *cgroup, *unit, *container;
    } cases[] = {
        {"", NULL, NULL, NULL},
        {"0::/\n", "/", NULL, NULL},
        {"0::/user.slice/user@1.service/a:b.service\n", "/user.slice/user@1.service/a:b.service",
         "a:b.service", NULL},
        {"3:cpu:/docker/" ID "\n0::/\n", "/docker/" ID, NULL, ID},
        {"2:cpu:/x\n1:name=systemd:/a.service\n", "/a.service", "a.service", NULL},
        {"0::/k/cri-containerd-" ID ".scope\n", "/k/cri-containerd-" ID ".scope",
         "cri-containerd-" ID ".scope", ID},
        {"0::/lxc.payload.web/x\n", "/lxc.payload.web/x", NULL, "web"},
        {"0::/a" ID "\n", "/a" ID, NULL, NULL},
    };
    struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct record record = {0};
        cgroup_describe(cases[i].text, &arena, &record);
        assert_same(record.cgroup, cases[i].cgroup);
        assert_same(record.unit, cases[i].unit);
        assert_same(record.container_id, cases[i].container);
    }
    arena_destroy(&arena);
}

TEST(any_sign_of_privilege_keeps_a_dump_from_its_user)
{
    uint64_t auxv[] = {AT_SECURE, 0, AT_UID, 5, AT_EUID, 5, AT_GID, 6, AT_EGID, 6, AT_NULL, 0};
    struct core core = {.memory = {.word_size = 8, .big_endian = BYTE_ORDER == BIG_ENDIAN},
                        .auxv = {NT_AUXV, sizeof auxv, (const uint8_t *)auxv}};
    struct dump dump;
    dump_parse_arguments((char *[]){"u=5", "g=6", "d=1", "F=", "new=x", NULL}, &dump);
    assert_int_equal(dump.pidfd, -1);
    assert_true(dump_is_for_its_user(&dump, &core, false));
    assert_false(dump_is_for_its_user(&dump, NULL, true));
    for (size_t i = 1; i < 10; i += 2) {
        auxv[i]++;
        assert_false(dump_is_for_its_user(&dump, &core, true));
        auxv[i]--;
    }
    dump.uid = 7;
    assert_false(dump_is_for_its_user(&dump, &core, false));
    assert_true(dump_is_for_its_user(&dump, &core, true));
    dump.mode = 2;
    assert_false(dump_is_for_its_user(&dump, &core, true));
}

static const char *random_text(uint64_t *seed, const char *const *pieces, size_t count,
                               struct arena *arena)
{
    struct output out = output_to_string(arena);
    for (uint64_t i = random_next(seed) % 40; i > 0; i--)
        output_text(&out, pieces[random_next(seed) % count]);
    return output_string(&out);
}

TEST(a_record_reads_back_and_no_part_of_one_does)
{
    static const char *const pieces[] = {"a", "\"", "\\", "\n", "\x1b", "é", "/", "}", " "};
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        struct arena arena = {0};
        struct record back, record = {.id = "1",
                                      .time = "2",
                                      .uid = (uint32_t)random_next(&seed),
                                      .root_only = round % 2,
                                      .state = round % 3};
        record.executable = random_text(&seed, pieces, COUNT_OF(pieces), &arena);
        const char *json = record_to_json(&record, &arena);
        struct error error;
        assert_true(record_parse(json, strlen(json), &arena, &back, &error));
        assert_string_equal(record_to_json(&back, &arena), json);
        assert_string_equal(back.executable, record.executable);
        size_t cut = random_next(&seed) % (strlen(json) - 1);
        assert_false(record_parse(json, cut, &arena, &back, &error));
        arena_destroy(&arena);
    }
}

TEST(no_line_disturbs_the_next)
{
    static const char *const pieces[] = {
        "command", "debug_dir", "=",       ":",  " ",  "\t", "\"", "'",       "#",          ";",
        "[",       "]",         "/bin/sh", "\r", "\n", "\\", "é",  "max_age", (ID ID ID ID)};
    uint64_t seed = 2;
    for (int round = 0; round < 2000; round++) {
        struct arena arena = {0};
        const char *text = arena_printf(&arena, "%s\n  core = none",
                                        random_text(&seed, pieces, COUNT_OF(pieces), &arena));
        struct settings settings;
        settings_parse(text, strlen(text), "file", &arena, &settings);
        assert_int_equal(settings.core, CORE_NONE);
        arena_destroy(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_are_read_exactly_or_refused),
        cmocka_unit_test(control_groups_name_units_and_containers),
        cmocka_unit_test(any_sign_of_privilege_keeps_a_dump_from_its_user),
        cmocka_unit_test(a_record_reads_back_and_no_part_of_one_does),
        cmocka_unit_test(no_line_disturbs_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
