#include "dwarf/cfi_row.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

/* libdw's longer expressions live as long as the module's CFI; short ones are in our buffer. */
static bool keep_expression(struct debug_info *debug, struct cfi_rule *rule, const Dwarf_Op *ops,
                            size_t count)
{
    Dwarf_Op *copy = arena_alloc(debug->arena, count, sizeof *ops);
    if (!copy)
        return false;
    rule->ops = memcpy(copy, ops, count * sizeof *ops);
    rule->op_count = count;
    return true;
}

static void set_source(const struct arch *arch, struct cfi_rule *rule, uint64_t source)
{
    rule->kind = CFI_IN_REGISTER;
    rule->source = source;
    rule->source_slot = arch_slot(arch, source);
}

static bool read_cfa(struct debug_info *debug, Dwarf_Frame *frame, struct cfi_rule *rule)
{
    Dwarf_Op *ops;
    size_t count;
    *rule = (struct cfi_rule){.kind = CFI_VALUE_EXPRESSION, .slot = NO_SLOT};
    if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count == 0)
        return false;
    if (count > 1 || ops[0].atom != DW_OP_bregx)
        return keep_expression(debug, rule, ops, count);
    set_source(debug->arch, rule, ops[0].number);
    rule->offset = (int64_t)ops[0].number2;
    return true;
}

/* libdw gives every rule as an expression. The common ones are turned back, for speed. */
static bool read_rule(struct debug_info *debug, Dwarf_Frame *frame, int number,
                      struct cfi_rule *rule)
{
    Dwarf_Op buffer[3], *ops;
    size_t count;
    *rule = (struct cfi_rule){.number = number, .slot = arch_slot(debug->arch, number)};
    if (dwarf_frame_register(frame, number, buffer, &ops, &count) != 0)
        return false;
    if (count == 0) {
        rule->kind = ops ? CFI_UNDEFINED : CFI_SAME_VALUE;
        return true;
    }
    if (count == 1 && ops[0].atom == DW_OP_regx) {
        set_source(debug->arch, rule, ops[0].number);
        return true;
    }
    bool is_value = ops[count - 1].atom == DW_OP_stack_value;
    if (ops != buffer) {
        rule->kind = is_value ? CFI_VALUE_EXPRESSION : CFI_AT_EXPRESSION;
        return keep_expression(debug, rule, ops, count);
    }
    rule->kind = is_value ? CFI_VALUE_OFFSET : CFI_AT_OFFSET;
    if (count > 1 && ops[1].atom == DW_OP_plus_uconst)
        rule->offset = (int64_t)ops[1].number;
    return true;
}

static bool is_default(const struct cfi_rule *rule)
{
    return rule->kind == CFI_UNDEFINED || rule->kind == CFI_SAME_VALUE;
}

/* Whether "undefined" is only libdw's default for a register that the ABI preserves. Its table for
 * x86_64 lists rax in place of rbx, and it cannot be asked whether a rule was explicit. */
static bool is_preserved(const struct arch *arch, const struct cfi_rule *rule)
{
    return arch->callee_saved & SLOT_BIT(rule->slot) &&
           (rule->kind == CFI_SAME_VALUE ||
            arch->preserved_unknown_to_libdw & SLOT_BIT(rule->slot));
}

static bool read_register_rules(struct debug_info *debug, Dwarf_Frame *frame, struct cfi_row *row)
{
    const struct arch *arch = debug->arch;
    struct cfi_rule rules[REGISTER_SLOTS];
    size_t count = 0;
    uint64_t ruled = 0;
    for (int number = 0; number < arch->register_count; number++) {
        struct cfi_rule rule;
        if (arch_slot(arch, number) == NO_SLOT ||
            arch->registers[number].part == REGISTER_HIGH_HALF ||
            !read_rule(debug, frame, number, &rule))
            continue;
        /* libdw's default for the stack pointer is "same value" on some targets, and "the CFA" on
         * s390, where the CFA lies above it. */
        if (rule.slot == arch->sp_slot &&
            (is_default(&rule) || (rule.kind == CFI_VALUE_OFFSET && rule.offset == 0))) {
            rule.kind = CFI_VALUE_OFFSET;
            rule.offset = -(int64_t)arch->cfa_above_sp;
        }
        /* One slot may have two numbers. A rule for its low half stands for all of it. */
        if (!is_default(&rule) && !(ruled & SLOT_BIT(rule.slot))) {
            rules[count++] = rule;
            ruled |= SLOT_BIT(rule.slot);
        } else if (is_preserved(arch, &rule)) {
            row->same_value |= SLOT_BIT(rule.slot);
        }
    }
    row->same_value &= ~ruled;
    struct cfi_rule *kept = arena_alloc(debug->arena, count, sizeof *kept);
    if (!kept)
        return false;
    row->rules = memcpy(kept, rules, count * sizeof *kept);
    row->rule_count = count;
    return true;
}

static struct cfi_row *read_row(struct debug_info *debug, Dwarf_CFI *cfi, uint64_t address,
                                uint64_t bias)
{
    Dwarf_Frame *frame;
    if (!cfi || dwarf_cfi_addrframe(cfi, address - bias, &frame) != 0)
        return NULL;
    struct cfi_row *row = ARENA_NEW(debug->arena, struct cfi_row);
    int column = row ? dwarf_frame_info(frame, NULL, &row->next, &row->signal_frame) : -1;
    bool usable = column >= 0 && column <= UINT16_MAX && read_cfa(debug, frame, &row->cfa) &&
                  read_rule(debug, frame, column, &row->return_address) &&
                  read_register_rules(debug, frame, row);
    free(frame);
    if (!usable)
        return NULL;
    row->next += bias;
    return row;
}

const struct cfi_row *cfi_row_at(struct debug_info *debug, struct module *module, uint64_t address)
{
    uint64_t bias = 0;
    Dwarf_CFI *cfi = module_eh_frame(module, &bias);
    struct cfi_row *row = read_row(debug, cfi, address, bias);
    if (!row) {
        cfi = module_debug_frame(module, &bias);
        if (!(row = read_row(debug, cfi, address, bias)))
            return NULL;
        row->from_debug_frame = true;
    }
    row->section = row->from_debug_frame ? ".debug_frame" : ".eh_frame";
    return row;
}
