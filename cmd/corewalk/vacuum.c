/* corewalk vacuum: bring the handler's store within its limits now. */
#include "base/file.h"
#include "base/text.h"
#include "cmd/corewalk/crash_choice.h"
#include "cmd/corewalk/terminal.h"
#include "cmd/handler/retention.h"

#include <fcntl.h>
#include <unistd.h>

/* Unlike in the settings, 0 is a fair limit here: it asks for everything to go. */
static const char *bad_limit(const struct invocation *invocation, struct settings *settings)
{
    const char *value;
    if ((value = invocation_option(invocation, "max-use")) &&
        !quantity_parse_share(value, &settings->max_use))
        return "--max-use takes a size with its unit, such as 500M or 5%";
    if ((value = invocation_option(invocation, "max-core-age")) &&
        !quantity_parse_duration(value, &settings->max_core_age))
        return "--max-core-age takes a time such as 12h or 7d, or 0";
    if ((value = invocation_option(invocation, "max-age")) &&
        !quantity_parse_duration(value, &settings->max_age))
        return "--max-age takes a time such as 12h or 7d, or 0";
    return NULL;
}

static bool sweep(const struct invocation *invocation, const struct settings *settings,
                  bool dry_run, removals *out, struct error *error)
{
    const char *path = crash_choice_store(invocation);
    struct store store;
    if (!invocation_option(invocation, "store") && store_is_unmade(path))
        return true;
    if (!store_open(path, &store, error))
        return false;
    CLOSED_AT_EXIT int folder = store.fd;
    if (faccessat(folder, ".", W_OK, AT_EACCESS) != 0)
        return error_set(error, ERROR_IO, "cannot change %s; run 'sudo corewalk vacuum'", path);
    struct locks locks = locks_open(&store);
    bool done = retention_apply(&store, &locks, settings, dry_run, invocation->arena, out, error);
    file_close(&locks.fd);
    return done;
}

static void write_removal(const struct removal *removal, bool dry_run, bool as_json,
                          struct output *out)
{
    if (!as_json) {
        output_printf(out, "%s %s %s, %s (%s)\n", dry_run ? "would remove" : "removed",
                      removal->whole ? "crash" : "the core of", removal->id,
                      text_size(out->arena, removal->bytes), removal->reason);
        return;
    }
    struct json_stream json = {.out = out};
    json_stream_open(&json, NULL, '{');
    json_stream_string(&json, "id", removal->id);
    json_stream_string(&json, "removed", removal->whole ? "crash" : "core");
    json_stream_string(&json, "reason", removal->reason);
    json_stream_number(&json, "bytes", (int64_t)removal->bytes);
    json_stream_bool(&json, "dry_run", dry_run);
    json_stream_close(&json, '}');
    json_stream_end_line(&json);
}

static enum exit_status run(const struct invocation *invocation)
{
    const char *config = invocation_option(invocation, "config");
    struct error error;
    if (config && access(config, F_OK) != 0 && !error_set_errno(&error, "cannot read %s", config))
        return terminal_fail(&error);
    struct settings settings;
    settings_load(config ? config : SETTINGS_DEFAULT_PATH, invocation->arena, &settings);
    const char *bad = bad_limit(invocation, &settings);
    if (bad)
        return terminal_usage(invocation->command, "%s", bad);
    for (size_t i = 0; i < settings.problems.count; i++)
        terminal_say("warning: %s", settings.problems.items[i]);

    bool dry_run = invocation_option(invocation, "dry-run");
    bool as_json = invocation->report.format == FORMAT_JSON;
    removals removed = {0};
    if (!sweep(invocation, &settings, dry_run, &removed, &error))
        return terminal_fail(&error);
    struct output out = output_to_stream(stdout, invocation->arena);
    for (size_t i = 0; i < removed.count; i++)
        write_removal(&removed.items[i], dry_run, as_json, &out);
    if (!removed.count && !as_json)
        terminal_say("nothing to remove: the store is within its limits");
    return output_finish(&out, &error) ? EXIT_DONE : terminal_fail(&error);
}

static const struct command_option OPTIONS[] = {
    {"max-use", 0, "SIZE", "shrink the store to this size, and not to the settings'"},
    {"max-core-age", 0, "TIME", "remove older cores and keep their reports; 0 for all"},
    {"max-age", 0, "TIME", "remove older crashes altogether; 0 for all"},
    {"dry-run", 0, NULL, "only say what would be removed"},
    {"config", 0, "FILE", "the settings (" SETTINGS_DEFAULT_PATH ")"},
    STORE_OPTION,
    {0},
};

static const struct command vacuum = {
    .name = "vacuum",
    .summary = "remove what is over the store's limits, as the handler does after each crash",
    .examples = "  sudo corewalk vacuum --max-core-age 3d\n",
    .rank = 130,
    .option_groups = OPTIONS_JSON,
    .options = OPTIONS,
    .run = run,
};
REGISTER_COMMAND(vacuum);
