/* The values of terms, from the core.
 *
 * Registers are facts. Memory is only how things ended, so a load is trusted until what it leads to
 * differs from a fact. Its atom is then doubted, and names nothing. */
#pragma once

#include "analysis/culprit/history.h"

/* Extended from the target's word with its sign. False if it is not known. */
bool facts_value(struct tracer *tracer, const struct term *term, uint64_t *value);
/* Records that a term had this value. False if it is known to have had another. */
bool facts_learn(struct tracer *tracer, const struct term *term, uint64_t value);
/* Learns what the history's registers tell. Call it again after learning from elsewhere. */
void facts_gather(struct history *history);

/* Whether the atom's own value is what the core gives for its operand, as far as both are known. */
bool facts_support(struct atom *atom);

/* The last store to any of these bytes before `time`, or the first after it; or NULL. */
const struct store *facts_store_before(struct history *history, const struct term *address,
                                       unsigned size, size_t time);
const struct store *facts_store_after(const struct atom *load);
/* The term that a store leaves for a load of the same bytes; NULL if it leaves other bytes. */
const struct term *facts_stored(const struct store *store, const struct term *address,
                                unsigned size);
/* What the atom is a mere copy of, by way of the frame or across a call; or NULL. */
const struct term *facts_source(struct atom *atom);
