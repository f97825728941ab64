/* What the instruction at a pc was about to do. */
#include "backends/code/computation.h"

/* Whether a process could own the address, even with five levels of page tables. */
static bool is_user_address(uint64_t address)
{
    return address >> 56 == 0;
}

static bool is_readable(const struct memory *memory, uint64_t address)
{
    uint8_t byte;
    return memory_read(memory, address, &byte, 1);
}

/* A block copy has two operands. Names the one at fault if only one can be. */
static void choose_copy_operand(const struct memory *memory, uint64_t source,
                                struct instruction_effect *out)
{
    bool source_good = is_readable(memory, source);
    if (source_good || (is_user_address(source) && !is_user_address(out->address)))
        return;
    if (!is_user_address(source) || is_readable(memory, out->address)) {
        out->access = ACCESS_READ;
        out->address = source;
    } else {
        out->access = ACCESS_UNKNOWN;
        out->has_address = false;
    }
}

static void describe_target(const struct instruction_set *set, const struct memory *memory,
                            const struct registers *registers,
                            const struct instruction *instruction, struct instruction_effect *out)
{
    out->has_target =
        sum_evaluate(set, instruction->target, registers, &out->target) &&
        (!instruction->target_in_memory || memory_read_word(memory, out->target, &out->target));
    if (!out->has_target)
        out->target = 0;
}

/* PowerPC makes a frame, or room for alloca, by storing the back chain at its end. */
static bool stores_at_new_sp(const struct instruction_set *set, const struct registers *registers,
                             const struct instruction *instruction, uint64_t address)
{
    const struct step *steps = instruction->steps;
    uint64_t sp;
    return instruction->step_count == 2 && steps[0].kind == STEP_STORE &&
           (steps[0].slot == set->sp_slot || steps[0].sum.index != NO_SLOT) &&
           steps[1].kind == STEP_SET && steps[1].slot == set->sp_slot &&
           sum_evaluate(set, steps[1].sum, registers, &sp) && sp == address;
}

/* For an address that is more than a sum of whole registers, or one of two. */
static void find_address(const struct instruction_set *set, const struct memory *memory,
                         const struct registers *registers, const struct instruction *instruction,
                         struct instruction_effect *out)
{
    uint8_t bytes[INSTRUCTION_MAX_LENGTH];
    uint64_t address = registers->pc & ~(uint64_t)set->mode, first, source = 0;
    struct computation computation;
    if (!memory_read(memory, address, bytes, instruction->length))
        return;
    computation_decode(set, bytes, address, instruction, &computation);
    computation_resolve(set, memory, registers, &computation);
    bool has_source = computation.address_count == 2;
    if (!computation.address_count ||
        !formula_evaluate(set, &computation.addresses[0], registers, &first) ||
        (has_source && !formula_evaluate(set, &computation.addresses[1], registers, &source)))
        return;
    out->has_address = true;
    out->address = first;
    out->access = computation.access;
    if (has_source)
        choose_copy_operand(memory, source, out);
}

bool code_describe(const struct arch *arch, const struct memory *memory,
                   const struct registers *registers, struct instruction_effect *out)
{
    const struct instruction_set *set = instruction_set_at(arch, registers->origin.mode);
    struct instruction instruction;
    if (!set || !instruction_read(set, memory, registers->pc, &instruction))
        return false;
    *out = (struct instruction_effect){.size = instruction.length, .access = instruction.access};
    out->has_address =
        instruction.has_operand && sum_evaluate(set, instruction.operand, registers, &out->address);
    out->claims_stack =
        out->has_address && stores_at_new_sp(set, registers, &instruction, out->address);
    uint64_t source;
    if (out->has_address && instruction.copy_source != NO_SLOT &&
        sum_evaluate(set, sum_of(instruction.copy_source, 0), registers, &source))
        choose_copy_operand(memory, source, out);
    else if (!instruction.has_operand)
        find_address(set, memory, registers, &instruction, out);

    if (instruction.traps) {
        out->kind = INSTRUCTION_TRAP;
    } else if (instruction.undefined) {
        out->kind = INSTRUCTION_UNDEFINED;
    } else if (instruction.divides) {
        out->kind = INSTRUCTION_DIVIDE;
    } else if (instruction.flow == FLOW_CALL || instruction.flow == FLOW_JUMP ||
               instruction.flow == FLOW_RETURN) {
        out->kind = instruction.flow == FLOW_CALL   ? INSTRUCTION_CALL
                    : instruction.flow == FLOW_JUMP ? INSTRUCTION_JUMP
                                                    : INSTRUCTION_RETURN;
        describe_target(set, memory, registers, &instruction, out);
    }
    return true;
}
