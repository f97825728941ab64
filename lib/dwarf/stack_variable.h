/* The stack slots of a function as DWARF declares them, with no process at hand. */
#pragma once

#include "dwarf/debug_info.h"

struct stack_variable {
    const char *function, *name, *file; /* NULL if unknown */
    uint32_t line;                      /* 0 if unknown */
    bool has_frame_offset, has_size, has_tag_offset;
    int64_t frame_offset; /* from the function's frame base */
    uint64_t size;
    uint64_t tag_offset; /* HWASan's */
};

struct stack_variable_list {
    const struct stack_variable *items;
    size_t count;
};

/* Every variable of the function at `address` and of those inlined into it, in scope or not. */
struct stack_variable_list stack_variables_at(struct debug_info *debug, uint64_t address);
/* The same, but where `address` is in inlined code it starts from that inlined function. */
struct stack_variable_list stack_variables_of_innermost(struct debug_info *debug, uint64_t address);

/* The file that declares a variable of `module`, named as in a stack_variable; or NULL. */
const char *declaration_file(struct debug_info *debug, struct module *module, Dwarf_Die *die);
