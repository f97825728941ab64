/* Where stacks begin: the program's entry, a thread's, and contexts made by hand.
 *
 * A frame is outermost if its CFI says so, if it is the function at the ELF entry point, or if
 * its stack pointer is the one that the program started with. So is code without CFI that makes
 * an indirect call and then exits the thread, as clone does. A return address of zero ends any
 * stack but the main one, unless the scan proves that there are older frames.
 */
#pragma once

#include "unwind/unwinder.h"

/* Where argc lies on the main thread's stack, or 0. */
uint64_t outermost_find_initial_sp(const struct unwinder *unwinder);

/* Whether nothing called the code at a site, whose `row` is its CFI row or NULL. */
bool outermost_is_entry_code(struct unwinder *unwinder, const struct site *site);
/* Whether a return address is the start of a function, as makecontext plants one. */
bool outermost_is_planted_return(struct unwinder *unwinder, const struct site *site);
/* Whether a site is in or just after the entry point of the program or its interpreter. */
bool outermost_is_near_entry(struct unwinder *unwinder, const struct site *site);

/* Whether nothing has been pushed on the main stack yet, so that no caller can exist. */
static inline bool outermost_is_stack_top(const struct unwinder *unwinder, uint64_t sp)
{
    enum { ALIGNMENT = 16, POPPED_ARGUMENTS = 64 };
    uint64_t top = (unwinder->initial_sp - unwinder->arch->cfa_above_sp) & -(uint64_t)ALIGNMENT;
    return unwinder->initial_sp && sp >= top && sp <= unwinder->initial_sp + POPPED_ARGUMENTS;
}

/* Whether there is room for no more than one small frame older than `sp` on the main stack. */
bool outermost_is_near_stack_top(const struct unwinder *unwinder, uint64_t sp);
bool outermost_is_on_main_stack(const struct unwinder *unwinder, uint64_t sp);
/* Whether a caller is what the entry code left for the function that it jumped to: a return address
 * of 0, and on ppc64le the room that a caller's frame must have. */
bool outermost_is_made_up_caller(const struct unwinder *unwinder, uint64_t pc, uint64_t sp);
