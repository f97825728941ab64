#include "dwarf/fixed_frame.h"

#include "dwarf/cfi_row.h"
#include "dwarf/scopes.h"

enum { MAX_ROWS = 64, PROBE_STEP = 4096 };

/* How far the stack pointer is below the CFA; negative if the row does not say. */
static int64_t depth_in(const struct arch *arch, const struct cfi_row *row)
{
    return row && row->cfa.kind == CFI_IN_REGISTER && row->cfa.source_slot == arch->sp_slot
               ? row->cfa.offset
               : -1;
}

static bool saves_registers(const struct arch *arch, const struct cfi_row *row)
{
    for (size_t i = 0; i < row->rule_count; i++)
        if (row->rules[i].kind == CFI_AT_OFFSET && row->rules[i].slot != NO_SLOT &&
            arch->callee_saved & SLOT_BIT(row->rules[i].slot))
            return true;
    return false;
}

/* The depth after the prologue, or 0. LLVM describes saved registers once the frame is complete.
 * Without any, the frame is the first step down that is no stack probe. */
static int64_t find_fixed_size(struct debug_info *debug, struct function *function, bool saves)
{
    const struct arch *arch = debug->arch;
    struct module *module = function->unit->owner->module;
    uint64_t at = function->entry;
    int64_t entry_depth = 0;
    bool moves = false;
    for (int i = 0; i < MAX_ROWS; i++) {
        if (function_at(debug, at) != function)
            return moves ? 0 : entry_depth;
        const struct cfi_row *row = cfi_row_at(debug, module, at);
        int64_t depth = depth_in(arch, row);
        if (!row || row->next <= at)
            return 0;
        if (i == 0)
            entry_depth = depth;
        if (depth > 0 && (saves ? saves_registers(arch, row) : (depth - entry_depth) % PROBE_STEP))
            return depth;
        moves |= depth != entry_depth;
        at = row->next;
    }
    return 0;
}

void fixed_frame_measure(const struct location_context *context, struct variable_location *base)
{
    struct debug_info *debug = context->debug;
    const struct arch *arch = debug->arch;
    /* Targets with a link register reserve the room for arguments in the prologue. */
    if (base->kind != LOCATION_REGISTER || arch->link_slot != NO_SLOT ||
        arch_slot(arch, base->dwarf_number) != arch->sp_slot)
        return;
    const struct cfi_row *row = cfi_row_at(debug, context->owner->module, context->place->address);
    int64_t depth = depth_in(arch, row);
    if (depth <= 0)
        return;
    int64_t size =
        find_fixed_size(debug, place_function(context->place), saves_registers(arch, row));
    if (size > 0 && size <= depth) {
        base->fixed_size = size;
        base->is_displaced = size < depth;
    }
}

void fixed_frame_anchor(const struct variable_location *base, struct variable_location *location)
{
    if (!base || !base->fixed_size)
        return;
    if (location->kind == LOCATION_FRAME ||
        (location->kind == LOCATION_RELATIVE && location->dwarf_number == base->dwarf_number)) {
        location->kind = LOCATION_CFA;
        location->offset -= base->fixed_size;
        return;
    }
    for (size_t i = 0; base->is_displaced && i < location->expression.count; i++) {
        uint8_t opcode = location->expression.ops[i].atom;
        if (opcode == DW_OP_fbreg || opcode == DW_OP_breg0 + base->dwarf_number)
            *location = (struct variable_location){.status = VALUE_UNAVAILABLE};
    }
}
