#include "backends/code/replay.h"

#include "backends/code/graph.h"

enum { REPLAYED_LIMIT = 32, WIDEST_STORE = 64 };

struct player {
    const struct instruction_set *set;
    const struct memory *memory;
    struct replay *out;
};

static void forget(struct replay *replay, uint64_t slots)
{
    replay->registers.known &= ~slots;
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        if (slots & SLOT_BIT(slot))
            replay->loads[slot].count = 0;
}

/* Memory is seen as it is now. What was loaded before a store to the same place is lost. */
static void note_store(const struct player *self, const struct instruction *store)
{
    struct replay *replay = self->out;
    uint64_t address = 0, stale = 0;
    bool is_placed =
        store->has_operand && sum_evaluate(self->set, store->operand, &replay->registers, &address);
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        for (size_t i = 0; i < replay->loads[slot].count; i++) {
            uint64_t loaded = replay->loads[slot].addresses[i];
            uint64_t size = store->step_count == 1 && store->steps->kind == STEP_STORE &&
                                    !store->steps->later_slots
                                ? store->steps->size
                                : WIDEST_STORE;
            if (!is_placed || (loaded < address + size && address < loaded + self->set->word_size))
                stale |= SLOT_BIT(slot);
        }
    forget(replay, stale);
}

static void run(const struct player *self, const struct instruction *at)
{
    struct replay *replay = self->out;
    const struct step *step = at->steps;
    uint64_t value = 0;
    bool is_load = step->kind == STEP_LOAD && step->size == self->set->word_size;
    bool is_known = at->step_count == 1 && (is_load || step->kind == STEP_SET) &&
                    !step->later_slots && !at->conditional && step->slot != NO_SLOT &&
                    !(at->clobbered & SLOT_BIT(step->slot)) &&
                    sum_evaluate(self->set, step->sum, &replay->registers, &value);
    struct loads loads = {0};
    if (is_known && step->sum.base != NO_SLOT)
        loads = replay->loads[step->sum.base];
    /* Past this many, a store could no longer be checked against all of them. */
    is_known &= step->sum.index == NO_SLOT || !replay->loads[step->sum.index].count || !loads.count;
    if (is_known && step->sum.index != NO_SLOT && !loads.count)
        loads = replay->loads[step->sum.index];
    if (is_known && is_load && (is_known = loads.count < REPLAY_LOADS)) {
        loads.addresses[loads.count++] = value;
        is_known = memory_read_word(self->memory, value, &value);
    }
    if (at->access == ACCESS_WRITE)
        note_store(self, at);
    forget(replay, instruction_writes(at));
    if (is_known) {
        registers_set(&replay->registers, step->slot, value);
        replay->loads[step->slot] = loads;
    }
}

/* A register that the rest of the code leaves alone already had its final value. If the replay says
 * otherwise, memory has changed since. */
static void settle(struct replay *replay, const struct registers *known, uint64_t unchanged)
{
    for (int slot = 0; slot < REGISTER_SLOTS; slot++) {
        uint64_t value, replayed;
        if (!(unchanged & SLOT_BIT(slot)) || !registers_get(known, slot, &value))
            continue;
        if (!registers_get(&replay->registers, slot, &replayed) || replayed != value)
            replay->loads[slot].count = 0;
        registers_set(&replay->registers, slot, value);
    }
}

bool code_replay(const struct arch *arch, const struct memory *memory,
                 const struct function_code *function, uint64_t address,
                 const struct registers *known, struct arena *scratch, struct replay *out)
{
    const struct instruction_set *set = instruction_set_at(arch, function->mode);
    struct graph *graph = set ? graph_build(set, memory, function, scratch) : NULL;
    int32_t last = graph ? graph_position(graph, address) : NO_POSITION, position = last;
    if (last == NO_POSITION)
        return false;
    /* Other paths may join at the start of the block, so nothing before it counts. */
    while (position > 0 && !graph_block_at(graph, position))
        position--;
    out->as_at_entry =
        position == 0 && graph_block_at(graph, 0) && !graph_block_at(graph, 0)->jumped_to
            ? UINT64_MAX
            : 0;
    struct instruction ring[REPLAYED_LIMIT];
    size_t end = 0, first = 0;
    for (;; position += out->instruction.length) {
        if (!graph_decode(graph, position, &out->instruction))
            return false;
        if (position + out->instruction.length > last)
            break;
        out->as_at_entry &=
            out->instruction.flow == FLOW_CALL ? 0 : ~instruction_writes(&out->instruction);
        ring[end++ % REPLAYED_LIMIT] = out->instruction;
        first = out->instruction.flow == FLOW_CALL ? end : first + (end - first > REPLAYED_LIMIT);
    }
    out->registers = (struct registers){.pc = known->pc};
    forget(out, UINT64_MAX);
    for (size_t i = first; i <= end; i++) {
        uint64_t written = 0;
        for (size_t k = i; k < end; k++)
            written |= instruction_writes(&ring[k % REPLAYED_LIMIT]);
        settle(out, known, ~written);
        if (i < end)
            run(&(struct player){set, memory, out}, &ring[i % REPLAYED_LIMIT]);
    }
    return true;
}
