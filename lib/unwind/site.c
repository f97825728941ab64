#include "unwind/site.h"

#include "unwind/outermost.h"
#include "unwind/routine.h"

#include <string.h>

static bool has_bytes(const struct memory *memory, uint64_t address,
                      const struct trampoline *trampoline)
{
    uint8_t bytes[sizeof trampoline->bytes];
    return memory_read(memory, address, bytes, trampoline->size) &&
           memcmp(bytes, trampoline->bytes, trampoline->size) == 0;
}

static void find_trampoline(const struct unwinder *unwinder, struct site *site)
{
    const struct arch *arch = unwinder->arch;
    for (size_t i = 0; i < arch->trampoline_count && !site->trampoline; i++) {
        const struct trampoline *each = &arch->trampolines[i];
        if (has_bytes(unwinder->memory, site->pc, each))
            site->trampoline = each;
        for (size_t j = 0; site->kind == SITE_INTERRUPTED && j < COUNT_OF(each->later_instructions);
             j++) {
            unsigned offset = each->later_instructions[j].offset;
            if (offset && has_bytes(unwinder->memory, site->pc - offset, each)) {
                site->trampoline = each;
                site->trampoline_popped = each->later_instructions[j].popped;
            }
        }
    }
}

static enum landing find_landing(struct unwinder *unwinder, struct site *site)
{
    uint8_t byte;
    if (!module_set_is_code(unwinder->debug->modules, site->address))
        return LANDS_OUTSIDE_CODE;
    bool is_return = site->kind == SITE_RETURN;
    if (unwinder->arch->instructions && memory_read(unwinder->memory, site->address, &byte, 1))
        return is_return && code_call_before(unwinder->arch, unwinder->memory,
                                             site->pc | site->mode, &site->call)
                   ? LANDS_AFTER_CALL
                   : LANDS_IN_CODE;
    /* The code cannot be read, as with only a debug file. DWARF may list the call all the same. */
    if (!is_return || !call_site_at(unwinder->debug, site->pc, &site->call.address))
        return LANDS_UNVERIFIED;
    site->call.kind = site->call.address ? BRANCH_DIRECT : BRANCH_UNKNOWN;
    return LANDS_AFTER_CALL;
}

struct site *site_at(struct unwinder *unwinder, uint64_t pointer, enum site_kind kind)
{
    struct site *site = map_get(&unwinder->sites[kind], pointer);
    if (site)
        return site;
    site = ARENA_NEW(unwinder->arena, struct site);
    if (!site || !map_put(&unwinder->sites[kind], unwinder->arena, pointer, site))
        return NULL;
    site->mode = pointer & unwinder->arch->mode_bit;
    site->pc = pointer - site->mode;
    site->kind = kind;
    site->address = kind == SITE_INTERRUPTED ? site->pc : site->pc - 1;
    site->module = module_set_find(unwinder->debug->modules, site->address);
    find_trampoline(unwinder, site);
    site->landing = find_landing(unwinder, site);
    if (unwinder->guide && site->module && site->landing != LANDS_OUTSIDE_CODE)
        site->guide_rule =
            unwinder->guide->find_rule(unwinder->guide_context, site->module, site->address);
    return site;
}

static const struct cfi_row *analyse_prologue(struct unwinder *unwinder, struct site *site)
{
    const struct routine *function = routine_at(unwinder, site->address);
    struct branch_target target;
    if (function) {
        site->row_is_doubtful = function->is_doubtful;
        return routine_analyse(unwinder, &function->code, site);
    }
    /* Most PLT entries have neither CFI nor a symbol, and none has a frame. Any other jump may be
     * in the middle of a function that has one. */
    site->row_is_doubtful = true;
    return site->kind == SITE_INTERRUPTED &&
                   module_set_stub_target(unwinder->debug->modules, site->pc | site->mode,
                                          &target) &&
                   target.kind == BRANCH_THROUGH_SLOT
               ? unwinder->entry_row
               : NULL;
}

/* A row's "same value" only means that the function did not save the register. Its code shows
 * whether it has overwritten it all the same. */
static const struct cfi_row *without_lost_registers(struct unwinder *unwinder,
                                                    const struct site *site)
{
    const struct routine *function = routine_at(unwinder, site->address);
    const struct cfi_row *analysed = function && !function->is_doubtful
                                         ? routine_analyse(unwinder, &function->code, site)
                                         : NULL;
    if (!analysed)
        return site->row;
    uint64_t kept = analysed->same_value;
    for (size_t i = 0; i < analysed->rule_count; i++)
        kept |= SLOT_BIT(analysed->rules[i].slot);
    struct cfi_row *row = ARENA_NEW(unwinder->arena, struct cfi_row);
    if (row) {
        *row = *site->row;
        row->same_value &= kept;
    }
    return row;
}

void site_find_row(struct unwinder *unwinder, struct site *site)
{
    site->has_looked_for_row = true;
    if (site->landing == LANDS_OUTSIDE_CODE)
        return;
    if (site->module)
        site->row = cfi_row_at(unwinder->debug, site->module, site->address);
    if (site->module && !site->row)
        *(site->kind == SITE_RETURN ? &site->row : &site->body_row) =
            cfi_row_in_tables(unwinder->debug, site->module, site->address);
    if (site->row && unwinder->arch->noreturn_loses_registers)
        site->row = without_lost_registers(unwinder, site);
    site->is_planted = outermost_is_planted_return(unwinder, site);
    if (site->is_planted)
        site->row = NULL;
    site->is_outermost = site->is_planted || outermost_is_entry_code(unwinder, site);
    if (!site->row && !site->is_outermost)
        site->row = analyse_prologue(unwinder, site);
}
