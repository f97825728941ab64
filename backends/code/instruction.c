#include "backends/code/instruction.h"

#include "base/array.h"
#include "base/cursor.h"

bool instruction_decode(const struct instruction_set *set, const uint8_t *bytes, size_t size,
                        uint64_t address, struct instruction *out)
{
    static const struct instruction blank = {
        .target = {.base = NO_SLOT, .index = NO_SLOT},
        .copy_source = NO_SLOT,
        .compared_with_sp = NO_SLOT,
    };
    uint8_t padded[INSTRUCTION_MAX_LENGTH] = {0};
    if (size < sizeof padded)
        bytes = memcpy(padded, bytes, size);
    *out = blank;
    return !(address & (set->alignment - 1)) && set->decode(bytes, address, out) &&
           out->length <= size;
}

bool instruction_read(const struct instruction_set *set, const struct memory *memory,
                      uint64_t address, struct instruction *out)
{
    uint8_t bytes[INSTRUCTION_MAX_LENGTH];
    address &= ~(uint64_t)set->mode;
    size_t size = memory_read_some(memory, address, bytes, sizeof bytes);
    return instruction_decode(set, bytes, size, address, out);
}

/* Nothing states its length, but it ends where the nearest of its targets begins. */
size_t instruction_table_size(const struct instruction *instruction, const uint8_t *bytes,
                              size_t size)
{
    size_t at = 0, entry = instruction->table_entry_size;
    for (; entry && at + entry <= size; at += entry) {
        size_t target = 2 * bytes_load(bytes + at, entry, false);
        if (target > at)
            size = MIN(size, target);
    }
    return at;
}

uint64_t instruction_writes(const struct instruction *instruction)
{
    uint64_t slots = instruction->clobbered;
    for (unsigned i = 0; i < instruction->step_count; i++) {
        const struct step *step = &instruction->steps[i];
        if (step->kind != STEP_STORE)
            slots |= SLOT_BIT(step->slot) | step->later_slots;
    }
    return slots;
}

bool sum_evaluate(const struct instruction_set *set, struct sum sum,
                  const struct registers *registers, uint64_t *value)
{
    uint64_t base = 0, index = 0;
    if ((sum.base != NO_SLOT && !registers_get(registers, sum.base, &base)) ||
        (sum.index != NO_SLOT && !registers_get(registers, sum.index, &index)))
        return false;
    *value = (base + index * (uint64_t)sum.scale + (uint64_t)sum.offset) & set->address_mask;
    return true;
}
