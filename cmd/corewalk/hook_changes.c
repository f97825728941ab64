#include "cmd/corewalk/hook_changes.h"

#include "base/text.h"
#include "cmd/corewalk/terminal.h"
#include "cmd/handler/hook_socket.h"
#include "report/json_stream.h"

#include <unistd.h>

bool hook_changes_are_allowed(const struct invocation *invocation, struct error *error)
{
    return geteuid() == 0 || invocation_option(invocation, "dry-run") ||
           error_set(error, ERROR_IO, "only root can do that; run 'sudo corewalk %s'",
                     invocation->command->name);
}

static void write_json_change(struct json_stream *json, const char *key, const char *before,
                              const char *after)
{
    json_stream_open(json, key, '{');
    json_stream_string(json, "before", before);
    json_stream_string(json, "after", after);
    json_stream_close(json, '}');
}

static void write_text_change(struct output *out, const char *key, const char *before,
                              const char *after)
{
    if (strcmp(before, after) == 0)
        output_printf(out, "keep %s = %s\n", key, text_printable(out->arena, after));
    else
        output_printf(out, "set %s = %s\n    in place of %s\n", key,
                      text_printable(out->arena, after), text_printable(out->arena, before));
}

enum exit_status hook_changes_print(const struct invocation *invocation, const struct hook *before,
                                    const struct hook *after, const char *file_action)
{
    bool dry_run = invocation_option(invocation, "dry-run");
    struct output out = output_to_stream(stdout, invocation->arena);
    if (invocation->report.format == FORMAT_JSON) {
        struct json_stream json = {.out = &out};
        json_stream_open(&json, NULL, '{');
        json_stream_bool(&json, "dry_run", dry_run);
        write_json_change(&json, "core_pattern", before->pattern, after->pattern);
        write_json_change(&json, "core_pipe_limit", before->pipe_limit, after->pipe_limit);
        json_stream_string(&json, "file", HOOK_FILE);
        json_stream_string(&json, "file_action", file_action);
        json_stream_close(&json, '}');
        json_stream_end_line(&json);
    } else {
        write_text_change(&out, HOOK_PATTERN_KEY, before->pattern, after->pattern);
        write_text_change(&out, HOOK_LIMIT_KEY, before->pipe_limit, after->pipe_limit);
        if (file_action)
            output_printf(&out, "%s " HOOK_FILE ", which sets them at boot\n", file_action);
        if (strcmp(after->pattern, HOOK_SOCKET_PATTERN) == 0)
            output_text(&out,
                        "write and enable " HOOK_SOCKET_UNIT ", with " HOOK_SERVICE_UNIT "\n");
        else if (strcmp(before->pattern, HOOK_SOCKET_PATTERN) == 0)
            output_text(&out, "remove " HOOK_SOCKET_UNIT " and " HOOK_SERVICE_UNIT "\n");
        if (dry_run)
            output_text(&out, "This was a dry run: nothing has changed.\n");
    }
    struct error error;
    return output_finish(&out, &error) ? EXIT_DONE : terminal_fail(&error);
}
