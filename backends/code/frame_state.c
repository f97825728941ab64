#include "backends/code/frame_state.h"

#include <string.h>

/* Numbers beyond this are no stack offsets. Below it, their sums cannot overflow. */
enum { OFFSET_LIMIT = 1 << 30 };

struct value {
    int origin;
    int64_t offset;
};

static const struct value UNKNOWN = {ORIGIN_UNKNOWN, 0};

/* The slots whose entry values the caller needs back. */
static uint64_t callers_slots(const struct instruction_set *set)
{
    return set->callee_saved | SLOT_BIT(set->link_slot);
}

static unsigned slot_size(const struct instruction_set *set, int slot)
{
    return slot >= set->first_float_slot ? 8 : set->word_size;
}

static bool is_small(int64_t number)
{
    return number > -OFFSET_LIMIT && number < OFFSET_LIMIT;
}

void frame_state_enter(const struct instruction_set *set, struct slot_state *state)
{
    uint64_t followed = callers_slots(set) | SLOT_BIT(set->sp_slot);
    for (int slot = 0; slot < set->slot_count; slot++)
        state[slot] =
            (struct slot_state){followed & SLOT_BIT(slot) ? slot : ORIGIN_UNKNOWN, 0, NOT_SAVED};
    if (set->call_pushes)
        state[set->link_slot] = (struct slot_state){ORIGIN_UNKNOWN, 0, 0};
}

static struct value value_in(const struct instruction_set *set, const struct slot_state *state,
                             int slot)
{
    if (slot == NO_SLOT)
        return (struct value){ORIGIN_CONSTANT, 0};
    return slot < set->slot_count ? (struct value){state[slot].origin, state[slot].offset}
                                  : UNKNOWN;
}

static struct value evaluate(const struct instruction_set *set, const struct slot_state *state,
                             struct sum sum)
{
    struct value base = value_in(set, state, sum.base), index = value_in(set, state, sum.index);
    if (base.origin == ORIGIN_CONSTANT && sum.scale == 1)
        base.origin = index.origin;
    else if (index.origin != ORIGIN_CONSTANT)
        return UNKNOWN;
    if (!is_small(sum.offset))
        return UNKNOWN;
    return (struct value){base.origin, base.offset + index.offset * sum.scale + sum.offset};
}

/* Forgets the saved registers that overlap [start, end). */
static void overwrite(const struct instruction_set *set, struct slot_state *state, int64_t start,
                      int64_t end)
{
    for (int slot = 0; slot < set->slot_count; slot++) {
        int64_t at = state[slot].saved_at;
        if (at != NOT_SAVED && at < end && at + slot_size(set, slot) > start)
            state[slot].saved_at = NOT_SAVED;
    }
}

static void assign(const struct instruction_set *set, struct slot_state *state, int slot,
                   struct value value)
{
    if (slot >= set->slot_count)
        return;
    bool may_have_offset = value.origin == set->sp_slot || value.origin == ORIGIN_CONSTANT;
    if (!is_small(value.offset) || (value.offset && !may_have_offset))
        value = UNKNOWN;
    /* What the stack pointer rises past is free for a signal handler to use. */
    if (slot == set->sp_slot && value.origin == slot) {
        int64_t from = frame_state_on_stack(set, state, slot) ? state[slot].offset : -OFFSET_LIMIT;
        if (from < value.offset)
            overwrite(set, state, from - set->saves_below_sp, value.offset - set->saves_below_sp);
    }
    state[slot].origin = value.origin;
    state[slot].offset = value.offset;
}

static void store(const struct instruction_set *set, struct slot_state *state, int slot, int64_t at,
                  unsigned size)
{
    struct value value = value_in(set, state, slot);
    overwrite(set, state, at, at + size);
    /* The first copy is the prologue's. A later one is an argument or padding, and may not last. */
    if (value.origin >= 0 && value.offset == 0 && size == slot_size(set, value.origin) &&
        state[value.origin].saved_at == NOT_SAVED && is_small(at))
        state[value.origin].saved_at = at;
}

static struct value load(const struct instruction_set *set, const struct slot_state *state,
                         int64_t at, unsigned size)
{
    for (int slot = 0; slot < set->slot_count; slot++)
        if (state[slot].saved_at == at && size == slot_size(set, slot) && is_small(at))
            return (struct value){slot, 0};
    return UNKNOWN;
}

static void transfer(const struct instruction_set *set, struct slot_state *state,
                     const struct step *step)
{
    struct value address = evaluate(set, state, step->sum);
    bool on_stack = address.origin == set->sp_slot;
    struct value loaded[REGISTER_SLOTS];
    int64_t at = address.offset;
    int slot = step->slot;
    do {
        if (step->kind == STEP_LOAD)
            loaded[slot] = on_stack ? load(set, state, at, step->size) : UNKNOWN;
        else if (on_stack)
            store(set, state, slot, at, step->size);
        at += step->size;
    } while ((slot = step_next_slot(step, slot)) != NO_SLOT);
    for (slot = step->slot; step->kind == STEP_LOAD && slot != NO_SLOT;
         slot = step_next_slot(step, slot))
        assign(set, state, slot, loaded[slot]);
}

static struct value insert(struct value value, const struct step *step)
{
    if (value.origin != ORIGIN_CONSTANT)
        return UNKNOWN;
    uint64_t kept = (uint64_t)value.offset & ~(UINT64_C(0xffff) << step->size);
    return (struct value){ORIGIN_CONSTANT, kept | (uint64_t)step->sum.offset << step->size};
}

void frame_state_execute(const struct instruction_set *set, struct slot_state *state,
                         const struct instruction *instruction)
{
    for (unsigned i = 0; i < instruction->step_count; i++) {
        const struct step *step = &instruction->steps[i];
        if (step->kind == STEP_SET)
            assign(set, state, step->slot, evaluate(set, state, step->sum));
        else if (step->kind == STEP_INSERT)
            assign(set, state, step->slot, insert(value_in(set, state, step->slot), step));
        else
            transfer(set, state, step);
    }
    uint64_t clobbered = instruction->clobbered;
    if (instruction->flow == FLOW_CALL) {
        clobbered |= ~(set->callee_saved | SLOT_BIT(set->sp_slot));
        if (frame_state_on_stack(set, state, set->sp_slot))
            overwrite(set, state, -OFFSET_LIMIT, state[set->sp_slot].offset + set->callee_area);
    }
    for (clobbered &= SLOT_BIT(set->slot_count) - 1; clobbered; clobbered &= clobbered - 1) {
        struct slot_state *slot = &state[__builtin_ctzll(clobbered)];
        slot->origin = ORIGIN_UNKNOWN;
        slot->offset = 0;
    }
}

static bool same_value(const struct slot_state *one, const struct slot_state *other)
{
    return one->origin == other->origin && one->offset == other->offset;
}

bool frame_state_merge(const struct instruction_set *set, struct slot_state *state,
                       const struct slot_state *other)
{
    bool changed = false;
    for (int slot = 0; slot < set->slot_count; slot++) {
        struct slot_state *own = &state[slot];
        if (own->origin != ORIGIN_UNKNOWN && !same_value(own, &other[slot])) {
            own->origin = ORIGIN_UNKNOWN;
            own->offset = 0;
            changed = true;
        }
        if (own->saved_at != NOT_SAVED && own->saved_at != other[slot].saved_at) {
            own->saved_at = NOT_SAVED;
            changed = true;
        }
    }
    return changed;
}

static struct saved_value locate(const struct instruction_set *set, const struct slot_state *state,
                                 int slot)
{
    if (state[slot].saved_at != NOT_SAVED)
        return (struct saved_value){SAVED_ON_STACK, state[slot].saved_at - set->cfa_above_entry_sp};
    if (state[slot].origin == slot)
        return (struct saved_value){SAVED_IN_REGISTER, slot};
    for (int holder = 0; holder < set->slot_count; holder++)
        if (state[holder].origin == slot)
            return (struct saved_value){SAVED_IN_REGISTER, holder};
    return (struct saved_value){SAVED_UNKNOWN, 0};
}

static int cfa_register(const struct instruction_set *set, const struct slot_state *state,
                        bool prefer_fp)
{
    bool has_sp = frame_state_on_stack(set, state, set->sp_slot);
    if ((prefer_fp || !has_sp) && frame_state_on_stack(set, state, set->fp_slot))
        return set->fp_slot;
    if (has_sp)
        return set->sp_slot;
    for (int slot = 0; slot < set->first_float_slot; slot++)
        if (frame_state_on_stack(set, state, slot))
            return slot;
    return NO_SLOT;
}

uint64_t frame_state_lost(const struct instruction_set *set, const struct slot_state *state)
{
    uint64_t lost = cfa_register(set, state, false) == NO_SLOT ? SLOT_BIT(set->sp_slot) : 0;
    for (uint64_t rest = callers_slots(set); rest; rest &= rest - 1)
        if (locate(set, state, __builtin_ctzll(rest)).where == SAVED_UNKNOWN)
            lost |= rest & -rest;
    return lost;
}

/* Whether the frame pointer points at its own saved value, which no other pointer does. */
static bool has_frame_record(const struct instruction_set *set, const struct slot_state *state)
{
    return frame_state_on_stack(set, state, set->fp_slot) &&
           state[set->fp_slot].offset == state[set->fp_slot].saved_at;
}

bool frame_state_compatible(const struct instruction_set *set, const struct slot_state *one,
                            const struct slot_state *other)
{
    struct slot_state merged[REGISTER_SLOTS];
    memcpy(merged, one, frame_state_size(set));
    frame_state_merge(set, merged, other);
    int sp = set->sp_slot;
    if (frame_state_on_stack(set, one, sp) && frame_state_on_stack(set, other, sp) &&
        !frame_state_on_stack(set, merged, sp) && !has_frame_record(set, merged))
        return false;
    return frame_state_lost(set, merged) ==
           (frame_state_lost(set, one) | frame_state_lost(set, other));
}

bool frame_state_layout(const struct instruction_set *set, const struct slot_state *state,
                        bool prefer_fp, struct frame_layout *out)
{
    int base = cfa_register(set, state, prefer_fp);
    if (base == NO_SLOT)
        return false;
    *out = (struct frame_layout){
        .cfa_slot = base,
        .cfa_offset = set->cfa_above_entry_sp - state[base].offset,
        .return_address = locate(set, state, set->link_slot),
    };
    for (uint64_t rest = set->callee_saved; rest; rest &= rest - 1)
        out->callers[__builtin_ctzll(rest)] = locate(set, state, __builtin_ctzll(rest));
    return out->return_address.where != SAVED_UNKNOWN;
}
