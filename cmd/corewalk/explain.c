/* corewalk explain: say what lives at an address. */
#include "base/text.h"
#include "cmd/corewalk/isolated.h"
#include "cmd/corewalk/terminal.h"
#include "report/json/crash.h"

static void write_location(uint64_t address, const struct location *location,
                           enum report_format format, struct output *out)
{
    if (format == FORMAT_JSON) {
        struct json_stream json = {.out = out};
        json_stream_open(&json, NULL, '{');
        json_stream_hex(&json, "address", address);
        json_location_write(&json, location);
        json_stream_close(&json, '}');
        json_stream_end_line(&json);
    } else {
        output_hex(out, address);
        output_printf(out, ": %s\n", text_printable(out->arena, location->description));
    }
}

static bool explain_all(const struct isolated_job *job, struct error *error)
{
    struct postmortem *postmortem = job->crash->postmortem;
    const struct invocation *invocation = job->invocation;
    struct output out = output_to_stream(job->out, invocation->arena);
    for (size_t i = 1; i < invocation->operand_count; i++) {
        uint64_t address;
        struct location location;
        operand_address(invocation->operands[i], &address);
        location_explain(postmortem, address, &location);
        write_location(address, &location, invocation->report.format, &out);
    }
    terminal_say_warnings(&postmortem->warnings);
    postmortem->arena.failed |= invocation->arena->failed;
    return output_finish(&out, error);
}

static enum exit_status run(const struct invocation *invocation)
{
    uint64_t address;
    for (size_t i = 1; i < invocation->operand_count; i++)
        if (!operand_address(invocation->operands[i], &address))
            return terminal_usage(invocation->command, "'%s' is not an address, such as 0x7ffc1230",
                                  invocation->operands[i]);
    return isolated_run_on_core(invocation, invocation->operands[0], explain_all);
}

static const struct command explain = {
    .name = "explain",
    .operands = "CORE ADDRESS...",
    .least_operands = 2,
    .most_operands = ANY_NUMBER,
    .summary = "say what lives at an address",
    .examples =
        "  corewalk explain core 0x55d0c0de4068    a function, a variable, the heap, or nothing\n",
    .rank = 20,
    .option_groups = OPTIONS_JSON | OPTIONS_FILES,
    .run = run,
};
REGISTER_COMMAND(explain);
