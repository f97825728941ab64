/* Prints the levels at each address read from standard input: function, file and line. */
#include "dwarf/variable.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_place(struct debug_info *debug, uint64_t address)
{
    const struct place *place = place_at(debug, address);
    for (size_t i = 0; place && i < place->level_count; i++) {
        const struct place_level *level = &place->levels[i];
        printf("%s\t%s\t%" PRIu32 "\t%" PRIu32 "\t%zu\n", level->function ? level->function : "??",
               level->file ? level->file : "??", level->line, level->column,
               place_variables(debug, place, i).count);
    }
    printf("\n");
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct warnings warnings = {.arena = &arena};
    struct error error = {.message = "usage: place_probe ELF < ADDRESSES"};
    struct module_options options = {0};
    struct module_set *modules =
        argc == 2 ? module_set_create_for_file(argv[1], &options, &arena, &warnings, &error) : NULL;
    struct debug_info *debug = modules ? debug_info_create(modules, &arena, &warnings) : NULL;
    for (char line[64]; debug && fgets(line, sizeof line, stdin);)
        print_place(debug, strtoull(line, NULL, 16));
    if (modules)
        module_set_destroy(modules);
    else
        fprintf(stderr, "%s\n", error.message);
    arena_destroy(&arena);
    return !debug;
}
