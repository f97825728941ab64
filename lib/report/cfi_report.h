/* What `corewalk cfi` prints. docs/stacks.md describes the formats. */
#pragma once

#include "base/output.h"
#include "dwarf/cfi_entry_sections.h"
#include "dwarf/cfi_row.h"
#include "report/json_stream.h"

struct cfi_writer {
    struct output *out;
    const struct arch *arch;
    struct module *module; /* for the names of functions; may be NULL */
    struct arena *scratch; /* reset after each entry */
    size_t malformed;      /* counts the entries that had a problem */
    const struct memory *memory;
    struct code_range table_index; /* of the target's own unwind tables, or empty */
};

void cfi_write_entries_text(struct cfi_writer *writer, const struct cfi_section *sections,
                            size_t count);
void cfi_write_entries_json(struct cfi_writer *writer, const struct cfi_section *sections,
                            size_t count);
/* The entries of the target's own tables, with which those two begin. */
void cfi_write_tables_text(struct cfi_writer *writer);
void cfi_write_tables_json(struct cfi_writer *writer, struct json_stream *json);
void cfi_write_row_text(struct cfi_writer *writer, uint64_t address, const struct cfi_row *row);
void cfi_write_row_json(struct cfi_writer *writer, uint64_t address, const struct cfi_row *row);

/* The symbol of the function at `address`, or NULL. */
static inline const char *cfi_writer_symbol(const struct cfi_writer *writer, uint64_t address)
{
    const struct symbol *symbol = writer->module ? module_symbol_at(writer->module, address) : NULL;
    return symbol ? symbol->name : NULL;
}
