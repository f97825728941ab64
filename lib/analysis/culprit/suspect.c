#include "analysis/culprit/suspect.h"

#include "analysis/culprit/facts.h"
#include "analysis/culprit/look.h"

enum { NEAR = 4096 };

static bool is_mapped(const struct postmortem *postmortem, uint64_t address)
{
    return module_set_is_mapped(postmortem->modules, address & postmortem->arch->address_mask);
}

static bool is_small(uint64_t value)
{
    return value + SMALLEST_ADDRESS < 2 * (uint64_t)SMALLEST_ADDRESS;
}

static bool value_of(struct namer *namer, struct atom *atom, uint64_t *value)
{
    struct term term = term_of_atom(atom);
    return facts_value(namer->tracer, &term, value);
}

static bool is_distance(const struct atom *atom)
{
    return atom->kind == ATOM_STEPS || atom->kind == ATOM_ROUNDING;
}

/* The atom that an address is counted from: its one pointer by type, or else its one atom that can
 * be a pointer at all. A constant that is an address leaves no room for the latter. */
static struct atom *find_base(struct namer *namer, const struct term *address)
{
    struct atom *typed = NULL, *plain = NULL;
    size_t typed_count = 0, plain_count = 0;
    FOR_EACH_SHARE (share, address) {
        bool is_pointer = name_is_pointer(namer, name_of_atom(namer, share->atom));
        typed_count += is_pointer;
        if (share->scale != 1 || is_distance(share->atom))
            continue;
        typed = is_pointer ? share->atom : typed;
        plain = share->atom;
        plain_count++;
    }
    if (typed_count)
        return typed_count == 1 ? typed : NULL;
    return plain_count == 1 && is_small(address->constant) ? plain : NULL;
}

/* If another atom is a good address, the base may be only an offset that has a pointer's type. */
static bool has_rival(struct namer *namer, const struct term *offset)
{
    const struct postmortem *postmortem = namer->tracer->postmortem;
    uint64_t value;
    FOR_EACH_SHARE (share, offset)
        if (share->scale == 1 && value_of(namer, share->atom, &value) &&
            is_mapped(postmortem, value))
            return true;
    return is_mapped(postmortem, offset->constant);
}

/* A pointer that has only been moved forward, and is now null, was null from the start. */
static bool started_null(const struct complaint *complaint, const struct term *offset)
{
    FOR_EACH_SHARE (share, offset)
        if (share->atom->kind != ATOM_STEPS || share->scale != 1 || share->atom->stride <= 0)
            return false;
    return !offset->constant && !complaint->value;
}

static bool blame_base(struct namer *namer, const struct complaint *complaint,
                       const struct term *address, struct suspect *out)
{
    struct atom *base = find_base(namer, address);
    const struct name *name = base ? name_of_atom(namer, base) : NULL;
    struct term offset = term_without(address, base);
    uint64_t value = 0; /* An integer that is added to a nameless pointer can be all that is left of
                           an address. */
    if (!name || name->size != namer->tracer->bits / 8 ||
        (offset.count && name->field && !name_is_pointer(namer, name)) ||
        (!value_of(namer, base, &value) && !started_null(complaint, &offset)) ||
        !pointer_is_bad(namer->tracer->postmortem, value, complaint->access) ||
        has_rival(namer, &offset))
        return false;
    *out = (struct suspect){CULPRIT_POINTER, term_of_atom(base), value, name,
                            name_of_member(namer, name, offset, complaint->size)};
    return true;
}

/* The index is the one atom without which the address would be good. One that leads right to null
 * is rather the distance between two pointers, of which the other is bad. */
static bool blame_index(struct namer *namer, const struct complaint *complaint,
                        const struct term *address, struct suspect *out)
{
    size_t count = 0;
    FOR_EACH_SHARE (share, address) {
        struct term rest = term_without(address, share->atom);
        uint64_t start, value;
        if (!facts_value(namer->tracer, &rest, &start) || !value_of(namer, share->atom, &value))
            return false;
        if (pointer_is_bad(namer->tracer->postmortem, start, complaint->access))
            continue;
        /* No element is so large: the true index is a multiple of this atom, and has no name. */
        if (!is_small(share->scale))
            return false;
        *out = (struct suspect){CULPRIT_INDEX, term_of_atom(share->atom), value,
                                name_of_atom(namer, share->atom), NULL};
        count++;
    }
    return count == 1 && !is_small(complaint->value) && out->name &&
           !name_is_pointer(namer, out->name);
}

/* A variable that was worked out from others, such as the pointer that a loop moves. */
static bool blame_derived(struct namer *namer, const struct complaint *complaint,
                          const struct term *address, struct suspect *out)
{
    struct term offset, pointer = *address;
    if (variable_leading_to(namer, address, &offset))
        pointer.constant -= offset.constant;
    else
        offset = term_constant(0);
    const struct name *name = variable_holding(namer, &pointer);
    uint64_t value = complaint->value - offset.constant;
    if (!name_is_pointer(namer, name) ||
        !pointer_is_bad(namer->tracer->postmortem, value, complaint->access))
        return false;
    *out = (struct suspect){CULPRIT_POINTER, pointer, value, name,
                            name_of_member(namer, name, offset, complaint->size)};
    return true;
}

bool suspect_find(struct namer *namer, const struct complaint *complaint, struct suspect *out)
{
    struct term term = namer_settle(namer, &complaint->term);
    if (!term.count || !facts_learn(namer->tracer, &term, complaint->value))
        return false;
    if (complaint->is_divisor || complaint->access == ACCESS_EXECUTE) {
        const struct name *name =
            complaint->is_divisor || term_atom(&term) ? name_of_term(namer, &term) : NULL;
        *out = (struct suspect){complaint->is_divisor ? CULPRIT_DIVISOR : CULPRIT_POINTER, term,
                                complaint->value, name, NULL};
        return name != NULL;
    }
    /* Naming an atom may tell its value, and so those of the others. */
    FOR_EACH_SHARE (share, &term)
        name_of_atom(namer, share->atom);
    return facts_learn(namer->tracer, &term, complaint->value) &&
           (blame_base(namer, complaint, &term, out) || blame_index(namer, complaint, &term, out) ||
            blame_derived(namer, complaint, &term, out));
}

/* A null argument proves nothing, since many functions take one. But no other pointer is the same
 * wild number by chance. */
bool suspect_among_arguments(struct namer *namer, const struct complaint *complaint,
                             struct suspect *out)
{
    const struct postmortem *postmortem = namer->tracer->postmortem;
    struct history *history = namer->history;
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(postmortem->arch->argument_slots); i++) {
        struct term passed =
            history_register(history, postmortem->arch->argument_slots[i], history->now);
        passed = namer_settle(namer, &passed);
        const struct name *name = term_atom(&passed) ? name_of_term(namer, &passed) : NULL;
        uint64_t value;
        if (!name || !name_is_pointer(namer, name) ||
            !facts_value(namer->tracer, &passed, &value) || is_small(value) ||
            complaint->value - value + NEAR >= 2 * (uint64_t)NEAR ||
            !pointer_is_bad(postmortem, value, complaint->access))
            continue;
        count += !count || strcmp(out->name->text, name->text) != 0;
        *out = (struct suspect){CULPRIT_POINTER, passed, value, name, NULL};
    }
    return count == 1;
}

int suspect_register(const struct history *history, const struct formula *address,
                     enum access_kind access, enum culprit_kind *kind)
{
    const struct postmortem *postmortem = history->tracer->postmortem;
    const struct addend *base = &address->addends[0], *index = &address->addends[1];
    uint64_t base_value = 0, index_value = 0, whole;
    if (!formula_evaluate(history->set, address, &history->facts, &whole) ||
        (base->scale && !registers_get(&history->facts, base->slot, &base_value)) ||
        (index->scale && !registers_get(&history->facts, index->slot, &index_value)))
        return NO_SLOT;
    *kind = CULPRIT_INDEX;
    if (!pointer_is_bad(postmortem, base_value + address->constant, access))
        return index->scale && !is_small(whole) ? index->slot : NO_SLOT;
    if (!base->scale)
        return NO_SLOT;
    /* Either of two registers that are simply added may be the pointer. */
    if (index->scale == 1 && !index->bits)
        return is_small(whole) ||
                       pointer_is_bad(postmortem, index_value + address->constant, access)
                   ? NO_SLOT
                   : base->slot;
    if (is_mapped(postmortem, address->constant) && pointer_is_bad(postmortem, base_value, access))
        return index->scale ? NO_SLOT : base->slot;
    *kind = CULPRIT_POINTER;
    return pointer_is_bad(postmortem, base_value, access) ? base->slot : NO_SLOT;
}
