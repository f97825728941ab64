#include "backends/code/prologue.h"

#include "backends/code/trial.h"
#include "base/array.h"

#include <string.h>

/* A jump whose target the code does not show may be a switch, or a computed goto. */
static bool may_be_switch(const struct instruction *jump)
{
    return (jump->flow == FLOW_JUMP || jump->flow == FLOW_RETURN) && !sum_is_constant(jump->target);
}

static void add_hidden_source(struct graph *graph, const struct slot_state *state)
{
    for (unsigned i = 0; i < graph->source_count; i++) {
        struct hidden_source *source = &graph->sources[i];
        if (frame_state_compatible(graph->set, source->state, state)) {
            source->dirty |= frame_state_merge(graph->set, source->state, state);
            return;
        }
    }
    if (graph->source_count == GRAPH_MAX_SOURCES) {
        graph->failed = true;
        return;
    }
    struct slot_state *copy = graph_copy_state(graph, state);
    if (copy)
        graph->sources[graph->source_count++] = (struct hidden_source){.state = copy};
}

/* Whether what follows a call might be reached in another way, and with another frame. */
static bool has_rival(struct graph *graph, int32_t next, const struct slot_state *state)
{
    const struct block *block = graph_block_at(graph, graph_skip_padding(graph, next));
    if (block && block->jumped_to)
        return true;
    for (unsigned i = 0; i < graph->source_count; i++)
        if (!frame_state_compatible(graph->set, graph->sources[i].state, state))
            return true;
    return false;
}

static void follow_call(struct graph *graph, struct block *block, int32_t next,
                        const struct slot_state *state)
{
    if (next == NO_POSITION)
        return;
    if (block->final_call == CALL_NONE)
        block->final_call = has_rival(graph, next, state) ? CALL_DOUBTED : CALL_RETURNS;
    if (block->final_call == CALL_RETURNS)
        graph_flow_into(graph, graph_block_at(graph, next), state);
}

/* A loop that probes a large frame page by page lowers the stack pointer until it meets a limit in
 * another register. */
static void leave_probe_loop(const struct instruction_set *set, const struct block *loop,
                             struct slot_state *state, int limit)
{
    int sp = set->sp_slot;
    bool moves = !frame_state_on_stack(set, state, sp) || state[sp].offset < loop->state[sp].offset;
    if (moves && frame_state_on_stack(set, state, limit)) {
        state[sp].origin = sp;
        state[sp].offset = state[limit].offset;
    }
}

/* A call to the very next instruction leaves an address behind that no return takes away. */
static bool only_reads_pc(const struct graph *graph, const struct instruction *call, int32_t next)
{
    return call->flow == FLOW_CALL && next != NO_POSITION && instruction_is_direct(call) &&
           graph_position(graph, call->target.offset & ~(uint64_t)graph->set->mode) == next;
}

static void run_block(struct graph *graph, struct block *block)
{
    const struct instruction_set *set = graph->set;
    struct slot_state state[REGISTER_SLOTS];
    memcpy(state, block->state, frame_state_size(set));
    int sp_limit = NO_SLOT;
    struct instruction instruction;
    for (int32_t position = block->start; graph_decode(graph, position, &instruction);) {
        bool returns = trial_is_return(set, state, &instruction);
        frame_state_execute(set, state, &instruction);
        if (returns && trial_leave(set, state) == VERDICT_REFUTED)
            graph->failed = true;
        graph->sp_varies |= !frame_state_on_stack(set, state, set->sp_slot);
        if (instruction.compared_with_sp != NO_SLOT)
            sp_limit = instruction.compared_with_sp;

        int32_t target = graph_jump_position(graph, &instruction);
        if (target != NO_POSITION)
            graph_flow_into(graph, graph_block_at(graph, target), state);
        else if (!returns && may_be_switch(&instruction))
            add_hidden_source(graph, state);
        if (target == block->start && sp_limit != NO_SLOT)
            leave_probe_loop(set, block, state, sp_limit);

        position = graph_next(graph, position, &instruction);
        if (only_reads_pc(graph, &instruction, position))
            return;
        if (instruction.flow == FLOW_CALL)
            graph->calls_misaligned |= trial_call_misaligned(set, state);
        if (instruction.flow == FLOW_CALL || instruction.flow == FLOW_PAUSE)
            follow_call(graph, block, position, state);
        if ((instruction.flow != FLOW_NEXT && !instruction.conditional) || position == NO_POSITION)
            return;
        if (graph_block_at(graph, position)) {
            graph_flow_into(graph, graph_block_at(graph, position), state);
            return;
        }
    }
}

static void refresh_hidden_targets(struct graph *graph)
{
    for (unsigned i = 0; i < graph->source_count; i++) {
        struct hidden_source *source = &graph->sources[i];
        for (unsigned j = 0; source->dirty && j < graph->block_count; j++)
            if (graph->blocks[j].sources & 1u << i)
                graph_flow_into(graph, &graph->blocks[j], source->state);
        source->dirty = false;
    }
}

/* Runs dirty blocks, the earliest first, until no state changes. */
static void settle(struct graph *graph)
{
    while (graph->first_dirty < graph->block_count && !graph->failed) {
        struct block *block = &graph->blocks[graph->first_dirty++];
        if (block->dirty) {
            block->dirty = false;
            run_block(graph, block);
            refresh_hidden_targets(graph);
        }
    }
}

/* Runs a block's instructions that start before `end`, and leaves the last of them in `last`.
 * Returns the position after it, or NO_POSITION if the block does not get that far. */
static int32_t replay(struct graph *graph, const struct block *block, int32_t end,
                      struct slot_state *state, struct instruction *last)
{
    *last = (struct instruction){.flow = FLOW_NEXT};
    if (!block->state)
        return NO_POSITION;
    memcpy(state, block->state, frame_state_size(graph->set));
    int32_t position = block->start;
    int sp_limit = NO_SLOT;
    while (position < end) {
        if ((last->flow != FLOW_NEXT && !last->conditional) || !graph_decode(graph, position, last))
            return NO_POSITION;
        frame_state_execute(graph->set, state, last);
        if (last->compared_with_sp != NO_SLOT)
            sp_limit = last->compared_with_sp;
        if (sp_limit != NO_SLOT && graph_jump_position(graph, last) == block->start)
            leave_probe_loop(graph->set, block, state, sp_limit);
        position += last->length;
    }
    return position;
}

/* The ways in which a block might be entered that did best in their trials. */
struct explanation {
    enum verdict verdict;
    bool by_return;
    uint16_t sources;
    bool ambiguous;
    const struct slot_state *state;
};

static void consider(struct graph *graph, int32_t position, const struct slot_state *state,
                     uint16_t source, struct explanation *best)
{
    enum verdict verdict = trial_run(graph, position, state);
    if (verdict == VERDICT_REFUTED || verdict < best->verdict)
        return;
    if (verdict > best->verdict)
        *best = (struct explanation){.verdict = verdict, .state = state};
    best->ambiguous |= !frame_state_compatible(graph->set, best->state, state);
    best->by_return |= !source;
    best->sources |= source;
}

/* `returned` is the state after the call that comes before the position, or NULL. */
static struct explanation explain(struct graph *graph, int32_t position,
                                  const struct slot_state *returned)
{
    struct explanation best = {.verdict = VERDICT_REFUTED};
    if (returned)
        consider(graph, position, returned, 0, &best);
    for (unsigned i = 0; i < graph->source_count; i++)
        consider(graph, position, graph->sources[i].state, 1u << i, &best);
    return best;
}

static void enter_from_sources(struct graph *graph, struct block *block, uint16_t sources)
{
    block->sources = sources;
    for (unsigned i = 0; i < graph->source_count; i++)
        if (sources & 1u << i)
            graph_flow_into(graph, block, graph->sources[i].state);
}

/* Decides whether the call that ends `block` returns, if the evidence is as good as `needed`. */
static bool resolve_call(struct graph *graph, struct block *block, enum verdict needed)
{
    struct slot_state state[REGISTER_SLOTS];
    struct instruction call;
    struct block *after = block + 1;
    if (after == graph->blocks + graph->block_count ||
        replay(graph, block, after->start, state, &call) != after->start)
        return false;
    struct block *next = graph_block_at(graph, graph_skip_padding(graph, after->start));
    bool returns;
    if (next && next->state) {
        returns = frame_state_compatible(graph->set, next->state, state);
    } else {
        struct explanation best = explain(graph, after->start, state);
        if (best.verdict < needed || best.ambiguous)
            return false;
        returns = best.by_return;
        if (next && !returns)
            enter_from_sources(graph, next, best.sources);
    }
    block->final_call = returns ? CALL_RETURNS : CALL_NEVER_RETURNS;
    if (returns)
        graph_flow_into(graph, after, state);
    return true;
}

/* Finds the way into a block that no instruction visibly leads to: a case of a switch. */
static bool resolve_orphan(struct graph *graph, struct block *block, enum verdict needed)
{
    if (graph_skip_padding(graph, block->start) != block->start)
        return false;
    struct explanation best = explain(graph, block->start, NULL);
    if (best.verdict < needed || best.ambiguous)
        return false;
    enter_from_sources(graph, block, best.sources);
    return true;
}

/* Whether the call before a block has yet to be judged. */
static bool awaits_call(const struct block *block)
{
    for (int behind = 0; behind < 2 && block->after_call && !block->state; behind++)
        if ((--block)->final_call == CALL_DOUBTED)
            return true;
    return false;
}

/* One pass over the open questions. Returns whether it answered any. Blocks that code not reached
 * so far may lead to are left for the `last_resort`. */
static bool resolve(struct graph *graph, enum verdict needed, bool last_resort)
{
    bool progress = false;
    for (unsigned i = 0; i < graph->block_count && !graph->failed; i++) {
        struct block *block = &graph->blocks[i];
        bool is_orphan = !block->state && graph->source_count && !awaits_call(block) &&
                         (last_resort || !(block->jumped_to || block->after_call));
        if (is_orphan && resolve_orphan(graph, block, needed)) {
            progress = true;
            settle(graph);
        }
        if (block->final_call == CALL_DOUBTED && resolve_call(graph, block, needed)) {
            progress = true;
            settle(graph);
        }
    }
    return progress;
}

struct graph *prologue_analyze(const struct instruction_set *set, const struct memory *memory,
                               const struct function_code *function, struct arena *scratch)
{
    struct graph *graph = graph_build(set, memory, function, scratch);
    if (!graph)
        return NULL;
    struct slot_state entry[REGISTER_SLOTS];
    frame_state_enter(set, entry);
    graph_flow_into(graph, &graph->blocks[0], entry);
    settle(graph);
    while (resolve(graph, VERDICT_CONFIRMED, false) || resolve(graph, VERDICT_OPEN, false) ||
           resolve(graph, VERDICT_CONFIRMED, true) || resolve(graph, VERDICT_OPEN, true))
        continue;
    return graph->failed ? NULL : graph;
}

bool prologue_state_at(struct graph *graph, uint64_t pc, bool in_call, struct slot_state *state)
{
    int32_t inside = graph_position(graph, pc - in_call);
    if (inside == NO_POSITION)
        return false;
    int32_t start = inside;
    while (!graph_block_at(graph, start))
        start--;
    const struct block *block = graph_block_at(graph, start);
    struct instruction last;
    graph->budget = graph->size;
    return (start < graph->body_size) == (inside < graph->body_size) &&
           replay(graph, block, inside + in_call, state, &last) == inside + in_call &&
           (in_call ? last.flow == FLOW_CALL : last.flow == FLOW_NEXT || last.conditional);
}

bool code_frame_layout(const struct arch *arch, const struct memory *memory,
                       const struct function_code *function, uint64_t pc, bool in_call,
                       struct arena *scratch, struct frame_layout *out)
{
    const struct instruction_set *set = instruction_set_at(arch, function->mode);
    struct graph *graph = set ? prologue_analyze(set, memory, function, scratch) : NULL;
    struct slot_state state[REGISTER_SLOTS];
    return graph && prologue_state_at(graph, pc, in_call, state) &&
           frame_state_layout(set, state, graph->sp_varies, out);
}
