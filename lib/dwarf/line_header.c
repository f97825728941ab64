/* The header of a line table: its parameters, directories and files. */
#include "dwarf/line_table.h"

static const struct topic LINES = {"lines", 1};

struct header_reader {
    struct cursor at;
    struct cursor strings, line_strings;
    uint8_t offset_size;
    struct arena *arena;
};

static const char *string_at(struct cursor section, uint64_t offset)
{
    cursor_seek(&section, offset);
    return section.failed ? NULL : cursor_string(&section);
}

static void read_field(struct header_reader *reader, uint64_t form, const char **string,
                       uint64_t *number)
{
    struct cursor *at = &reader->at;
    switch (form) {
    case DW_FORM_string:
        *string = cursor_string(at);
        break;
    case DW_FORM_line_strp:
        *string = string_at(reader->line_strings, cursor_unsigned(at, reader->offset_size));
        break;
    case DW_FORM_strp:
        *string = string_at(reader->strings, cursor_unsigned(at, reader->offset_size));
        break;
    case DW_FORM_udata:
        *number = cursor_uleb128(at);
        break;
    case DW_FORM_data1:
        *number = cursor_unsigned(at, 1);
        break;
    case DW_FORM_data2:
        *number = cursor_unsigned(at, 2);
        break;
    case DW_FORM_data4:
        *number = cursor_unsigned(at, 4);
        break;
    case DW_FORM_data8:
        *number = cursor_unsigned(at, 8);
        break;
    case DW_FORM_data16:
        cursor_take(at, 16);
        break;
    case DW_FORM_block:
        cursor_take(at, cursor_uleb128(at));
        break;
    default:
        at->failed = true;
    }
}

static void add_path(struct header_reader *reader, struct line_table *table, bool is_file,
                     struct line_path path)
{
    if (!ARRAY_PUSH(reader->arena, is_file ? &table->files : &table->directories, path))
        reader->at.failed = true;
}

/* DWARF 5 describes the fields of an entry, and then lists the entries. */
static void read_described_paths(struct header_reader *reader, struct line_table *table,
                                 bool are_files)
{
    struct cursor *at = &reader->at;
    size_t field_count = cursor_unsigned(at, 1);
    const struct cursor description = *at;
    for (size_t i = 0; i < 2 * field_count; i++)
        cursor_uleb128(at);
    for (uint64_t count = cursor_uleb128(at); count && field_count && !at->failed; count--) {
        struct cursor fields = description;
        struct line_path path = {0};
        for (size_t i = 0; i < field_count; i++) {
            const char *string = NULL;
            uint64_t number = 0, content = cursor_uleb128(&fields);
            read_field(reader, cursor_uleb128(&fields), &string, &number);
            if (content == DW_LNCT_path)
                path.name = string;
            else if (content == DW_LNCT_directory_index)
                path.directory = number;
        }
        add_path(reader, table, are_files, path);
    }
}

/* Before DWARF 5 the entries count from 1. */
static void read_listed_paths(struct header_reader *reader, struct line_table *table,
                              bool are_files)
{
    add_path(reader, table, are_files, (struct line_path){0});
    for (const char *name; !reader->at.failed && (name = cursor_string(&reader->at)) && *name;) {
        struct line_path path = {.name = name};
        if (are_files) {
            path.directory = cursor_uleb128(&reader->at);
            cursor_uleb128(&reader->at); /* time */
            cursor_uleb128(&reader->at); /* size */
        }
        add_path(reader, table, are_files, path);
    }
}

static bool read_header(struct header_reader *reader, struct line_table *table)
{
    struct cursor *at = &reader->at;
    uint64_t version = cursor_unsigned(at, 2);
    if (version < 2 || version > 5)
        return false;
    if (version == 5)
        cursor_take(at, 2); /* the sizes of an address and a segment selector */
    uint64_t header_size = cursor_unsigned(at, reader->offset_size);
    table->program = *at;
    cursor_take(&table->program, header_size);
    table->first_sequence = table->program.offset;
    table->instruction_size = cursor_unsigned(at, 1);
    cursor_take(at, version >= 4 ? 2 : 1); /* operations in a VLIW bundle; default is_stmt */
    table->line_base = cursor_signed(at, 1);
    table->line_range = cursor_unsigned(at, 1);
    table->opcode_base = cursor_unsigned(at, 1);
    if (!table->line_range || !table->opcode_base)
        return false;
    table->operand_counts = cursor_take(at, table->opcode_base - 1);
    (version == 5 ? read_described_paths : read_listed_paths)(reader, table, false);
    (version == 5 ? read_described_paths : read_listed_paths)(reader, table, true);
    return !at->failed && !table->program.failed;
}

static bool read_table(struct arena *arena, struct unit *unit, struct line_table *table)
{
    uint64_t offset;
    if (!die_number(&unit->skeleton, DW_AT_stmt_list, &offset))
        return false;
    Dwarf *dwarf = dwarf_cu_getdwarf(unit->skeleton.cu);
    struct cursor section = debug_section(dwarf, "line");
    cursor_seek(&section, offset);
    struct header_reader reader = {.strings = debug_section(dwarf, "str"),
                                   .line_strings = debug_section(dwarf, "line_str"),
                                   .arena = arena};
    reader.at = debug_section_table(&section, &reader.offset_size);
    Dwarf_Attribute directory;
    table->compilation_directory =
        dwarf_formstring(dwarf_attr(&unit->skeleton, DW_AT_comp_dir, &directory));
    table->code_start = unit->owner->code_start;
    if (section.failed || !read_header(&reader, table))
        return false;
    table->key = finding_about(unit->owner, &LINES, &unit->skeleton);
    if (FINDING_RECALL_COPY(table->key, &table->checkpoints))
        cursor_seek(&table->program,
                    table->checkpoints.items[table->checkpoints.count - 1].next_sequence);
    return true;
}

struct line_table *line_table_of(struct debug_info *debug, struct unit *unit)
{
    if (!unit->has_read_lines) {
        unit->has_read_lines = true;
        struct line_table *table = ARENA_NEW(debug->arena, struct line_table);
        unit->lines = table && read_table(debug->arena, unit, table) ? table : NULL;
    }
    return unit->lines;
}

const char *line_table_file(struct line_table *table, struct arena *arena, uint64_t index)
{
    if (index >= table->files.count)
        return NULL;
    struct line_path *file = &table->files.items[index];
    /* Directory 0 is the compilation's. */
    if (!file->name || file->name[0] == '/' || file->directory == 0 ||
        file->directory >= table->directories.count)
        return file->name;
    const char *directory = table->directories.items[file->directory].name;
    if (!directory || !*directory)
        return file->name;
    if (!file->joined)
        file->joined = arena_printf(arena, "%s%s%s", directory,
                                    directory[strlen(directory) - 1] == '/' ? "" : "/", file->name);
    return file->joined;
}
