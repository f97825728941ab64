/* The rows of a line table. One pass leaves checkpoints, and a look-up runs on from the nearest. */
#include "dwarf/line_table.h"

enum { ROWS_PER_CHECKPOINT = 256, COST_OF_A_BYTE = 2 /* beside one of .debug_info */ };

struct line_machine {
    const struct line_table *table;
    struct cursor at;
    struct line_row row;
};

static const struct line_row FIRST_ROW = {.file = 1, .line = 1};

/* The run functions return whether the opcode made a row. */
static bool run_extended(struct line_machine *machine)
{
    uint64_t size = cursor_uleb128(&machine->at);
    const uint8_t *bytes = cursor_take(&machine->at, size);
    if (!bytes || !size)
        return false;
    if (bytes[0] == DW_LNE_set_address && size >= 2 && size <= 9)
        machine->row.address = bytes_load(bytes + 1, size - 1, machine->at.big_endian);
    return machine->row.ends_sequence = bytes[0] == DW_LNE_end_sequence;
}

static inline uint64_t read_number(struct cursor *at)
{
    if (at->offset < at->size && at->bytes[at->offset] < 0x80)
        return at->bytes[at->offset++];
    return cursor_uleb128(at);
}

static inline bool run_standard(struct line_machine *machine, uint8_t opcode)
{
    const struct line_table *table = machine->table;
    struct line_row *row = &machine->row;
    switch (opcode) {
    case 0:
        return run_extended(machine);
    case DW_LNS_copy:
        return true;
    case DW_LNS_advance_pc:
        row->address += read_number(&machine->at) * table->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)cursor_sleb128(&machine->at);
        break;
    case DW_LNS_set_file:
        row->file = read_number(&machine->at);
        break;
    case DW_LNS_set_column:
        row->column = read_number(&machine->at);
        break;
    case DW_LNS_const_add_pc:
        row->address += (255 - table->opcode_base) / table->line_range * table->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_unsigned(&machine->at, 2);
        break;
    case DW_LNS_set_prologue_end:
        row->ends_prologue = true;
        break;
    default:
        for (unsigned i = 0; i < table->operand_counts[opcode - 1]; i++)
            cursor_uleb128(&machine->at);
    }
    return false;
}

static bool next_row(struct line_machine *machine)
{
    const struct line_table *table = machine->table;
    struct line_row *row = &machine->row;
    if (row->ends_sequence)
        *row = FIRST_ROW;
    row->ends_prologue = false;
    while (cursor_remaining(&machine->at) && !machine->at.failed) {
        uint8_t opcode = machine->at.bytes[machine->at.offset++];
        if (opcode >= table->opcode_base) {
            uint8_t special = opcode - table->opcode_base;
            row->address += special / table->line_range * table->instruction_size;
            row->line += table->line_base + special % table->line_range;
            return true;
        }
        if (run_standard(machine, opcode))
            return true;
    }
    return false;
}

/* Adds the checkpoints of the sequence on whose first row the machine is. */
static void run_sequence(struct line_table *table, struct arena *arena,
                         struct line_machine *machine)
{
    bool discarded = machine->row.address < table->code_start || machine->row.address == UINT64_MAX;
    for (bool ended = machine->row.ends_sequence; !ended;) {
        struct line_checkpoint first = {machine->row, .offset = machine->at.offset};
        for (size_t count = 1;; count++) {
            uint64_t previous = machine->row.address;
            ended = !next_row(machine) || machine->row.ends_sequence;
            if (ended || (count >= ROWS_PER_CHECKPOINT && machine->row.address != previous))
                break;
        }
        first.end = machine->row.address;
        if (ended)
            first.next_sequence = machine->at.failed ? machine->at.size : machine->at.offset;
        if (!discarded)
            (void)ARRAY_PUSH(arena, &table->checkpoints, first);
    }
}

/* Runs the program to the end of the next sequence that the linker has kept, if there is one. */
static bool add_checkpoints(struct line_table *table, struct arena *arena)
{
    struct line_machine machine = {table, table->program, FIRST_ROW};
    size_t known = table->checkpoints.count;
    while (table->checkpoints.count == known && next_row(&machine))
        run_sequence(table, arena, &machine);
    uint64_t cost = machine.at.offset - table->program.offset;
    table->program.offset = machine.at.failed ? machine.at.size : machine.at.offset;
    if (table->checkpoints.count == known)
        return false;
    FINDING_NOTE(table->key, &table->checkpoints, cost * COST_OF_A_BYTE);
    return true;
}

/* Sequences may overlap, so indexing more of them than a run without the cache does could change
 * which row is found. */
static void index_as_far_as(struct line_table *table, struct arena *arena, uint64_t address)
{
    while (table->indexed < table->checkpoints.count || add_checkpoints(table, arena)) {
        const struct line_checkpoint *first = &table->checkpoints.items[table->indexed], *last;
        do {
            last = &table->checkpoints.items[table->indexed];
            range_index_add(&table->stretches, arena, last->row.address, last->end,
                            table->indexed++);
        } while (!last->next_sequence && table->indexed < table->checkpoints.count);
        if (first->row.address <= address && address < last->end)
            return;
    }
}

/* Leaves the machine on the first row of the stretch that holds `address`. */
static bool seek(struct line_table *table, struct arena *arena, uint64_t address,
                 struct line_machine *machine)
{
    const struct indexed_range *stretch = range_index_find(&table->stretches, address);
    if (!stretch) {
        index_as_far_as(table, arena, address);
        stretch = range_index_find(&table->stretches, address);
    }
    if (!stretch)
        return false;
    const struct line_checkpoint *checkpoint = &table->checkpoints.items[stretch->value];
    *machine = (struct line_machine){table, table->program, checkpoint->row};
    cursor_seek(&machine->at, checkpoint->offset);
    return true;
}

bool line_table_row(struct line_table *table, struct arena *arena, uint64_t address,
                    struct line_row *row)
{
    struct line_machine machine;
    if (!seek(table, arena, address, &machine))
        return false;
    do
        *row = machine.row;
    while (next_row(&machine) && !machine.row.ends_sequence && machine.row.address <= address);
    return true;
}

bool line_table_row_of_function(const struct line_table *table, uint64_t address,
                                uint32_t declared_line, struct line_row *row)
{
    enum { LONGEST_HEADING = 16 }; /* lines from a function's name to its first row */
    struct line_machine machine = {table, table->program, FIRST_ROW};
    machine.at.offset = table->first_sequence;
    uint32_t nearest = UINT32_MAX;
    size_t sequences = 0;
    while (next_row(&machine)) {
        struct line_row first = machine.row, found = first;
        while (!machine.row.ends_sequence && next_row(&machine))
            found = machine.row.address <= address ? machine.row : found;
        if (first.address < table->code_start || first.address > address ||
            address >= machine.row.address)
            continue;
        if (!sequences++ || first.line - declared_line < nearest) {
            nearest = first.line - declared_line;
            *row = found;
        }
    }
    return sequences && nearest <= LONGEST_HEADING;
}

/* LLVM marks the end. gcc gives the whole prologue one row, so it ends at the next. */
uint64_t line_table_prologue_end(struct line_table *table, struct arena *arena, uint64_t entry,
                                 uint64_t end)
{
    enum { MAX_PROLOGUE_ROWS = 16 };
    struct line_machine machine;
    if (!seek(table, arena, entry, &machine))
        return entry;
    uint64_t second = entry;
    unsigned rows = 0;
    do {
        uint64_t address = machine.row.address;
        if (address < entry)
            continue;
        if (machine.row.ends_sequence || address >= end || rows++ == MAX_PROLOGUE_ROWS)
            break;
        if (machine.row.ends_prologue)
            return address;
        if (second == entry)
            second = address;
    } while (next_row(&machine));
    return second;
}
