/* Following a value from a function into the one that called it. */
#pragma once

#include "analysis/culprit/history.h"

/* The history of an older frame of the tracer's stack, up to the call that it is making. */
struct history *history_of_caller_frame(struct tracer *tracer, size_t index);
/* The history of the function at `entry` up to its one jump to `target`, or with a `target` of 0 up
 * to its one jump of any kind. `facts` are the registers then. NULL if it has no such jump. */
struct history *history_of_jump(struct tracer *tracer, uint64_t entry, uint64_t target,
                                uint64_t cfa, const struct registers *facts);

/* The function that a call or jump to `target` enters, past any stub; 0 if that is not known. */
uint64_t tracer_callee(struct tracer *tracer, const struct term *target);
/* The same for the call or jump at which a history stands. */
uint64_t history_callee(struct history *history);

/* The history that ends by entering this one's function; NULL unless that is certain. */
struct history *history_caller(struct history *history);
/* Puts in a term's arguments what the caller passed for them. False if it has none. */
bool history_pass_up(struct history *history, struct term *term);
