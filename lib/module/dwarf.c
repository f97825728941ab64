/* libelf's and libdw's handles for a module. */
#include "module/expand.h"
#include "module/internal.h"
#include "module/supplement.h"

#include <errno.h>

static void warn_unusable(struct module *module, const struct elf_file *file, const char *cause)
{
    module_warn(module, "debug_file_unusable", "the debug information in %s cannot be used: %s",
                file->path ? file->path : module->path, cause);
}

static bool expand(struct module *module, struct elf_file *file, struct pastime pastime)
{
    if (file->packed.count && !file->expanded)
        module_set_will_fetch(module->files->set);
    module_set_step(module->files->set, file->size + file->room_size);
    if (expand_sections(file, &module->files->set->cache, pastime))
        return true;
    warn_unusable(module, file,
                  errno == ENOMEM ? "there is not enough memory to decompress it"
                                  : "its compressed sections are damaged; get a fresh copy");
    file->packed.count = 0;
    file->has_dwarf = file->has_debug_frame = false;
    return false;
}

bool module_expand(struct module *module, struct elf_file *file)
{
    return expand(module, file, (struct pastime){0});
}

/* Whoever reads a module's DWARF goes on to its symbols. */
static void index_symbols(struct module *module)
{
    module_symbol_table_kind(module);
    module_turn_to(module, PART_DWARF);
}

static Dwarf *open_dwarf(struct module *module, struct elf_file *file)
{
    if (!module_expand(module, file))
        return NULL;
    Dwarf_Addr bias;
    return dwfl_module_getdwarf(elf_file_handle(file), &bias);
}

/* Not through libdwfl, which would want to relocate it: dwz marks its files ET_REL. */
static Dwarf *load_alt(struct module *module, const struct elf_file *debug)
{
    struct module_files *files = module->files;
    files->alt = module_alt_file(module, debug);
    if (!files->alt || !module_expand(module, files->alt))
        return NULL;
    files->alt_dwarf = dwarf_begin_elf(files->alt->elf, DWARF_C_READ, NULL);
    if (!files->alt_dwarf)
        warn_unusable(module, files->alt, dwarf_errmsg(-1));
    return files->alt_dwarf;
}

static Dwarf *load_dwarf(struct module *module)
{
    struct elf_file *file = module_debug_file(module);
    if (!file || !file->has_dwarf || !module_turn_to(module, PART_DWARF) ||
        !expand(module, file, (struct pastime){index_symbols, module}))
        return NULL;
    Dwarf *dwarf = open_dwarf(module, file);
    if (!dwarf) {
        warn_unusable(module, file, dwfl_errmsg(-1));
        return NULL;
    }
    if (file->alt_link.is_supplement && !supplement_convert_references(file)) {
        warn_unusable(module, file,
                      "its references to a supplementary file (.debug_sup) cannot be followed; "
                      "run dwz without --dwarf-5");
        return NULL;
    }
    if (file->alt_link.path)
        dwarf_setalt(dwarf, load_alt(module, file));
    module->symbols = SYMBOLS_DWARF;
    return dwarf;
}

Dwarf *module_dwarf(struct module *module, uint64_t *bias)
{
    struct module_files *files = module->files;
    if (!files->dwarf_loaded) {
        files->dwarf_loaded = true;
        files->dwarf = load_dwarf(module);
    }
    *bias = module->bias;
    return files->dwarf && module_turn_to(module, PART_DWARF) ? files->dwarf : NULL;
}

void module_note_unit(struct module *module, const char *problem)
{
    struct module_files *files = module->files;
    files->has_readable_unit |= !problem;
    module->symbols = files->has_readable_unit ? SYMBOLS_DWARF : module_symbol_table_kind(module);
    if (problem)
        module_warn(module, "debug_file_unusable",
                    "libdw cannot read some or all of the DWARF in %s, since %s; variables and "
                    "inlined calls are missing; build with -gdwarf-5 and no experimental options",
                    module->debug_file ? module->debug_file : module->path, problem);
}

Elf *module_elf(struct module *module)
{
    struct elf_file *file = module_main_file(module);
    if (!file || !module_turn_to(module, PART_FILES))
        return NULL;
    /* Whoever lists a file's frame entries reads its sections directly. */
    if (!module->files->set->core && (file->has_debug_frame || file->layout.type == ET_REL)) {
        Dwarf_Addr bias;
        module_expand(module, file);
        dwfl_module_getelf(elf_file_handle(file), &bias); /* applies relocations */
    }
    return file->elf;
}

Dwarf_CFI *module_eh_frame(struct module *module, uint64_t *bias)
{
    struct elf_file *file = module_main_file(module);
    Dwarf_Addr own_bias;
    *bias = module->bias;
    if (!file || file->debug_only || !module_turn_to(module, PART_FILES))
        return NULL;
    return dwfl_module_eh_cfi(elf_file_handle(file), &own_bias);
}

static struct elf_file *file_with_debug_frame(struct module *module)
{
    struct elf_file *file = module_main_file(module);
    if (!file || !file->has_debug_frame)
        file = module_debug_file(module);
    bool usable = file && file->has_debug_frame && module_turn_to(module, PART_DWARF);
    return usable && open_dwarf(module, file) ? file : NULL;
}

Dwarf_CFI *module_debug_frame(struct module *module, uint64_t *bias)
{
    struct elf_file *file = file_with_debug_frame(module);
    Dwarf_Addr own_bias;
    *bias = module->bias;
    return file ? dwfl_module_dwarf_cfi(elf_file_handle(file), &own_bias) : NULL;
}

Elf *module_debug_frame_elf(struct module *module)
{
    const struct elf_file *file = file_with_debug_frame(module);
    return file ? file->elf : NULL;
}
