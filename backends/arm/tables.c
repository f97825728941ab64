/* .ARM.exidx and .ARM.extab, as the Exception Handling ABI for the Arm Architecture defines them.
 *
 * The index has two words for each run of functions that unwind alike: where it starts, and its
 * instructions or their address. The instructions undo a prologue on a virtual stack pointer, vsp.
 */
#include "backends/arm/arm.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>

enum { INDEX_ROW = 8, CANNOT_UNWIND = 1 };
#define IS_COMPACT(word) ((word) >> 31)

static uint64_t relative_31(uint64_t address, uint64_t word)
{
    return (uint32_t)(address + sign_extend(word, 31));
}

static bool read_start(const struct memory *memory, uint64_t row, uint64_t *start)
{
    if (!memory_read_word(memory, row, start))
        return false;
    *start = relative_31(row, *start) & ~(uint64_t)THUMB;
    return true;
}

static void add_bytes(struct table_entry *out, uint64_t word, unsigned count)
{
    while (count--)
        out->instructions[out->size++] = word >> 8 * count;
}

/* The ABI leaves the data after a personality routine to that routine. Those of gcc, LLVM and Rust
 * all begin it as the compact models do. */
static const char *read_instructions(const struct memory *memory, uint64_t at, uint64_t word,
                                     struct table_entry *out)
{
    static const char CUT[] = "its instructions lie outside the file";
    unsigned first_bytes = 3, more_words = 0;
    if (IS_COMPACT(word)) {
        out->model = (int)field(word, 24, 7);
        if (out->model > 2 || (out->model && !out->extension && field(word, 16, 8)))
            return "its model is unknown, or does not fit in the index";
        first_bytes = out->model ? 2 : 3;
        more_words = out->model ? field(word, 16, 8) : 0;
    } else {
        out->personality = relative_31(at, word);
        if (!memory_read_word(memory, at += 4, &word))
            return CUT;
        more_words = field(word, 24, 8);
    }
    for (add_bytes(out, word, first_bytes); more_words--; add_bytes(out, word, 4))
        if (!memory_read_word(memory, at += 4, &word))
            return CUT;
    return NULL;
}

static bool read_entry(const struct memory *memory, struct code_range index, uint64_t nth,
                       struct table_entry *out)
{
    uint64_t row = index.start + nth * INDEX_ROW, at = row + 4, word;
    *out = (struct table_entry){.offset = nth * INDEX_ROW, .model = -1};
    if (nth >= (index.end - index.start) / INDEX_ROW || !read_start(memory, row, &out->start) ||
        !memory_read_word(memory, at, &word))
        return false;
    out->cannot_unwind = word == CANNOT_UNWIND;
    if (!out->cannot_unwind && !IS_COMPACT(word)) {
        out->extension = at = relative_31(at, word);
        if (!memory_read_word(memory, at, &word))
            out->problem = "its pointer leads outside the file";
    }
    if (!out->cannot_unwind && !out->problem)
        out->problem = read_instructions(memory, at, word, out);
    return true;
}

struct operation {
    enum { ADD, SET, POP, POP_OTHER, FINISH, REFUSE, RESERVED } kind;
    int64_t amount; /* by which vsp rises, apart from the slots; for SET, a register */
    uint64_t slots;
};

static struct operation pop_run(int first, unsigned more, int64_t padding)
{
    return (struct operation){first + more < D0 + 32 ? POP : RESERVED, padding,
                              (2 * SLOT_BIT(more) - 1) << first};
}

/* Those that begin with the bits 1011 or 11. */
static struct operation read_rare(unsigned code, struct cursor *cursor)
{
    bool has_operand = code == 0xb1 || code == 0xb3 || (code >= 0xc6 && code <= 0xc9);
    unsigned operand = has_operand ? cursor_unsigned(cursor, 1) : 0;
    switch (code) {
    case 0xb0:
        return (struct operation){.kind = FINISH};
    case 0xb1:
        return (struct operation){operand && operand < 16 ? POP : RESERVED, 0, operand};
    case 0xb2:
        return (struct operation){ADD, 0x204 + 4 * (int64_t)(cursor_uleb128(cursor) & UINT32_MAX),
                                  0};
    case 0xb3:
    case 0xc8:
    case 0xc9: /* the first, and the next case, undo fstmx, which pads */
        return pop_run(D0 + (code == 0xc8 ? 16 : 0) + (int)(operand >> 4), operand & 15,
                       code == 0xb3 ? 4 : 0);
    case 0xb8 ... 0xbf:
    case 0xd0 ... 0xd7:
        return pop_run(D0 + 8, code & 7, code < 0xc0 ? 4 : 0);
    case 0xc0 ... 0xc6:
        return (struct operation){POP_OTHER, 8 * (1 + (code == 0xc6 ? operand & 15 : code & 7)), 0};
    case 0xc7:
        return (struct operation){operand && operand < 16 ? POP_OTHER : RESERVED,
                                  4 * __builtin_popcount(operand), 0};
    default:
        return (struct operation){.kind = RESERVED};
    }
}

static struct operation read_operation(struct cursor *cursor)
{
    unsigned code = cursor_unsigned(cursor, 1), low = code & 15;
    struct operation operation;
    if (code < 0x80) {
        operation =
            (struct operation){ADD, (code & 0x40 ? -4 : 4) * (int64_t)((code & 0x3f) + 1), 0};
    } else if (code < 0x90) {
        uint64_t slots = (low << 8 | cursor_unsigned(cursor, 1)) << 4;
        operation = (struct operation){slots ? POP : REFUSE, 0, slots};
    } else if (code < 0xa0) {
        operation = (struct operation){low == SP || low == PC ? RESERVED : SET, low, 0};
    } else if (code < 0xb0) {
        operation = pop_run(4, code & 7, 0);
        operation.slots |= code & 8 ? SLOT_BIT(LR) : 0;
    } else {
        operation = read_rare(code, cursor);
    }
    return cursor->failed ? (struct operation){.kind = RESERVED} : operation;
}

static bool spell_instruction(struct cursor *cursor, char text[TABLE_TEXT_SIZE])
{
    static const char *const WORDS[] = {[POP] = "pop {",
                                        [POP_OTHER] = "pop iWMMXt registers",
                                        [FINISH] = "finish",
                                        [REFUSE] = "refuse to unwind",
                                        [RESERVED] = "reserved"};
    struct operation operation = read_operation(cursor);
    int length = operation.kind == ADD
                     ? sprintf(text, "vsp = vsp %c %" PRId64, operation.amount < 0 ? '-' : '+',
                               imaxabs(operation.amount))
                 : operation.kind == SET ? sprintf(text, "vsp = r%d", (int)operation.amount)
                                         : sprintf(text, "%s", WORDS[operation.kind]);
    for (uint64_t rest = operation.kind == POP ? operation.slots : 0; rest; rest &= rest - 1) {
        int slot = __builtin_ctzll(rest);
        length += sprintf(text + length, "%c%d%s", slot < D0 ? 'r' : 'd',
                          slot < D0 ? slot : slot - D0, rest & (rest - 1) ? ", " : "}");
    }
    return operation.kind != RESERVED;
}

/* Leaves the offsets of saved registers counted from the CFA's register. */
static bool run_instructions(const struct table_entry *entry, struct frame_layout *out)
{
    struct cursor cursor = cursor_over(entry->instructions, entry->size, false);
    uint64_t popped = 0;
    while (cursor_remaining(&cursor)) {
        struct operation operation = read_operation(&cursor);
        if (operation.kind == FINISH)
            break;
        /* A layout cannot count from two registers, nor load the stack pointer. */
        if (operation.kind >= REFUSE || (operation.kind == SET && popped) ||
            operation.slots & SLOT_BIT(SP) || out->cfa_offset > INT32_MAX / 2)
            return false;
        for (uint64_t rest = operation.slots; rest; rest &= rest - 1) {
            out->callers[__builtin_ctzll(rest)] =
                (struct saved_value){SAVED_ON_STACK, (int32_t)out->cfa_offset};
            out->cfa_offset += __builtin_ctzll(rest) < D0 ? 4 : 8;
        }
        popped |= operation.slots;
        out->cfa_offset = operation.kind == SET ? 0 : out->cfa_offset + operation.amount;
        out->cfa_slot = (int8_t)(operation.kind == SET ? operation.amount : out->cfa_slot);
    }
    return out->cfa_offset <= INT32_MAX / 2;
}

static bool find_entry(const struct memory *memory, struct code_range index, uint64_t address,
                       struct table_entry *out)
{
    uint64_t low = 0, high = (index.end - index.start) / INDEX_ROW, start;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (!read_start(memory, index.start + middle * INDEX_ROW, &start))
            return false;
        if (start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && read_entry(memory, index, low - 1, out);
}

static bool frame_layout(const struct memory *memory, struct code_range index, uint64_t address,
                         struct frame_layout *out)
{
    struct table_entry entry;
    *out = (struct frame_layout){.cfa_slot = SP};
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        out->callers[slot] = (struct saved_value){SAVED_IN_REGISTER, slot};
    if (!find_entry(memory, index, address, &entry) || entry.cannot_unwind || entry.problem ||
        !run_instructions(&entry, out))
        return false;
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        if (out->callers[slot].where == SAVED_ON_STACK)
            out->callers[slot].at -= (int32_t)out->cfa_offset;
    out->return_address = out->callers[out->callers[PC].where == SAVED_ON_STACK ? PC : LR];
    return true;
}

const struct unwind_tables arm_unwind_tables = {".ARM.exidx", PT_ARM_EXIDX, frame_layout,
                                                read_entry, spell_instruction};
