#include "backends/code/fate.h"

#include "backends/code/instruction.h"

/* A function that only reports an error and ends the program is short. */
enum { INSTRUCTION_LIMIT = 1024 };

struct walk {
    const struct function_code *function;
    uint64_t addresses[INSTRUCTION_LIMIT]; /* a queue, and also the set of those seen */
    size_t count;
    bool loops;
};

static bool contains(struct code_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

static bool is_inside(const struct walk *walk, uint64_t address)
{
    return contains(walk->function->body, address) || contains(walk->function->cold, address);
}

/* False past the limit. */
static bool reach(struct walk *walk, uint64_t address, bool is_backward)
{
    for (size_t i = 0; i < walk->count; i++)
        if (walk->addresses[i] == address) {
            walk->loops |= is_backward;
            return true;
        }
    if (walk->count < INSTRUCTION_LIMIT)
        walk->addresses[walk->count++] = address;
    return walk->count < INSTRUCTION_LIMIT;
}

enum code_fate code_fate(const struct arch *arch, const struct memory *memory,
                         const struct function_code *function, uint64_t start, uint64_t dead_end)
{
    const struct instruction_set *set = instruction_set_at(arch, function->mode);
    struct walk walk = {function, {start}, 1, false};
    for (size_t i = 0; i < walk.count; i++) {
        uint64_t address = walk.addresses[i];
        struct instruction at;
        if (!set || !instruction_read(set, memory, address, &at) || at.flow == FLOW_RETURN)
            return FATE_MAY_RETURN;
        uint64_t target = (uint64_t)at.target.offset & arch->address_mask & ~(uint64_t)set->mode;
        if (at.flow == FLOW_JUMP && (!instruction_is_direct(&at) || !is_inside(&walk, target) ||
                                     !reach(&walk, target, target <= address)))
            return FATE_MAY_RETURN;
        /* Code runs off the end of its function only after a call that does not return. */
        uint64_t next = address + at.length;
        bool ends = at.flow == FLOW_JUMP || at.flow == FLOW_STOP || at.traps ||
                    (at.flow == FLOW_CALL && next == dead_end);
        bool stays =
            contains(contains(function->body, address) ? function->body : function->cold, next);
        if ((!ends || at.conditional) && stays && !reach(&walk, next, false))
            return FATE_MAY_RETURN;
        /* Any of the instructions that this one makes conditional may be passed over. */
        for (unsigned left = at.predicated_count; left; left--)
            if (!instruction_read(set, memory, next, &at) ||
                !reach(&walk, next += at.length, false))
                return FATE_MAY_RETURN;
    }
    return walk.loops ? FATE_LOOPS : FATE_ENDS;
}
