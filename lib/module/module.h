/* The executable, libraries and vDSO of a process: where they lay, and their verified files.
 *
 * A module's file is opened when something first asks for its contents, and its debug file only
 * when that is asked for. A file that is not the one that ran is never used. Addresses are the
 * process's unless said otherwise. The set owns everything it returns.
 */
#pragma once

#include "base/progress.h"
#include "core/core.h"
#include "module/guard.h"

#include <elfutils/libdw.h>

enum module_status {
    MODULE_NOT_NEEDED, /* not opened so far */
    MODULE_MATCHED,
    MODULE_UNVERIFIED,
    MODULE_MISMATCH,
    MODULE_MISSING,
    MODULE_FROM_CORE,
};

/* The best source of names that has been loaded so far. */
enum module_symbols { SYMBOLS_NONE, SYMBOLS_DYNSYM, SYMBOLS_SYMTAB, SYMBOLS_DWARF };

struct module {
    size_t index;        /* in the set, which is sorted by address */
    const char *path;    /* as the core names it; "[vdso]" for the vDSO */
    uint64_t start, end; /* may enclose other modules: use module_set_find */
    uint64_t bias;       /* process address less the address in the file's own headers */
    const uint8_t *build_id;
    size_t build_id_size; /* 0 if unknown */
    bool deleted;
    bool is_executable;
    bool is_generated; /* by a JIT compiler; its path is "[jit]" */
    enum module_status status;
    enum module_symbols symbols;
    const char *file, *debug_file; /* the paths really used, or NULL */
    struct module_files *files;    /* private to this layer */
};

struct symbol {
    uint64_t start, size;
    const char *name; /* as in the symbol table, less any @VERSION */
    enum { SYMBOL_FUNCTION, SYMBOL_OBJECT, SYMBOL_THREAD_LOCAL, SYMBOL_OTHER } kind;
    uint8_t binding;      /* STB_* */
    uint8_t tag;          /* the top byte that HWASan gave its address, which `start` is without */
    uint8_t mode;         /* likewise the arch's `mode_bit`, for a function */
    uint8_t second_entry; /* how far in its own module's calls enter */
};

struct module_options {
    const char *executable; /* any of these may be NULL */
    const char *sysroot;
    const char *core_directory; /* searched for files that were copied beside the core */
    const char *cache_directory;
    const char *debuginfod_urls;
    struct text_list debug_directories; /* searched before /usr/lib/debug */
    int shared_index;                   /* from module_shared_index_create, or 0 */
    /* If set, the only way to a module's file. Any other path from the core is then opened by
     * `open_in_process`, or not at all. Both return a descriptor for the set to close, or -1. */
    int (*open_mapped)(void *context, const char *path, uint64_t start);
    int (*open_in_process)(void *context, const char *path);
    void *open_mapped_context;
    struct progress progress;
    const struct module_guard *guard; /* or NULL */
};

/* The debug directories are walked to find a file by its build ID. Processes that are forked after
 * this call, and that have the same directories, share one walk through the descriptor that it
 * returns. That is 0 on failure, and each then walks for itself. */
int module_shared_index_create(void);

struct module_set *module_set_create(const struct core *core, const struct module_options *options,
                                     struct arena *arena, struct warnings *warnings,
                                     struct error *error);
/* A set of one executable, shared object or relocatable file with no core, at its own addresses. */
struct module_set *module_set_create_for_file(const char *path,
                                              const struct module_options *options,
                                              struct arena *arena, struct warnings *warnings,
                                              struct error *error);
/* Adds the object files that a JIT compiler left in memory, and returns how many could be used.
 * Modules get new indexes, so whatever was made from the set must be made again. */
struct memory_object {
    uint64_t address, size;
};
size_t module_set_add_generated(struct module_set *set, const struct memory_object *objects,
                                size_t count);
void module_set_destroy(struct module_set *set);
/* False if a file that was used has been written to since it was opened. */
bool module_set_check_files(const struct module_set *set, struct error *error);

const struct arch *module_set_arch(const struct module_set *set);
size_t module_set_count(const struct module_set *set);
struct module *module_set_at(const struct module_set *set, size_t index);
struct module *module_set_executable(const struct module_set *set);
/* The module whose code, data or bss holds `address`, or NULL. Opens nothing. */
struct module *module_set_find(const struct module_set *set, uint64_t address);

/* The core's memory, with code and read-only data filled in from verified files. */
const struct memory *module_set_memory(const struct module_set *set);
/* Whether `address` could be executed, in a module or not. Also right for dumpers that leave code
 * segments out. */
bool module_set_is_code(const struct module_set *set, uint64_t address);
/* Whether anything was mapped at `address`, dumped or not. */
bool module_set_is_mapped(const struct module_set *set, uint64_t address);
/* Whether it is certain that nothing was. Both are false where gdb's gcore may have left a mapping
 * out, as it does those marked MADV_DONTDUMP. */
bool module_set_is_unmapped(const struct module_set *set, uint64_t address);

/* Whether the code at `address`, with its mode bit, only jumps on, as a PLT entry does. */
bool module_set_stub_target(const struct module_set *set, uint64_t address,
                            struct branch_target *target);
/* The start of the function that a pointer or a call's target enters. */
uint64_t module_set_function_start(const struct module_set *set, uint64_t pointer);
/* The mode bit of the code at `address`, as far as symbols tell. */
uint8_t module_set_code_mode(const struct module_set *set, uint64_t address);

/* These return NULL when there is no such thing, or no verified file. */
Elf *module_elf(struct module *module);
Dwarf *module_dwarf(struct module *module, uint64_t *bias);
Dwarf_CFI *module_eh_frame(struct module *module, uint64_t *bias);
Dwarf_CFI *module_debug_frame(struct module *module, uint64_t *bias);
/* The file that module_debug_frame reads, with its sections decompressed. */
Elf *module_debug_frame_elf(struct module *module);
/* The split unit of a skeleton unit, from a .dwo or .dwp file. Use this, not libdw's own look-up,
 * which opens whatever path the unit names. */
bool module_split_unit(struct module *module, Dwarf_Die *skeleton, Dwarf_Die *split);
/* Says whether a unit that was needed could be read; `problem` is NULL if so. A problem gets a
 * warning, and the module's `symbols` is DWARF only if some other unit was read. */
void module_note_unit(struct module *module, const char *problem);
/* Warns if the module lacks its debug file even though it is a system library, which otherwise
 * gets no warning. For the module that the crash is blamed on, which may be NULL. */
void module_insist_on_debug_file(struct module *module);
/* Downloads a source file of the module from debuginfod, and returns the path of the copy, or NULL.
 * `path` is as DWARF gives it, joined to the compilation directory, and must be absolute. */
const char *module_fetch_source(struct module *module, const char *path);

/* The symbol that covers `address`. A gap after a sized symbol has none. */
const struct symbol *module_symbol_at(struct module *module, uint64_t address);
/* The last symbol that starts at or before `address`, and the first that starts after it. */
const struct symbol *module_symbol_before(struct module *module, uint64_t address);
const struct symbol *module_symbol_after(struct module *module, uint64_t address);
/* A defined symbol by its exact name. A thread-local one's `start` is its offset in the block. */
const struct symbol *module_symbol_named(struct module *module, const char *name);
/* The thread-local symbol that covers this offset in the module's block. */
const struct symbol *module_thread_local_at(struct module *module, uint64_t offset);
/* All but the thread-local ones, sorted by address. Aliases come in no particular order. */
const struct symbol *module_symbols(struct module *module, size_t *count);

/* Where the module's thread-local byte `offset` lies for the thread with this thread pointer. */
bool module_tls_address(struct module *module, uint64_t thread_pointer, uint64_t offset,
                        uint64_t *address);
/* Whether `entry`, an entry of any module's global offset table that the dynamic linker has filled
 * in for a thread-local symbol, leads to this module's byte `offset`. */
bool module_tls_is_bound(struct module *module, uint64_t offset, uint64_t entry);
