#include "report/cfi_report.h"

#include "report/cfi_words.h"
#include "report/json_stream.h"

#include <dwarf.h>

/* Between these two goes a string of our own words, which needs no escaping. */
static struct output *open_words(struct json_stream *json, const char *key)
{
    json_stream_key(json, key);
    output_char(json->out, '"');
    return json->out;
}

static void close_words(struct json_stream *json)
{
    output_char(json->out, '"');
}

static void write_unsigned(struct json_stream *json, const char *key, uint64_t number)
{
    json_stream_key(json, key);
    output_unsigned(json->out, number);
}

static void write_flag(struct json_stream *json, const char *key, bool set)
{
    if (set)
        json_stream_bool(json, key, true);
}

static void write_register(struct json_stream *json, const struct arch *arch, const char *key,
                           const char *number_key, uint64_t number)
{
    cfi_put_register(open_words(json, key), arch, number);
    close_words(json);
    write_unsigned(json, number_key, number);
}

static void write_encoding(struct json_stream *json, const char *key, uint8_t encoding)
{
    if (encoding != DW_EH_PE_omit) {
        cfi_put_encoding(open_words(json, key), encoding);
        close_words(json);
    }
}

static void write_cie(struct json_stream *json, const struct arch *arch, const struct cfi_cie *cie)
{
    json_stream_number(json, "version", cie->version);
    json_stream_string(json, "augmentation", cie->augmentation);
    if (cie->version >= 4) {
        json_stream_number(json, "address_size", cie->address_size);
        json_stream_number(json, "segment_size", cie->segment_size);
    }
    write_unsigned(json, "code_alignment", cie->code_alignment);
    json_stream_number(json, "data_alignment", cie->data_alignment);
    write_register(json, arch, "return_register", "return_register_number", cie->return_register);
    write_encoding(json, "fde_encoding", cie->address_encoding);
    write_encoding(json, "lsda_encoding", cie->lsda_encoding);
    write_encoding(json, "personality_encoding", cie->personality.encoding);
    if (cie->personality.present)
        json_stream_hex(json, "personality", cie->personality.value);
    write_flag(json, "signal_frame", cie->signal_frame);
    write_flag(json, "signed_with_key_b", cie->signed_with_key_b);
    write_flag(json, "tagged_stack", cie->tagged_stack);
}

static void write_fde(struct cfi_writer *writer, struct json_stream *json,
                      const struct cfi_entry *fde)
{
    write_unsigned(json, "cie", fde->cie.offset);
    json_stream_hex(json, "start", fde->start);
    json_stream_hex(json, "end", fde->end);
    json_stream_string(json, "symbol", cfi_writer_symbol(writer, fde->start));
    if (fde->lsda.present)
        json_stream_hex(json, "lsda", fde->lsda.value);
}

static void write_instruction(struct json_stream *json, const struct arch *arch,
                              const struct cfi_cie *cie, const struct cfi_instruction *instruction)
{
    json_stream_open(json, NULL, '{');
    json_stream_string(json, "op", instruction->name);
    if (instruction->has_register)
        write_register(json, arch, "register", "register_number", instruction->number);
    if (instruction->has_source)
        write_register(json, arch, "source", "source_number", instruction->source);
    if (instruction->has_offset)
        json_stream_number(json, "offset", instruction->offset);
    if (instruction->has_delta)
        write_unsigned(json, "delta", instruction->delta);
    if (instruction->has_location)
        json_stream_hex(json, "location", instruction->location);
    if (instruction->has_size)
        write_unsigned(json, "size", instruction->size);
    if (instruction->has_expression) {
        cfi_put_expression(open_words(json, "expression"), arch, cie->address_size,
                           instruction->expression);
        close_words(json);
    }
    json_stream_close(json, '}');
}

static void write_entry(struct cfi_writer *writer, struct json_stream *json,
                        const struct cfi_section *section, const struct cfi_entry *entry)
{
    static const char *const KINDS[] = {
        [CFI_ENTRY_CIE] = "cie", [CFI_ENTRY_FDE] = "fde", [CFI_ENTRY_MALFORMED] = "malformed"};
    json_stream_open(json, NULL, '{');
    json_stream_string(json, "kind", KINDS[entry->kind]);
    json_stream_string(json, "section", section->name);
    write_unsigned(json, "offset", entry->offset);
    if (!entry->problem)
        write_unsigned(json, "length", entry->length);
    write_flag(json, "dwarf64", entry->dwarf64);
    if (entry->kind == CFI_ENTRY_CIE)
        write_cie(json, writer->arch, &entry->cie);
    if (entry->kind == CFI_ENTRY_FDE)
        write_fde(writer, json, entry);

    json_stream_open(json, "instructions", '[');
    struct cfi_instruction_reader reader = cfi_instructions_of(section, entry);
    for (struct cfi_instruction instruction; cfi_instruction_next(&reader, &instruction);)
        write_instruction(json, writer->arch, &entry->cie, &instruction);
    json_stream_close(json, ']');
    json_stream_string(json, "error", entry->problem);
    if (reader.problem) {
        cfi_put_problem(open_words(json, "error"), &reader);
        close_words(json);
    }
    writer->malformed += entry->problem || reader.problem;
    json_stream_close(json, '}');
}

void cfi_write_entries_json(struct cfi_writer *writer, const struct cfi_section *sections,
                            size_t count)
{
    struct json_stream json = {.out = writer->out};
    json_stream_open(&json, NULL, '{');
    json_stream_open(&json, "entries", '[');
    cfi_write_tables_json(writer, &json);
    for (size_t i = 0; i < count; i++) {
        struct cfi_entry_reader reader = {.section = &sections[i]};
        for (struct cfi_entry entry; cfi_entry_next(&reader, &entry);)
            write_entry(writer, &json, &sections[i], &entry);
    }
    json_stream_close(&json, ']');
    json_stream_close(&json, '}');
    json_stream_end_line(&json);
}

/* Rules have the names that DWARF gives them. */
static void write_rule(struct json_stream *json, const struct arch *arch, const char *key,
                       const struct cfi_rule *rule)
{
    static const char *const NAMES[] = {
        [CFI_UNDEFINED] = "undefined",
        [CFI_SAME_VALUE] = "same_value",
        [CFI_AT_OFFSET] = "offset",
        [CFI_VALUE_OFFSET] = "val_offset",
        [CFI_IN_REGISTER] = "register",
        [CFI_AT_EXPRESSION] = "expression",
        [CFI_VALUE_EXPRESSION] = "val_expression",
    };
    json_stream_open(json, key, '{');
    json_stream_string(json, "rule", NAMES[rule->kind]);
    if (rule->kind == CFI_IN_REGISTER)
        write_register(json, arch, "register", "register_number", rule->source);
    if (rule->kind == CFI_AT_OFFSET || rule->kind == CFI_VALUE_OFFSET ||
        rule->kind == CFI_IN_REGISTER)
        json_stream_number(json, "offset", rule->offset);
    if (rule->kind == CFI_AT_EXPRESSION || rule->kind == CFI_VALUE_EXPRESSION) {
        cfi_put_operations(open_words(json, "expression"), arch, rule->ops, rule->op_count);
        close_words(json);
    }
    json_stream_close(json, '}');
}

void cfi_write_row_json(struct cfi_writer *writer, uint64_t address, const struct cfi_row *row)
{
    const struct arch *arch = writer->arch;
    struct json_stream json = {.out = writer->out};
    json_stream_open(&json, NULL, '{');
    json_stream_hex(&json, "address", address);
    json_stream_string(&json, "symbol", cfi_writer_symbol(writer, address));
    json_stream_string(&json, "section", row->section);
    write_flag(&json, "signal_frame", row->signal_frame);
    write_rule(&json, arch, "cfa", &row->cfa);
    write_rule(&json, arch, "return_address", &row->return_address);
    json_stream_open(&json, "registers", '{');
    for (size_t i = 0; i < row->rule_count; i++)
        write_rule(&json, arch, arch->registers[row->rules[i].number].name, &row->rules[i]);
    for (unsigned number = 0; number < arch->register_count; number++) {
        int slot = arch_slot(arch, number);
        if (slot != NO_SLOT && !arch->registers[number].part && row->same_value & SLOT_BIT(slot))
            write_rule(&json, arch, arch->registers[number].name,
                       &(struct cfi_rule){.kind = CFI_SAME_VALUE});
    }
    json_stream_close(&json, '}');
    json_stream_close(&json, '}');
    json_stream_end_line(&json);
}
