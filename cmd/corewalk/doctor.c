/* corewalk doctor: check the handler's set-up. */
#include "base/text.h"
#include "cmd/corewalk/crash_choice.h"
#include "cmd/corewalk/terminal.h"
#include "cmd/handler/checkup.h"

#include <unistd.h>

static const char *const LEVELS[] = {
    [FINDING_OK] = "ok", [FINDING_NOTE] = "note", [FINDING_PROBLEM] = "problem"};

static void write_setting(void *json, const char *key, const char *value)
{
    json_stream_string(json, key, value);
}

static void write_json(const struct checkup *checkup, const struct settings *settings, bool healthy,
                       struct output *out)
{
    struct json_stream json = {.out = out};
    json_stream_open(&json, NULL, '{');
    json_stream_bool(&json, "healthy", healthy);
    json_stream_open(&json, "findings", '[');
    for (size_t i = 0; i < checkup->findings.count; i++) {
        const struct finding *finding = &checkup->findings.items[i];
        json_stream_open(&json, NULL, '{');
        json_stream_string(&json, "check", finding->check);
        json_stream_string(&json, "level", LEVELS[finding->level]);
        json_stream_string(&json, "message", finding->message);
        json_stream_close(&json, '}');
    }
    json_stream_close(&json, ']');
    json_stream_open(&json, "settings", '{');
    settings_describe(settings, out->arena, write_setting, &json);
    json_stream_close(&json, '}');
    json_stream_close(&json, '}');
    json_stream_end_line(&json);
}

static void print_setting(void *context, const char *key, const char *value)
{
    struct output *out = context;
    if (*value)
        output_printf(out, "  %-16s %s\n", key, text_printable(out->arena, value));
}

static void write_text(const struct checkup *checkup, const struct settings *settings,
                       struct output *out)
{
    output_text(out, "Settings in effect:\n");
    settings_describe(settings, out->arena, print_setting, out);
    output_char(out, '\n');
    for (size_t i = 0; i < checkup->findings.count; i++) {
        const struct finding *finding = &checkup->findings.items[i];
        output_printf(out, "%-8s %-11s %s\n", LEVELS[finding->level], finding->check,
                      text_printable(out->arena, finding->message));
    }
}

static enum exit_status run(const struct invocation *invocation)
{
    const char *config = invocation_option(invocation, "config");
    struct error error;
    if (config && access(config, F_OK) != 0 && !error_set_errno(&error, "cannot read %s", config))
        return terminal_fail(&error);
    config = config ? config : SETTINGS_DEFAULT_PATH;
    struct settings settings;
    settings_load(config, invocation->arena, &settings);

    struct checkup checkup = {.arena = invocation->arena};
    const char *collector = checkup_kernel(&checkup);
    if (collector && checkup_programs(&checkup, collector))
        checkup_worker(&checkup, collector, &settings);
    checkup_settings(&checkup, config, &settings);
    checkup_store(&checkup, crash_choice_store(invocation), &settings);
    bool healthy = true;
    for (size_t i = 0; i < checkup.findings.count; i++)
        healthy &= checkup.findings.items[i].level != FINDING_PROBLEM;

    struct output out = output_to_stream(stdout, invocation->arena);
    if (invocation->report.format == FORMAT_JSON)
        write_json(&checkup, &settings, healthy, &out);
    else
        write_text(&checkup, &settings, &out);
    if (invocation->arena->failed ? !error_set_no_memory(&error) : !output_finish(&out, &error))
        return terminal_fail(&error);
    return healthy ? EXIT_DONE : EXIT_FAILED;
}

static const struct command_option OPTIONS[] = {
    {"config", 0, "FILE", "the settings to check (" SETTINGS_DEFAULT_PATH ")"},
    STORE_OPTION,
    {0},
};

static const struct command doctor = {
    .name = "doctor",
    .summary = "check the handler's set-up and say what to fix; exits with 1 on a problem",
    .rank = 90,
    .option_groups = OPTIONS_JSON,
    .options = OPTIONS,
    .run = run,
};
REGISTER_COMMAND(doctor);
