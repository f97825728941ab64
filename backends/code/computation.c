#include "backends/code/computation.h"

/* That of all its loads or stores, as the steps tell it. */
static unsigned access_size(const struct instruction *instruction)
{
    unsigned size = 0;
    for (const struct step *step = instruction->steps;
         step < instruction->steps + instruction->step_count; step++)
        if (step->kind == STEP_LOAD || step->kind == STEP_STORE)
            size += step->size * (1 + __builtin_popcountll(step->later_slots));
    return size;
}

void computation_decode(const struct instruction_set *set, const uint8_t *bytes, uint64_t address,
                        const struct instruction *instruction, struct computation *out)
{
    *out = (struct computation){
        .size = access_size(instruction), .target = NO_SLOT, .mask = UINT64_MAX};
    if (instruction->has_operand)
        out->addresses[out->address_count++] = formula_of_sum(instruction->operand);
    if (instruction->has_operand && instruction->copy_source != NO_SLOT)
        out->addresses[out->address_count++] =
            formula_of(addend_of(instruction->copy_source, 1), 0);
    if (set->compute)
        set->compute(bytes, address, instruction, out);
    if (instruction->conditional && instruction->flow == FLOW_NEXT)
        out->target = NO_SLOT;
}
