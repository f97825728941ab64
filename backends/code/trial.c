#include "backends/code/trial.h"

#include <string.h>

enum { TRIAL_MAX_INSTRUCTIONS = 256 };

bool trial_is_return(const struct instruction_set *set, const struct slot_state *state,
                     const struct instruction *instruction)
{
    int through = instruction->target.base;
    if (instruction->flow == FLOW_RETURN &&
        (!set->link_is_scratch || instruction->target_in_memory))
        return true;
    return ((instruction->flow == FLOW_JUMP || instruction->flow == FLOW_RETURN) &&
            !set->call_pushes && !instruction->target_in_memory && through != NO_SLOT &&
            state[through].origin == set->link_slot);
}

enum verdict trial_leave(const struct instruction_set *set, const struct slot_state *state)
{
    if (!frame_state_on_stack(set, state, set->sp_slot))
        return VERDICT_OPEN;
    return state[set->sp_slot].offset == 0 ? VERDICT_CONFIRMED : VERDICT_REFUTED;
}

bool trial_call_misaligned(const struct instruction_set *set, const struct slot_state *state)
{
    return set->call_pushes && frame_state_on_stack(set, state, set->sp_slot) &&
           (state[set->sp_slot].offset - set->cfa_above_entry_sp) % 16 != 0;
}

static enum verdict join(const struct graph *graph, const struct block *block,
                         const struct slot_state *state)
{
    return frame_state_compatible(graph->set, block->state, state) ? VERDICT_CONFIRMED
                                                                   : VERDICT_REFUTED;
}

static bool is_impossible(const struct graph *graph, const struct slot_state *state,
                          const struct instruction *executed, uint64_t lost_before)
{
    const struct instruction_set *set = graph->set;
    if (frame_state_lost(set, state) & ~lost_before ||
        (frame_state_on_stack(set, state, set->sp_slot) && state[set->sp_slot].offset > 0))
        return true;
    return executed->flow == FLOW_CALL && !graph->calls_misaligned &&
           trial_call_misaligned(set, state);
}

enum verdict trial_run(struct graph *graph, int32_t position, const struct slot_state *assumed)
{
    const struct instruction_set *set = graph->set;
    struct slot_state state[REGISTER_SLOTS];
    memcpy(state, assumed, frame_state_size(set));
    uint64_t lost = frame_state_lost(set, state);
    for (int count = 0; count < TRIAL_MAX_INSTRUCTIONS && position != NO_POSITION; count++) {
        const struct block *block = graph_block_at(graph, position);
        if (block && block->state)
            return join(graph, block, state);
        struct instruction instruction;
        if (!graph_decode(graph, position, &instruction) || instruction.flow == FLOW_STOP ||
            instruction.flow == FLOW_PAUSE)
            break;
        bool returns = trial_is_return(set, state, &instruction);
        frame_state_execute(set, state, &instruction);
        if (returns)
            return trial_leave(set, state);
        if (instruction.flow == FLOW_RETURN)
            break;
        if (is_impossible(graph, state, &instruction, lost))
            return VERDICT_REFUTED;

        int32_t target = graph_jump_position(graph, &instruction);
        position = graph_next(graph, position, &instruction);
        if (instruction.flow == FLOW_JUMP && !instruction.conditional) {
            position = target;
        } else if (instruction.flow == FLOW_CALL) {
            /* The call may never return, if something else leads to what follows it. */
            block = graph_block_at(graph, graph_skip_padding(graph, position));
            if (block && (block->jumped_to || block->state))
                break;
        } else if ((block = graph_block_at(graph, target)) && block->state) {
            return join(graph, block, state);
        }
    }
    return VERDICT_OPEN;
}
