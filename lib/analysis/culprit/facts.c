#include "analysis/culprit/facts.h"

#include "base/cursor.h"

enum { DEPTH_LIMIT = 64 };

static bool overlaps(const struct store *store, const struct term *address, unsigned size)
{
    struct term moved = *address;
    moved.constant = store->address.constant;
    return term_equal(&moved, &store->address) &&
           (address->constant - store->address.constant < store->size ||
            store->address.constant - address->constant < size);
}

const struct store *facts_store_before(struct history *history, const struct term *address,
                                       unsigned size, size_t time)
{
    tracer_spend(history->tracer, history->stores.count / 8);
    for (size_t i = history->stores.count; i-- > 0;) {
        const struct store *store = &history->stores.items[i];
        if (store->from <= time && (!store->size || overlaps(store, address, size)))
            return store;
    }
    return NULL;
}

const struct store *facts_store_after(const struct atom *load)
{
    const struct history *history = load->history;
    const struct store *first = NULL;
    tracer_spend(history->tracer, history->stores.count / 8);
    for (size_t i = history->stores.count; i-- > 0 && history->stores.items[i].from > load->time;)
        if (overlaps(&history->stores.items[i], &load->operand, load->size))
            first = &history->stores.items[i];
    return first;
}

const struct term *facts_stored(const struct store *store, const struct term *address,
                                unsigned size)
{
    return store && store->has_value && store->size == size && term_equal(&store->address, address)
               ? &store->value
               : NULL;
}

/* Anything but the frame may have been changed by a call, or by another thread. */
static const struct term *stored_in_frame(const struct atom *load)
{
    const struct postmortem *postmortem = load->history->tracer->postmortem;
    if (load->operand.count ||
        module_set_find(postmortem->modules,
                        load->operand.constant & postmortem->arch->address_mask))
        return NULL;
    return facts_stored(facts_store_before(load->history, &load->operand, load->size, load->time),
                        &load->operand, load->size);
}

static bool evaluate(struct tracer *tracer, const struct term *term, unsigned depth,
                     uint64_t *value);

/* A function that has left by a jump has given its frame to its callee. */
static bool is_in_lost_frame(const struct atom *load)
{
    enum { FRAME_REACH = 1 << 20 };
    const struct history *history = load->history;
    return !history->at.cfa && !load->operand.count &&
           ((history->cfa - load->operand.constant) & history->set->address_mask) < FRAME_REACH;
}

static bool evaluate_load(const struct atom *load, unsigned depth, uint64_t *value)
{
    struct tracer *tracer = load->history->tracer;
    const struct postmortem *postmortem = tracer->postmortem;
    uint64_t address;
    if (!facts_store_after(load) && !is_in_lost_frame(load))
        return evaluate(tracer, &load->operand, depth, &address) &&
               memory_read_unsigned(postmortem->memory, address & postmortem->arch->address_mask,
                                    load->size, value);
    const struct term *stored = stored_in_frame(load);
    if (!stored || !evaluate(tracer, stored, depth, value))
        return false;
    *value &= low_bits(8 * load->size);
    return true;
}

/* From its operands, whatever is known of the atom itself. */
static bool derive(const struct atom *atom, unsigned depth, uint64_t *value)
{
    struct tracer *tracer = atom->history->tracer;
    uint64_t operand, factor = 0;
    if (atom->kind == ATOM_LOAD)
        return evaluate_load(atom, depth, value);
    if ((atom->kind != ATOM_SPARED && atom->kind != ATOM_OPERATION && atom->kind != ATOM_ROUNDING &&
         atom->kind != ATOM_PRODUCT) ||
        !evaluate(tracer, &atom->operand, depth, &operand) ||
        (atom->factor && !evaluate(tracer, atom->factor, depth, &factor)))
        return false;
    operand &= low_bits(tracer->bits);
    *value = atom->kind == ATOM_SPARED    ? operand
             : atom->kind == ATOM_PRODUCT ? operand * factor
                                          : operation_apply(atom->operation, operand);
    *value -= atom->kind == ATOM_ROUNDING ? operand : 0;
    return true;
}

static bool evaluate(struct tracer *tracer, const struct term *term, unsigned depth,
                     uint64_t *value)
{
    uint64_t sum = term->constant;
    if (depth > DEPTH_LIMIT || !tracer_spend(tracer, 1))
        return false;
    FOR_EACH_SHARE (share, term) {
        uint64_t part = share->atom->fact;
        if (!share->atom->has_fact &&
            (share->atom->is_doubted || !derive(share->atom, depth + 1, &part)))
            return false;
        sum += part * (uint64_t)share->scale;
    }
    *value = sign_extend(sum, tracer->bits);
    return true;
}

bool facts_value(struct tracer *tracer, const struct term *term, uint64_t *value)
{
    return evaluate(tracer, term, 0, value);
}

/* s390 has the addressing mode in the top bit of some 31-bit addresses. */
static bool are_same(const struct tracer *tracer, uint64_t one, uint64_t other)
{
    const struct arch *arch = tracer->postmortem->arch;
    return !((one ^ other) & (arch->word_size == 8 ? UINT64_MAX : arch->address_mask));
}

/* Narrowing a load that was no wider loses nothing, so the fact holds for that load too. */
static void set_fact(struct atom *atom, uint64_t value)
{
    while (atom && !atom->has_fact) {
        atom->has_fact = true;
        atom->fact = value;
        unsigned bits = atom_narrowing(atom);
        atom = bits ? term_atom(&atom->operand) : NULL;
        if (!atom || atom->kind != ATOM_LOAD || 8 * atom->size > bits)
            return;
        value &= low_bits(8 * atom->size);
    }
}

bool facts_learn(struct tracer *tracer, const struct term *term, uint64_t value)
{
    const struct share *open = NULL;
    size_t soft_count = 0, unknown_count = 0;
    FOR_EACH_SHARE (share, term)
        soft_count += !share->atom->has_fact;
    /* The one atom that is no fact yet follows from the others, as does the one with no value. */
    FOR_EACH_SHARE (share, term) {
        uint64_t part;
        if (share->atom->has_fact)
            continue;
        if (soft_count == 1 || share->atom->is_doubted || !derive(share->atom, 0, &part)) {
            open = share;
            unknown_count++;
        }
    }
    struct term rest = term_without(term, open ? open->atom : NULL);
    uint64_t known;
    if (unknown_count > 1 || !facts_value(tracer, &rest, &known))
        return true;
    if (!open) {
        FOR_EACH_SHARE (share, term)
            share->atom->is_doubted |= !share->atom->has_fact && !are_same(tracer, known, value);
        return are_same(tracer, known, value);
    }
    int64_t difference = sign_extend(value - known, tracer->bits);
    uint64_t derived;
    if (open->scale == 1 || open->scale == -1)
        set_fact(open->atom, (uint64_t)difference * (uint64_t)open->scale);
    else if (derive(open->atom, 0, &derived) &&
             are_same(tracer, derived * (uint64_t)open->scale, difference))
        set_fact(open->atom, derived); /* the product may have lost its high bits */
    else if (difference % open->scale == 0)
        set_fact(open->atom, difference / open->scale);
    return true;
}

void facts_gather(struct history *history)
{
    /* The simplest terms go first, since each may leave one unknown fewer in the others. */
    for (size_t most = 1; most <= TERM_SHARES; most++) {
        for (int slot = 0; slot < history->set->first_float_slot; slot++) {
            const struct assignment *latest = history->latest[slot];
            uint64_t value;
            if (latest && latest->value.count <= most &&
                registers_get(&history->facts, slot, &value))
                facts_learn(history->tracer, &latest->value,
                            latest->bits ? value & low_bits(latest->bits) : value);
        }
    }
}

bool facts_support(struct atom *atom)
{
    uint64_t derived;
    return !atom->is_doubted && (!atom->has_fact || !derive(atom, 0, &derived) ||
                                 are_same(atom->history->tracer, derived, atom->fact));
}

const struct term *facts_source(struct atom *atom)
{
    struct tracer *tracer = atom->history->tracer;
    const struct term *source = atom->kind == ATOM_SPARED ? &atom->operand
                                : atom->kind == ATOM_LOAD ? stored_in_frame(atom)
                                                          : NULL;
    struct term whole = term_of_atom(atom);
    uint64_t own, copied;
    if (!source || !facts_value(tracer, &whole, &own))
        return source;
    if (atom->kind == ATOM_LOAD && 8 * atom->size < tracer->bits)
        return !facts_value(tracer, source, &copied) || !((own ^ copied) & low_bits(8 * atom->size))
                   ? source
                   : NULL;
    if (facts_value(tracer, source, &copied))
        return are_same(tracer, own, copied) ? source : NULL;
    facts_learn(tracer, source, own);
    return source;
}
