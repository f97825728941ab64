/* Prints what lib/module knows, for tests of what a report does not show.
 *
 * module_probe CORE SYSROOT|- [read MODULE SYMBOL | tls MODULE SYMBOL | source MODULE PATH]...
 * With no query it opens every module and lists it. A query prints a 4-byte value, or "unknown";
 * `tls` prints one for each thread. `source` prints where it was downloaded to from $PROBE_URLS.
 * The status is 3 if the library changed the environment.
 */
#include "base/file.h"
#include "base/text.h"
#include "module/module.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void list_modules(const struct module_set *set)
{
    for (size_t i = 0; i < module_set_count(set); i++) {
        struct module *module = module_set_at(set, i);
        size_t symbols;
        uint64_t bias;
        module_symbols(module, &symbols);
        bool has_cfi = module_eh_frame(module, &bias), has_dwarf = module_dwarf(module, &bias);
        printf("%s status=%d program=%d symbols=%zu cfi=%d dwarf=%d\n", module->path,
               module->status, module->is_executable, symbols, has_cfi, has_dwarf);
    }
}

static void print_value(const struct module_set *set, bool found, uint64_t address)
{
    uint64_t value;
    if (found && memory_read_unsigned(module_set_memory(set), address, 4, &value))
        printf("%" PRIu64 "\n", value);
    else
        puts("unknown");
}

static void query(const struct core *core, const struct module_set *set, char **words)
{
    for (size_t i = 0; i < module_set_count(set); i++) {
        struct module *module = module_set_at(set, i);
        if (!text_starts_with(text_file_name(module->path), words[1]))
            continue;
        if (strcmp(words[0], "source") == 0) {
            const char *path = module_fetch_source(module, words[2]);
            puts(path ? path : "unknown");
            continue;
        }
        const struct symbol *symbol = module_symbol_named(module, words[2]);
        if (!symbol || strcmp(words[0], "read") == 0) {
            print_value(set, symbol, symbol ? symbol->start : 0);
            continue;
        }
        for (size_t thread = 0; thread < core->threads.count; thread++) {
            uint64_t pointer, address = 0;
            bool found =
                arch_thread_pointer(core->arch, &core->threads.items[thread].notes, &pointer) &&
                module_tls_address(module, pointer, symbol->start, &address);
            print_value(set, found, address);
        }
    }
}

int main(int argc, char **argv)
{
    if (argc < 3 || argc % 3)
        return 2;
    struct arena arena = {0};
    struct warnings warnings = {.arena = &arena};
    struct error error = {0};
    struct module_options options = {.sysroot = strcmp(argv[2], "-") == 0 ? NULL : argv[2],
                                     .debuginfod_urls = getenv("PROBE_URLS")};
    char **environment = environ;
    CLOSED_AT_EXIT int fd = file_open_regular(FILE_NO_ROOT, argv[1]);
    const struct core *core = core_open(fd, argv[1], &arena, &warnings, &error);
    struct module_set *set =
        core ? module_set_create(core, &options, &arena, &warnings, &error) : NULL;
    if (set && argc == 3)
        list_modules(set);
    for (int i = 3; set && i < argc; i += 3)
        query(core, set, argv + i);
    for (size_t i = 0; i < warnings.list.count; i++)
        fprintf(stderr, "%s: %s\n", warnings.list.items[i].code, warnings.list.items[i].message);
    if (!set)
        fprintf(stderr, "%s\n", error.message);
    module_set_destroy(set);
    arena_destroy(&arena);
    return environ != environment ? 3 : !set;
}
