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

static bool find_layout(struct unwinder *unwinder, const struct function_code *code,
                        const struct site *site, struct frame_layout *layout)
{
    unwinder_spend(unwinder, EFFORT_ANALYSIS);
    struct function_code in_mode = {code->body, code->cold, site->mode};
    struct arena scratch = {0};
    bool is_found = code_frame_layout(unwinder->arch, unwinder->memory, &in_mode, site->pc,
                                      site->kind == SITE_RETURN, &scratch, layout);
    unwinder->arena->failed |= scratch.failed;
    arena_destroy(&scratch);
    return is_found;
}

bool routine_cfa(struct unwinder *unwinder, const struct position *position, uint64_t *cfa)
{
    const struct routine *routine = routine_at(unwinder, position->site->address);
    struct frame_layout layout = {.cfa_slot = NO_SLOT};
    if (routine && unwinder->walk.effort > 0)
        find_layout(unwinder, &routine->code, position->site, &layout);
    if (!registers_get(&position->registers, layout.cfa_slot, cfa))
        return false;
    *cfa += layout.cfa_offset;
    return true;
}

const struct cfi_row *routine_analyse(struct unwinder *unwinder, const struct function_code *code,
                                      const struct site *site)
{
    static const struct cfi_row NO_ROW;
    const uint64_t key[] = {(uintptr_t)site, code->body.start, code->body.end};
    const struct cfi_row *row = map_get_bytes(&unwinder->analyses, key, sizeof key);
    if (!row) {
        struct frame_layout layout;
        if (find_layout(unwinder, code, site, &layout))
            row = cfi_row_from_layout(unwinder->debug, &layout);
        map_put_bytes(&unwinder->analyses, unwinder->arena, key, sizeof key,
                      (void *)(row ? row : &NO_ROW));
    }
    return row == &NO_ROW ? NULL : row;
}

const struct cfi_row *routine_second_opinion(struct unwinder *unwinder, const struct site *site)
{
    const struct routine *routine = routine_at(unwinder, site->address);
    return routine && unwinder->walk.effort > 0 ? routine_analyse(unwinder, &routine->code, site)
                                                : NULL;
}
