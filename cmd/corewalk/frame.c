/* corewalk frame: a function's stack variables, as llvm-symbolizer's FRAME prints them. */
#include "base/text.h"
#include "cmd/corewalk/isolated.h"
#include "cmd/corewalk/terminal.h"
#include "dwarf/stack_variable.h"
#include "report/json_stream.h"

#include <inttypes.h>

static const char *or_unknown(struct arena *arena, const char *text)
{
    return text && *text ? text_printable(arena, text) : "??";
}

static void write_text(struct output *out, struct stack_variable_list list)
{
    struct arena *arena = out->arena;
    for (size_t i = 0; i < list.count; i++) {
        const struct stack_variable *variable = &list.items[i];
        output_printf(out, "%s\n%s\n%s:%" PRIu32 "\n", or_unknown(arena, variable->function),
                      or_unknown(arena, variable->name), or_unknown(arena, variable->file),
                      variable->line);
        output_printf(out, variable->has_frame_offset ? "%" PRId64 " " : "?? ",
                      variable->frame_offset);
        output_printf(out, variable->has_size ? "%" PRIu64 " " : "?? ", variable->size);
        output_printf(out, variable->has_tag_offset ? "%" PRIu64 "\n" : "??\n",
                      variable->tag_offset);
    }
    output_text(out, list.count ? "\n" : "??\n\n");
}

static void write_json(struct output *out, uint64_t address, struct stack_variable_list list)
{
    struct json_stream json = {.out = out};
    json_stream_open(&json, NULL, '{');
    json_stream_hex(&json, "address", address);
    json_stream_open(&json, "variables", '[');
    for (size_t i = 0; i < list.count; i++) {
        const struct stack_variable *variable = &list.items[i];
        json_stream_open(&json, NULL, '{');
        json_stream_string(&json, "function", variable->function);
        json_stream_string(&json, "name", variable->name);
        json_stream_string(&json, "file", variable->file);
        if (variable->line)
            json_stream_number(&json, "line", variable->line);
        if (variable->has_frame_offset)
            json_stream_number(&json, "frame_offset", variable->frame_offset);
        if (variable->has_size)
            json_stream_number(&json, "size", (int64_t)variable->size);
        if (variable->has_tag_offset)
            json_stream_number(&json, "tag_offset", (int64_t)variable->tag_offset);
        json_stream_close(&json, '}');
    }
    json_stream_close(&json, ']');
    json_stream_close(&json, '}');
    json_stream_end_line(&json);
}

static bool write_all(const struct isolated_job *job, struct module_set *modules,
                      struct warnings *warnings, struct error *error)
{
    const struct invocation *invocation = job->invocation;
    struct debug_info *debug = debug_info_create(modules, invocation->arena, warnings);
    struct output out = output_to_stream(job->out, invocation->arena);
    uint64_t bias;
    if (!module_dwarf(module_set_at(modules, 0), &bias))
        terminal_say("%s has no debug information; build it with -g, or pass --debug-dir",
                     invocation->operands[0]);
    for (size_t i = 1; debug && i < invocation->operand_count; i++) {
        uint64_t address;
        operand_address(invocation->operands[i], &address);
        struct stack_variable_list list = stack_variables_of_innermost(debug, address);
        if (invocation->report.format == FORMAT_JSON)
            write_json(&out, address, list);
        else
            write_text(&out, list);
    }
    return (!invocation->arena->failed || error_set_no_memory(error)) &&
           module_set_check_files(modules, error) && output_finish(&out, error);
}

static bool open_and_write(const struct isolated_job *job, struct error *error)
{
    struct warnings warnings = {.arena = job->invocation->arena};
    struct module_set *modules =
        module_set_create_for_file(job->path, &job->files, warnings.arena, &warnings, error);
    bool written = modules && write_all(job, modules, &warnings, error);
    terminal_say_warnings(&warnings);
    module_set_destroy(modules);
    return written;
}

static enum exit_status run(const struct invocation *invocation)
{
    uint64_t address;
    for (size_t i = 1; i < invocation->operand_count; i++)
        if (!operand_address(invocation->operands[i], &address))
            return terminal_usage(invocation->command, "%s is not an address",
                                  invocation->operands[i]);
    return isolated_run_on_file(invocation, invocation->operands[0], open_and_write);
}

static const struct command frame = {
    .name = "frame",
    .operands = "ELF ADDRESS...",
    .least_operands = 2,
    .most_operands = ANY_NUMBER,
    .summary = "list a function's stack variables, as llvm-symbolizer's FRAME does",
    .examples = "  corewalk frame ./shop 0x1139\n"
                "  corewalk frame --json cart.o 0 0x40\n",
    .rank = 30,
    .option_groups = OPTIONS_JSON | OPTIONS_FILES,
    .run = run,
};
REGISTER_COMMAND(frame);
