/* The reader of line tables. The input is an architecture, an address to look up, and a table. */
#include "dwarf/line_table.h"
#include "tests/fuzz/fuzz.h"

static const uint8_t ABBREVIATIONS[] = {
    1, DW_TAG_compile_unit, DW_CHILDREN_no, DW_AT_stmt_list, DW_FORM_sec_offset, 0, 0, 0};
static const uint8_t DIES[] = {1, 0, 0, 0, 0};

static void look_up(struct line_table *table, struct arena *arena, uint64_t address)
{
    struct line_row row;
    if (line_table_row(table, arena, address, &row)) {
        REQUIRE(row.address <= address);
        fuzz_touch(line_table_file(table, arena, row.file));
    }
    line_table_prologue_end(table, arena, address, address + 0x100);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct cursor input = cursor_over(bytes, size, false);
    const struct arch *arch = fuzz_arch(cursor_unsigned(&input, 1));
    uint64_t address = cursor_unsigned(&input, 8);
    if (input.failed)
        return 0;
    struct arena arena = {0};
    const struct fuzz_dwarf parts = {
        cursor_over(ABBREVIATIONS, sizeof ABBREVIATIONS, false),
        cursor_over(DIES, sizeof DIES, false),
        cursor_over(bytes + input.offset, cursor_remaining(&input), false)};
    Dwarf *dwarf = fuzz_dwarf_open(arch, &parts, &arena);
    struct unit unit = {.owner = &(struct debug_module){.dwarf = dwarf, .code_start = 1}};
    REQUIRE(dwarf_offdie(dwarf, FUZZ_FIRST_DIE, &unit.skeleton));
    struct line_table *table = line_table_of(&(struct debug_info){.arena = &arena}, &unit);
    if (table) {
        look_up(table, &arena, address);
        look_up(table, &arena, UINT64_MAX); /* indexes every sequence */
        for (size_t i = 0; i < MIN(table->checkpoints.count, 8); i++)
            look_up(table, &arena, table->checkpoints.items[i].row.address + 1);
    }
    fuzz_dwarf_close(dwarf);
    arena_destroy(&arena);
    return 0;
}
