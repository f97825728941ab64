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
    uint8_t padded[INSTRUCTION_MAX_LENGTH] = {0};
    memcpy(padded, bytes, instruction->length);
    *out = (struct computation){.access = instruction->access,
                                .size = access_size(instruction),
                                .target = NO_SLOT,
                                .mask = UINT64_MAX};
    if (instruction->has_operand)
        out->addresses[out->address_count++] = formula_of_sum(instruction->operand);
    if (instruction->has_operand && instruction->copy_source != NO_SLOT)
        out->addresses[out->address_count++] =
            formula_of(addend_of(instruction->copy_source, 1), 0);
    if (set->compute)
        set->compute(padded, address, instruction, out);
    if (instruction->conditional && instruction->flow == FLOW_NEXT)
        out->target = NO_SLOT;
}

/* s390 runs a block copy in that way, to give it a length from a register. */
void computation_resolve(const struct instruction_set *set, const struct memory *memory,
                         const struct registers *registers, struct computation *computation)
{
    uint8_t bytes[INSTRUCTION_MAX_LENGTH];
    uint64_t address;
    struct instruction other;
    if (!computation->executes ||
        !formula_evaluate(set, computation->addresses, registers, &address) ||
        !instruction_decode(set, bytes, memory_read_some(memory, address, bytes, sizeof bytes),
                            address, &other))
        return;
    computation_decode(set, bytes, address, &other, computation);
    computation->target = NO_SLOT;
    computation->size = 0;
}

bool formula_evaluate(const struct instruction_set *set, const struct formula *formula,
                      const struct registers *registers, uint64_t *value)
{
    uint64_t sum = formula->constant, part;
    for (const struct addend *each = formula->addends; each < formula->addends + FORMULA_ADDENDS;
         each++) {
        if (!each->scale)
            continue;
        if (each->has_factor || !registers_get(registers, each->slot, &part))
            return false;
        if (each->bits)
            part = each->is_signed ? (uint64_t)sign_extend(part, each->bits)
                                   : part & bits_between(0, each->bits);
        sum += part * (uint64_t)each->scale;
    }
    *value = sum & set->address_mask;
    return true;
}
