/* Rows for code that DWARF does not describe, so that one piece of code applies them all. */
#include "dwarf/cfi_row.h"

static uint16_t number_of(const struct arch *arch, int slot)
{
    for (unsigned number = 0; slot != NO_SLOT && number < arch->register_count; number++)
        if (arch_slot(arch, number) == slot && arch->registers[number].part == REGISTER_OWN)
            return number;
    return 0;
}

static struct cfi_rule rule_for(const struct arch *arch, int slot, const struct saved_value *saved)
{
    struct cfi_rule rule = {.kind = CFI_UNDEFINED, .number = number_of(arch, slot), .slot = slot};
    if (saved->where == SAVED_ON_STACK) {
        rule.kind = CFI_AT_OFFSET;
        rule.offset = saved->at;
    } else if (saved->where == SAVED_IN_REGISTER) {
        rule.kind = saved->at == slot ? CFI_SAME_VALUE : CFI_IN_REGISTER;
        rule.source_slot = saved->at;
        rule.source = number_of(arch, saved->at);
    }
    return rule;
}

struct cfi_row *cfi_row_from_layout(struct debug_info *debug, const struct frame_layout *layout)
{
    const struct arch *arch = debug->arch;
    struct cfi_row *row = ARENA_NEW(debug->arena, struct cfi_row);
    struct cfi_rule *rules =
        arena_alloc(debug->arena, __builtin_popcountll(arch->callee_saved), sizeof *rules);
    if (!row || !rules)
        return NULL;
    row->cfa = (struct cfi_rule){
        .kind = CFI_IN_REGISTER, .source_slot = layout->cfa_slot, .offset = layout->cfa_offset};
    row->cfa.source = number_of(arch, layout->cfa_slot);
    row->return_address = rule_for(arch, NO_SLOT, &layout->return_address);
    row->rules = rules;
    rules[row->rule_count++] = (struct cfi_rule){.kind = CFI_VALUE_OFFSET,
                                                 .number = number_of(arch, arch->sp_slot),
                                                 .slot = arch->sp_slot,
                                                 .offset = -(int64_t)arch->cfa_above_sp};
    for (int slot = 0; slot < REGISTER_SLOTS; slot++) {
        if (slot == arch->sp_slot || !(arch->callee_saved & SLOT_BIT(slot)))
            continue;
        const struct saved_value *saved = &layout->callers[slot];
        if (saved->where == SAVED_IN_REGISTER && saved->at == slot)
            row->same_value |= SLOT_BIT(slot);
        else if (saved->where == SAVED_IN_REGISTER || saved->where == SAVED_ON_STACK)
            rules[row->rule_count++] = rule_for(arch, slot, saved);
    }
    return row;
}

const struct cfi_row *cfi_row_at_entry(struct debug_info *debug)
{
    const struct arch *arch = debug->arch;
    struct frame_layout layout = {
        .cfa_slot = arch->sp_slot,
        .cfa_offset = arch->cfa_above_sp,
        .return_address = {SAVED_IN_REGISTER, arch->link_slot},
    };
    if (arch->link_slot == NO_SLOT) {
        layout.cfa_offset += arch->word_size;
        layout.return_address = (struct saved_value){SAVED_ON_STACK, -arch->word_size};
    }
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        layout.callers[slot] = (struct saved_value){SAVED_IN_REGISTER, slot};
    return cfi_row_from_layout(debug, &layout);
}

const struct cfi_row *cfi_row_in_tables(struct debug_info *debug, struct module *module,
                                        uint64_t address)
{
    const struct unwind_tables *tables = debug->arch->unwind_tables;
    struct code_range index;
    struct frame_layout layout;
    if (!tables || !cfi_find_segment(module, tables->segment_type, &index) ||
        !tables->frame_layout(debug->memory, index, address, &layout))
        return NULL;
    struct cfi_row *row = cfi_row_from_layout(debug, &layout);
    if (row)
        row->section = tables->section;
    return row;
}
