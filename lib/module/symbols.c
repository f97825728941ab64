/* A sorted index of a module's symbols: libdwfl's own look-up reads the whole table every time. */
#include "module/internal.h"

#include <string.h>

/* How far back to look for a symbol that encloses labels or smaller symbols. */
enum { MAX_NESTED = 32 };

struct symbol_index {
    struct symbol *symbols; /* sorted by address, and then the thread-local ones */
    size_t addressed, count;
    const struct elf_file *file;
    bool has_locals;
    struct map by_name;
};

static bool describe(const GElf_Sym *entry, const char *name, struct arena *arena,
                     struct symbol *out)
{
    /* $x and $d mark code and data on Arm, and .L starts an assembler's own labels. */
    if (!name || !*name || *name == '$' || (name[0] == '.' && name[1] == 'L'))
        return false;
    switch (GELF_ST_TYPE(entry->st_info)) {
    case STT_FUNC:
    case STT_GNU_IFUNC:
        out->kind = SYMBOL_FUNCTION;
        break;
    case STT_OBJECT:
        out->kind = SYMBOL_OBJECT;
        break;
    case STT_TLS:
        out->kind = SYMBOL_THREAD_LOCAL;
        break;
    case STT_NOTYPE:
        out->kind = SYMBOL_OTHER;
        break;
    default:
        return false;
    }
    out->size = entry->st_size;
    out->binding = GELF_ST_BIND(entry->st_info);
    const char *version = out->binding == STB_LOCAL ? NULL : strchr(name, '@');
    out->name = version ? arena_copy(arena, name, version - name) : name;
    return out->name != NULL;
}

static enum module_symbols kind_of(const struct symbol_index *index)
{
    if (!index || !index->count)
        return SYMBOLS_NONE;
    return index->has_locals ? SYMBOLS_SYMTAB : SYMBOLS_DYNSYM;
}

static void read_table(struct module *module, struct elf_file *file, struct symbol_index *index)
{
    struct arena *arena = module->files->set->arena;
    const struct arch *arch = module->files->set->arch;
    module_turn_to(module, PART_FILES);
    module_set_step(module->files->set, file->size);
    Dwfl_Module *handle = elf_file_handle(file);
    int count = dwfl_module_getsymtab(handle);
    struct symbol *symbols = count > 0 ? arena_alloc(arena, count, sizeof *symbols) : NULL;
    if (!symbols)
        return;
    size_t addressed = 0, thread_locals = 0;
    for (int i = 1; i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        GElf_Word section;
        struct symbol symbol;
        const char *name =
            dwfl_module_getsym_info(handle, i, &entry, &address, &section, NULL, NULL);
        if (!name || section == SHN_UNDEF || section == SHN_ABS || section == (GElf_Word)-1 ||
            !describe(&entry, name, arena, &symbol))
            continue;
        bool is_thread_local = symbol.kind == SYMBOL_THREAD_LOCAL;
        /* libdwfl may have taken the mode bit off, even from the address of a variable. */
        address |= entry.st_value & arch->mode_bit;
        symbol.mode = symbol.kind == SYMBOL_FUNCTION ? address & arch->mode_bit : 0;
        symbol.second_entry = arch->second_entry ? arch->second_entry(entry.st_other) : 0;
        uint64_t untagged = address & arch->address_mask & ~(uint64_t)symbol.mode;
        symbol.tag = (address ^ untagged) >> 56;
        symbol.start = is_thread_local ? entry.st_value : untagged + module->bias;
        symbols[is_thread_local ? count - ++thread_locals : addressed++] = symbol;
    }
    memmove(symbols + addressed, symbols + count - thread_locals, thread_locals * sizeof *symbols);
    array_sort_by_key(symbols, addressed, sizeof *symbols);
    *index = (struct symbol_index){.symbols = symbols,
                                   .addressed = addressed,
                                   .count = addressed + thread_locals,
                                   .file = file,
                                   .has_locals = file->has_symtab || file->has_mini_debug_info};
    module->symbols = MAX(module->symbols, kind_of(index));
}

static struct symbol_index *index_of(struct module *module)
{
    struct module_files *files = module->files;
    if (files->symbols)
        return files->symbols;
    files->symbols = ARENA_NEW(files->set->arena, struct symbol_index);
    if (!files->symbols)
        return NULL;
    struct elf_file *debug = module_debug_file(module);
    if (debug && debug->has_symtab)
        read_table(module, debug, files->symbols);
    /* libdwfl adds MiniDebugInfo, and finds the dynamic symbols of a file without sections. */
    if (!files->symbols->count && files->main)
        read_table(module, files->main, files->symbols);
    return files->symbols;
}

enum module_symbols module_symbol_table_kind(struct module *module)
{
    return kind_of(index_of(module));
}

/* Of several names for one address, the one that a programmer would have written: malloc before
 * __libc_malloc, raise before its weak alias gsignal, free before cfree. */
static bool is_better(const struct symbol *a, const struct symbol *b)
{
    long preferences[] = {
        (a->size != 0) - (b->size != 0),
        (a->kind != SYMBOL_OTHER) - (b->kind != SYMBOL_OTHER),
        (a->binding != STB_LOCAL) - (b->binding != STB_LOCAL),
        (long)strspn(b->name, "_") - (long)strspn(a->name, "_"),
        (a->binding == STB_GLOBAL) - (b->binding == STB_GLOBAL),
        (long)strlen(b->name) - (long)strlen(a->name),
        strcmp(b->name, a->name),
    };
    for (size_t i = 0; i < COUNT_OF(preferences); i++)
        if (preferences[i])
            return preferences[i] > 0;
    return false;
}

static const struct symbol *last_at_or_before(const struct symbol_index *index, uint64_t address)
{
    if (!index)
        return NULL;
    return array_find_at_or_before(index->symbols, index->addressed, sizeof *index->symbols,
                                   address);
}

/* The best of `last` and the symbols before it at the same address that are at least `size`. */
static const struct symbol *best_alias(const struct symbol_index *index, const struct symbol *last,
                                       uint64_t size)
{
    const struct symbol *best = last;
    size_t position = last - index->symbols;
    for (size_t back = 1; back <= MIN(position, MAX_NESTED); back++) {
        const struct symbol *alias = last - back;
        if (alias->start != last->start)
            break;
        if (alias->size >= size && is_better(alias, best))
            best = alias;
    }
    return best;
}

static bool share_code_section(const struct elf_file *file, uint64_t first, uint64_t second)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);)
        if (header.sh_flags & SHF_EXECINSTR && first - header.sh_addr < header.sh_size)
            return second - header.sh_addr < header.sh_size;
    return false;
}

const struct symbol *module_symbol_at(struct module *module, uint64_t address)
{
    const struct symbol_index *index = index_of(module);
    const struct symbol *last = last_at_or_before(index, address);
    if (!last)
        return NULL;
    size_t position = last - index->symbols;
    bool is_inner_label = false;
    for (size_t back = 0; back <= MIN(position, MAX_NESTED); back++) {
        const struct symbol *symbol = last - back;
        if (address - symbol->start < symbol->size)
            return best_alias(index, symbol, address - symbol->start + 1);
        is_inner_label |= last->start - symbol->start < symbol->size;
    }
    /* Assembly often gives no size. Such code runs up to the next symbol, if none were stripped. */
    bool reaches = address == last->start ||
                   (index->has_locals && share_code_section(index->file, last->start - module->bias,
                                                            address - module->bias));
    return reaches && !is_inner_label ? best_alias(index, last, 0) : NULL;
}

const struct symbol *module_symbol_before(struct module *module, uint64_t address)
{
    const struct symbol_index *index = index_of(module);
    const struct symbol *last = last_at_or_before(index, address);
    return last ? best_alias(index, last, 0) : NULL;
}

const struct symbol *module_symbol_after(struct module *module, uint64_t address)
{
    const struct symbol_index *index = index_of(module);
    const struct symbol *last = last_at_or_before(index, address);
    size_t next = last ? last - index->symbols + 1 : 0;
    if (!index || next >= index->addressed)
        return NULL;
    return module_symbol_before(module, index->symbols[next].start);
}

const struct symbol *module_symbol_named(struct module *module, const char *name)
{
    struct symbol_index *index = index_of(module);
    if (!index || !index->count || !*name)
        return NULL;
    struct symbol *end = index->symbols + index->count;
    struct symbol *found = map_get_bytes(&index->by_name, name, strlen(name));
    if (!found) {
        /* Few names are ever asked for, so a scan is cheaper than hashing them all. Most of libc's
         * start with "__", so two bytes are compared before the call. */
        found = end;
        for (struct symbol *symbol = index->symbols; symbol < end; symbol++)
            if (symbol->name[0] == name[0] && symbol->name[1] == name[1] &&
                strcmp(symbol->name, name) == 0 &&
                (found == end || (found->binding == STB_LOCAL && symbol->binding != STB_LOCAL)))
                found = symbol;
        map_put_bytes(&index->by_name, module->files->set->arena, name, strlen(name), found);
    }
    return found == end ? NULL : found;
}

const struct symbol *module_thread_local_at(struct module *module, uint64_t offset)
{
    const struct symbol_index *index = index_of(module);
    const struct symbol *best = NULL;
    for (size_t i = index ? index->addressed : 0; index && i < index->count; i++) {
        const struct symbol *symbol = &index->symbols[i];
        if (offset - symbol->start < symbol->size && (!best || is_better(symbol, best)))
            best = symbol;
    }
    return best;
}

const struct symbol *module_symbols(struct module *module, size_t *count)
{
    const struct symbol_index *index = index_of(module);
    *count = index ? index->addressed : 0;
    return index ? index->symbols : NULL;
}
