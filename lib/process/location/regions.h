/* The kinds of memory that an address can belong to. Addresses here have no tag. */
#pragma once

#include "process/location/extent.h"

/* Each of these returns false, and leaves `out` alone, if the address is not of its kind. */

/* A variable or slot in a live frame of some thread. */
bool location_in_frame(struct postmortem *postmortem, uint64_t address, struct location *out);
bool location_in_thread_local(struct postmortem *postmortem, uint64_t address,
                              struct location *out);
/* A function, a global, or just outside one. */
bool location_in_module(struct postmortem *postmortem, uint64_t address, struct location *out);
/* A thread's stack outside its frames, or the guard at its lower end. */
bool location_near_stack(struct postmortem *postmortem, uint64_t address, struct location *out);

/* How many of the stack's newest frames only report an error, as a sanitizer's do. */
size_t location_reporting_frames(struct postmortem *postmortem, const struct stack *stack);

/* The rest is for a runtime that knows which object an address belongs to. */

struct live_frame {
    const struct stack *stack;
    const struct frame *frame;
};

/* The frame whose part of the stack has this address. */
bool location_find_frame(struct postmortem *postmortem, uint64_t address, struct live_frame *out);
/* Relates `address` to the frame's variable that holds `anchor`. Where DWARF has none in scope,
 * `fallback` stands in for it, if it has a name. */
bool location_by_local(struct postmortem *postmortem, struct live_frame live, uint64_t anchor,
                       const struct extent *fallback, uint64_t address, struct location *out);
/* Adds the frame alone to what is said. */
void location_by_frame(struct postmortem *postmortem, struct live_frame live, struct location *out);
void location_by_symbol(struct postmortem *postmortem, const struct module *module,
                        const struct symbol *symbol, uint64_t address, struct location *out);

/* The module that holds the address, or whose last global it has just run off; or NULL. */
struct module *location_module_near(const struct postmortem *postmortem, uint64_t address);
/* Gives a global that has its symbol's name the name and the declaration that DWARF has. */
void location_name_global(struct postmortem *postmortem, struct extent *object);
/* Names the global, and relates the address to it. */
void location_by_global(struct postmortem *postmortem, struct module *module, struct extent *global,
                        uint64_t address, struct location *out);
/* Adds the module to what is said. */
void location_name_module(struct postmortem *postmortem, const struct module *module,
                          struct location *out);
