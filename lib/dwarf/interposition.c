#include "dwarf/interposition.h"

#include "dwarf/relocation.h"

/* Thread-local offsets are kept apart from addresses. */
static uint64_t key_of(uint64_t value, bool is_thread_local)
{
    return is_thread_local ? ~value : value;
}

static bool is_shared_binding(unsigned binding)
{
    return binding == STB_WEAK || binding == STB_GNU_UNIQUE;
}

static bool find_offset_table(Elf *elf, GElf_Shdr *out)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name = gelf_getshdr(section, out) ? elf_strptr(elf, names, out->sh_name) : NULL;
        if (name && !strcmp(name, ".got"))
            return true;
    }
    return false;
}

static void add_entries(struct arena *arena, struct debug_module *owner, const GElf_Shdr *table,
                        Elf_Data *relocations, Elf_Data *symbols)
{
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; relocation_read(relocations, i, &relocation); i++) {
        if (relocation.r_offset - table->sh_addr >= table->sh_size || relocation.r_addend ||
            !gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) ||
            symbol.st_shndx == SHN_UNDEF || !is_shared_binding(GELF_ST_BIND(symbol.st_info)))
            continue;
        uint64_t key = key_of(symbol.st_value, GELF_ST_TYPE(symbol.st_info) == STT_TLS), *entry;
        if (!map_get(&owner->bound_entries, key) && (entry = ARENA_NEW(arena, uint64_t))) {
            *entry = relocation.r_offset + owner->module->bias;
            map_put(&owner->bound_entries, arena, key, entry);
        }
    }
}

static void read_entries(struct arena *arena, struct debug_module *owner)
{
    Elf *elf = module_elf(owner->module);
    GElf_Shdr table, header;
    if (!elf || !find_offset_table(elf, &table))
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && relocation_is_section(&header) &&
            header.sh_flags & SHF_ALLOC)
            add_entries(arena, owner, &table, elf_getdata(section, NULL),
                        elf_getdata(elf_getscn(elf, header.sh_link), NULL));
}

/* The address of the entry that the dynamic linker has filled in for a symbol, or NULL. */
static const uint64_t *entry_for(const struct location_context *context,
                                 const struct symbol *symbol)
{
    struct debug_module *owner = context->owner;
    if (!symbol || !is_shared_binding(symbol->binding))
        return NULL;
    if (!owner->has_bound_entries)
        read_entries(context->debug->arena, owner);
    owner->has_bound_entries = true;
    bool is_thread_local = symbol->kind == SYMBOL_THREAD_LOCAL;
    uint64_t value = symbol->start - (is_thread_local ? 0 : owner->module->bias);
    return map_get(&owner->bound_entries, key_of(value, is_thread_local));
}

static const struct symbol *thread_local_of(const struct expression *expression)
{
    if (expression->count != 2 || (expression->ops[1].atom != DW_OP_form_tls_address &&
                                   expression->ops[1].atom != DW_OP_GNU_push_tls_address))
        return NULL;
    return module_thread_local_at(expression->module, expression->operands
                                                          ? expression->operands[0].number
                                                          : expression->ops[0].number);
}

void interposition_resolve(const struct location_context *context,
                           struct variable_location *location)
{
    struct module *module = context->owner->module;
    if (!context->place || !module || module->is_executable)
        return;
    if (location->kind == LOCATION_ADDRESS) {
        const struct symbol *symbol = module_symbol_at(module, location->offset);
        const uint64_t *entry = entry_for(context, symbol);
        uint64_t bound;
        if (!entry)
            return;
        if (memory_read_word(context->debug->memory, *entry, &bound) && bound)
            location->offset += bound - symbol->start;
        else
            *location = (struct variable_location){.status = VALUE_UNAVAILABLE};
    } else if (entry_for(context, thread_local_of(&location->expression))) {
        *location = (struct variable_location){.status = VALUE_UNSUPPORTED};
    }
}
