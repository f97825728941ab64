/* The listing of a target's own unwind tables, in both formats. */
#include "report/cfi_report.h"

#include "base/text.h"

#include <inttypes.h>

struct instruction_line {
    char bytes[64]; /* in hex */
    char text[TABLE_TEXT_SIZE];
};

/* False at the end. An unknown instruction is the last, and becomes the entry's problem. */
static bool next_instruction(const struct unwind_tables *tables, struct table_entry *entry,
                             struct cursor *cursor, struct instruction_line *out)
{
    size_t start = cursor->offset;
    if (entry->problem || !cursor_remaining(cursor))
        return false;
    if (!tables->spell_instruction(cursor, out->text))
        entry->problem = "it has a reserved or incomplete instruction";
    char *end = out->bytes;
    for (size_t at = start; at < MIN(cursor->offset, start + sizeof out->bytes / 2 - 1); at++)
        end = text_put_hex_digits(end, cursor->bytes[at], 2);
    *end = '\0';
    return true;
}

static bool read_entry(const struct cfi_writer *writer, uint64_t nth, struct table_entry *out)
{
    return writer->table_index.end &&
           writer->arch->unwind_tables->read_entry(writer->memory, writer->table_index, nth, out);
}

void cfi_write_tables_text(struct cfi_writer *writer)
{
    const struct unwind_tables *tables = writer->arch->unwind_tables;
    struct output *out = writer->out;
    struct table_entry entry;
    for (uint64_t nth = 0; read_entry(writer, nth, &entry); nth++, arena_reset(writer->scratch)) {
        if (nth == 0)
            output_printf(out, "%s, %" PRIu64 " bytes\n", tables->section,
                          writer->table_index.end - writer->table_index.start);
        const char *name = cfi_writer_symbol(writer, entry.start);
        output_printf(out, "\nentry 0x%" PRIx64 ": from 0x%" PRIx64 "%s%s\n", entry.offset,
                      entry.start, name ? " in " : "", text_printable(writer->scratch, name));
        if (entry.cannot_unwind)
            output_text(out, "  cannot unwind\n");
        if (entry.extension)
            output_printf(out, "  continued at    0x%" PRIx64 "\n", entry.extension);
        if (entry.model >= 0)
            output_printf(out, "  compact model   %d\n", entry.model);
        if (entry.personality)
            output_printf(out, "  personality     0x%" PRIx64 "\n", entry.personality);
        struct cursor cursor = cursor_over(entry.instructions, entry.size, false);
        for (struct instruction_line line; next_instruction(tables, &entry, &cursor, &line);)
            output_printf(out, "  %-15s %s\n", line.bytes, line.text);
        if (entry.problem)
            output_printf(out, "  malformed entry at 0x%" PRIx64 ": %s\n", entry.offset,
                          entry.problem);
        writer->malformed += entry.problem != NULL;
    }
}

void cfi_write_tables_json(struct cfi_writer *writer, struct json_stream *json)
{
    const struct unwind_tables *tables = writer->arch->unwind_tables;
    struct table_entry entry;
    for (uint64_t nth = 0; read_entry(writer, nth, &entry); nth++) {
        json_stream_open(json, NULL, '{');
        json_stream_string(json, "kind", "index");
        json_stream_string(json, "section", tables->section);
        json_stream_number(json, "offset", (int64_t)entry.offset);
        json_stream_hex(json, "start", entry.start);
        json_stream_string(json, "symbol", cfi_writer_symbol(writer, entry.start));
        if (entry.cannot_unwind)
            json_stream_bool(json, "cannot_unwind", true);
        if (entry.extension)
            json_stream_hex(json, "continued_at", entry.extension);
        if (entry.model >= 0)
            json_stream_number(json, "compact_model", entry.model);
        if (entry.personality)
            json_stream_hex(json, "personality", entry.personality);
        json_stream_open(json, "instructions", '[');
        struct cursor cursor = cursor_over(entry.instructions, entry.size, false);
        for (struct instruction_line line; next_instruction(tables, &entry, &cursor, &line);) {
            json_stream_open(json, NULL, '{');
            json_stream_string(json, "op", line.text);
            json_stream_string(json, "bytes", line.bytes);
            json_stream_close(json, '}');
        }
        json_stream_close(json, ']');
        json_stream_string(json, "error", entry.problem);
        writer->malformed += entry.problem != NULL;
        json_stream_close(json, '}');
    }
}
