/* The row of call frame information (CFI) that holds at one address: how to find the caller.
 * A row is never reused for a range of addresses, because libdw reports wrong starts. */
#pragma once

#include "dwarf/debug_info.h"

enum cfi_rule_kind {
    CFI_UNDEFINED,
    CFI_SAME_VALUE,
    CFI_AT_OFFSET,        /* saved at CFA + offset */
    CFI_VALUE_OFFSET,     /* is CFA + offset */
    CFI_IN_REGISTER,      /* is the register `source` + offset; only the CFA has an offset */
    CFI_AT_EXPRESSION,    /* saved at the address that `ops` give */
    CFI_VALUE_EXPRESSION, /* is what `ops` give */
};

struct cfi_rule {
    enum cfi_rule_kind kind;
    uint16_t number; /* DWARF's, of the register that the rule recovers */
    int8_t slot;     /* likewise; may be NO_SLOT for the CFA and the return address */
    int8_t source_slot;
    uint64_t source; /* a DWARF number */
    int64_t offset;
    const Dwarf_Op *ops; /* but for the CFA's, libdw puts DW_OP_call_frame_cfa first */
    size_t op_count;
};

struct cfi_row {
    struct cfi_rule cfa;            /* CFI_IN_REGISTER or CFI_VALUE_EXPRESSION */
    struct cfi_rule return_address; /* CFI_UNDEFINED marks the outermost frame */
    /* The stack pointer, and each other register that was saved or computed, by DWARF number. */
    const struct cfi_rule *rules;
    size_t rule_count;
    uint64_t same_value; /* a bit for each slot that is as the caller left it; the rest is lost */
    uint64_t next;       /* the next address at which the rules may change */
    bool signal_frame;   /* the caller was interrupted, so its pc is no return address */
    bool from_debug_frame;
    const char *section; /* that it came from, or NULL */
};

/* Where the module's segment of this PT_* type lies. */
bool cfi_find_segment(struct module *module, uint32_t type, struct code_range *out);

/* The code that the .eh_frame entry for `address` covers: a function's bounds, in a stripped file.
 * False without the search table of .eh_frame_hdr. */
bool cfi_entry_bounds(struct debug_info *debug, struct module *module, uint64_t address,
                      uint64_t *start, uint64_t *end);

/* From .eh_frame, or else from .debug_frame; NULL if neither has a usable row. Each call works the
 * row out anew in the debug info's arena, so callers keep it with their other facts about a pc. */
const struct cfi_row *cfi_row_at(struct debug_info *debug, struct module *module, uint64_t address);
/* Likewise from the target's own unwind tables, which may be wrong in a prologue or an epilogue. */
const struct cfi_row *cfi_row_in_tables(struct debug_info *debug, struct module *module,
                                        uint64_t address);
/* The row at any function's first instruction. These two return NULL when out of memory. */
const struct cfi_row *cfi_row_at_entry(struct debug_info *debug);
struct cfi_row *cfi_row_from_layout(struct debug_info *debug, const struct frame_layout *layout);
