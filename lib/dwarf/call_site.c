#include "dwarf/call_site.h"

#include "dwarf/entry_value.h"

bool call_site_at(struct debug_info *debug, uint64_t return_address, uint64_t *callee)
{
    (void)debug, (void)return_address, (void)callee;
    return false;
}

struct tail_calls tail_calls_between(struct debug_info *debug, const struct place *caller,
                                     const struct place *callee)
{
    (void)debug, (void)caller, (void)callee;
    return (struct tail_calls){0};
}

enum value_status entry_value_find(const struct evaluation *evaluation,
                                   const struct operand *wanted, struct number *out)
{
    (void)evaluation, (void)wanted, (void)out;
    return VALUE_OPTIMIZED_OUT;
}
