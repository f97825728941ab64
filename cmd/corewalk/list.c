/* corewalk list: the crashes in the handler's store. */
#include "base/text.h"
#include "cmd/corewalk/crash_choice.h"
#include "cmd/corewalk/operands.h"
#include "cmd/corewalk/terminal.h"
#include "cmd/handler/quantity.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

struct filter {
    const char *executable, *signature;
    int64_t since, until;
    uint64_t count;
};

static enum exit_status read_filter(const struct invocation *invocation, struct filter *filter)
{
    *filter = (struct filter){invocation_option(invocation, "exe"),
                              invocation_option(invocation, "signature"), 0, INT64_MAX, UNLIMITED};
    const char *count = invocation_option(invocation, "count");
    if (!operand_moment(invocation, "since", false, &filter->since) ||
        !operand_moment(invocation, "until", true, &filter->until))
        return EXIT_USAGE;
    if (count && !quantity_parse_count(count, &filter->count))
        return terminal_usage(invocation->command, "-n takes a number, not '%s'", count);
    if (invocation_option(invocation, "latest"))
        filter->count = 1;
    return EXIT_DONE;
}

static bool passes(const struct stored_crash *crash, const struct filter *filter,
                   const struct invocation *invocation)
{
    bool named = invocation->operand_count == 0;
    for (size_t i = 0; i < invocation->operand_count; i++)
        named |= crash_choice_matches(crash, invocation->operands[i]);
    const char *signature = crash->record.signature;
    return named && crash->time >= filter->since && crash->time <= filter->until &&
           (!filter->executable || crash_choice_is_of(crash, filter->executable)) &&
           (!filter->signature || (signature && text_starts_with(signature, filter->signature)));
}

static void write_json(const struct stored_crash *crash, struct output *out)
{
    struct json_stream json = {.out = out};
    json_stream_open(&json, NULL, '{');
    record_write_members(&crash->record, &json);
    json_stream_string(&json, "core", core_kind_name(crash->core));
    if (crash->core)
        json_stream_number(&json, "core_size", (int64_t)crash->core_size);
    if (crash->repeats)
        json_stream_number(&json, "repeats", (int64_t)crash->repeats);
    json_stream_string(&json, "directory", crash->directory);
    json_stream_close(&json, '}');
    json_stream_end_line(&json);
}

#define ROW "%-27s  %-19s  %5s  %-7s  %-4s  %-16s  %s%s\n"

static void write_row(const struct stored_crash *crash, struct output *out)
{
    const struct record *record = &crash->record;
    char time[32], uid[16], repeats[48] = "";
    strftime(time, sizeof time, "%F %T", localtime(&crash->time));
    snprintf(uid, sizeof uid, "%" PRIu32, record->uid);
    if (crash->repeats)
        snprintf(repeats, sizeof repeats, " (and %" PRIu64 " more)", crash->repeats);
    const char *signature = record->signature                    ? record->signature
                            : stored_crash_is_in_progress(crash) ? "(in progress)"
                                                                 : "(not analyzed)";
    struct arena *arena = out->arena;
    output_printf(out, ROW, text_printable(arena, record->id), time, uid,
                  text_printable(arena, record->signal), core_kind_name(crash->core),
                  text_printable(arena, signature), text_printable(arena, record->executable),
                  repeats);
}

/* Only root can read this count. */
static void mention_unrecorded(const struct invocation *invocation)
{
    const char *path =
        arena_printf(invocation->arena, "%s/" STORE_UNRECORDED, crash_choice_store(invocation));
    uint64_t count = path ? store_read_counter(AT_FDCWD, path) : 0;
    if (count)
        terminal_say("crashes that could only be counted, and are in the system log: %" PRIu64,
                     count);
}

static enum exit_status run(const struct invocation *invocation)
{
    struct filter filter;
    enum exit_status status = read_filter(invocation, &filter);
    if (status != EXIT_DONE)
        return status;
    struct error error;
    stored_crashes crashes;
    if (!crash_choice_all(invocation, &crashes, &error))
        return terminal_fail(&error);
    size_t found = 0;
    for (size_t i = 0; i < crashes.count; i++)
        if (passes(&crashes.items[i], &filter, invocation))
            crashes.items[found++] = crashes.items[i];

    size_t shown = MIN(found, filter.count);
    bool json = invocation->report.format == FORMAT_JSON;
    bool reverse = invocation_option(invocation, "reverse");
    struct output out = output_to_stream(stdout, invocation->arena);
    if (shown && !json && !invocation_option(invocation, "no-legend"))
        output_printf(&out, ROW, "ID", "TIME", "UID", "SIGNAL", "CORE", "SIGNATURE", "EXECUTABLE",
                      "");
    for (size_t i = 0; i < shown; i++)
        (json ? write_json : write_row)(&crashes.items[reverse ? found - 1 - i : found - shown + i],
                                        &out);
    if (!json)
        mention_unrecorded(invocation);
    if (!found && !json)
        terminal_say(geteuid() == 0 ? "no crashes found" : "no crashes of yours found");
    return output_finish(&out, &error) ? EXIT_DONE : terminal_fail(&error);
}

static const struct command_option OPTIONS[] = {
    {"exe", 0, "NAME", "only those of this executable: a path, or a file name"},
    {"signature", 0, "HASH", "only those whose signature starts so"},
    {"since", 'S', "TIME", "only those since '2025-03-01 14:00', today, 2h, ..."},
    {"until", 'U', "TIME", "only those until then"},
    {"count", 'n', "N", "only the latest N"},
    {"latest", '1', NULL, "only the latest one"},
    {"reverse", 'r', NULL, "the latest first"},
    {"no-legend", 0, NULL, "leave out the headings"},
    STORE_OPTION,
    {0},
};

static const struct command list = {
    .name = "list",
    .operands = "[MATCH...]",
    .most_operands = ANY_NUMBER,
    .summary = "list the crashes that the handler has stored",
    .examples =
        "  corewalk list --since yesterday\n"
        "  corewalk list nginx        MATCH is an id, a pid, a signature or an executable\n",
    .rank = 100,
    .option_groups = OPTIONS_JSON,
    .options = OPTIONS,
    .run = run,
};
REGISTER_COMMAND(list);
