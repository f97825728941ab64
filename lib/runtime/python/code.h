/* Code objects: what all calls of one function share. */
#pragma once

#include "runtime/python/cpython.h"

struct python_code {
    uint64_t address;
    const char *name, *file;
    const char *qualified_name; /* NULL before 3.11 */
    uint32_t first_line;
    const uint8_t *line_table;
    size_t line_table_size;
    struct {
        bool is_set;
        int64_t offset;
        uint32_t line;
    } last_asked;
};

/* NULL unless the address is a code object's. */
struct python_code *code_at(struct cpython *python, uint64_t address);
/* The line of the instruction at this byte offset, which is negative before the first; or 0. */
uint32_t code_line(struct cpython *python, struct python_code *code, int64_t offset);
