#include "target/arch.h"

static bool is_pc(const struct arch *arch, const struct registers *registers, uint64_t value)
{
    const struct thread_notes *notes = registers->origin.notes;
    return !(
        (arch_code_address(arch, notes, value) ^ arch_code_address(arch, notes, registers->pc)) &
        ~(uint64_t)arch->ignored_jump_bits);
}

bool arch_came_by_return(const struct arch *arch, const struct memory *memory,
                         const struct registers *registers, uint64_t *taken)
{
    uint64_t sp;
    if (registers_get(registers, arch->link_slot, taken) && is_pc(arch, registers, *taken))
        return true;
    return (arch->link_slot == NO_SLOT || arch->pops_pc) &&
           registers_get(registers, arch->sp_slot, &sp) &&
           memory_read_word(memory, sp - arch->word_size, taken) && is_pc(arch, registers, *taken);
}
