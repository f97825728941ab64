/* Making a history: what an instruction, or a detour, does to its registers and memory. */
#pragma once

#include "analysis/culprit/history.h"
#include "analysis/culprit/route.h"

/* Runs the instruction at which the history stands. */
void history_run(struct history *self);
/* Accounts for all that may have run between the leg before `leg`, if there is one, and it. */
void history_take_detour(struct history *self, struct graph *graph, const struct leg *leg);

void history_assign(struct history *self, int slot, size_t from, struct term value, unsigned bits);
/* `value` is NULL if it is not known. */
void history_store(struct history *self, size_t from, struct term address, unsigned size,
                   const struct term *value);
/* The term, moved on by an unknown multiple of `stride`. */
struct term history_stepped(struct history *self, struct term start, int64_t stride);

/* The slots that a call may change. */
uint64_t scratch_slots(const struct instruction_set *set);
/* Whether the computation only aligns its value. */
bool computation_rounds(const struct history *history, const struct computation *computation);

enum { USUAL_STORE = 16 }; /* the size of one that the decoder does not tell */
