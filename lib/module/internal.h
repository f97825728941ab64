/* What the files of this layer share, and nobody else needs. */
#pragma once

#include "core/link_map.h"
#include "module/cache.h"
#include "module/module.h"

/* A stretch of the address space that belongs to a module. */
struct module_range {
    uint64_t start, end;
    struct module *module;
};

/* In place of a folder's descriptor: what the options' `open_in_process` reaches. */
enum { ROOT_OF_PROCESS = -2 };

struct module_set {
    const struct core *core; /* NULL for a set of one file */
    const struct arch *arch;
    struct module_options options;
    struct arena *arena;
    struct warnings *warnings;
    int root; /* the sysroot, ROOT_OF_PROCESS or FILE_NO_ROOT */

    ARRAY(struct module *) modules;
    ARRAY(struct module_range) ranges;
    struct module *executable;
    struct memory memory;

    struct link_map link_map;
    bool link_map_read;
    struct cache cache;
    struct map warning_counts;
    struct bytes tree_index;
    struct debuginfod *debuginfod;
    struct thread_storage *thread_storage;
};

struct module_files {
    struct module_set *set;
    struct layout in_core; /* has no loads if the core lacks the module's header */
    /* Without the header, the little that is known: the file offset that lay at `start`, and the
     * address of the dynamic section, or 0. */
    uint64_t start_offset, dynamic;
    bool is_vdso;

    struct elf_file *main;  /* the file that ran, or its image from the core */
    struct elf_file *debug; /* the separate debug file */
    struct elf_file *alt;   /* the dwz file that its DWARF shares with others */
    struct elf_file *package;
    bool debug_searched, dwarf_loaded;
    bool lacks_debug_file_silently;
    bool is_essential; /* its warnings are kept however many there are, like the executable's */
    bool has_readable_unit;
    Dwarf *dwarf, *alt_dwarf;
    struct map split_units;
    struct symbol_index *symbols;
    struct bytes debug_names;
    bool has_sought_names;
    struct findings *findings; /* a list of topics */
};

/* set.c */
struct module *module_set_add(struct module_set *set, const char *path, uint64_t start,
                              uint64_t end);
void module_set_add_range(struct module *module, uint64_t start, uint64_t end);
/* Gives a module the header that the core holds at its start, and so its ranges and build ID. */
void module_set_header(struct module *module, const struct layout *layout);
/* file_open_regular, which also knows ROOT_OF_PROCESS. */
int module_set_open(const struct module_set *set, int root, const char *path);
/* Must follow additions, before anything is looked up. */
void module_set_sort(struct module_set *set);
const struct link_map *module_set_link_map(struct module_set *set);
struct build_id module_build_id(const struct module *module);
/* "libpay.so (build ID c3c3)", for messages. */
const char *module_describe(const struct module *module);
/* Only the first few warnings with one code are kept: thousands of modules may have one fault. */
void module_warn(const struct module *module, const char *code, const char *format, ...)
    PRINTF_LIKE(3);

/* discover.c and discover_unnamed.c */
void discover_modules(struct module_set *set);
void discover_executable(struct module_set *set);
void discover_without_mappings(struct module_set *set);

/* memory.c */
size_t module_set_read(void *context, uint64_t address, void *out, size_t size);

/* from_core.c: NULL unless the core has all of the module's read-only loads. */
struct elf_file *module_image_from_core(const struct module *module);

/* main_file.c: these look for the file on first use. */
struct elf_file *module_main_file(struct module *module);
/* The program headers, from the core or else from the file; NULL if neither has them. */
const struct layout *module_layout(struct module *module);

/* debug_file.c: the file with the module's DWARF, which may be the main one, or failing that a
 * separate one with symbols. */
struct elf_file *module_debug_file(struct module *module);
struct elf_file *module_alt_file(struct module *module, const struct elf_file *debug);

/* symbols.c: the kind of its symbol table, which this loads. */
enum module_symbols module_symbol_table_kind(struct module *module);

/* dwarf.c: expand_sections, with a warning if it fails. */
bool module_expand(struct module *module, struct elf_file *file);
