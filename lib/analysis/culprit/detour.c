/* What branches and loops do to a history, whichever way they went.
 *
 * A register survives a detour if, on every way through, it is a copy of one and the same register
 * from before, perhaps moved on by constants. Any other that is written becomes unknown. */
#include "analysis/culprit/execution.h"
#include "dwarf/cfi_row.h"

#include <stdlib.h>

enum { MOST_FOLLOWED = 512 }; /* instructions; in a longer detour, copies are not followed */

/* What one instruction does to the registers. */
struct move {
    int32_t position, next[2];
    uint64_t replaced;
    uint64_t stepped; /* slots to which it adds something small or constant */
    int to, from;     /* a copy, which comes before any step; NO_SLOT if there is none */
};

/* The register from before the detour that each is a copy of, or NO_SLOT. */
struct descent {
    bool is_reached;
    int8_t sources[REGISTER_SLOTS];
    uint64_t stepped;
};

struct detour {
    struct history *history;
    struct move *moves;
    size_t count;
    uint64_t written;
    int64_t strides[REGISTER_SLOTS]; /* the smallest step of each; negative if any goes back */
    ARRAY(struct step) stores;
};

static void note_sum(struct detour *detour, struct move *move, int to, int from, int64_t stride)
{
    int64_t *kept = &detour->strides[to];
    if ((to != from && move->to != NO_SLOT) || stride == INT64_MIN)
        return;
    if (to != from) {
        move->to = to;
        move->from = from;
    }
    move->replaced &= ~SLOT_BIT(to);
    move->stepped |= stride ? SLOT_BIT(to) : 0;
    int64_t size = !*kept   ? llabs(stride)
                   : stride ? MIN(llabs(stride), llabs(*kept))
                            : llabs(*kept);
    *kept = stride < 0 || *kept < 0 ? -size : size;
}

static void note_registers(struct detour *detour, const struct instruction *at,
                           const struct computation *computation, struct move *move)
{
    const struct history *history = detour->history;
    move->replaced =
        instruction_writes(at) | (at->flow == FLOW_CALL ? scratch_slots(history->set) : 0);
    detour->written |= move->replaced;
    for (const struct step *step = at->steps; step < at->steps + at->step_count; step++)
        if (step->kind == STEP_SET && step->sum.base != NO_SLOT && step->sum.index == NO_SLOT &&
            (step->sum.base == step->slot || at->step_count == 1))
            note_sum(detour, move, step->slot, step->sum.base, step->sum.offset);
    for (uint64_t slots = computation->advances; slots; slots &= slots - 1)
        note_sum(detour, move, __builtin_ctzll(slots), __builtin_ctzll(slots), 1);

    /* A counter of 32 bits is stepped too, as long as it stays in its register. */
    const struct addend *addends = computation->value.addends;
    bool rounds = computation_rounds(history, computation);
    if (computation->target >= 0 && addends[0].slot >= 0 && addends[0].scale == 1 &&
        !addends[0].has_factor && !addends[1].scale &&
        (rounds || (addends[0].slot == computation->target && computation->value.constant)))
        note_sum(detour, move, computation->target, addends[0].slot,
                 rounds ? -1 : computation->value.constant);
}

static void note_store(struct detour *detour, const struct instruction *at,
                       const struct computation *computation)
{
    const struct addend *addends = computation->addresses[0].addends;
    if (!computation->address_count || computation->access == ACCESS_READ ||
        at->flow == FLOW_CALL || addends[1].scale || addends[2].scale)
        return;
    struct step store = {.size =
                             computation->size ? MIN(computation->size, UINT8_MAX) : USUAL_STORE,
                         .sum = sum_of(addends[0].scale ? addends[0].slot : NO_SLOT,
                                       computation->addresses[0].constant)};
    (void)ARRAY_PUSH(&detour->history->tracer->arena, &detour->stores, store);
}

static void find_successors(const struct graph *graph, int32_t position,
                            const struct instruction *at, int32_t out[2])
{
    bool goes_on = at->flow == FLOW_NEXT || at->flow == FLOW_CALL || at->conditional;
    out[0] = goes_on ? graph_next(graph, position, at) : NO_POSITION;
    out[1] = graph_jump_position(graph, at);
}

static bool read_moves(struct detour *detour, struct graph *graph, const struct leg *leg)
{
    struct history *history = detour->history;
    detour->moves = arena_alloc(&history->tracer->arena, leg->detour_count, sizeof *detour->moves);
    for (; detour->moves && detour->count < leg->detour_count; detour->count++) {
        struct move *move = &detour->moves[detour->count];
        struct instruction at;
        struct computation computation;
        *move = (struct move){.position = leg->detour[detour->count], .to = NO_SLOT};
        if (!graph_decode(graph, move->position, &at))
            return false;
        computation_decode(history->set, graph->code + move->position,
                           graph_address(graph, move->position), &at, &computation);
        find_successors(graph, move->position, &at, move->next);
        note_registers(detour, &at, &computation, move);
        note_store(detour, &at, &computation);
    }
    return detour->moves != NULL;
}

static struct descent descent_at_start(void)
{
    struct descent descent = {.is_reached = true};
    for (int slot = 0; slot < REGISTER_SLOTS; slot++)
        descent.sources[slot] = slot;
    return descent;
}

static struct descent descent_after(struct descent descent, const struct move *move)
{
    if (move->to != NO_SLOT) {
        bool is_stepped = descent.stepped & SLOT_BIT(move->from);
        descent.sources[move->to] = descent.sources[move->from];
        descent.stepped =
            (descent.stepped & ~SLOT_BIT(move->to)) | (is_stepped ? SLOT_BIT(move->to) : 0);
    }
    for (uint64_t slots = move->replaced; slots; slots &= slots - 1)
        descent.sources[__builtin_ctzll(slots)] = NO_SLOT;
    descent.stepped |= move->stepped;
    return descent;
}

/* Returns whether `kept` changed. */
static bool descent_merge(struct descent *kept, const struct descent *other)
{
    if (!kept->is_reached) {
        *kept = *other;
        return true;
    }
    bool changed = other->stepped & ~kept->stepped;
    kept->stepped |= other->stepped;
    for (int slot = 0; slot < REGISTER_SLOTS; slot++) {
        if (kept->sources[slot] != other->sources[slot] && kept->sources[slot] != NO_SLOT) {
            kept->sources[slot] = NO_SLOT;
            changed = true;
        }
    }
    return changed;
}

/* `descents` has one for the start of each move, and last one for the end of the detour. */
static bool flow_to(const struct detour *detour, const struct leg *leg, struct descent *descents,
                    const int32_t next[2], const struct descent *descent)
{
    bool changed = false;
    for (size_t i = 0; i <= detour->count; i++) {
        int32_t position = i < detour->count ? detour->moves[i].position : leg->position;
        if (position == next[0] || position == next[1])
            changed |= descent_merge(&descents[i], descent);
    }
    return changed;
}

/* The moves are listed from the detour's end backwards. */
static bool follow_copies(struct detour *detour, struct graph *graph, const struct leg *leg,
                          struct descent *out)
{
    struct tracer *tracer = detour->history->tracer;
    struct descent *descents =
        leg->has_hidden_ways || detour->count > MOST_FOLLOWED || tracer->copy_effort <= 0
            ? NULL
            : arena_alloc(&tracer->arena, detour->count + 1, sizeof *descents);
    int32_t first[2] = {0, NO_POSITION};
    struct instruction previous;
    if (!descents || (detour->history->now && !graph_decode(graph, leg[-1].position, &previous)))
        return false;
    if (detour->history->now)
        find_successors(graph, leg[-1].position, &previous, first);
    struct descent descent = descent_at_start();
    for (bool changed = flow_to(detour, leg, descents, first, &descent); changed;) {
        changed = false;
        if ((tracer->copy_effort -= (int64_t)(detour->count * detour->count)) <= 0)
            return false;
        for (size_t i = detour->count; i-- > 0;) {
            descent = descent_after(descents[i], &detour->moves[i]);
            changed |= descent.is_reached &&
                       flow_to(detour, leg, descents, detour->moves[i].next, &descent);
        }
    }
    *out = descents[detour->count];
    return out->is_reached;
}

/* In any order, and any number of times. */
static struct descent sum_moves_up(const struct detour *detour)
{
    struct descent descent = descent_at_start();
    for (size_t i = 0; i < detour->count; i++) {
        struct move move = detour->moves[i];
        move.replaced |= move.to == NO_SLOT ? 0 : SLOT_BIT(move.to);
        move.to = NO_SLOT;
        descent = descent_after(descent, &move);
    }
    return descent;
}

/* Only stores whose base stays put can be placed. Those that push lie below all that matters. */
static void make_stores(const struct detour *detour)
{
    struct history *history = detour->history;
    for (size_t i = 0; i < detour->stores.count; i++) {
        const struct step *step = &detour->stores.items[i];
        struct formula address = formula_of_sum(step->sum);
        int base = step->sum.base;
        if (base < 0 || !(detour->written & SLOT_BIT(base)))
            history_store(history, history->now, history_formula(history, &address), step->size,
                          NULL);
        else if (base == history->set->sp_slot && step->sum.offset >= 0)
            history_store(history, history->now, term_constant(0), 0, NULL);
    }
}

static void assign_registers(const struct detour *detour, const struct descent *descent)
{
    struct history *history = detour->history;
    struct term values[REGISTER_SLOTS];
    for (uint64_t slots = detour->written; slots; slots &= slots - 1) {
        int slot = __builtin_ctzll(slots), source = descent->sources[slot];
        values[slot] = source == NO_SLOT ? term_of_atom(history_add_atom(history, ATOM_UNKNOWN))
                                         : history_register(history, source, history->now);
        if (source != NO_SLOT && descent->stepped & SLOT_BIT(slot))
            values[slot] = history_stepped(history, values[slot],
                                           detour->strides[slot] ? detour->strides[slot] : -1);
    }
    for (uint64_t slots = detour->written; slots; slots &= slots - 1)
        history_assign(history, __builtin_ctzll(slots), history->now,
                       values[__builtin_ctzll(slots)], 0);
}

/* Whichever way was taken, the register that the frame hangs on is where the CFI says. */
static void restore_frame_register(struct history *history, uint64_t written)
{
    const struct postmortem *postmortem = history->tracer->postmortem;
    uint64_t address = history->addresses.items[history->now];
    struct module *module = module_set_find(postmortem->modules, address);
    if (!module || !history->cfa ||
        !(written & (SLOT_BIT(history->set->sp_slot) | SLOT_BIT(history->set->fp_slot))))
        return;
    const struct cfi_row *row = cfi_row_at(postmortem->debug, module, address);
    if (row && row->cfa.kind == CFI_IN_REGISTER)
        history_assign(history, row->cfa.source_slot, history->now,
                       term_constant(sign_extend(history->cfa - (uint64_t)row->cfa.offset,
                                                 history->tracer->bits)),
                       0);
}

void history_take_detour(struct history *self, struct graph *graph, const struct leg *leg)
{
    struct detour detour = {.history = self};
    struct descent descent;
    if (!read_moves(&detour, graph, leg)) {
        graph->failed = true;
        return;
    }
    if (!follow_copies(&detour, graph, leg, &descent))
        descent = sum_moves_up(&detour);
    make_stores(&detour);
    assign_registers(&detour, &descent);
    restore_frame_register(self, detour.written);
}
