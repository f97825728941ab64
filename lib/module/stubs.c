/* Where calls arrive, past PLT entries, mode bits and second entry points. */
#include "backends/code.h"
#include "module/internal.h"

/* The linker puts .got.plt, if there is one, where the ABI's base register expects the table. */
static uint64_t offset_table(struct module *module)
{
    struct elf_file *file = module ? module_main_file(module) : NULL;
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    if (file && !elf_file_next_section(file, ".got.plt", &section).size)
        elf_file_next_section(file, ".got", &section);
    return section && gelf_getshdr(section, &header) ? header.sh_addr + module->bias : 0;
}

bool module_set_stub_target(const struct module_set *set, uint64_t address,
                            struct branch_target *target)
{
    if (!code_stub_target(set->arch, &set->memory, address, 0, target))
        return false;
    if (target->kind != BRANCH_UNKNOWN || !set->arch->stub_base.is_used)
        return true;
    /* A function may end in a jump by that register too, with some other value in it. */
    struct module *module = module_set_find(set, address);
    const struct symbol *symbol = module ? module_symbol_at(module, address) : NULL;
    return (symbol && symbol->kind == SYMBOL_FUNCTION && symbol->size) ||
           code_stub_target(set->arch, &set->memory, address, offset_table(module), target);
}

uint64_t module_set_function_start(const struct module_set *set, uint64_t pointer)
{
    const struct arch *arch = set->arch;
    uint64_t address = pointer & arch->address_mask & ~(uint64_t)arch->mode_bit;
    struct module *module = arch->second_entry ? module_set_find(set, address) : NULL;
    const struct symbol *symbol = module ? module_symbol_at(module, address) : NULL;
    return symbol && address == symbol->start + symbol->second_entry ? symbol->start : address;
}

uint8_t module_set_code_mode(const struct module_set *set, uint64_t address)
{
    struct module *module = set->arch->mode_bit ? module_set_find(set, address) : NULL;
    const struct symbol *symbol = module ? module_symbol_at(module, address) : NULL;
    return symbol ? symbol->mode : 0;
}
