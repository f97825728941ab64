/* Guessing where a function without a symbol begins, from the instruction that saves its return
 * address. A function that calls others has one such instruction, at or soon after its start.
 * One that calls none may need no start. */
#include "backends/code/trial.h"
#include "base/array.h"

enum { SEARCH_REACH = 16 << 10, PROLOGUE_SIZE = 48, SAVES_TRIED = 3, LEAF_LIMIT = 256 };

static bool saves_link(const struct instruction_set *set, const struct instruction *instruction)
{
    for (const struct step *step = instruction->steps;
         !instruction->conditional && step < instruction->steps + instruction->step_count; step++)
        if (step->kind == STEP_STORE && step->slot != NO_SLOT && step->sum.base == set->sp_slot &&
            step->size == set->word_size &&
            (step->later_slots | SLOT_BIT(step->slot)) & SLOT_BIT(set->link_slot) &&
            /* arm's compilers push it, and spill it like any other register once it is free. */
            (!set->link_is_scratch || instruction_writes(instruction) & SLOT_BIT(set->sp_slot)))
            return true;
    return false;
}

/* The first of the instructions that make room on the stack before `save`, or `save` itself. */
static uint64_t prologue_start(const struct instruction_set *set, const struct memory *memory,
                               uint64_t save)
{
    uint64_t start = save;
    struct instruction instruction;
    for (uint64_t at = save - set->alignment; save - at <= PROLOGUE_SIZE; at -= set->alignment) {
        if (!instruction_read(set, memory, at, &instruction) || at + instruction.length > start)
            continue;
        if (instruction.flow != FLOW_NEXT && !instruction.conditional)
            break;
        if (instruction_writes(&instruction) & SLOT_BIT(set->sp_slot))
            start = at;
    }
    return start;
}

static bool lowers_sp(const struct instruction_set *set, const struct instruction *instruction)
{
    if (!instruction->step_count)
        return false;
    const struct step *last = &instruction->steps[instruction->step_count - 1];
    return last->kind == STEP_SET && last->slot == set->sp_slot && last->sum.base == set->sp_slot &&
           last->sum.offset < 0;
}

enum landmark { LANDMARK_NONE, LANDMARK_SAVE, LANDMARK_ROOM, LANDMARK_NO_MEMORY };

static enum landmark landmark_at(const struct instruction_set *set, const struct memory *memory,
                                 uint64_t address)
{
    uint8_t bytes[INSTRUCTION_MAX_LENGTH];
    struct instruction instruction;
    size_t size = memory_read_some(memory, address, bytes, sizeof bytes);
    if (!size)
        return LANDMARK_NO_MEMORY;
    if (!instruction_decode(set, bytes, size, address, &instruction))
        return LANDMARK_NONE;
    return saves_link(set, &instruction)  ? LANDMARK_SAVE
           : lowers_sp(set, &instruction) ? LANDMARK_ROOM
                                          : LANDMARK_NONE;
}

/* The next save from `address` on. `limit` if there is none, or the code cannot be read that far.
 */
static uint64_t next_save(const struct instruction_set *set, const struct memory *memory,
                          uint64_t address, uint64_t limit)
{
    for (; address < limit; address += set->alignment) {
        enum landmark landmark = landmark_at(set, memory, address);
        if (landmark == LANDMARK_SAVE || landmark == LANDMARK_NO_MEMORY)
            return landmark == LANDMARK_SAVE ? address : limit;
    }
    return address;
}

size_t code_guess_bounds(const struct arch *arch, const struct memory *memory,
                         const struct function_code *around, uint64_t address,
                         struct code_range guesses[GUESS_LIMIT])
{
    const struct instruction_set *set = instruction_set_at(arch, around->mode);
    if (!set || set->call_pushes)
        return 0;
    address -= address % set->alignment;
    uint64_t end = next_save(set, memory, address + set->alignment, around->body.end),
             first = MAX(around->body.start, address - MIN(address, SEARCH_REACH));
    size_t count = 0;
    uint64_t leaf = 0; /* where a function that saves no return address makes its frame */
    /* What looks like a save may be data, or the second half of an instruction. */
    for (uint64_t at = address, saves = 0; at >= first && at <= address && saves < SAVES_TRIED;
         at -= set->alignment) {
        enum landmark landmark = landmark_at(set, memory, at);
        if (landmark == LANDMARK_NO_MEMORY)
            break;
        if (landmark == LANDMARK_SAVE) {
            uint64_t start = MAX(prologue_start(set, memory, at), first);
            guesses[count++] = (struct code_range){start, end};
            if (start != at)
                guesses[count++] = (struct code_range){at, end};
            saves++;
        } else if (!saves && !leaf && landmark == LANDMARK_ROOM) {
            leaf = MAX(prologue_start(set, memory, at), first);
        }
    }
    if (leaf)
        guesses[count++] = (struct code_range){leaf, end};
    return count;
}

bool code_runs_on_to(const struct arch *arch, const struct memory *memory, uint64_t start,
                     uint64_t end)
{
    const struct instruction_set *set = instruction_set_at(arch, start);
    struct instruction instruction;
    for (; set && start < end && instruction_read(set, memory, start, &instruction);
         start += instruction.length)
        if (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_CALL &&
            !instruction.conditional)
            break;
    return start == end;
}

bool code_returns_at_once(const struct arch *arch, const struct memory *memory, uint64_t pc)
{
    const struct instruction_set *set = instruction_set_at(arch, pc);
    struct slot_state state[REGISTER_SLOTS];
    struct instruction instruction;
    if (!set)
        return false;
    frame_state_enter(set, state);
    for (int count = 0; count < LEAF_LIMIT && instruction_read(set, memory, pc, &instruction);
         count++) {
        bool returns = trial_is_return(set, state, &instruction);
        frame_state_execute(set, state, &instruction);
        if (frame_state_lost(set, state) || state[set->sp_slot].offset > 0)
            return false;
        if (returns)
            return trial_leave(set, state) == VERDICT_CONFIRMED;
        if (instruction.flow == FLOW_NEXT ||
            (instruction.flow == FLOW_JUMP && instruction.conditional))
            pc += instruction.length;
        else if (instruction.flow == FLOW_JUMP && instruction_is_direct(&instruction))
            pc = instruction.target.offset & set->address_mask;
        else
            return false;
    }
    return false;
}
