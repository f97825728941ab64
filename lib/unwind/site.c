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

static const struct trampoline *find_trampoline(const struct unwinder *unwinder,
                                                const struct site *site)
{
    const struct arch *arch = unwinder->arch;
    for (size_t i = 0; i < arch->trampoline_count; i++) {
        const struct trampoline *each = &arch->trampolines[i];
        if (has_bytes(unwinder->memory, site->pc, each) ||
            (site->kind == SITE_INTERRUPTED &&
             has_bytes(unwinder->memory, site->pc - each->second, each)))
            return each;
    }
    return NULL;
}

static enum landing find_landing(struct unwinder *unwinder, struct site *site)
{
    uint8_t byte;
    if (!module_set_is_code(unwinder->debug->modules, site->address))
        return LANDS_OUTSIDE_CODE;
    bool is_return = site->kind == SITE_RETURN;
    if (memory_read(unwinder->memory, site->address, &byte, 1))
        return is_return &&
                       unwinder->arch->code->call_before(unwinder->memory, site->pc, &site->call)
                   ? LANDS_AFTER_CALL
                   : LANDS_IN_CODE;
    /* A debug file has no code, but it lists the calls. */
    if (!is_return || !call_site_at(unwinder->debug, site->pc, &site->call.address))
        return LANDS_UNVERIFIED;
    site->call.kind = site->call.address ? BRANCH_DIRECT : BRANCH_UNKNOWN;
    return LANDS_AFTER_CALL;
}

struct site *site_at(struct unwinder *unwinder, uint64_t pc, enum site_kind kind)
{
    struct site *site = map_get(&unwinder->sites[kind], pc);
    if (site)
        return site;
    site = ARENA_NEW(unwinder->arena, struct site);
    if (!site || !map_put(&unwinder->sites[kind], unwinder->arena, pc, site))
        return NULL;
    site->pc = pc;
    site->kind = kind;
    site->address = kind == SITE_INTERRUPTED ? pc : pc - 1;
    site->module = module_set_find(unwinder->debug->modules, site->address);
    site->trampoline = find_trampoline(unwinder, site);
    site->landing = find_landing(unwinder, site);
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
    /* Linkers write no CFI for most PLTs. Any other jump may have a frame under it. */
    site->row_is_doubtful = true;
    return site->kind == SITE_INTERRUPTED &&
                   unwinder->arch->code->stub_target(unwinder->memory, site->pc, &target) &&
                   target.kind == BRANCH_THROUGH_SLOT
               ? unwinder->entry_row
               : NULL;
}

void site_find_row(struct unwinder *unwinder, struct site *site)
{
    site->has_looked_for_row = true;
    if (site->landing == LANDS_OUTSIDE_CODE)
        return;
    site->row_trust = TRUST_CFI;
    if (site->module)
        site->row = cfi_row_at(unwinder->debug, site->module, site->address);
    if (outermost_is_planted_return(unwinder, site)) {
        site->address = site->pc;
        site->row = NULL;
        site->is_outermost = true;
        return;
    }
    site->is_outermost = outermost_is_entry_code(unwinder, site);
    if (!site->row && !site->is_outermost) {
        site->row_trust = TRUST_PROLOGUE;
        site->row = analyse_prologue(unwinder, site);
    }
}
