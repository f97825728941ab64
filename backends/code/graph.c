#include "backends/code/graph.h"

#include "backends/code/decoder.h"

#include <string.h>

/* Real functions settle within ten passes. The budget bounds the time that hostile code takes. */
enum { BUDGET_PER_BYTE = 16, BUDGET_BASE = 4096 };

/* What block_numbers holds until the blocks are numbered. */
enum { MARK_START = 1, MARK_JUMPED_TO = 2, MARK_AFTER_CALL = 4 };

int32_t graph_position(const struct graph *graph, uint64_t address)
{
    uint64_t in_body = address - graph->function.body.start;
    uint64_t in_cold = address - graph->function.cold.start;
    if (in_body < (uint64_t)graph->body_size)
        return in_body;
    if (in_cold < (uint64_t)(graph->size - graph->body_size))
        return graph->body_size + in_cold;
    return NO_POSITION;
}

int32_t graph_jump_position(const struct graph *graph, const struct instruction *jump)
{
    if (jump->flow != FLOW_JUMP || !instruction_is_direct(jump))
        return NO_POSITION;
    return graph_position(graph, (uint64_t)jump->target.offset & graph->set->address_mask &
                                     ~(uint64_t)graph->set->mode);
}

static int32_t part_end(const struct graph *graph, int32_t position)
{
    return position < graph->body_size ? graph->body_size : graph->size;
}

int32_t graph_next(const struct graph *graph, int32_t position,
                   const struct instruction *instruction)
{
    int32_t next = position + instruction->length;
    return next < part_end(graph, position) && !(graph->traits[next] & TRAIT_DATA) ? next
                                                                                   : NO_POSITION;
}

/* gcc for s390 keeps the size of a large frame in the function's pool of literals. */
static void read_literal(const struct graph *graph, struct instruction *add)
{
    uint64_t address, literal;
    if (sum_evaluate(graph->set, add->operand, &graph->constants, &address) &&
        memory_read_unsigned(graph->memory, address, add->added_literal, &literal)) {
        int slot = __builtin_ctzll(add->clobbered);
        add->clobbered = 0;
        instruction_assign(add, slot, sum_of(slot, sign_extend(literal, add->added_literal * 8)));
    }
}

static void note_constants(struct graph *graph, const struct instruction *instruction)
{
    const struct step *step = instruction->steps;
    if (instruction->step_count && step->later_slots) /* an epilogue */
        return;
    uint64_t written = instruction_writes(instruction);
    graph->constants.known &= ~written;
    if (instruction->step_count && step->kind == STEP_SET && sum_is_constant(step->sum) &&
        !(graph->written & written))
        registers_set(&graph->constants, step->slot, step->sum.offset);
    graph->written |= written;
}

/* The analysis follows one state through a block, so it cannot let an instruction both run and not
 * run. One that moves the stack pointer belongs to a conditional return, and is left out with that
 * return. Any other makes what it writes unknown. */
static void drop_condition(const struct instruction_set *set, struct instruction *instruction)
{
    uint64_t written = instruction_writes(instruction);
    bool leaves = instruction->flow == FLOW_RETURN || written & SLOT_BIT(set->sp_slot);
    instruction->clobbered = leaves ? 0 : written;
    instruction->step_count = 0;
    if (leaves || instruction->flow == FLOW_STOP)
        instruction->flow = FLOW_NEXT;
}

bool graph_decode(struct graph *graph, int32_t position, struct instruction *out)
{
    if (graph->budget == 0) {
        graph->failed = true;
        return false;
    }
    graph->budget--;
    uint64_t address = position < graph->body_size
                           ? graph->function.body.start + position
                           : graph->function.cold.start + (position - graph->body_size);
    if (graph->traits[position] & TRAIT_DATA ||
        !instruction_decode(graph->set, graph->code + position,
                            part_end(graph, position) - position, address, out))
        return false;
    if (out->added_literal)
        read_literal(graph, out);
    out->conditional |= graph->traits[position] & TRAIT_CONDITIONAL;
    if (out->conditional && graph->set->predicates)
        drop_condition(graph->set, out);
    return true;
}

int32_t graph_skip_padding(struct graph *graph, int32_t position)
{
    while (position != NO_POSITION) {
        const struct block *block = graph_block_at(graph, position);
        struct instruction instruction;
        if ((block && block->jumped_to) || !graph_decode(graph, position, &instruction) ||
            !instruction.padding)
            break;
        position = graph_next(graph, position, &instruction);
    }
    return position;
}

/* Data in the code puts a sweep out of step. A jump that lands inside an instruction shows it. */
static int32_t sweep_on(const struct graph *graph, int32_t position, unsigned length)
{
    for (unsigned i = 1; i < length; i++)
        if (graph->block_numbers[position + i])
            return position + i;
    return position + length;
}

/* To avoid a processor erratum, a linker may move one instruction to a veneer that jumps straight
 * back. This puts it in its place again. */
static void undo_veneer(struct graph *graph, int32_t position, struct instruction *jump)
{
    const struct memory *memory = graph->memory;
    struct instruction moved, back;
    uint64_t veneer = jump->target.offset;
    if (instruction_read(graph->set, memory, veneer, &moved) && moved.flow == FLOW_NEXT &&
        moved.length == jump->length &&
        instruction_read(graph->set, memory, veneer + moved.length, &back) && !back.conditional &&
        graph_jump_position(graph, &back) == position + moved.length &&
        memory_read(memory, veneer, graph->code + position, moved.length))
        *jump = moved;
}

/* A literal may be the first entry of a switch's table, whose entries are pointers into the
 * function or distances from the table. Returns where the data ends. */
static int32_t end_of_table(const struct graph *graph, uint64_t table, int32_t position,
                            int32_t end)
{
    const struct instruction_set *set = graph->set;
    for (; position + 4 <= end; position += 4) {
        uint64_t entry = bytes_load(graph->code + position, 4, graph->memory->big_endian);
        if ((entry & (set->alignment - 1)) != set->mode ||
            (graph_position(graph, entry) == NO_POSITION &&
             graph_position(graph, (table + entry) & set->address_mask) == NO_POSITION))
            break;
    }
    return position;
}

static void mark_data(struct graph *graph, int32_t position, const struct instruction *instruction)
{
    int32_t next = position + instruction->length, end = part_end(graph, position);
    int32_t literal = instruction->literal_size ? graph_position(graph, instruction->operand.offset)
                                                : NO_POSITION;
    if (literal >= next && literal < end) {
        bool is_table = instruction->access == ACCESS_UNKNOWN || instruction->flow == FLOW_JUMP;
        int32_t last =
            is_table ? end_of_table(graph, instruction->operand.offset, literal, end) : 0;
        last = MAX(last, MIN(literal + instruction->literal_size, end));
        memset(graph->traits + literal, TRAIT_DATA, last - literal);
    }
    memset(graph->traits + next, TRAIT_DATA,
           instruction_table_size(instruction, graph->code + next, end - next));
}

static void mark_blocks(struct graph *graph, int32_t position, int32_t end)
{
    unsigned due = MARK_START; /* for the next instruction that is more than padding */
    bool just_called = false;
    unsigned predicated = 0;
    while (position < end) {
        struct instruction instruction;
        graph->traits[position] |= predicated ? TRAIT_CONDITIONAL : 0;
        if (!graph_decode(graph, position, &instruction)) {
            position += graph->set->alignment;
            due = MARK_START;
            just_called &= !(graph->traits[position - graph->set->alignment] & TRAIT_DATA);
            predicated = 0;
            continue;
        }
        predicated = predicated ? predicated - 1 : instruction.predicated_count;
        mark_data(graph, position, &instruction);
        note_constants(graph, &instruction);
        if (just_called || !instruction.padding)
            graph->block_numbers[position] |= due;
        int32_t target = graph_jump_position(graph, &instruction);
        if (target != NO_POSITION)
            graph->block_numbers[target] |= MARK_JUMPED_TO;
        else if (instruction.flow == FLOW_JUMP && !instruction.conditional &&
                 instruction_is_direct(&instruction))
            undo_veneer(graph, position, &instruction);
        just_called = instruction.flow == FLOW_CALL || instruction.flow == FLOW_PAUSE;
        if (just_called)
            due = MARK_START | MARK_AFTER_CALL;
        else if (!instruction.padding)
            due = instruction.flow == FLOW_NEXT || instruction.conditional ? 0 : MARK_START;
        position = sweep_on(graph, position, instruction.length);
    }
}

static bool number_blocks(struct graph *graph)
{
    unsigned count = 0;
    for (int32_t position = 0; position < graph->size; position++)
        count += graph->block_numbers[position] != 0;
    if (count > GRAPH_MAX_BLOCKS ||
        !(graph->blocks = arena_alloc(graph->arena, count, sizeof *graph->blocks)))
        return false;
    for (int32_t position = 0; position < graph->size; position++) {
        unsigned marks = graph->block_numbers[position];
        if (!marks)
            continue;
        graph->blocks[graph->block_count++] = (struct block){.start = position,
                                                             .jumped_to = marks & MARK_JUMPED_TO,
                                                             .after_call = marks & MARK_AFTER_CALL};
        graph->block_numbers[position] = graph->block_count;
    }
    return true;
}

struct graph *graph_build(const struct instruction_set *set, const struct memory *memory,
                          const struct function_code *function, struct arena *scratch)
{
    uint64_t body_size = function->body.end - function->body.start;
    uint64_t cold_size = function->cold.end - function->cold.start;
    if (body_size == 0 || body_size > GRAPH_MAX_CODE || cold_size > GRAPH_MAX_CODE - body_size)
        return NULL;
    arena_reset(scratch);
    struct graph *graph = ARENA_NEW(scratch, struct graph);
    if (!graph)
        return NULL;
    graph->arena = scratch;
    graph->set = set;
    graph->memory = memory;
    graph->function = *function;
    graph->body_size = body_size;
    graph->size = body_size + cold_size;
    graph->budget = BUDGET_BASE + BUDGET_PER_BYTE * graph->size;
    graph->block_numbers = arena_alloc(scratch, graph->size, sizeof *graph->block_numbers);
    graph->code = arena_alloc(scratch, graph->size, 1);
    graph->traits = arena_alloc(scratch, graph->size, 1);
    if (scratch->failed || !memory_read(memory, function->body.start, graph->code, body_size) ||
        (cold_size &&
         !memory_read(memory, function->cold.start, graph->code + body_size, cold_size)))
        return NULL;
    graph->block_numbers[0] = MARK_START;
    mark_blocks(graph, 0, graph->body_size);
    mark_blocks(graph, graph->body_size, graph->size);
    return number_blocks(graph) ? graph : NULL;
}

struct slot_state *graph_copy_state(struct graph *graph, const struct slot_state *state)
{
    struct slot_state *copy = arena_grow(graph->arena, NULL, 0, frame_state_size(graph->set));
    graph->failed |= !copy;
    return copy ? memcpy(copy, state, frame_state_size(graph->set)) : NULL;
}

void graph_flow_into(struct graph *graph, struct block *block, const struct slot_state *state)
{
    if (!block) {
        graph->failed = true;
        return;
    }
    if (!block->state)
        block->state = graph_copy_state(graph, state);
    else if (!frame_state_merge(graph->set, block->state, state))
        return;
    block->dirty = true;
    graph->first_dirty = MIN(graph->first_dirty, (unsigned)(block - graph->blocks));
}
