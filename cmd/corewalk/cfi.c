/* corewalk cfi: a file's call frame information, or the rule row at one address. */
#include "cmd/corewalk/isolated.h"
#include "cmd/corewalk/terminal.h"
#include "report/cfi_report.h"

#include <inttypes.h>

static void write_entries(const struct invocation *invocation, struct cfi_writer *writer,
                          struct warnings *warnings)
{
    const char *path = invocation->operands[0];
    struct cfi_sections sections;
    cfi_sections_find(writer->module, writer->arch, invocation->arena, warnings, &sections);
    const struct unwind_tables *tables = writer->arch->unwind_tables;
    bool has_tables =
        tables && cfi_find_segment(writer->module, tables->segment_type, &writer->table_index);
    if (sections.code_overlaps)
        writer->module = NULL;
    if (invocation->report.format == FORMAT_JSON)
        cfi_write_entries_json(writer, sections.list.items, sections.list.count);
    else
        cfi_write_entries_text(writer, sections.list.items, sections.list.count);
    if (sections.list.count == 0 && !has_tables)
        warnings_add(warnings, "cfi_missing", "%s has no .eh_frame or .debug_frame section%s%s",
                     path, tables ? ", and no linked " : "", tables ? tables->section : "");
    if (writer->malformed)
        warnings_add(warnings, "cfi_malformed", "%s has %zu malformed %s, marked in the listing",
                     path, writer->malformed, writer->malformed == 1 ? "entry" : "entries");
}

static bool write_row(const struct invocation *invocation, struct cfi_writer *writer,
                      struct debug_info *debug, uint64_t address, struct error *error)
{
    if (!debug)
        return error_set_no_memory(error);
    struct cfi_sections sections;
    cfi_sections_find(writer->module, writer->arch, debug->arena, debug->warnings, &sections);
    if (sections.code_overlaps)
        return error_set(error, ERROR_UNSUPPORTED,
                         "%s has several sections of code at address 0, so an address names no one "
                         "place; link it first",
                         invocation->operands[0]);
    cfi_sections_link(&sections);
    const struct cfi_row *row = cfi_row_at(debug, writer->module, address);
    if (!row && !(row = cfi_row_in_tables(debug, writer->module, address)))
        return error_set(error, ERROR_FORMAT,
                         "%s has no usable call frame information for 0x%" PRIx64
                         "; give an address as in the file's own headers, not as in a process",
                         invocation->operands[0], address);
    if (invocation->report.format == FORMAT_JSON)
        cfi_write_row_json(writer, address, row);
    else
        cfi_write_row_text(writer, address, row);
    return true;
}

static bool open_and_write(const struct isolated_job *job, struct error *error)
{
    const struct invocation *invocation = job->invocation;
    struct arena *arena = invocation->arena, scratch = {0};
    struct warnings warnings = {.arena = arena};
    struct module_set *set =
        module_set_create_for_file(job->path, &job->files, arena, &warnings, error);
    if (!set)
        return false;

    struct output out = output_to_stream(job->out, arena);
    struct cfi_writer writer = {&out, module_set_arch(set), module_set_at(set, 0), &scratch,
                                .memory = module_set_memory(set)};
    bool done = true;
    uint64_t address;
    if (invocation->operand_count == 2 && operand_address(invocation->operands[1], &address))
        done = write_row(invocation, &writer, debug_info_create(set, arena, &warnings), address,
                         error);
    else
        write_entries(invocation, &writer, &warnings);
    if (arena->failed || scratch.failed)
        done = error_set_no_memory(error);
    done = done && module_set_check_files(set, error) && output_finish(&out, error);
    terminal_say_warnings(&warnings);
    module_set_destroy(set);
    arena_destroy(&scratch);
    return done;
}

static enum exit_status run(const struct invocation *invocation)
{
    uint64_t address;
    if (invocation->operand_count == 2 && !operand_address(invocation->operands[1], &address))
        return terminal_usage(invocation->command, "'%s' is not an address",
                              invocation->operands[1]);
    return isolated_run_on_file(invocation, invocation->operands[0], open_and_write);
}

static const struct command cfi = {
    .name = "cfi",
    .operands = "ELF [ADDRESS]",
    .least_operands = 1,
    .most_operands = 2,
    .summary = "call frame information: every entry, or the rule row at one address",
    .examples = "  corewalk cfi ./shop\n"
                "  corewalk cfi --json libpay.so 0x1139\n",
    .rank = 40,
    .option_groups = OPTIONS_JSON | OPTIONS_FILES,
    .run = run,
};
REGISTER_COMMAND(cfi);
