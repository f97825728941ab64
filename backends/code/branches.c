/* Where calls, stubs and jumps lead. */
#include "backends/code/instruction.h"
#include "base/array.h"

enum { STUB_MAX_INSTRUCTIONS = 8, EXITS_MAX_BYTES = 1 << 20 };

static struct branch_target target_of(const struct instruction_set *set,
                                      const struct instruction *instruction)
{
    if (!sum_is_constant(instruction->target))
        return (struct branch_target){.kind = BRANCH_UNKNOWN};
    return (struct branch_target){
        .kind = instruction->target_in_memory ? BRANCH_THROUGH_SLOT : BRANCH_DIRECT,
        .address = (uint64_t)instruction->target.offset & set->address_mask,
    };
}

/* Where instructions vary in length, several calls may seem to end at one address. Prefer one whose
 * target exists. */
bool code_call_before(const struct arch *arch, const struct memory *memory, uint64_t return_address,
                      struct branch_target *target)
{
    const struct instruction_set *set = arch->instructions;
    if (!set)
        return false;
    bool found = false;
    for (const uint8_t *length = set->call_lengths; *length; length++) {
        struct instruction call;
        if (!instruction_read(set, memory, return_address - *length, &call) ||
            call.length != *length || call.flow != FLOW_CALL)
            continue;
        struct branch_target reading = target_of(set, &call);
        uint8_t byte;
        bool exists =
            reading.kind == BRANCH_UNKNOWN || memory_read(memory, reading.address, &byte, 1);
        if (exists || !found)
            *target = reading;
        if (exists)
            return true;
        found = true;
    }
    return found;
}

/* A stub is run rather than matched, which covers every linker's flavour of it. */
struct stub_machine {
    struct registers registers;
    uint64_t loaded; /* the slots whose value came straight from the address in `sources` */
    uint64_t sources[REGISTER_SLOTS];
};

static bool stub_step(const struct instruction_set *set, const struct memory *memory,
                      const struct step *step, struct stub_machine *machine)
{
    if (step->kind == STEP_STORE || step->count != 1 || !(set->stub_scratch & SLOT_BIT(step->slot)))
        return false;
    uint64_t value;
    bool known =
        step->kind != STEP_INSERT && sum_evaluate(set, step->sum, &machine->registers, &value);
    machine->registers.known &= ~SLOT_BIT(step->slot);
    machine->loaded &= ~SLOT_BIT(step->slot);
    if (known && step->kind == STEP_LOAD) {
        machine->loaded |= SLOT_BIT(step->slot);
        machine->sources[step->slot] = value;
        known = memory_read_unsigned(memory, value, step->size, &value);
    }
    if (known)
        registers_set(&machine->registers, step->slot, value);
    return true;
}

static struct branch_target stub_destination(const struct instruction_set *set,
                                             const struct instruction *jump,
                                             const struct stub_machine *machine)
{
    struct sum to = jump->target;
    uint64_t address;
    if (!jump->target_in_memory && to.base != NO_SLOT && to.index == NO_SLOT && to.offset == 0 &&
        machine->loaded & SLOT_BIT(to.base))
        return (struct branch_target){.kind = BRANCH_THROUGH_SLOT,
                                      .address = machine->sources[to.base]};
    if (!sum_evaluate(set, to, &machine->registers, &address))
        return (struct branch_target){.kind = BRANCH_UNKNOWN};
    return (struct branch_target){
        .kind = jump->target_in_memory ? BRANCH_THROUGH_SLOT : BRANCH_DIRECT, .address = address};
}

bool code_stub_target(const struct arch *arch, const struct memory *memory, uint64_t address,
                      struct branch_target *target)
{
    const struct instruction_set *set = arch->instructions;
    struct stub_machine machine = {0};
    for (int count = 0; set && count < STUB_MAX_INSTRUCTIONS; count++) {
        struct instruction instruction;
        if (!instruction_read(set, memory, address, &instruction))
            return false;
        if (instruction.flow == FLOW_JUMP && !instruction.conditional) {
            *target = stub_destination(set, &instruction, &machine);
            return true;
        }
        if (instruction.flow != FLOW_NEXT || instruction.access == ACCESS_WRITE ||
            instruction.clobbered & ~set->stub_scratch)
            return false;
        for (unsigned i = 0; i < instruction.step_count; i++)
            if (!stub_step(set, memory, &instruction.steps[i], &machine))
                return false;
        machine.registers.known &= ~instruction.clobbered;
        machine.loaded &= ~instruction.clobbered;
        address += instruction.length;
    }
    return false;
}

struct exit_list {
    const struct function_code *function;
    struct branch_target *targets;
    size_t count, capacity;
};

static bool range_holds(struct code_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

static void add_exit(struct exit_list *list, struct branch_target target, uint64_t after)
{
    if (target.kind == BRANCH_DIRECT && (range_holds(list->function->body, target.address) ||
                                         range_holds(list->function->cold, target.address)))
        return;
    target.after = after;
    list->targets[list->count++] = target;
}

/* A jump to the sum of two registers is a switch: no pointer to a function is made that way. */
static bool is_switch(const struct instruction *jump, uint64_t sums)
{
    return !jump->target_in_memory && jump->target.base != NO_SLOT &&
           (jump->target.index != NO_SLOT || sums & SLOT_BIT(jump->target.base));
}

/* Spares a sweep one read of memory for each instruction. */
struct window {
    uint64_t start;
    size_t size;
    uint8_t bytes[1024];
};

static bool window_decode(const struct instruction_set *set, const struct memory *memory,
                          struct window *window, uint64_t address, struct instruction *out)
{
    if (address - window->start + INSTRUCTION_MAX_LENGTH > window->size) {
        window->start = address;
        window->size = memory_read_some(memory, address, window->bytes, sizeof window->bytes);
    }
    size_t offset = address - window->start;
    return instruction_decode(set, window->bytes + offset, window->size - offset, address, out);
}

static void add_exits_of(const struct instruction_set *set, const struct memory *memory,
                         struct code_range range, struct exit_list *list)
{
    struct window window = {.start = range.start};
    uint64_t sums = 0;
    uint64_t size = range.end > range.start ? MIN(range.end - range.start, EXITS_MAX_BYTES) : 0;
    for (uint64_t offset = 0; offset < size && list->count < list->capacity;) {
        struct instruction instruction;
        if (!window_decode(set, memory, &window, range.start + offset, &instruction)) {
            if (window.size == 0)
                return;
            offset += set->alignment;
            continue;
        }
        if (instruction.flow == FLOW_JUMP && !is_switch(&instruction, sums))
            add_exit(list, target_of(set, &instruction), range.start + offset + instruction.length);
        uint64_t written = instruction_writes(&instruction);
        sums = instruction.adds_to_register ? sums | written : sums & ~written;
        if (instruction.flow != FLOW_NEXT && !instruction.conditional)
            sums = 0;
        offset += instruction.length;
    }
}

size_t code_exits(const struct arch *arch, const struct memory *memory,
                  const struct function_code *function, struct branch_target *targets,
                  size_t capacity)
{
    const struct instruction_set *set = arch->instructions;
    struct exit_list list = {function, targets, 0, capacity};
    while (!set && list.count < capacity)
        targets[list.count++] = (struct branch_target){.kind = BRANCH_UNKNOWN};
    add_exits_of(set, memory, function->body, &list);
    add_exits_of(set, memory, function->cold, &list);
    return list.count;
}
