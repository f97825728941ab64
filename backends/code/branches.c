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
    const struct instruction_set *set = instruction_set_at(arch, return_address);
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

unsigned code_call_trailer(const struct arch *arch, const struct memory *memory,
                           uint64_t return_address)
{
    uint64_t word;
    struct branch_target target;
    return arch->call_trailers[0] && memory_read_unsigned(memory, return_address, 4, &word) &&
                   (word == arch->call_trailers[0] || word == arch->call_trailers[1]) &&
                   code_call_before(arch, memory, return_address, &target)
               ? 4
               : 0;
}

/* A stub is run rather than matched, which covers every linker's flavour of it. */
struct stub_machine {
    struct registers registers;
    uint64_t loaded; /* the slots whose value came straight from the address in `sources` */
    uint64_t sources[REGISTER_SLOTS];
};

static bool is_loaded(const struct stub_machine *machine, struct sum sum)
{
    return sum.base != NO_SLOT && sum.index == NO_SLOT && sum.offset == 0 &&
           machine->loaded & SLOT_BIT(sum.base);
}

static bool stub_step(const struct instruction_set *set, const struct memory *memory,
                      const struct step *step, struct stub_machine *machine)
{
    if (step->kind == STEP_STORE || step->later_slots ||
        !(set->stub_scratch & SLOT_BIT(step->slot)))
        return false;
    uint64_t value;
    bool known =
        step->kind != STEP_INSERT && sum_evaluate(set, step->sum, &machine->registers, &value);
    bool copies_loaded = step->kind == STEP_SET && is_loaded(machine, step->sum);
    machine->registers.known &= ~SLOT_BIT(step->slot);
    machine->loaded &= ~SLOT_BIT(step->slot);
    if (copies_loaded) {
        machine->loaded |= SLOT_BIT(step->slot);
        machine->sources[step->slot] = machine->sources[step->sum.base];
    } else if (known && step->kind == STEP_LOAD) {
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
    if (!jump->target_in_memory && is_loaded(machine, to))
        return (struct branch_target){.kind = BRANCH_THROUGH_SLOT,
                                      .address = machine->sources[to.base]};
    if (!sum_evaluate(set, to, &machine->registers, &address))
        return (struct branch_target){.kind = BRANCH_UNKNOWN};
    return (struct branch_target){
        .kind = jump->target_in_memory ? BRANCH_THROUGH_SLOT : BRANCH_DIRECT, .address = address};
}

/* Where each module has a base of its own, a stub first saves the caller's on the stack. */
static bool saves_base(const struct arch *arch, const struct instruction *instruction)
{
    const struct step *step = instruction->steps;
    return arch->stub_base.offset && instruction->step_count == 1 && step->kind == STEP_STORE &&
           step->slot == arch->stub_base.slot && step->sum.base == arch->sp_slot;
}

bool code_stub_target(const struct arch *arch, const struct memory *memory, uint64_t address,
                      uint64_t got, struct branch_target *target)
{
    const struct instruction_set *set = instruction_set_at(arch, address);
    struct stub_machine machine = {0};
    if (got && arch->stub_base.is_used)
        registers_set(&machine.registers, arch->stub_base.slot, got + arch->stub_base.offset);
    for (int count = 0; set && count < STUB_MAX_INSTRUCTIONS; count++) {
        struct instruction instruction;
        if (!instruction_read(set, memory, address, &instruction))
            return false;
        if (instruction.flow == FLOW_JUMP && !instruction.conditional) {
            *target = stub_destination(set, &instruction, &machine);
            return true;
        }
        address += instruction.length;
        if (saves_base(arch, &instruction))
            continue;
        if (instruction.flow != FLOW_NEXT || instruction.conditional ||
            instruction.access == ACCESS_WRITE || instruction.clobbered & ~set->stub_scratch)
            return false;
        for (unsigned i = 0; i < instruction.step_count; i++)
            if (!stub_step(set, memory, &instruction.steps[i], &machine))
                return false;
        machine.registers.known &= ~instruction.clobbered;
        machine.loaded &= ~instruction.clobbered;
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

enum { LITERAL_REACH = 8192 };

/* Goes through code in order, with one read of memory for many instructions. */
struct sweep {
    uint64_t start;
    size_t size;
    uint8_t bytes[1024];
    bool is_data[LITERAL_REACH / 2]; /* for the halfwords to come, by their address's low bits */
};

static bool *data_mark(struct sweep *sweep, uint64_t address)
{
    return &sweep->is_data[address % LITERAL_REACH / 2];
}

static void mark_data(struct sweep *sweep, uint64_t start, size_t size)
{
    for (size_t at = 0; at < size; at += 2)
        *data_mark(sweep, start + at) = true;
}

static bool sweep_decode(const struct instruction_set *set, const struct memory *memory,
                         struct sweep *sweep, uint64_t address, struct instruction *out)
{
    if (*data_mark(sweep, address)) {
        *data_mark(sweep, address) = *data_mark(sweep, address + set->alignment - 1) = false;
        return false;
    }
    if (address - sweep->start + INSTRUCTION_MAX_LENGTH > sweep->size) {
        sweep->start = address;
        sweep->size = memory_read_some(memory, address, sweep->bytes, sizeof sweep->bytes);
    }
    size_t offset = address - sweep->start;
    if (!instruction_decode(set, sweep->bytes + offset, sweep->size - offset, address, out))
        return false;
    if (out->literal_size && out->operand.offset - address < LITERAL_REACH / 2)
        mark_data(sweep, out->operand.offset, out->literal_size);
    if (out->table_entry_size) {
        sweep->start = address + out->length;
        sweep->size = memory_read_some(memory, sweep->start, sweep->bytes, sizeof sweep->bytes);
        mark_data(sweep, sweep->start, instruction_table_size(out, sweep->bytes, sweep->size));
    }
    return true;
}

/* The slots that hold the sum of two registers after an instruction, given those that did before.
 */
static uint64_t follow_sums(const struct instruction *instruction, uint64_t sums)
{
    const struct step *step = instruction->steps;
    bool copies_sum = instruction->step_count == 1 && step->kind == STEP_SET &&
                      step->sum.base != NO_SLOT && sums & SLOT_BIT(step->sum.base) &&
                      !step->sum.offset;
    uint64_t written = instruction_writes(instruction);
    if (instruction->flow != FLOW_NEXT && !instruction->conditional)
        return 0;
    return instruction->adds_to_register || copies_sum ? sums | written : sums & ~written;
}

static void add_exits_of(const struct instruction_set *set, const struct memory *memory,
                         struct code_range range, struct exit_list *list)
{
    struct sweep sweep = {.start = range.start};
    uint64_t sums = 0;
    uint64_t size = range.end > range.start ? MIN(range.end - range.start, EXITS_MAX_BYTES) : 0;
    for (uint64_t offset = 0; offset < size && list->count < list->capacity;) {
        struct instruction instruction;
        if (!sweep_decode(set, memory, &sweep, range.start + offset, &instruction)) {
            if (sweep.size == 0)
                return;
            offset += set->alignment;
            continue;
        }
        if (instruction.flow == FLOW_JUMP && !is_switch(&instruction, sums))
            add_exit(list, target_of(set, &instruction), range.start + offset + instruction.length);
        sums = follow_sums(&instruction, sums);
        offset += instruction.length;
    }
}

size_t code_exits(const struct arch *arch, const struct memory *memory,
                  const struct function_code *function, struct branch_target *targets,
                  size_t capacity)
{
    const struct instruction_set *set = instruction_set_at(arch, function->mode);
    struct exit_list list = {function, targets, 0, capacity};
    while (!set && list.count < capacity)
        targets[list.count++] = (struct branch_target){.kind = BRANCH_UNKNOWN};
    add_exits_of(set, memory, function->body, &list);
    add_exits_of(set, memory, function->cold, &list);
    return list.count;
}
