#include "dwarf/interposition.h"

#include "dwarf/relocation.h"

/* Thread-local offsets are kept apart from addresses. */
static uint64_t key_of(uint64_t value, bool is_thread_local)
{
    return is_thread_local ? ~value : value;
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
        if (relocation.r_addend ||
            !gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol) ||
            symbol.st_shndx == SHN_UNDEF || GELF_ST_BIND(symbol.st_info) == STB_LOCAL)
            continue;
        bool is_thread_local = GELF_ST_TYPE(symbol.st_info) == STT_TLS; /* may be in .got.plt */
        if (!is_thread_local && relocation.r_offset - table->sh_addr >= table->sh_size)
            continue;
        uint64_t key = key_of(symbol.st_value, is_thread_local);
        uint64_t address = relocation.r_offset + owner->module->bias;
        uint64_t *entry = map_get(&owner->bound_entries, key);
        if (entry) { /* a thread-local's has two words, with a relocation for each */
            *entry = MIN(*entry, address);
        } else if ((entry = ARENA_NEW(arena, uint64_t))) {
            *entry = address;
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
    if (!symbol || symbol->binding == STB_LOCAL)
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

static void resolve_thread_local(const struct location_context *context,
                                 struct variable_location *location)
{
    struct debug_info *debug = context->debug;
    const struct symbol *own = thread_local_of(&location->expression);
    const uint64_t *entry = entry_for(context, own);
    if (!entry || module_tls_is_bound(context->owner->module, own->start, *entry))
        return;
    for (size_t i = 0; i < module_set_count(debug->modules); i++) {
        struct module *module = module_set_at(debug->modules, i);
        const struct symbol *other = module_symbol_named(module, own->name);
        if (other && other->kind == SYMBOL_THREAD_LOCAL &&
            module_tls_is_bound(module, other->start, *entry) &&
            location_of_thread_local(debug, module, other->start, location))
            return;
    }
    /* The entry may be bound lazily. Only what is defined inline is likely to have a twin. */
    if (own->binding != STB_GLOBAL)
        *location = (struct variable_location){.status = VALUE_UNAVAILABLE};
}

void interposition_resolve(const struct location_context *context,
                           struct variable_location *location)
{
    struct module *module = context->owner->module;
    if (!module || module->is_executable)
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
    } else {
        resolve_thread_local(context, location);
    }
}
