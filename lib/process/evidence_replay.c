/* What the code before a call or a fault shows of its operands. */
#include "backends/code/replay.h"
#include "process/evidence.h"

static struct registers registers_of(const struct frame *frame)
{
    struct registers registers = {.pc = frame->at.pc};
    uint64_t value;
    for (int slot = 0; frame->at.registers && slot < REGISTER_SLOTS; slot++)
        if (saved_registers_get(frame->at.registers, slot, &value))
            registers_set(&registers, slot, value);
    return registers;
}

static bool replay_in(struct postmortem *postmortem, const struct frame *frame,
                      const struct registers *known, struct replay *out)
{
    struct function_code code = evidence_code_of(frame->at.place);
    struct arena scratch = {0};
    bool is_known = code_replay(postmortem->arch, postmortem->memory, &code,
                                frame->at.place->address, known, &scratch, out);
    postmortem->arena.failed |= scratch.failed;
    arena_destroy(&scratch);
    return is_known;
}

bool evidence_first_argument(struct postmortem *postmortem, const struct stack *stack, size_t index,
                             uint64_t *out)
{
    enum { WRAPPERS_PASSED = 4 };
    int8_t slot = postmortem->arch->argument_slots[0];
    if (slot == NO_SLOT)
        return memory_read_word(postmortem->memory, evidence_sp(postmortem, &stack->frames[index]),
                                out);
    for (size_t i = index; i < index + WRAPPERS_PASSED; i++) {
        const struct frame *frame = &stack->frames[i];
        struct registers known = registers_of(frame);
        struct replay replay;
        known.known &= ~SLOT_BIT(slot);
        if (!replay_in(postmortem, frame, &known, &replay) || replay.instruction.flow != FLOW_CALL)
            return false;
        if (registers_get(&replay.registers, slot, out))
            return true;
        if (!(replay.as_at_entry & SLOT_BIT(slot)) || i + 1 == stack->count ||
            frame[1].trust == TRUST_SCAN ||
            evidence_callee(postmortem, frame + 1) != frame->at.place->function_entry)
            return false;
    }
    return false;
}

struct word_list evidence_loads_behind(struct postmortem *postmortem, const struct stack *stack,
                                       size_t index, const struct registers *registers)
{
    const struct frame *frame = &stack->frames[index];
    struct registers known = *registers;
    struct replay replay;
    /* After a call to nowhere, the caller's registers are as they were but for the call's own
     * doing. */
    if (index + 1 < stack->count && frame[1].trust == TRUST_BAD_CALL) {
        frame++;
        registers_set(&known, postmortem->arch->sp_slot, evidence_sp(postmortem, frame));
        if (postmortem->arch->link_slot != NO_SLOT)
            known.known &= ~SLOT_BIT(postmortem->arch->link_slot);
    }
    uint64_t *addresses = arena_alloc(&postmortem->arena, 2 * REPLAY_LOADS + 1, sizeof *addresses);
    if (!addresses || !replay_in(postmortem, frame, &known, &replay))
        return (struct word_list){0};
    const struct instruction *at = &replay.instruction;
    bool branches = at->flow == FLOW_CALL || at->flow == FLOW_JUMP;
    struct sum sum = branches ? at->target : at->has_operand ? at->operand : sum_constant(0);
    const int8_t slots[] = {sum.index, sum.base};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        for (size_t k = 0; slots[i] != NO_SLOT && k < replay.loads[slots[i]].count; k++)
            addresses[count++] = replay.loads[slots[i]].addresses[k];
    count += branches && at->target_in_memory &&
             sum_evaluate(instruction_set_at(postmortem->arch, 0), sum, &replay.registers,
                          &addresses[count]);
    return (struct word_list){addresses, count};
}
