#include "report/cfi_report.h"

#include "base/text.h"
#include "report/cfi_words.h"

#include <dwarf.h>
#include <inttypes.h>

enum { LABEL_WIDTH = 16 };

static void put_label(struct output *out, const char *label)
{
    output_printf(out, "  %-*s", LABEL_WIDTH, label);
}

static void put_symbol(struct cfi_writer *writer, uint64_t address)
{
    const char *name = cfi_writer_symbol(writer, address);
    if (name)
        output_printf(writer->out, " in %s", text_printable(writer->scratch, name));
}

static void write_encoding(struct output *out, const char *label, uint8_t encoding)
{
    if (encoding == DW_EH_PE_omit)
        return;
    put_label(out, label);
    cfi_put_encoding(out, encoding);
    output_char(out, '\n');
}

static void write_pointer(struct output *out, const char *label, struct cfi_pointer pointer)
{
    if (!pointer.present)
        return;
    put_label(out, label);
    output_printf(out, "0x%" PRIx64 " (", pointer.value);
    cfi_put_encoding(out, pointer.encoding);
    output_text(out, ")\n");
}

static void write_cie(struct cfi_writer *writer, const struct cfi_cie *cie)
{
    struct output *out = writer->out;
    output_printf(out, ", version %u\n", cie->version);
    put_label(out, "augmentation");
    output_printf(out, "\"%s\"%s%s%s\n", text_printable(writer->scratch, cie->augmentation),
                  cie->signal_frame ? ", signal frame" : "",
                  cie->signed_with_key_b ? ", signed with key B" : "",
                  cie->tagged_stack ? ", tagged stack" : "");
    if (cie->version >= 4) {
        put_label(out, "sizes");
        output_printf(out, "address %u, segment %u\n", cie->address_size, cie->segment_size);
    }
    put_label(out, "alignment");
    output_printf(out, "code %" PRIu64 ", data %" PRId64 "\n", cie->code_alignment,
                  cie->data_alignment);
    put_label(out, "return address");
    cfi_put_register(out, writer->arch, cie->return_register);
    output_char(out, '\n');
    write_encoding(out, "FDE encoding", cie->address_encoding);
    write_encoding(out, "LSDA encoding", cie->lsda_encoding);
    write_pointer(out, "personality", cie->personality);
}

static void write_fde(struct cfi_writer *writer, const struct cfi_entry *fde)
{
    output_printf(writer->out, ", CIE 0x%" PRIx64 ": 0x%" PRIx64 "..0x%" PRIx64, fde->cie.offset,
                  fde->start, fde->end);
    put_symbol(writer, fde->start);
    output_char(writer->out, '\n');
    write_pointer(writer->out, "LSDA", fde->lsda);
}

static void write_instruction(struct cfi_writer *writer, const struct cfi_cie *cie,
                              const struct cfi_instruction *instruction)
{
    struct output *out = writer->out;
    output_text(out, "  ");
    output_text(out, instruction->name);
    if (instruction->has_register) {
        output_char(out, ' ');
        cfi_put_register(out, writer->arch, instruction->number);
    }
    if (instruction->has_source) {
        output_text(out, " in ");
        cfi_put_register(out, writer->arch, instruction->source);
    }
    if (instruction->has_offset && instruction->has_register) {
        output_text(out, instruction->offset_from_cfa ? " cfa" : "");
        cfi_put_offset(out, instruction->offset);
    } else if (instruction->has_offset) {
        output_printf(out, " %" PRId64, instruction->offset);
    }
    if (instruction->has_delta || instruction->has_size)
        output_printf(out, " %" PRIu64,
                      instruction->has_delta ? instruction->delta : instruction->size);
    if (instruction->has_location) {
        output_text(out, " to ");
        output_hex(out, instruction->location);
    }
    if (instruction->has_expression) {
        output_text(out, " (");
        cfi_put_expression(out, writer->arch, cie->address_size, instruction->expression);
        output_char(out, ')');
    }
    output_char(out, '\n');
}

static void write_entry(struct cfi_writer *writer, const struct cfi_section *section,
                        const struct cfi_entry *entry)
{
    struct output *out = writer->out;
    if (entry->problem) {
        output_printf(out, "\nmalformed entry at 0x%" PRIx64 ": %s\n", entry->offset,
                      entry->problem);
        writer->malformed++;
        return;
    }
    output_printf(out, "\n%s 0x%" PRIx64 ", length %" PRIu64 "%s",
                  entry->kind == CFI_ENTRY_CIE ? "CIE" : "FDE", entry->offset, entry->length,
                  entry->dwarf64 ? ", DWARF64" : "");
    if (entry->kind == CFI_ENTRY_CIE)
        write_cie(writer, &entry->cie);
    else
        write_fde(writer, entry);
    struct cfi_instruction_reader reader = cfi_instructions_of(section, entry);
    for (struct cfi_instruction instruction; cfi_instruction_next(&reader, &instruction);)
        write_instruction(writer, &entry->cie, &instruction);
    if (reader.problem) {
        output_printf(out, "  malformed entry at 0x%" PRIx64 ": ", entry->offset);
        cfi_put_problem(out, &reader);
        output_char(out, '\n');
        writer->malformed++;
    }
}

void cfi_write_entries_text(struct cfi_writer *writer, const struct cfi_section *sections,
                            size_t count)
{
    cfi_write_tables_text(writer);
    for (size_t i = 0; i < count; i++) {
        output_printf(writer->out, "%s%s, %zu bytes\n", i || writer->table_index.end ? "\n" : "",
                      sections[i].name, sections[i].size);
        struct cfi_entry_reader reader = {.section = &sections[i]};
        for (struct cfi_entry entry; cfi_entry_next(&reader, &entry); arena_reset(writer->scratch))
            write_entry(writer, &sections[i], &entry);
    }
}

static void write_rule(struct cfi_writer *writer, const char *label, const struct cfi_rule *rule)
{
    static const char *const LEADS[] = {
        [CFI_UNDEFINED] = "undefined",    [CFI_SAME_VALUE] = "unchanged",
        [CFI_AT_OFFSET] = "saved at cfa", [CFI_VALUE_OFFSET] = "is cfa",
        [CFI_IN_REGISTER] = "is ",        [CFI_AT_EXPRESSION] = "saved at (",
        [CFI_VALUE_EXPRESSION] = "is (",
    };
    struct output *out = writer->out;
    put_label(out, label);
    output_text(out, LEADS[rule->kind]);
    if (rule->kind == CFI_IN_REGISTER)
        cfi_put_register(out, writer->arch, rule->source);
    if (rule->kind == CFI_AT_OFFSET || rule->kind == CFI_VALUE_OFFSET ||
        (rule->kind == CFI_IN_REGISTER && rule->offset))
        cfi_put_offset(out, rule->offset);
    if (rule->kind == CFI_AT_EXPRESSION || rule->kind == CFI_VALUE_EXPRESSION) {
        cfi_put_operations(out, writer->arch, rule->ops, rule->op_count);
        output_char(out, ')');
    }
    output_char(out, '\n');
}

void cfi_write_row_text(struct cfi_writer *writer, uint64_t address, const struct cfi_row *row)
{
    struct output *out = writer->out;
    const struct arch *arch = writer->arch;
    output_hex(out, address);
    put_symbol(writer, address);
    output_printf(out, ", from %s%s\n", row->section, row->signal_frame ? ", signal frame" : "");
    write_rule(writer, "cfa", &row->cfa);
    write_rule(writer, "return address", &row->return_address);
    for (size_t i = 0; i < row->rule_count; i++)
        write_rule(writer, arch->registers[row->rules[i].number].name, &row->rules[i]);
    const char *separator = NULL;
    for (unsigned number = 0; number < arch->register_count; number++) {
        int slot = arch_slot(arch, number);
        if (slot == NO_SLOT || arch->registers[number].part || !(row->same_value & SLOT_BIT(slot)))
            continue;
        if (!separator)
            put_label(out, "unchanged");
        output_printf(out, "%s%s", separator ? separator : "", arch->registers[number].name);
        separator = " ";
    }
    output_text(out, separator ? "\n" : "");
}
