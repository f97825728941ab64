#include "unwind/outermost.h"

#include "base/cursor.h"
#include "target/elf_fields.h"

#include <elf.h>

enum {
    AUXV_REACH = 4096,         /* from the vector to the random bytes above it */
    ARGUMENT_LIMIT = 1 << 20,  /* words of argv and envp */
    ENTRY_CODE_SIZE = 256,     /* more than any libc's _start */
    START_UP_FRAME_SIZE = 128, /* likewise its frame, without a register save area */
    EXIT_REACH = 20,           /* from the return of a thread's function to the exit call */
};

/* The stack has a copy of the auxiliary vector, shortly before the bytes that AT_RANDOM points to.
 */
static uint64_t find_stack_auxv(const struct core *core)
{
    size_t word = core->arch->word_size, offset = 0;
    uint64_t random, type, value;
    if (!core_auxv(core, AT_RANDOM, &random))
        return 0;
    while (bytes_load(core->auxv.bytes + offset, word, core->arch->big_endian) != AT_RANDOM)
        offset += 2 * word;
    for (uint64_t entry = random - random % word - 2 * word; random - entry < AUXV_REACH;
         entry -= word)
        if (memory_read_word(&core->memory, entry, &type) && type == AT_RANDOM &&
            memory_read_word(&core->memory, entry + word, &value) && value == random)
            return entry - offset;
    return 0;
}

/* Going back from the vector come envp and argv, and then the first small number, argc. */
uint64_t outermost_find_initial_sp(const struct unwinder *unwinder)
{
    const struct memory *memory = &unwinder->core->memory;
    uint64_t auxv = find_stack_auxv(unwinder->core);
    for (uint64_t words = 1; auxv && words < ARGUMENT_LIMIT; words++) {
        uint64_t address = auxv - words * memory->word_size, argc, end;
        if (!memory_read_word(memory, address, &argc))
            break;
        if (argc == address + memory->word_size) /* glibc's _start for arm puts argv in its place */
            return address;
        if (argc && argc < words)
            return memory_read_word(memory, address + (argc + 1) * memory->word_size, &end) && !end
                       ? address
                       : 0;
    }
    return 0;
}

/* 0 for a library, whose header may name any address. */
static uint64_t entry_pointer(const struct unwinder *unwinder, const struct module *module)
{
    uint64_t address;
    if (!module)
        return 0;
    if (core_auxv(unwinder->core, AT_ENTRY, &address) && address >= module->start &&
        address < module->end)
        return address;
    bool is_interpreter = core_auxv(unwinder->core, AT_BASE, &address) && address == module->start;
    return (module->is_executable || is_interpreter) &&
                   memory_read_word(unwinder->memory,
                                    module->start + ELF_OFFSET(unwinder->arch, Ehdr, e_entry),
                                    &address)
               ? address + module->bias
               : 0;
}

static uint64_t entry_point(const struct unwinder *unwinder, const struct module *module)
{
    return entry_pointer(unwinder, module) & ~(uint64_t)unwinder->arch->mode_bit;
}

bool outermost_is_near_entry(struct unwinder *unwinder, const struct site *site)
{
    uint64_t entry = entry_point(unwinder, site->module);
    return entry && site->address - entry < ENTRY_CODE_SIZE;
}

static bool is_entry_function(const struct unwinder *unwinder, const struct site *site)
{
    uint64_t entry = entry_point(unwinder, site->module);
    const struct symbol *symbol = entry ? module_symbol_at(site->module, site->address) : NULL;
    return symbol && symbol->start == entry &&
           (symbol->size || site->module->symbols >= SYMBOLS_SYMTAB);
}

/* In a new thread, clone calls the thread's function through a pointer and then exits. */
static bool is_thread_start(const struct unwinder *unwinder, const struct site *site)
{
    const struct arch *arch = unwinder->arch;
    struct branch_target call = site->call;
    if (site->landing == LANDS_AFTER_CALL && call.kind == BRANCH_DIRECT && arch->mode_bit)
        code_stub_target(arch, unwinder->memory, call.address, 0, &call); /* as arm's musl has */
    if (site->landing != LANDS_AFTER_CALL || call.kind != BRANCH_UNKNOWN ||
        (site->row && !site->row->from_debug_frame)) /* musl's is generated, and wrong here */
        return false;
    uint8_t code[EXIT_REACH];
    size_t size = memory_read_some(unwinder->memory, site->pc, code, sizeof code);
    for (size_t i = 0; i < arch->exit_sequence_count; i++)
        if (memmem(code, size, arch->exit_sequences[i].bytes, arch->exit_sequences[i].size))
            return true;
    return false;
}

bool outermost_is_entry_code(struct unwinder *unwinder, const struct site *site)
{
    return (site->row && site->row->return_address.kind == CFI_UNDEFINED) ||
           is_entry_function(unwinder, site) || is_thread_start(unwinder, site);
}

bool outermost_is_planted_return(struct unwinder *unwinder, const struct site *site)
{
    if (site->kind != SITE_RETURN || site->landing != LANDS_IN_CODE || !site->module)
        return false;
    const struct symbol *symbol = module_symbol_at(site->module, site->pc);
    uint64_t start, end;
    if (symbol && symbol->start == site->pc)
        return true;
    return cfi_entry_bounds(unwinder->debug, site->module, site->pc, &start, &end) &&
           start == site->pc;
}

bool outermost_is_near_stack_top(const struct unwinder *unwinder, uint64_t sp)
{
    return unwinder->initial_sp &&
           unwinder->initial_sp - sp <= START_UP_FRAME_SIZE + 2U * unwinder->arch->cfa_above_sp;
}

bool outermost_is_on_main_stack(const struct unwinder *unwinder, uint64_t sp)
{
    const struct segment *segment = core_segment_at(unwinder->core, sp);
    return segment && unwinder->initial_sp >= sp && unwinder->initial_sp < segment->end;
}

bool outermost_is_made_up_caller(const struct unwinder *unwinder, uint64_t pc, uint64_t sp)
{
    return !pc && (outermost_is_near_stack_top(unwinder, sp) ||
                   outermost_is_near_stack_top(unwinder, sp + START_UP_FRAME_SIZE));
}
