#include "analysis/culprit/term.h"

#include "base/cursor.h"

bool term_add(struct term *sum, const struct term *other, int64_t scale, unsigned bits)
{
    struct term added = *other; /* which may be `sum` */
    sum->constant = sign_extend(sum->constant + added.constant * (uint64_t)scale, bits);
    FOR_EACH_SHARE (share, &added) {
        uint64_t before = term_scale_of(sum, share->atom);
        int64_t total = sign_extend(before + (uint64_t)share->scale * (uint64_t)scale, bits);
        *sum = term_without(sum, share->atom);
        if (total && sum->count == TERM_SHARES)
            return false;
        if (total)
            sum->shares[sum->count++] = (struct share){share->atom, total};
    }
    return true;
}

int64_t term_scale_of(const struct term *term, const struct atom *atom)
{
    FOR_EACH_SHARE (share, term)
        if (share->atom == atom)
            return share->scale;
    return 0;
}

bool term_equal(const struct term *one, const struct term *other)
{
    if (one->constant != other->constant || one->count != other->count)
        return false;
    FOR_EACH_SHARE (share, one)
        if (term_scale_of(other, share->atom) != share->scale)
            return false;
    return true;
}

struct term term_without(const struct term *term, const struct atom *atom)
{
    struct term rest = term_constant(term->constant);
    FOR_EACH_SHARE (share, term)
        if (share->atom != atom)
            rest.shares[rest.count++] = *share;
    return rest;
}

bool operation_equal(struct operation one, struct operation other)
{
    return one.mask == other.mask && one.set_bits == other.set_bits && one.shift == other.shift &&
           one.bits == other.bits && one.is_signed == other.is_signed;
}

uint64_t operation_apply(struct operation operation, uint64_t value)
{
    value = ((value & operation.mask) | operation.set_bits) >> operation.shift;
    if (!operation.bits || operation.bits >= 64)
        return value;
    return operation.is_signed ? (uint64_t)sign_extend(value, operation.bits)
                               : value & ((UINT64_C(1) << operation.bits) - 1);
}

unsigned atom_narrowing(const struct atom *atom)
{
    const struct operation *operation = &atom->operation;
    return atom->kind == ATOM_OPERATION && operation->mask == UINT64_MAX && !operation->set_bits &&
                   !operation->shift
               ? operation->bits
               : 0;
}

const struct term *term_widened(const struct term *term, uint64_t size)
{
    for (const struct atom *atom;
         size && (atom = term_atom(term)) && atom_narrowing(atom) / 8 >= size;)
        term = &atom->operand;
    return term;
}
