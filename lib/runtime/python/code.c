#include "runtime/python/code.h"

#include "runtime/python/object.h"

enum { LINE_TABLE_LIMIT = 4 << 20, INSTRUCTION_SIZE = 2 };

struct python_code *code_at(struct cpython *python, uint64_t address)
{
    struct python_code *code = map_get(&python->codes, address);
    if (code || !class_of(python, address))
        return code;
    struct arena *arena = python->arena;
    struct python_code found = {
        .address = address,
        .name = name_in(python, cpython_word(python, address, CODE_NAME)),
        .file = name_in(python, cpython_word(python, address, CODE_FILE)),
        .qualified_name = name_in(python, cpython_word(python, address, CODE_QUALIFIED_NAME)),
        .first_line = cpython_number(python, address, CODE_FIRST_LINE, 4)};
    if (!found.name || !found.file || !(code = ARENA_NEW(arena, struct python_code)))
        return NULL;
    uint64_t lines = cpython_word(python, address, CODE_LINES);
    uint64_t size = MIN(cpython_word(python, lines, OBJECT_COUNT), LINE_TABLE_LIMIT);
    if (object_is(python, lines, KIND_BYTES) && cpython_spend(python, size)) {
        struct python_text table = text_of(python, lines, size, arena);
        found.line_table = (const uint8_t *)table.bytes;
        found.line_table_size = table.size;
    }
    *code = found;
    return map_put(&python->codes, arena, address, code) ? code : NULL;
}

/* 3.10 has pairs of bytes: how much code, and how far the line moves for it. */
static int64_t line_in_pairs(const struct python_code *code, int64_t offset, size_t *used)
{
    enum { NO_LINE = -128 };
    int64_t line = code->first_line;
    for (size_t at = 0; at + 2 <= code->line_table_size; *used = at += 2) {
        int8_t move = (int8_t)code->line_table[at + 1];
        line += move == NO_LINE ? 0 : move;
        if ((offset -= code->line_table[at]) < 0)
            return move == NO_LINE ? 0 : line;
    }
    return 0;
}

/* Six bits a byte, the lowest first. The lowest of all is the sign. */
static int64_t read_signed(const uint8_t *at, const uint8_t *end)
{
    uint64_t number = 0;
    for (unsigned shift = 0; at < end && shift <= 30; shift += 6) {
        number |= (uint64_t)(*at & 63) << shift;
        if (!(*at++ & 64))
            break;
    }
    return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

/* Later versions have entries of several forms. Only an entry's first byte has its top bit set. */
static int64_t line_in_entries(const struct python_code *code, int64_t offset, size_t *used)
{
    enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LINE = 15 };
    int64_t line = code->first_line;
    for (size_t at = 0; at < code->line_table_size; *used = ++at) {
        const uint8_t *entry = code->line_table + at;
        if (!(*entry & 128))
            continue;
        int form = *entry >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += read_signed(entry + 1, code->line_table + code->line_table_size);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            line += form - SAME_LINE;
        if ((offset -= ((*entry & 7) + 1) * INSTRUCTION_SIZE) < 0)
            return form == NO_LINE ? 0 : line;
    }
    return 0;
}

uint32_t code_line(struct cpython *python, struct python_code *code, int64_t offset)
{
    if (code->last_asked.is_set && code->last_asked.offset == offset)
        return code->last_asked.line;
    if (python->effort < code->line_table_size)
        return 0;
    size_t used = 0;
    int64_t line = offset < 0            ? code->first_line
                   : python->minor == 10 ? line_in_pairs(code, offset, &used)
                                         : line_in_entries(code, offset, &used);
    cpython_spend(python, used / 16);
    code->last_asked.is_set = true;
    code->last_asked.offset = offset;
    return code->last_asked.line = line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
