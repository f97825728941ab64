#include "backends/code/constants.h"

#include "backends/code/graph.h"

static void run(const struct instruction_set *set, const struct instruction *instruction,
                struct registers *registers)
{
    struct registers before = *registers;
    registers->known &= ~instruction_writes(instruction);
    const struct step *step = instruction->steps;
    uint64_t value;
    if (instruction->step_count == 1 && step->kind == STEP_SET &&
        !(instruction->clobbered & SLOT_BIT(step->slot)) &&
        sum_evaluate(set, step->sum, &before, &value))
        registers_set(registers, step->slot, value);
}

bool code_constants_at_call(const struct arch *arch, const struct memory *memory,
                            const struct function_code *function, uint64_t return_address,
                            struct arena *scratch, struct registers *out)
{
    const struct instruction_set *set = instruction_set_at(arch, function->mode);
    struct graph *graph = set ? graph_build(set, memory, function, scratch) : NULL;
    int32_t last = graph ? graph_position(graph, return_address - 1) : NO_POSITION, position = last;
    if (last == NO_POSITION)
        return false;
    /* Other paths may join at the start of the block, so nothing before it counts. */
    while (position > 0 && !graph_block_at(graph, position))
        position--;
    *out = (struct registers){0};
    for (struct instruction at; graph_decode(graph, position, &at); position += at.length) {
        if (position + at.length > last)
            return at.flow == FLOW_CALL;
        run(set, &at, out);
    }
    return false;
}
