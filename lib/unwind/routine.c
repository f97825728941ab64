#include "unwind/routine.h"

#include <stdio.h>
#include <string.h>

enum { NAME_LIMIT = 4096, UNSIZED_LIMIT = 4096 };

static struct code_range range_of(struct module *module, const struct symbol *symbol)
{
    if (symbol->size)
        return (struct code_range){symbol->start, symbol->start + symbol->size};
    const struct symbol *next = module_symbol_after(module, symbol->start);
    uint64_t end = MIN(symbol->start + UNSIZED_LIMIT, next ? next->start : module->end);
    return (struct code_range){symbol->start, end};
}

/* Compilers move a function's unlikely paths to NAME.cold, or NAME.cold.1. */
static void join_parts(struct module *module, struct routine *function)
{
    char other[NAME_LIMIT + sizeof ".cold"];
    const char *suffix = strstr(function->name, ".cold");
    size_t length = suffix ? (size_t)(suffix - function->name) : strlen(function->name);
    if (length > NAME_LIMIT)
        return;
    snprintf(other, sizeof other, "%.*s%s", (int)length, function->name, suffix ? "" : ".cold");
    const struct symbol *symbol = module_symbol_named(module, other);
    if (!suffix) {
        if (symbol)
            function->code.cold = range_of(module, symbol);
        return;
    }
    /* A cold part is never entered by a call, so alone it has no body. */
    function->code.cold = function->code.body;
    function->code.body = symbol ? range_of(module, symbol) : (struct code_range){0};
}

static bool find_function(struct unwinder *unwinder, uint64_t address, struct routine *out)
{
    struct module *module = module_set_find(unwinder->debug->modules, address);
    if (!module)
        return false;
    const struct symbol *symbol = module_symbol_at(module, address);
    if (symbol && symbol->kind != SYMBOL_FUNCTION && symbol->kind != SYMBOL_OTHER)
        symbol = NULL;
    struct code_range *body = &out->code.body;
    if ((!symbol || !symbol->size) &&
        cfi_entry_bounds(unwinder->debug, module, address, &body->start, &body->end))
        return true;
    if (!symbol)
        return false;
    *body = range_of(module, symbol);
    out->name = symbol->name;
    out->is_doubtful = !symbol->size;
    join_parts(module, out);
    return routine_contains(out, address);
}

const struct routine *routine_at(struct unwinder *unwinder, uint64_t address)
{
    struct routine *function = map_get(&unwinder->routines, address);
    if (!function) {
        function = ARENA_NEW(unwinder->arena, struct routine);
        if (!function || !map_put(&unwinder->routines, unwinder->arena, address, function))
            return NULL;
        if (!find_function(unwinder, address, function))
            *function = (struct routine){0};
    }
    return routine_contains(function, address) ? function : NULL;
}

bool routine_is_main(const struct routine *routine)
{
    return routine && routine->name && strcmp(routine->name, "main") == 0;
}

static struct cfi_rule rule_for(int slot, const struct saved_value *saved)
{
    struct cfi_rule rule = {.kind = CFI_UNDEFINED, .slot = slot};
    if (saved->where == SAVED_ON_STACK) {
        rule.kind = CFI_AT_OFFSET;
        rule.offset = saved->at;
    } else if (saved->where == SAVED_IN_REGISTER) {
        rule.kind = saved->at == slot ? CFI_SAME_VALUE : CFI_IN_REGISTER;
        rule.source_slot = saved->at;
    }
    return rule;
}

/* As a row, a layout is applied by the same code as real CFI. */
static struct cfi_row *row_for(struct unwinder *unwinder, const struct frame_layout *layout)
{
    const struct arch *arch = unwinder->arch;
    struct cfi_row *row = ARENA_NEW(unwinder->arena, struct cfi_row);
    struct cfi_rule *rules =
        arena_alloc(unwinder->arena, __builtin_popcountll(arch->callee_saved), sizeof *rules);
    if (!row || !rules)
        return NULL;
    row->cfa = (struct cfi_rule){
        .kind = CFI_IN_REGISTER, .source_slot = layout->cfa_slot, .offset = layout->cfa_offset};
    row->return_address = rule_for(NO_SLOT, &layout->return_address);
    row->rules = rules;
    rules[row->rule_count++] = (struct cfi_rule){
        .kind = CFI_VALUE_OFFSET, .slot = arch->sp_slot, .offset = -(int64_t)arch->cfa_above_sp};
    for (uint64_t rest = arch->callee_saved & ~SLOT_BIT(arch->sp_slot); rest; rest &= rest - 1) {
        int slot = __builtin_ctzll(rest);
        struct cfi_rule rule = rule_for(slot, &layout->callers[slot]);
        if (rule.kind == CFI_SAME_VALUE)
            row->same_value |= SLOT_BIT(slot);
        else if (rule.kind != CFI_UNDEFINED)
            rules[row->rule_count++] = rule;
    }
    return row;
}

const struct cfi_row *routine_analyse(struct unwinder *unwinder, const struct function_code *code,
                                      const struct site *site)
{
    if (!unwinder->code_scratch)
        unwinder->code_scratch = arena_alloc(unwinder->arena, CODE_SCRATCH_SIZE, 1);
    unwinder_spend(unwinder, EFFORT_ANALYSIS);
    struct frame_layout layout;
    if (!unwinder->code_scratch || code->body.start == code->body.end ||
        !unwinder->arch->code->frame_layout(unwinder->memory, code, site->pc,
                                            site->kind == SITE_RETURN, unwinder->code_scratch,
                                            &layout) ||
        layout.return_address.where == SAVED_UNKNOWN)
        return NULL;
    return row_for(unwinder, &layout);
}

struct cfi_row *routine_entry_row(struct unwinder *unwinder)
{
    const struct arch *arch = unwinder->arch;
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
    return row_for(unwinder, &layout);
}
